"""Where each column's coefficients lie in the one flat vector of them.

A column has one for each linear predictor, side by side. Where the predictors share their slopes,
only the intercept has, and every other column has one.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from glmkit.engine.arrays import Floats, Indices


class Equations:
    """A family's linear predictors, of which there is usually one."""

    # Whether there are several linear predictors, with a row for each.
    several_equations: ClassVar[bool] = False
    # Whether those differ only in their intercepts, which every model must then have.
    shares_slopes: ClassVar[bool] = False
    # What the intercept's column holds. Thresholds are subtracted, so theirs holds -1.
    intercept_column: ClassVar[float] = 1.0

    @cached_property
    def predictors(self) -> int:
        """The number of linear predictors."""
        return 1

    @cached_property
    def per_column(self) -> int:
        """The number of coefficients that a term's column has."""
        return 1 if self.shares_slopes else self.predictors

    @cached_property
    def surplus(self) -> int:
        """How many more than that the intercept has."""
        return self.predictors - self.per_column

    def coefficient_count(self, columns: Any) -> Any:
        """Of a model with so many columns."""
        return columns * self.per_column + self.surplus

    def first_intercepts(self) -> Floats:
        """Where the solver starts, with several equations."""
        return np.zeros(self.predictors)

    @property
    def coefficient_metric(self) -> Floats:
        """The matrix M for which b'Mb is the squared size of one column's coefficients."""
        return np.eye(self.per_column)


def coefficient_numbers(columns: Indices, family: Equations) -> Indices:
    """Where the columns' coefficients lie in a flat vector."""
    count = family.predictors
    if family.surplus:
        first = np.flatnonzero(columns == 0)
        before = np.tile(np.arange(family.surplus), len(first))
        return np.insert(columns + family.surplus, first.repeat(family.surplus), before)
    return columns if count == 1 else (columns[:, None] * count + np.arange(count)).ravel()


def owners(width: int, family: Equations) -> Indices:
    """The column of each coefficient."""
    return np.pad(np.arange(width).repeat(family.per_column), (family.surplus, 0))


def by_predictor(values: Floats, family: Equations) -> Floats:
    """From (coefficients, ...) to (columns, linear predictors, ...)."""
    count = family.predictors
    if not family.surplus:
        return values.reshape(len(values) // count, count, *values.shape[1:])
    return np.concatenate([values[None, :count], values[count:, None].repeat(count, axis=1)])


def gathered(sums: Floats, family: Equations) -> Floats:
    """From derivatives in (..., linear predictors, columns) to those in (..., coefficients)."""
    if family.surplus:
        return np.concatenate([sums[..., 0], sums[..., 1:].sum(axis=-2)], axis=-1)
    sums = np.atleast_2d(sums).swapaxes(-1, -2)
    return sums.reshape(*sums.shape[:-2], sums.shape[-2] * sums.shape[-1])


def combinations(rows: Floats, family: Equations) -> Floats:
    """From combinations of the columns to all the like combinations of the coefficients."""
    if family.surplus:
        return rows[:, owners(rows.shape[1], family)]
    return np.kron(rows, np.eye(family.predictors)).astype(np.float64)


def recoding(change: Floats, family: Equations) -> Floats:
    """What a change of columns does to the coefficients. The intercept must stay the first."""
    wide = combinations(change, family)
    if family.surplus:
        wide = wide[owners(len(change), family)]
        wide[: family.predictors, : family.predictors] *= np.eye(family.predictors)
    return wide
