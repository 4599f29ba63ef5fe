"""The deviance as a function of the coefficients.

With several linear predictors, a column's coefficients lie side by side in one flat vector.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import Job, read
from glmkit.engine.matrix import Matrix
from glmkit.families import Classes, Family


class Point(NamedTuple):
    """An objective at `beta`. A step d changes it by about -2 gradient'd + d' hessian d."""

    beta: Floats
    value: float
    gradient: Floats
    hessian: Floats | None
    deviance: float  # the value without any penalty


# From the coefficients, and whether the Hessian is wanted.
Objective: TypeAlias = Callable[[Floats, bool], Job[Point]]


@dataclass(frozen=True)
class Deviance:
    family: Family
    columns: Columns
    fixed_hessian: Floats | None = None  # for least squares

    def __call__(self, beta: Floats, hessian: bool) -> Job[Point]:
        wanted = hessian and self.fixed_hessian is None
        loss, gradient, gram = yield from read(
            partial(_measure, self.family, self.columns, beta, wanted)
        )
        deviance = 2 * loss if loss == loss else np.inf
        if not self.family.barrier:
            deviance = max(deviance, 0.0)
        return Point(beta, deviance, gradient, gram if wanted else self.fixed_hessian, deviance)


def _measure(
    family: Family, columns: Columns, beta: Floats, hessian: bool, block: Block
) -> tuple[float, Floats, Floats | None]:
    matrix = columns.of(block)
    local = family.local(predictor(family, matrix, beta, block), block)
    gram = weighted_gram(matrix, local.curvature) if hessian else None
    return float(local.loss.sum()), matrix.transposed_times(local.slope).T.ravel(), gram


def predictor(family: Family, matrix: Matrix, beta: Floats, block: Block) -> Floats:
    eta = matrix.times(
        beta.reshape(-1, family.predictors).T if isinstance(family, Classes) else beta
    )
    if block.offset is not None:
        eta += block.offset
    return eta


def weighted_gram(matrix: Matrix, curvature: Any) -> Floats:
    if not isinstance(curvature, dict):
        return matrix.gram(curvature)
    count = max(curvature)[0] + 1
    gram = np.zeros((matrix.width, count, matrix.width, count))
    for (j, k), values in curvature.items():
        # Classes compete, so the curvature between two of them is never positive.
        gram[:, j, :, k] = gram[:, k, :, j] = (
            matrix.gram(values) if j == k else -matrix.gram(-values)
        )
    return gram.reshape(matrix.width * count, matrix.width * count)


def coefficient_numbers(columns: Indices, family: Family) -> Indices:
    """Where the columns' coefficients lie in a flat vector."""
    count = family.predictors
    return columns if count == 1 else (columns[:, None] * count + np.arange(count)).ravel()
