"""Looking through a long column of text without reading every cell."""

from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from glmkit.threads import spread

_PART_ROWS = 200_000
_PROBE_ROWS = 2_000
_TAIL_BYTES = 3


class Text:
    """A column in which most cells are ruled out by their first and last bytes alone."""

    def __init__(self, column: pd.Series) -> None:
        self.column = column
        if column.dtype.storage == "pyarrow":
            self._cells = column
            self._ends = np.hstack(spread(_arrow_ends, column.array.__arrow_array__().chunks))
        else:
            # Python's strings must be joined to show their bytes, so the fewer the better.
            self._cells = self.values
            self._ends = np.hstack([_joined_ends(part.tolist()) for part in parts(self.values)])

    def stripped(self, missing: Collection[str]) -> "Text":
        """Without the spaces around cells, which may have hidden markers of missing values."""
        # As signed bytes, those of characters beyond ASCII are below a space too.
        first, *_, last = self._ends.view(np.int8)
        suspects = self._values_of(np.minimum(first, last) <= ord(" "))
        if suspects.empty or suspects.str.strip().equals(suspects):
            return self
        column = self.column.str.strip()
        return Text(column.mask(column.isin(missing)))

    def may_end_in(self, endings: Iterable[str]) -> pd.Series:
        """The values that end in one of these, and perhaps others."""
        found = np.zeros(len(self._cells), bool)
        for tail in {ending.encode()[-_TAIL_BYTES:] for ending in endings}:
            fits = self._ends[-1] == tail[-1]
            if fits.any():
                for back in range(2, len(tail) + 1):
                    fits &= self._ends[-back] == tail[-back]
                found |= fits
        return self._values_of(found)

    @cached_property
    def values(self) -> pd.Series:
        """Each once, unless they are many."""
        return _values(self.column).dropna()

    def _values_of(self, chosen: np.ndarray) -> pd.Series:
        count = np.count_nonzero(chosen)
        if not count:
            return self._cells[:0]
        return self.values if count * 2 > len(chosen) else _values(self._cells[chosen]).dropna()


def _arrow_ends(chunk: Any) -> np.ndarray:
    _, offsets, data = chunk.buffers()
    bounds = np.frombuffer(offsets, np.int64)[chunk.offset :][: len(chunk) + 1]
    return _ends(np.frombuffer(data or b"?", np.uint8), bounds[:-1], bounds[1:])


def _joined_ends(cells: list[str]) -> np.ndarray:
    data = np.frombuffer("\0".join(["", *cells, ""]).encode(), np.uint8)
    bounds = np.flatnonzero(data == 0)
    return _ends(data, bounds[:-1] + 1, bounds[1:])


def _ends(data: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """A row of first bytes, and rows of last bytes. A short cell has some of its neighbours'."""
    places = np.empty((1 + _TAIL_BYTES, len(starts)), np.intp)
    places[0] = starts
    np.add(stops, np.arange(-_TAIL_BYTES, 0)[:, None], out=places[1:])
    return data.take(places, mode="clip")


def _values(column: pd.Series) -> pd.Series:
    if len(column) > _PART_ROWS:
        if column[:_PROBE_ROWS].nunique() * 2 > _PROBE_ROWS:
            return column
        column = pd.concat(spread(_values, parts(column)))
    return pd.Series(column.unique())


def parts(column: pd.Series) -> list[pd.Series]:
    """At least one."""
    return [column[at : at + _PART_ROWS] for at in range(0, len(column) or 1, _PART_ROWS)]


def expanded(distinct: pd.Series, codes: np.ndarray) -> pd.Series:
    """The reverse of `factorize`."""
    return pd.Series(distinct.array.take(codes, allow_fill=True), copy=False)


def sampled(column: pd.Series) -> list[str]:
    """Some filled cells from all over a column of text."""
    # Runs of rows are views, whereas single rows would first make Arrow join its chunks.
    starts = range(0, len(column), max(50, len(column) // 10 + 1))
    cells = chain.from_iterable(column.array[at : at + 50].to_numpy() for at in starts)
    present = [cell for cell in cells if isinstance(cell, str)]
    if len(present) < 50 < len(column):
        filled = column.dropna()
        present = filled.iloc[:: len(filled) // 500 + 1].tolist()
    return [cell.strip() for cell in present]
