"""One whole fit: the coefficients, and everything about them that needs the rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.descent import GradientDescent, History, descend
from glmkit.engine.families import Classes, Family, LeastSquares, NegativeBinomial, Totals
from glmkit.engine.jobs import Job, Largest, read, together
from glmkit.engine.newton import Iterate
from glmkit.engine.null import null_model
from glmkit.engine.objective import (
    Objective,
    coefficient_numbers,
    predictor,
    weighted_gram,
)
from glmkit.engine.penalties import Firth, Ridge, ridge_matrix, with_jeffreys, with_quadratic
from glmkit.engine.problem import ConvergenceError, Guess, Problem, Submodel
from glmkit.engine.rows import LocalRows, Rows
from glmkit.engine.separation import undetermined
from glmkit.errors import GlmkitError


@dataclass(frozen=True)
class Fit:
    """Arrays have an entry for each coefficient of the model's columns, in the model's order."""

    coefficients: Floats  # 0 where aliased, and merely large where undetermined
    covariance: Floats  # at unit dispersion; NaN where there is none to give
    aliases: dict[int, dict[int, float]]  # each aliased column, as a sum of multiples of others
    undetermined: NDArray[np.bool_]  # the estimate does not exist
    df: float  # the rank, or less under a ridge penalty
    deviance: float
    null_deviance: float
    null_intercepts: Floats  # one for each linear predictor; none in a model without an intercept
    minus_two_loglik: float
    pearson: float
    totals: Totals
    theta: float | None
    iterations: int
    at_optimum: bool  # False where gradient descent stopped short
    on_edge: bool  # a mean is at the end of its range, where standard errors fail
    perfect: bool
    history: History | None


def fit_rows(
    rows: Rows,
    family: Family,
    *,
    intercept: bool,
    penalty: Ridge | Firth | None = None,
    solver: GradientDescent | None = None,
) -> Fit:
    """Fit all the columns. On many rows, a sample gives the start and a stand-in Hessian."""
    width = rows.layout.width
    order = np.arange(width)
    plain = penalty is None and solver is None and not isinstance(family, LeastSquares)
    sample = rows.sample(max(16_384, 400 * width)) if plain else None
    if sample is not None:
        small = Problem.of(sample, family)
        if small.root.plain and (rough := _rough_fit(small.model(order))) is not None:
            guess = small.model(order).guess_of(rough.point.beta + rough.step)
            problem = Problem.of(rows, family, root=small.root)
            fit = fit_columns(
                problem, order, intercept=intercept, guess=guess, borrowed=rough.point.hessian
            )
            # Rows outside the sample may have spoilt the conditioning that it vouched for.
            if fit.undetermined.any() or linalg.well_conditioned(linalg.cholesky(fit.covariance)):
                return fit
    problem = Problem.of(rows, family)
    return fit_columns(problem, order, intercept=intercept, penalty=penalty, solver=solver)


def _rough_fit(model: Submodel) -> Iterate | None:
    """A sample may separate where all the rows do not, so stop well short of its maximum."""
    problem = model.problem
    noise = len(model.columns) * problem.totals.weight / problem.totals.rows
    try:
        return problem.rows.run(
            model.solve(
                problem.accuracy(exact=False),
                enough=lambda end: end.gain < min(noise, 1e-2 * end.point.value),
            )
        )
    except ConvergenceError:
        return None


def fit_columns(
    problem: Problem,
    order: Indices,
    *,
    intercept: bool,
    guess: Guess | None = None,
    borrowed: Floats | None = None,
    penalty: Ridge | Firth | None = None,
    solver: GradientDescent | None = None,
) -> Fit:
    """Fit some columns. Of two that are aliased, the later in `order` is left out."""
    rows, family = problem.rows, problem.family
    ridge = penalty if isinstance(penalty, Ridge) else None
    basis = np.sort(order if ridge else problem.root.basis(order))
    # Both a ridge and gradient descent depend on the coordinates, so they get the user's own.
    model = (
        Submodel(problem, rows.layout.choose(basis)) if ridge or solver else problem.model(basis)
    )
    objective, shrinkage = model.objective(), None
    if ridge:
        shrinkage = ridge_matrix(ridge, model, intercept=intercept)
        objective = with_quadratic(objective, shrinkage)
    elif penalty:
        objective = with_jeffreys(model)
    accuracy = problem.accuracy(exact=True)
    history = None
    if solver:
        end, history = _descend(model, objective, solver)
    else:
        guesses = [guess] if guess else []
        end = rows.run(model.solve(accuracy, guesses, objective=objective, borrowed=borrowed))

    beta = end.point.beta
    if isinstance(family, NegativeBinomial):
        family, beta = replace(family, theta=float(np.exp(beta[-1]))), beta[:-1]
    reusable = family.observed_is_expected and penalty is None
    jobs: list[Job[Any]] = [
        read(partial(_inspect, family, model.columns, beta, not reusable)),
        null_model(replace(problem, family=family), intercept),
    ]
    (information, pearson, nearest, on_edge), null = rows.run(together(jobs))
    # The last step is too small to need checking, unless it could cross the edge of the range.
    found = model.guess_of(end.point.beta + end.step * (not on_edge))
    information = end.point.hessian if reusable else information
    assert information is not None
    inverse = linalg.inverse(linalg.cholesky(information))

    negligible = 1e3 * accuracy.negligible(end.point.deviance)
    lost = np.zeros(len(beta), dtype=bool)
    if family.can_separate and penalty is None and solver is None and -nearest.value <= negligible:
        lost = rows.run(
            undetermined(replace(model, problem=replace(problem, family=family)), beta, negligible)
        )
    covariance = model.unwhiten(model.unwhiten(inverse).T)
    df: float = len(beta)
    if shrinkage is not None:
        penalised = information + shrinkage[: len(beta), : len(beta)]
        df = float(np.trace(linalg.solve(linalg.cholesky(penalised), information)))
    if ridge or not end.converged or on_edge:
        covariance[:] = np.nan
    covariance[lost] = covariance[:, lost] = np.nan

    # Spread the results over all the design's coefficients, then take the model's own.
    solved, wanted = coefficient_numbers(basis, family), coefficient_numbers(order, family)
    place = np.full(problem.size, len(beta))
    place[solved] = np.arange(len(beta))
    place = place[wanted]
    deviance = end.point.deviance
    misfit = deviance if found.theta is None else end.point.value - _penalty(shrinkage, end)
    return Fit(
        coefficients=found.coefficients[wanted],
        covariance=np.pad(covariance, (0, 1), constant_values=np.nan)[np.ix_(place, place)],
        aliases=_aliases(problem, order, basis),
        undetermined=np.append(lost, False)[place],
        df=df,
        deviance=deviance,
        null_deviance=null[0],
        null_intercepts=null[1],
        minus_two_loglik=_minus_two_loglik(problem, misfit),
        pearson=pearson,
        totals=problem.totals,
        theta=found.theta,
        iterations=end.number,
        at_optimum=end.converged,
        on_edge=bool(on_edge),
        perfect=deviance <= 1e3 * accuracy.resolution,
        history=history and _spread_history(history, place, len(beta)),
    )


def _penalty(shrinkage: Floats | None, end: Iterate) -> float:
    return 0.0 if shrinkage is None else float(end.point.beta @ shrinkage @ end.point.beta)


def _minus_two_loglik(problem: Problem, misfit: float) -> float:
    with np.errstate(all="ignore"):
        return float(problem.family.minus_two_loglik(misfit, problem.totals))


def _spread_history(history: History, place: Indices, count: int) -> History:
    return replace(history, betas=np.pad(history.betas[:, :count], ((0, 0), (0, 1)))[:, place])


def _descend(
    model: Submodel, objective: Objective, solver: GradientDescent
) -> tuple[Iterate, History]:
    problem = model.problem
    rows = problem.rows
    if not isinstance(rows, LocalRows):
        raise GlmkitError("Gradient descent needs the rows in memory. Leave out solver=.")
    start = rows.run(objective(model.beta_of(Guess(np.zeros(problem.size))), False))
    if not np.isfinite(start.value):
        start = rows.run(model.cold_start(objective))
    last, history = descend(solver, rows, objective, start)
    point = rows.run(objective(last.beta, True))
    assert point.hessian is not None
    # One Newton step tells how far away the optimum is, in squared standard errors.
    gain = float(point.gradient @ linalg.solve(linalg.cholesky(point.hessian), point.gradient))
    dispersion = point.deviance / rows.count if problem.family.estimates_dispersion else 1.0
    arrived = gain <= 1e-6 * min(dispersion, point.value)
    return Iterate(point, np.zeros_like(point.beta), gain, int(history.steps[-1]), arrived), history


def _inspect(
    family: Family, columns: Columns, beta: Floats, gram: bool, block: Block
) -> tuple[Floats | None, float, Largest, int]:
    """The information, Pearson's statistic, minus the least curvature, and any means on an edge."""
    matrix = columns.of(block)
    eta = predictor(family, matrix, beta, block)
    local = family.local(eta, block)
    curvature = local.curvature if family.observed_is_expected else family.information(eta, block)
    information = weighted_gram(matrix, curvature) if gram else None
    if isinstance(family, Classes):
        least = min(values.min() for (j, k), values in curvature.items() if j == k)
        return information, np.nan, Largest(-min(least, family.mean(eta).min())), 0
    pearson = float(local.slope @ (local.slope / curvature))
    return information, pearson, Largest(-local.loss.min()), int(family.on_edge(eta))


def _aliases(problem: Problem, order: Indices, basis: Indices) -> dict[int, dict[int, float]]:
    if len(basis) == len(order):
        return {}
    position = {column: at for at, column in enumerate(order.tolist())}
    aliased = order[~np.isin(order, basis)]
    partners = problem.root.partners(basis, aliased)
    return {
        position[column]: dict(sorted((position[partner], x) for partner, x in its.items()))
        for column, its in zip(aliased.tolist(), partners, strict=True)
    }
