"""A column of text as what it holds: numbers, dates, TRUE and FALSE, or labels."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glmkit.reading.contents import Options
from glmkit.reading.dates import DATE_OR_DURATION, dates_from_numbers, dates_from_text
from glmkit.reading.numbers import (
    Conventions,
    as_numbers,
    is_mostly_numbers,
    plain_numbers,
    proven_mark,
)
from glmkit.wording import listed

_SAMPLE = _FEW_LABELS = 200


@dataclass
class Column:
    """Cells with no spaces around them, null where they are missing."""

    cells: pa.ChunkedArray
    options: Options
    is_text: bool  # Whether the user asked to keep it so.

    def __post_init__(self) -> None:
        self.plain = plain_numbers(self.cells)  # Most columns need nothing more.
        if self.plain is None and pc.utf8_trim_whitespace(self.labels) != self.labels:
            self.cells = _masked(pc.utf8_trim_whitespace(self.cells), self.options.markers)
            self.plain = plain_numbers(self.cells)
            del self.labels

    @cached_property
    def labels(self) -> pa.ChunkedArray:
        """Each cell at least once: fewer to look through, where they repeat."""
        repeats = len(self.cells[: 10 * _FEW_LABELS].unique()) <= _FEW_LABELS
        return pa.chunked_array([self.cells.unique().drop_null()]) if repeats else self.cells

    @cached_property
    def values(self) -> pa.ChunkedArray:
        """The cells, null also where they are placeholders such as `?`."""
        has_some = _masked(self.labels, self.options.placeholders) is not self.labels
        return _masked(self.cells, self.options.placeholders) if has_some else self.cells

    @cached_property
    def sample(self) -> list[str]:
        return sampled(self.cells if self.plain is not None else self.values)

    def text(self) -> pd.Series:
        return pd.Series(self.cells, dtype="str")

    def typed(self, name: str, file: Conventions) -> tuple[pd.Series, list[str]]:
        """The column in its proper type, and what was done that the user should hear of."""
        if self.is_text:
            return self.text(), []
        column = self.plain if file.unproven == "." else plain_numbers(self.cells, file.unproven)
        column, notes = self._converted(name, file) if column is None else (column, [])
        if column.dtype.kind not in "if":
            return column, notes
        if self.options.missing_numbers:
            column = column.mask(column.isin(self.options.missing_numbers))
        dates, note = dates_from_numbers(name, column)
        return (column, notes) if dates is None else (dates, [*notes, note])

    def _converted(self, name: str, file: Conventions) -> tuple[pd.Series, list[str]]:
        text, notes = pd.Series(self.values, dtype="str"), []
        if self.values is not self.cells:
            found = self.cells.filter(self.values.is_null()).unique().drop_null().to_pylist()
            notes.append(f"{listed(found, 3)} read as missing")
            if (numbers := plain_numbers(self.values, file.unproven)) is not None:
                return numbers, notes
        if is_mostly_numbers(self.sample):
            column, changes = as_numbers(name, text, file)
            return column, notes + changes
        if self.sample[0].lower() in ("true", "false"):
            truth = text.str.lower().map({"true": True, "false": False})
            if truth.count() == text.count():
                return truth.astype("boolean" if truth.hasnans else bool), notes
        if DATE_OR_DURATION.fullmatch(self.sample[0]):
            dates, note = dates_from_text(self.values, self.sample[0])
            return (self.text(), [note]) if dates is None else (dates, [*notes, note])
        return self.text(), self._near_twins(file.rows)

    def _near_twins(self, rows: np.ndarray) -> list[str]:
        """A label that is another with a full stop after it: likely a slip, but maybe a code."""
        labels = self.labels.to_pylist() if len(self.labels) <= _FEW_LABELS else []
        twins = [label for label in labels if label.endswith((".", "。")) and label[:-1] in labels]
        return [
            f"{x!r} (row {rows[pc.index(self.cells, x).as_py()]}) and {x[:-1]!r} kept as two labels"
            for x in twins[:3]
        ]


def shared_mark(columns: list[Column], sep: str) -> str | None:
    """The decimal mark that the columns of numbers agree on, in a file that leaves a doubt."""
    columns = [column for column in columns if not column.is_text]
    if sep != ";" and not any(is_mostly_numbers(x.sample) for x in columns if x.plain is None):
        return None
    marks = {proven_mark(x.sample) for x in columns if is_mostly_numbers(x.sample)} - {None}
    return marks.pop() if len(marks) == 1 else None


def sampled(cells: pa.ChunkedArray) -> list[str]:
    """Some cells that are not null, from all over a column."""
    cells = cells.drop_null()
    return [cells[at].as_py() for at in range(0, len(cells), len(cells) // _SAMPLE + 1)]


def _masked(cells: pa.ChunkedArray, markers: Collection[str]) -> pa.ChunkedArray:
    is_marker = pc.is_in(cells, pa.array(list(markers), cells.type))
    if not pc.any(is_marker).as_py():
        return cells
    # In older releases of Arrow, `if_else` garbles a slice of text.
    return cells.take(pa.array(np.arange(len(cells)), mask=is_marker.to_numpy()))
