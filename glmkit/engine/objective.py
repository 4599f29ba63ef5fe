"""The deviance as a function of the coefficients."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.curvature import weighted_gram
from glmkit.engine.jobs import Job, read
from glmkit.engine.likelihood import Likelihood, Local
from glmkit.engine.matrix import Matrix
from glmkit.engine.positions import by_predictor, gathered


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
    family: Likelihood
    columns: Columns
    fixed_hessian: Floats | None = None  # for least squares

    def __call__(self, beta: Floats, hessian: bool) -> Job[Point]:
        wanted = hessian and self.fixed_hessian is None
        loss, gradient, gram = yield from read(
            partial(_measure, self.family, self.columns, beta, wanted)
        )
        deviance = max(2 * loss, 0.0) if loss == loss else np.inf
        return Point(beta, deviance, gradient, gram if wanted else self.fixed_hessian, deviance)


def _measure(
    family: Likelihood, columns: Columns, beta: Floats, hessian: bool, block: Block
) -> tuple[float, Floats, Floats | None]:
    matrix = columns.of(block)
    return _sums(
        family, matrix, family.local(predictor(family, matrix, beta, block), block), hessian
    )


def _sums(
    family: Likelihood, matrix: Matrix, local: Local, hessian: bool
) -> tuple[float, Floats, Floats | None]:
    gram = weighted_gram(matrix, local.curvature) if hessian else None
    sums = matrix.transposed_times(local.score)
    return (
        float(local.loss.sum()),
        gathered(sums, family) if family.several_equations else sums,
        gram,
    )


@dataclass(frozen=True)
class JointLikelihood:
    """-2 log-likelihood less a constant, with the family's extras after the coefficients."""

    family: Likelihood
    columns: Columns

    def __call__(self, beta: Floats, hessian: bool) -> Job[Point]:
        size = len(beta) - self.family.extra_count
        slopes, extras = beta[:size], beta[size:]
        family = self.family.with_solved_extras(extras)
        loss, gradient, gram, extra, score, curvature, cross = yield from read(
            partial(_measure_jointly, family, self.columns, slopes, hessian)
        )
        scale, joint = family.loss_scale, None
        if hessian:
            # A floor on the curvature keeps each extra's step to about one unit.
            np.fill_diagonal(curvature, np.maximum(curvature.diagonal(), np.abs(score)))
            joint = np.empty((len(beta), len(beta)))
            joint[:size, :size], joint[size:, size:] = gram / scale, curvature
            joint[size:, :size], joint[:size, size:] = cross, cross.T
        value = 2 * (loss / scale + extra) if np.isfinite(loss + extra) else np.inf
        return Point(beta, value, np.append(gradient / scale, score), joint, 2 * loss)


def _measure_jointly(
    family: Likelihood, columns: Columns, beta: Floats, hessian: bool, block: Block
) -> tuple[Any, ...]:
    matrix = columns.of(block)
    eta = predictor(family, matrix, beta, block)
    *own, cross = family.extra_terms(eta, block)
    crossed = matrix.transposed_times(cross)
    return *_sums(family, matrix, family.local(eta, block), hessian), *own, crossed


@dataclass(frozen=True)
class Pulled:
    """An objective plus strength × (along'beta - target)²."""

    objective: Objective
    along: Floats
    target: float
    strength: float

    def __call__(self, beta: Floats, hessian: bool) -> Job[Point]:
        point = yield from self.objective(beta, hessian)
        gap, pull = float(self.along @ beta - self.target), self.strength * self.along
        return point._replace(
            value=point.value + self.strength * gap * gap,
            gradient=point.gradient - gap * pull,
            hessian=None if point.hessian is None else point.hessian + np.outer(pull, self.along),
        )


def predictor(family: Likelihood, matrix: Matrix, beta: Floats, block: Block) -> Floats:
    eta = matrix.times(by_predictor(beta, family).T if family.several_equations else beta)
    if block.offset is not None:
        eta += block.offset
    return eta
