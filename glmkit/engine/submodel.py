"""Fitting a choice of a problem's columns: where to start, and what to try if that fails."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import Job, read
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.newton import Accuracy, Iterate, minimise
from glmkit.engine.objective import (
    Deviance,
    JointLikelihood,
    Objective,
    Point,
    coefficient_numbers,
    predictor,
)
from glmkit.engine.problem import Problem
from glmkit.errors import GlmkitError


class ConvergenceError(GlmkitError):
    """No maximum of the likelihood was found."""


@dataclass(frozen=True)
class Guess:
    """Coefficients for every column of the design, with zeros for those not in the model."""

    coefficients: Floats
    extras: tuple[float, ...] = ()


@dataclass(frozen=True)
class Submodel:
    """Some columns of a problem. The solver sees them whitened if need be, and then any extras."""

    problem: Problem
    columns: Columns

    @classmethod
    def of(cls, problem: Problem, basis: Indices, *, whitened: bool = True) -> Submodel:
        layout = problem.rows.layout
        return cls(
            problem, problem.gram.choose(layout, basis) if whitened else layout.choose(basis)
        )

    @property
    def size(self) -> int:
        """The number of coefficients, without the extras."""
        return len(self.columns) * self.problem.family.predictors

    def objective(self) -> Objective:
        family, columns = self.problem.family, self.columns
        if family.extra_count:
            return JointLikelihood(family, columns)
        if not family.quadratic or columns.whitener is not None:
            return Deviance(family, columns)
        factor = self.problem.gram.factor[:, columns.numbers]
        return Deviance(family, columns, factor.T @ factor)

    def holding_extras(self, beta: Floats) -> Submodel:
        """The same model, with the extras of a solution in its family."""
        family = self.problem.family.with_solved_extras(beta[self.size :])
        return Submodel(replace(self.problem, family=family), self.columns)

    def beta_of(self, guess: Guess) -> Floats:
        family, whitener = self.problem.family, self.columns.whitener
        beta = guess.coefficients[coefficient_numbers(self.columns.numbers, family)]
        if whitener is not None:
            beta = (whitener @ beta.reshape(len(whitener), -1)).ravel()
        return self._with_extras(beta, guess.extras)

    def guess_of(self, beta: Floats) -> Guess:
        family, coefficients = self.problem.family, np.zeros(self.problem.size)
        where = coefficient_numbers(self.columns.numbers, family)
        coefficients[where] = self.unwhiten(beta[: self.size])
        return Guess(coefficients, family.with_solved_extras(beta[self.size :]).extras)

    def unwhiten(self, values: Floats) -> Floats:
        """From the solver's coordinates to the design's, along the first axis."""
        whitener = self.columns.whitener
        if whitener is None or not values.size:
            return values
        return linalg.back_solve(whitener, values.reshape(len(whitener), -1)).reshape(values.shape)

    def solve(
        self,
        accuracy: Accuracy,
        guesses: Sequence[Guess] = (),
        *,
        ceiling: float = np.inf,
        objective: Objective | None = None,
        enough: Callable[[Iterate], bool] | None = None,
        borrowed: Floats | None = None,
    ) -> Job[Iterate]:
        """Minimise from the first guess whose value is under `ceiling`, or else from nothing."""
        family, patient = self.problem.family, accuracy
        fenced = family.inward and objective is None
        objective = objective or self.objective()
        if family.quadratic:
            # Each step is exact but for rounding, so steps go on only while they still help.
            accuracy = replace(accuracy, resolution=np.inf, exact=True)
        elif fenced:
            accuracy = replace(accuracy, most_iterations=20)
        end = None
        for guess in guesses:
            point = yield from objective(self.beta_of(guess), borrowed is None)
            if point.value < ceiling:
                end = yield from minimise(
                    objective, point, accuracy, enough=enough, borrowed=borrowed
                )
                break
        if end is None or not (end.converged or fenced):
            point = yield from self.cold_start(objective)
            end = yield from minimise(objective, point, accuracy, enough=enough)
        if fenced:
            beta = end.point.beta[: len(self.columns)]
            (on_edge,) = yield from read(partial(_on_edge, family, self.columns, beta))
            if on_edge or not end.converged:
                end = yield from self._from_within(patient)
        elif family.extra_count:
            end = yield from self._better_mode(end, objective, accuracy)
        if not end.converged:
            raise ConvergenceError(
                f"The fit did not converge with the {family.link} link. Look for extreme values "
                "in the data, or try the family's default link."
            )
        return end

    def _better_mode(self, end: Iterate, objective: Objective, accuracy: Accuracy) -> Job[Iterate]:
        """The better of this maximum and any other that the family suspects."""
        family = self.holding_extras(end.point.beta).problem.family
        extras = family.second_start(end.point.value - end.point.deviance, self.problem.totals)
        if not extras:
            return end
        point = yield from objective(self._with_extras(end.point.beta[: self.size], extras), True)
        other = yield from minimise(objective, point, accuracy)
        gain = end.point.value - end.gain - other.point.value
        return (
            other if other.converged and gain > 10 * accuracy.negligible(end.point.value) else end
        )

    def _from_within(self, accuracy: Accuracy) -> Job[Iterate]:
        """Near the edge of the range behind a shrinking barrier, since plain steps jam on it."""
        beta = (yield from self.cold_start(self.objective())).beta
        for barrier in 10.0 ** np.arange(-1, -12, -1):
            family = replace(self.problem.family, barrier=barrier)
            objective = Submodel(replace(self.problem, family=family), self.columns).objective()
            end = yield from minimise(objective, (yield from objective(beta, True)), accuracy)
            beta = end.point.beta
        point = yield from self.objective()(beta, True)
        return end._replace(point=point, step=0 * beta, gain=0.0)

    def cold_start(self, objective: Objective) -> Job[Point]:
        """Aim at means halfway between the responses and their average, or else at the average."""
        family, totals = self.problem.family, self.problem.totals
        for share in (0.5, 0.0):
            beta = np.zeros(self.size)
            if not family.several_equations:
                average = totals.response / totals.weight
                aim = partial(_aim, family, self.columns, share, average)
                gram, products = yield from read(aim)
                beta = linalg.solve(linalg.cholesky(gram), products)
            point = yield from objective(self._with_extras(beta, ()), True)
            if np.isfinite(point.value):
                return point
        raise ConvergenceError(
            f"No coefficients were found that keep every mean in range under the {family.link} "
            "link. If the offset is a time or a population, give it as exposure=. Otherwise add "
            "an intercept, or try another link."
        )

    def _with_extras(self, beta: Floats, extras: tuple[float, ...]) -> Floats:
        family = self.problem.family
        if not family.extra_count:
            return beta
        return np.append(beta, family.extras_for_solver(extras, self.problem.totals))


def _aim(
    family: Likelihood, columns: Columns, share: float, average: float, block: Block
) -> tuple[Floats, Floats]:
    matrix = columns.of(block)
    eta = family.predictor(average + share * (block.y - average))
    weights = family.information(eta, block)
    target = weights * (eta if block.offset is None else eta - block.offset)
    if share:
        target += family.local(eta, block).score
    return matrix.gram(weights), matrix.transposed_times(target)


def _on_edge(family: Likelihood, columns: Columns, beta: Floats, block: Block) -> tuple[int]:
    return (int(family.on_edge(predictor(family, columns.of(block), beta, block))),)
