"""Expected values and draws for a row's gaps, if the columns were jointly normal."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.linalg import cholesky, inverse
from glmkit.imputation.encoding import Singles

# Rows are taken a few at a time, so that no temporary has many more cells than this.
_CELLS = 1 << 20


@dataclass(frozen=True)
class Batch:
    """Rows that lack equally many columns. Each lacks one of `patterns`, as `choices` says."""

    rows: Indices
    patterns: Indices
    choices: Indices

    def completed(self, scores: Floats, precision: Floats) -> Floats:
        """These rows' `scores`, overwritten at the gaps with their conditional means."""
        gaps = np.arange(len(scores))[:, None], self.patterns[self.choices]
        scores[gaps] = 0
        inverses = np.linalg.inv(precision[self.patterns[:, :, None], self.patterns[:, None, :]])
        scores[gaps] = -np.einsum("ijk,ik->ij", inverses[self.choices], (scores @ precision)[gaps])
        return scores


def batches(is_gap: NDArray[np.bool_], owners: Indices) -> Iterator[Batch]:
    """The rows with gaps. `is_gap` has a column a field, and `owners` gives each column's field."""
    sizes = is_gap @ np.bincount(owners, minlength=is_gap.shape[1]).astype(np.int32)
    packed = np.ascontiguousarray(np.packbits(is_gap, axis=1))
    keys = packed.view(f"S{packed.shape[1]}").ravel()
    for size in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == size)
        for rows in parts(alike[np.argsort(keys[alike], kind="stable")], len(owners) + size**2):
            _, first, choices = np.unique(keys[rows], return_index=True, return_inverse=True)
            patterns = np.nonzero(is_gap[rows[first]][:, owners])[1].reshape(-1, size)
            yield Batch(rows, patterns, choices)


def draw_jointly(
    columns: Singles, lacking: list[Batch], weights: Floats, rng: np.random.Generator
) -> None:
    """Redraw the gaps in `columns` from the normal distribution that has their present moments."""
    shares = weights / weights.sum()
    means = shares @ columns
    scales, correlations = standardized((columns.T * shares) @ columns, means)
    root = cholesky(shrunk(correlations, weights.sum()))
    precision = inverse(root)
    for batch in lacking:
        noise = rng.standard_normal((len(batch.rows), len(root))) @ root
        scores = (columns[batch.rows] - means) / scales
        columns[batch.rows] = means + (batch.completed(scores - noise, precision) + noise) * scales


def parts(rows: Indices, width: int) -> list[Indices]:
    return np.array_split(rows, min(len(rows), 1 + len(rows) * int(width) // _CELLS))


def standardized(products: Floats, means: Floats) -> tuple[Floats, Floats]:
    """Standard deviations and correlations, from mean products. A constant has 1 and zeros."""
    covariance = products - np.outer(means, means)
    scales = np.sqrt(np.where(covariance.diagonal() > 1e-12, covariance.diagonal(), 1))
    return scales, covariance / np.outer(scales, scales)


def ridge(columns: int, count: float) -> float:
    """A penalty on standardized slopes that matters only when observations are few for them."""
    return columns**2 / count + 1e-7 * count


def shrunk(correlations: Floats, count: float) -> Floats:
    """The correlations, drawn towards none by the ridge."""
    penalty = ridge(len(correlations), count) / count
    return (correlations + penalty * np.eye(len(correlations))) / (1 + penalty)
