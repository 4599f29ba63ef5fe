"""The rows of one partition, each column read once."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable
from copy import copy
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glmkit.data.columns import ColumnValues, days, read_column
from glmkit.errors import GlmkitError
from glmkit.labels import MARKERS, as_number, content, plain, tidied
from glmkit.messages import Message, Remedy, RowLabel, say
from glmkit.wording import nearest, shown

T = TypeVar("T")
_CORRECT_IT = say("Correct it, or {}.", Remedy.MAKE_MISSING)


class Cells:
    """Columns by name, for all the rows of `frame` or for those at `positions`."""

    def __init__(self, frame: pd.DataFrame, markers: Collection[str] = MARKERS) -> None:
        self.frame = frame
        self.markers = markers
        self.positions: NDArray[np.intp] | None = None
        # Whole columns, which every choice of rows from this frame shares.
        self._whole: dict[str, ColumnValues] = {}
        self._places: dict[str, int] = {}
        self._labels: list[Hashable] = []
        self._memory: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.frame.index if self.positions is None else self.positions)

    @property
    def index(self) -> pd.Index:
        return self.frame.index if self.positions is None else self.frame.index[self.positions]

    def remember(self, key: Hashable, work: Callable[[], T]) -> T:
        if key not in self._memory:
            self._memory[key] = work()
        return self._memory[key]

    def where(self, keep: NDArray[np.bool_]) -> Cells:
        if keep.all():
            return self
        return self.at(np.flatnonzero(keep) if self.positions is None else self.positions[keep])

    def at(self, positions: NDArray[np.intp] | None) -> Cells:
        """The rows at these positions of the frame."""
        if positions is None:
            return self
        chosen = copy(self)
        chosen.positions, chosen._memory = positions, {}
        return chosen

    def complete(self, names: Iterable[str]) -> NDArray[np.bool_]:
        keep = np.ones(len(self), dtype=bool)
        for name in names:
            if (missing := self.column(name).missing) is not None:
                keep &= ~missing
        return keep

    def row(self, position: int | np.integer[Any]) -> Message:
        """The index label of a row. Pass it to `say`, so that it stays a label."""
        place = position if self.positions is None else self.positions[position]
        return Message(RowLabel(shown(self.frame.index[place])))

    def quote(self, column: ColumnValues, position: int | np.integer[Any]) -> Message:
        """A cell of a coded column, such as `'n/a' in row 3`."""
        label = column.labels[column.values[position]]
        return say("{} in row {}", shown(label), self.row(position))

    def quotes(self, column: ColumnValues, labels: Collection[object], most: int) -> list[Message]:
        """The first few cells that hold any of these labels."""
        codes = [code for code, label in enumerate(column.labels) if label in labels]
        return [self.quote(column, i) for i in np.flatnonzero(np.isin(column.values, codes))[:most]]

    def column(self, name: str) -> ColumnValues:
        whole, positions = self._whole.get(name), self.positions
        if whole is None:
            whole = self._whole[name] = read_column(self._array(name), self.markers)
        return whole if positions is None else self.remember(name, lambda: whole.take(positions))

    def stored(self, name: str, most: float = np.inf) -> Any:
        """A column's cells as they are stored, or a sample if there are more than `most`."""
        rows = self.positions
        if len(self) > most:
            random = np.random.default_rng(0)
            rows = random.choice(len(self) if rows is None else rows, int(most), replace=False)
        return self._array(name) if rows is None else self._array(name)[rows]

    def numbers(self, name: str, *, date: bool = False) -> NDArray[Any]:
        """A column with no missing cell, as finite numbers in its own type."""
        column = self.column(name)
        values = column.values
        if not len(values):
            return np.zeros(0)
        if column.is_coded:
            values = self.remember((name, date), lambda: self._parsed(name, date))
        elif column.storage == "other" or date != (column.storage == "date"):
            wanted = "dates" if date else "numbers"
            raise GlmkitError(f"Column {name!r} must hold {wanted}. Convert it, or leave it out.")
        if column.may_be_infinite or column.is_coded:
            self.require(np.isfinite(values), values, name, _CORRECT_IT)
        return values

    def require(self, good: NDArray[np.bool_], values: Any, name: str, remedy: str) -> None:
        if not good.all():
            first = good.argmin()
            value = shown(plain(values[first]))
            raise GlmkitError(
                say("{} is {} in row {}.", repr(name), value, self.row(first)), remedy
            )

    def require_columns(self, names: Iterable[str], *, besides: Collection[str] = ()) -> None:
        if not self._places:
            self._places.update(places_of(self.frame))
            self._labels[:] = self.frame.columns.tolist()
        check_names(names, self._places, besides)

    def _parsed(self, name: str, date: bool) -> NDArray[np.float64]:
        column = self.column(name)
        if date:
            texts = [tidied(str(x)) if content(x) == "date" else None for x in column.labels]
            parsed = days(pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True))
        else:
            parsed = np.array([as_number(label) for label in column.labels])
        values = parsed[column.values]
        if (stray := np.isnan(values)).any():
            cell = self.quote(column, stray.argmax())
            wanted = "a date written as 2020-12-31" if date else "a number"
            raise GlmkitError(
                say("Column {} holds {}, which is not {}.", repr(name), cell, wanted),
                say("Correct it or {}.", Remedy.CONVERT_DATES if date else Remedy.MAKE_MISSING),
                say("If the column holds labels, {}.", Remedy.MAKE_FACTOR),
            )
        return values

    def _array(self, name: str) -> Any:
        self.require_columns([name])
        frame, place = self.frame, self._places[name]
        # A label is the quicker way to a column, where it leads to only one.
        series = frame[self._labels[place]] if frame.columns.is_unique else frame.iloc[:, place]
        return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array


def places_of(frame: Any) -> dict[str, int]:
    """The position of each column by its name as text, or -1 for a name that is repeated."""
    places: dict[str, int] = {}
    for place, label in enumerate(frame.columns.tolist()):
        name = str(label)
        places[name] = -1 if name in places else place
    return places


def check_names(
    names: Iterable[str], places: dict[str, int], besides: Collection[str] = ()
) -> None:
    """Those `besides` are not offered in the place of a name that is absent."""
    for name in names:
        if name not in places:
            others = [other for other in places if other not in besides]
            hint = nearest(name, others) if others else "Add it."
            raise GlmkitError(f"The data has no column {shown(name)}. {hint}")
        if places[name] < 0:
            raise GlmkitError(f"The data has duplicate columns named {name!r}. Rename or drop one.")
