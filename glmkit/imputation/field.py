"""A column that may have gaps."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats, Indices

# A factor's rarer levels count as one, since time grows with the square of the columns.
MOST_LEVELS = 100


@dataclass(frozen=True)
class Field:
    """Numbers with NaN for gaps if `levels` is 0, or else a factor's codes with -1 for gaps."""

    values: NDArray[Any]
    levels: int = 0

    def __getitem__(self, rows: Indices) -> Field:
        return Field(self.values[rows], self.levels)

    @property
    def is_gap(self) -> NDArray[np.bool_]:
        return self.values < 0 if self.levels else np.isnan(self.values)

    def common_levels(self, repeats: Floats) -> Indices:
        """The levels that occur, commonest first, up to `MOST_LEVELS` of them."""
        seen = ~self.is_gap
        counts = np.bincount(self.values[seen], repeats[seen])
        return np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_LEVELS)]

    def centre_and_scale(self) -> tuple[float, float]:
        """The numbers' median and standard deviation, or 1 if they do not vary."""
        seen = self.values[~self.is_gap].astype(float)
        centre = float(np.median(seen))
        # Dividing first keeps the squares of huge or tiny numbers in range.
        reach = float(np.abs(seen - centre).max())
        return centre, reach * float(np.std((seen - centre) / reach)) if reach else 1.0
