"""Products with some columns of a block, of which factors are only codes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats, Indicators, Indices

# For so few columns, BLAS's kernel for small products beats its symmetric one, at twice the work.
_NARROW, _SMALL_PRODUCT = 20, 900_000


@dataclass(frozen=True)
class Levels:
    """The chosen `codes` of the factor that is this `part`, and their places `at` in a matrix."""

    part: int
    codes: Indices
    at: Indices


@dataclass(slots=True)
class Matrix:
    """The matrix X of one block's rows and some columns. The last axis is the one multiplied."""

    width: int
    dense: Floats
    dense_at: Indices | slice
    factors: list[tuple[Indicators, Levels]]

    def times(self, coefficients: Floats) -> Floats:
        """X b."""
        product = np.dot(coefficients[..., self.dense_at], self.dense)
        for factor, levels in self.factors:
            effects = np.zeros((*coefficients.shape[:-1], factor.width + 1))
            effects[..., levels.codes] = coefficients[..., levels.at]
            product += _scaled(effects.take(factor.codes, axis=-1, mode="clip"), factor.values)
        return product

    def transposed_times(self, values: Floats) -> Floats:
        """X' v."""
        dense = np.dot(values, self.dense.T)
        if not self.factors:
            return dense
        product = np.empty((*values.shape[:-1], self.width))
        product[..., self.dense_at] = dense
        for factor, levels in self.factors:
            product[..., levels.at] = _level_sums(factor, values)[..., levels.codes]
        return product

    def gram(self, weights: Floats | None) -> Floats:
        """X' W X."""
        dense = _dense_gram(self.dense, weights)
        if not self.factors:
            return dense
        gram = np.zeros((self.width, self.width))
        gram[np.ix_(self.dense_at, self.dense_at)] = dense  # type: ignore[arg-type]
        weighted = _scaled(self.dense, weights)
        for number, (factor, levels) in enumerate(self.factors):
            sums = _level_sums(factor, weighted)[:, levels.codes]
            _set_pair(gram, self.dense_at, levels.at, sums)  # type: ignore[arg-type]
            own = _scaled(weights, factor.values)
            squares = np.bincount(factor.codes, _scaled(own, factor.values), factor.width + 1)
            gram[levels.at, levels.at] = squares[levels.codes]
            for other, its in self.factors[:number]:
                shape = (other.width + 1, factor.width + 1)
                cells = other.codes * shape[1] + factor.codes
                table = np.bincount(cells, _scaled(own, other.values), shape[0] * shape[1])
                _set_pair(gram, its.at, levels.at, table.reshape(shape)[its.codes][:, levels.codes])
        return gram

    def squared(self) -> Matrix:
        """With each entry squared."""
        factors = [(replace(f, values=_scaled(f.values, f.values)), at) for f, at in self.factors]
        return Matrix(self.width, self.dense**2, self.dense_at, factors)

    def transposed(self) -> Floats:
        """X' as a dense array."""
        return self.times(np.eye(self.width)) if self.factors else self.dense

    def extremes(self) -> Floats:
        """Upper limits on each column's values (first row) and on their negatives (second)."""
        limits = np.empty((2, self.width))
        limits[:, self.dense_at] = self.dense.max(axis=1), -self.dense.min(axis=1)
        for factor, levels in self.factors:
            values = np.ones(1) if factor.values is None else factor.values
            limits[:, levels.at] = [[values.max(initial=0)], [-values.min(initial=0)]]
        return limits


def _dense_gram(columns: Floats, weights: Floats | None) -> Floats:
    if weights is None or not 0 < len(columns) <= _NARROW:
        if weights is not None and weights.min() < 0:
            return np.dot(columns * weights, columns.T)
        rooted = columns if weights is None else columns * np.sqrt(weights)
        return np.dot(rooted, rooted.T)
    weighted, rows = columns * weights, _SMALL_PRODUCT // len(columns) ** 2
    gram = weighted[:, :rows] @ columns[:, :rows].T
    for start in range(rows, len(weights), rows):
        gram += weighted[:, start : start + rows] @ columns[:, start : start + rows].T
    return gram


def _scaled(values: Any, factor: Floats | None) -> Any:
    """The product of two arrays, either of which may be None for ones."""
    if factor is None:
        return values
    return factor if values is None else values * factor


def _level_sums(factor: Indicators, values: Floats) -> Floats:
    rows = _scaled(values, factor.values).reshape(-1, len(factor.codes))
    sums = [np.bincount(factor.codes, row, factor.width + 1) for row in rows]
    return np.reshape(sums, (*values.shape[:-1], factor.width + 1))


def _set_pair(gram: Floats, rows: Indices, columns: Indices, values: NDArray[Any]) -> None:
    gram[rows[:, None], columns] = values
    gram[columns[:, None], rows] = values.T
