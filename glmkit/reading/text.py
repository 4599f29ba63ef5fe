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
    """A column whose cells are ruled out by their first and last bytes, where Arrow shows those.

    That takes a quarter of the time of finding the distinct cells, which is the other way.
    """

    def __init__(self, column: pd.Series) -> None:
        self.column = column
        self._ends = None
        if column.dtype.storage == "pyarrow":
            self._ends = np.hstack(spread(_ends, column.array.__arrow_array__().chunks))

    def stripped(self, missing: Collection[str]) -> "Text":
        """Without the spaces around cells, which may have hidden markers of missing values."""
        if self._ends is None:
            suspects = self.values
        else:
            # As signed bytes, those of characters beyond ASCII are below a space too.
            first, *_, last = self._ends.view(np.int8)
            suspects = self._values_of(np.minimum(first, last) <= ord(" "))
        if suspects.empty or suspects.str.strip().equals(suspects):
            return self
        column = self.column.str.strip()
        return Text(column.mask(column.isin(missing)))

    def may_end_in(self, endings: Iterable[str]) -> pd.Series:
        """The values that end in one of these, and perhaps others."""
        if self._ends is None:
            return self.values
        found = np.zeros(len(self.column), bool)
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
            return self.column[:0]
        return self.values if count * 2 > len(chosen) else _values(self.column[chosen]).dropna()


def _ends(chunk: Any) -> np.ndarray:
    """A row of first bytes, and rows of last bytes. A short cell has some of its neighbours'."""
    _, offsets, data = chunk.buffers()
    if not data:
        return np.zeros((1 + _TAIL_BYTES, len(chunk)), np.uint8)
    bounds = np.frombuffer(offsets, np.int64)[chunk.offset :][: len(chunk) + 1]
    places = np.empty((1 + _TAIL_BYTES, len(chunk)), np.intp)
    places[0] = bounds[:-1]
    np.add(bounds[1:], np.arange(-_TAIL_BYTES, 0)[:, None], out=places[1:])
    return np.frombuffer(data, np.uint8).take(places, mode="clip")


def _values(column: pd.Series) -> pd.Series:
    if len(column) > _PART_ROWS:
        if column[:_PROBE_ROWS].nunique() * 2 > _PROBE_ROWS:
            return column
        column = pd.concat(spread(_values, parts(column)))
    return pd.Series(column.unique())


def parts(column: pd.Series) -> list[pd.Series]:
    """Stretches for threads to take."""
    return [column[at : at + _PART_ROWS] for at in range(0, len(column), _PART_ROWS)]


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
