"""Where each column's coefficients lie in the one flat vector of them.

A column has one for each linear predictor, side by side. Where the predictors share their slopes,
only the intercept has, and every other column has one.
"""

from __future__ import annotations

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.likelihood import Likelihood


def owners(width: int, family: Likelihood) -> Indices:
    """The column of each coefficient."""
    return np.pad(np.arange(width).repeat(family.per_column), (family.surplus, 0))


def by_predictor(values: Floats, family: Likelihood) -> Floats:
    """From (coefficients, ...) to (columns, linear predictors, ...)."""
    count = family.predictors
    if not family.surplus:
        return values.reshape(len(values) // count, count, *values.shape[1:])
    return np.concatenate([values[None, :count], values[count:, None].repeat(count, axis=1)])


def gathered(sums: Floats, family: Likelihood) -> Floats:
    """From derivatives in (..., linear predictors, columns) to those in (..., coefficients)."""
    if family.surplus:
        return np.concatenate([sums[..., 0], sums[..., 1:].sum(axis=-2)], axis=-1)
    sums = np.atleast_2d(sums).swapaxes(-1, -2)
    return sums.reshape(*sums.shape[:-2], sums.shape[-2] * sums.shape[-1])


def combinations(rows: Floats, family: Likelihood) -> Floats:
    """From combinations of the columns to all the like combinations of the coefficients."""
    if family.surplus:
        return rows[:, owners(rows.shape[1], family)]
    return np.kron(rows, np.eye(family.predictors)).astype(np.float64)


def recoding(change: Floats, family: Likelihood) -> Floats:
    """What a change of columns does to the coefficients. The intercept must stay the first."""
    wide = combinations(change, family)
    if family.surplus:
        wide = wide[owners(len(change), family)]
        wide[: family.predictors, : family.predictors] *= np.eye(family.predictors)
    return wide
