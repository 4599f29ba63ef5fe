"""One whole fit: the coefficients, and everything about them that needs the rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.descent import DescentHistory, GradientDescent, descend
from glmkit.engine.elimination import decompose
from glmkit.engine.inspection import Inspection, inspect, null_model
from glmkit.engine.jobs import Job, together
from glmkit.engine.likelihood import Likelihood, Totals
from glmkit.engine.newton import Iterate
from glmkit.engine.objective import Objective
from glmkit.engine.penalty import Penalty
from glmkit.engine.positions import coefficient_numbers
from glmkit.engine.problem import Problem
from glmkit.engine.rows import LocalRows, Rows
from glmkit.engine.submodel import ConvergenceError, Guess, Submodel
from glmkit.errors import GlmkitError
from glmkit.messages import say


@dataclass(frozen=True)
class Fit:
    """Arrays have an entry for each coefficient of the model's columns, in the model's order."""

    coefficients: Floats  # 0 where aliased, and merely large where undetermined
    covariance: Floats  # at unit dispersion; NaN where there is none to give
    aliases: dict[int, dict[int, float]]  # each aliased column, as a sum of multiples of others
    undetermined: NDArray[np.bool_]  # the estimate does not exist
    df: float  # the rank, or less under a penalty that shrinks
    deviance: float
    null_deviance: float
    null_intercepts: Floats  # one for each linear predictor; none in a model without an intercept
    minus_two_loglik: float
    pearson: float
    totals: Totals
    extras: tuple[float, ...]  # the family's parameters that are not slopes
    iterations: int
    at_optimum: bool  # False where gradient descent stopped short
    on_edge: bool  # a mean is at the end of its range, where standard errors fail
    perfect: bool
    history: DescentHistory | None
    # The sandwich variance of the mean predictor over the model's own; NaN for several equations.
    sandwich_ratio: float = np.nan

    @property
    def deviance_explained(self) -> float:
        """R² for least squares, and McFadden's R² for a 0/1 response."""
        return 1 - self.deviance / self.null_deviance if self.null_deviance > 0 else np.nan

    @property
    def separated(self) -> bool:
        return bool(self.undetermined.any())


def fit_rows(
    rows: Rows,
    family: Likelihood,
    *,
    intercept: bool,
    penalty: Penalty | None = None,
    solver: GradientDescent | None = None,
) -> Fit:
    """Fit all the columns. On many rows, a sample gives the start and a stand-in Hessian."""
    width = rows.layout.width
    order = np.arange(width)
    plain = penalty is None and solver is None and family.convex and not family.quadratic
    sample = rows.sample(max(16_384, 400 * width)) if plain else None
    if sample is not None:
        small = Problem.of(sample, family)
        if small.gram.plain and (rough := rough_fit(Submodel.of(small, order))) is not None:
            guess = Submodel.of(small, order).guess_of(rough.point.beta + rough.step)
            problem = Problem.of(rows, family, gram=small.gram)
            fit = fit_columns(
                problem, order, intercept=intercept, guess=guess, borrowed=rough.point.hessian
            )
            # The sample was well conditioned, but all the rows together may not be.
            if fit.separated or linalg.well_conditioned(linalg.cholesky(fit.covariance)):
                return fit
    problem = Problem.of(rows, family)
    return fit_columns(problem, order, intercept=intercept, penalty=penalty, solver=solver)


def rough_fit(model: Submodel) -> Iterate | None:
    """A sample may separate where all the rows do not, so stop well short of its maximum."""
    problem = model.problem
    noise = len(model.columns) * problem.totals.weight / problem.rows.count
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
    penalty: Penalty | None = None,
    solver: GradientDescent | None = None,
) -> Fit:
    """Fit some columns. Of two that are aliased, the later in `order` is left out."""
    rows, family = problem.rows, problem.family
    shrinks = penalty is not None and penalty.shrinks
    basis = np.sort(order if shrinks else problem.gram.basis(order))
    # Shrinkage and gradient descent depend on the coordinates, so they get the user's own.
    model = Submodel.of(problem, basis, whitened=not shrinks and solver is None)
    guesses, history = [guess] if guess else [], None
    if solver:
        objective = penalty.objective(model, intercept) if penalty else model.objective()
        end, history = _descend(model, objective, solver)
    elif penalty:
        end = rows.run(penalty.solve(model, intercept, guesses))
    else:
        end = rows.run(model.solve(problem.accuracy(exact=True), guesses, borrowed=borrowed))

    point, held = end.point, model.holding_extras(end.point.beta)
    jobs: list[Job[Any]] = [
        inspect(held, point, penalised=penalty is not None, solved=solver is None),
        null_model(held.problem, intercept),
    ]
    seen, (null_deviance, null_intercepts) = rows.run(together(jobs))
    # The last Newton step is taken untried, except at an edge or under separation.
    found = model.guess_of(point.beta + end.step * (not (seen.on_edge or seen.undetermined.any())))
    count = len(seen.information)
    df = penalty.degrees_of_freedom(model, intercept, point, seen.information) if penalty else count
    misfit = point.deviance
    if family.extra_count:
        misfit = (rows.run(model.objective()(point.beta, False)) if penalty else point).value
    with np.errstate(all="ignore"):
        minus_two_loglik = float(family.minus_two_loglik(misfit, problem.totals))

    # Where each of the model's coefficients lies among those solved for; one past them if aliased.
    wanted, place = coefficient_numbers(order, family), np.full(problem.size, count)
    place[coefficient_numbers(basis, family)] = np.arange(count)
    place = place[wanted]
    if history:
        betas = np.pad(history.betas[:, :count], ((0, 0), (0, 1)))
        history = replace(history, betas=betas[:, place])
    covariance = np.full((count + 1, count + 1), np.nan)
    if not shrinks and end.converged and not seen.on_edge:
        covariance[:count, :count] = _covariance(model, seen)
    return Fit(
        coefficients=found.coefficients[wanted],
        covariance=covariance[np.ix_(place, place)],
        aliases=_aliases(problem, order, basis),
        undetermined=np.append(seen.undetermined, False)[place],
        df=df,
        deviance=point.deviance,
        null_deviance=null_deviance,
        null_intercepts=null_intercepts,
        minus_two_loglik=minus_two_loglik,
        pearson=seen.pearson,
        totals=problem.totals,
        extras=found.extras,
        iterations=end.number,
        at_optimum=end.converged,
        on_edge=seen.on_edge,
        perfect=point.deviance <= problem.perfect_fit,
        history=history,
        sandwich_ratio=seen.sandwich_ratio,
    )


def _covariance(model: Submodel, seen: Inspection) -> Floats:
    if model.columns.whitener is None:
        covariance = decompose(seen.information).inverse()
    else:
        # Unwhitening the inverse would let the huge variances of separated columns swamp the rest.
        root = model.unwhiten(linalg.triangular_inverse(linalg.cholesky(seen.information)))
        covariance = root @ root.T
    covariance[seen.undetermined] = covariance[:, seen.undetermined] = np.nan
    return covariance


def _descend(
    model: Submodel, objective: Objective, solver: GradientDescent
) -> tuple[Iterate, DescentHistory]:
    problem = model.problem
    rows = problem.rows
    if not isinstance(rows, LocalRows):
        raise GlmkitError(say("Gradient descent needs the rows in memory. Leave out {solver=}."))
    start = rows.run(objective(model.beta_of(Guess(np.zeros(problem.size))), False))
    if not np.isfinite(start.value):
        start = rows.run(model.cold_start(objective))
    last, history = descend(solver, rows, problem.totals.rows, objective, start)
    point = rows.run(objective(last.beta, True))
    assert point.hessian is not None
    # One Newton step tells how far away the optimum is, in squared standard errors.
    gain = float(point.gradient @ decompose(point.hessian).solve(point.gradient))
    dispersion = point.deviance / problem.totals.rows if problem.family.has_scale else 1.0
    arrived = gain <= 1e-6 * min(dispersion, point.value)
    return Iterate(point, np.zeros_like(point.beta), gain, int(history.steps[-1]), arrived), history


def _aliases(problem: Problem, order: Indices, basis: Indices) -> dict[int, dict[int, float]]:
    if len(basis) == len(order):
        return {}
    position = {column: at for at, column in enumerate(order.tolist())}
    aliased = order[~np.isin(order, basis)]
    partners = problem.gram.partners(basis, aliased)
    return {
        position[column]: dict(sorted((position[partner], x) for partner, x in its.items()))
        for column, its in zip(aliased.tolist(), partners, strict=True)
    }
