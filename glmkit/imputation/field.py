"""A column that may have gaps."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats, Indices

# A factor's rarer levels count as one, since time grows with the square of the columns.
MOST_LEVELS = 100
# With too many, the means would identify a row's cluster, and so betray the row's own value.
_CLUSTERS_A_MEAN = 5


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


def cluster_means(fields: list[Field], clusters: Indices, repeats: Floats | None) -> list[Field]:
    """For each number and each level but one, the mean of the other rows in a row's cluster."""
    counts = np.ones(len(clusters)) if repeats is None else repeats

    def others(values: Floats) -> Floats:
        return np.bincount(clusters, values)[clusters] - values

    means = []
    for field in fields:
        if field.levels:
            columns = [field.values == level for level in field.common_levels(counts)[1:]]
        else:
            columns = [np.nan_to_num(field.values)]
        weights = counts * ~field.is_gap
        totals = np.where(others((~field.is_gap).astype(float)) > 0, others(weights), np.nan)
        if not np.isnan(totals).all():
            means += [Field(others(weights * column) / totals) for column in columns]
    return means[: np.count_nonzero(np.bincount(clusters) > 1) // _CLUSTERS_A_MEAN]
