"""Penalties. Each turns the deviance into another objective for the same solver."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Real

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import Job, read
from glmkit.engine.objective import Objective, Point, predictor
from glmkit.engine.submodel import Submodel
from glmkit.errors import GlmkitError
from glmkit.families import Family, Multinomial


@dataclass(frozen=True)
class Ridge:
    """Adds `strength` × the sum of squared coefficients to the deviance.

    scikit-learn's `C` is 1 / strength. With `standardize`, each coefficient counts per standard
    deviation of its column, so that units do not matter.
    """

    strength: float = 1.0
    _: KW_ONLY
    standardize: bool = True
    penalize_intercept: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.strength, Real) and 0 < self.strength < np.inf):
            raise GlmkitError(
                f"Ridge's strength is {self.strength!r}. Give a number above 0, such as 1."
            )


@dataclass(frozen=True)
class Firth:
    """Firth's (1993) bias reduction, which gives finite estimates under separation."""


def penalised(
    model: Submodel, penalty: Ridge | Firth | None, *, intercept: bool
) -> tuple[Objective, Floats | None]:
    """The objective to minimise and, for a ridge, its matrix."""
    if isinstance(penalty, Ridge):
        matrix = ridge_matrix(penalty, model, intercept=intercept)
        return with_quadratic(model.objective(), matrix), matrix
    return with_jeffreys(model) if penalty else model.objective(), None


def ridge_matrix(ridge: Ridge, model: Submodel, *, intercept: bool) -> Floats:
    """The matrix P of the penalty b'Pb."""
    problem = model.problem
    weights = np.full(len(model.columns), float(ridge.strength))
    if ridge.standardize:
        factor = problem.gram.factor[:, model.columns.numbers]
        if intercept:
            ones = factor[:, 0] / np.linalg.norm(factor[:, 0])
            factor = factor - np.outer(ones, ones @ factor)
        spread = linalg.column_norms(factor) ** 2 / problem.totals.weight
        weights[intercept:] *= np.where(spread > 0, spread, 1)[intercept:]
    if intercept and not ridge.penalize_intercept:
        weights[0] = 0
    family = problem.family
    classes = np.eye(family.predictors)
    if isinstance(family, Multinomial):
        # Penalise each class about the mean of all, so that the reference class is not special.
        classes -= 1 / family.classes
    return np.pad(np.kron(np.diag(weights), classes), (0, int(model.estimates_theta)))


def with_quadratic(objective: Objective, penalty: Floats) -> Objective:
    def total(beta: Floats, hessian: bool) -> Job[Point]:
        point = yield from objective(beta, hessian)
        pull = penalty @ beta
        return point._replace(
            value=point.value + float(beta @ pull),
            gradient=point.gradient - pull,
            hessian=None if point.hessian is None else point.hessian + penalty,
        )

    return total


def with_jeffreys(model: Submodel) -> Objective:
    """The deviance less log det(information): Firth's penalty, under a canonical link."""
    deviance = model.objective()

    def total(beta: Floats, hessian: bool) -> Job[Point]:
        point = yield from deviance(beta, True)
        if not np.isfinite(point.value):
            return point
        assert point.hessian is not None
        factor = linalg.cholesky(point.hessian)
        whitening = linalg.triangular_inverse(factor).T
        pull, extra = yield from read(
            partial(_leverage_sums, model.problem.family, model.columns, beta, whitening)
        )
        return point._replace(
            value=point.value - 2 * np.log(factor.diagonal()).sum(),
            gradient=point.gradient + pull,
            hessian=point.hessian + extra,
        )

    return total


def _leverage_sums(
    family: Family, columns: Columns, beta: Floats, whitening: Floats, block: Block
) -> tuple[Floats, Floats]:
    matrix = columns.of(block)
    eta = predictor(family, matrix, beta, block)
    white = matrix.times(whitening)
    leverage = np.einsum("ij,ij->j", white, white) * family.information(eta, block)
    # The curvature's logarithm has slope `down - up` in the predictor.
    up, down = family.rates(eta, block)
    return matrix.transposed_times(leverage * (down - up) / 2), matrix.gram(leverage * up * down)
