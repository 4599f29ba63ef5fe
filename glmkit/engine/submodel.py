"""Fitting a choice of a problem's columns: where to start, and what to try if that fails."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blocks import Columns
from glmkit.engine.edge import InRange, into_range
from glmkit.engine.jobs import Job, together
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.modes import bend_to_outliers, lowest
from glmkit.engine.newton import Accuracy, Iterate, minimise
from glmkit.engine.objective import Deviance, JointLikelihood, Objective, Point
from glmkit.engine.positions import coefficient_numbers, recoding
from glmkit.engine.problem import Problem
from glmkit.engine.starts import one_step
from glmkit.errors import GlmkitError
from glmkit.messages import say

_FRAGILE_LINKS = ("identity", "inverse", "sqrt")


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
    holds_extras: bool = False  # at the family's own values

    @classmethod
    def of(cls, problem: Problem, basis: Indices, *, whitened: bool = True) -> Submodel:
        layout = problem.rows.layout
        return cls(
            problem, problem.gram.choose(layout, basis) if whitened else layout.choose(basis)
        )

    @property
    def size(self) -> int:
        """The number of coefficients, without the extras."""
        return self.problem.family.coefficient_count(len(self.columns))

    @property
    def _whitener(self) -> Floats | None:
        whitener, family = self.columns.whitener, self.problem.family
        return recoding(whitener, family) if family.surplus and whitener is not None else whitener

    @property
    def _solves_extras(self) -> bool:
        return bool(self.problem.family.extra_count) and not self.holds_extras

    def objective(self) -> Objective:
        family, columns = self.problem.family, self.columns
        if self._solves_extras:
            return JointLikelihood(family, columns)
        if not family.quadratic or columns.whitener is not None:
            return Deviance(family, columns)
        return Deviance(family, columns, self.problem.gram.products(columns.numbers))

    def holding_extras(self, beta: Floats) -> Submodel:
        """The same model, with the extras of a solution in its family."""
        problem = replace(self.problem, family=self._family_at(beta))
        return Submodel(problem, self.columns, holds_extras=True)

    def beta_of(self, guess: Guess) -> Floats:
        family, whitener = self.problem.family, self._whitener
        beta = guess.coefficients[coefficient_numbers(self.columns.numbers, family)]
        if whitener is not None:
            beta = (whitener @ beta.reshape(len(whitener), -1)).ravel()
        return self._with_extras(beta, guess.extras)

    def guess_of(self, beta: Floats) -> Guess:
        family, coefficients = self.problem.family, np.zeros(self.problem.size)
        where = coefficient_numbers(self.columns.numbers, family)
        coefficients[where] = self.unwhiten(beta[: self.size])
        return Guess(coefficients, self._family_at(beta).extras)

    def unwhiten(self, values: Floats) -> Floats:
        """From the solver's coordinates to the design's, along the first axis."""
        whitener = self._whitener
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
        """Minimise from the first guess whose value is under `ceiling`, or else from nothing.

        A likelihood that is not convex may have several maxima. It always gets the same starts
        and no guess, so that a model's fit does not depend on how a search came to it.
        """
        family, objective = self.problem.family, objective or self.objective()
        if family.quadratic:
            # Each step is exact but for rounding, so steps go on only while they still help.
            accuracy = replace(accuracy, resolution=np.inf, exact=True)
        solver, end = InRange(self.problem, self.columns, accuracy), None
        for guess in guesses if family.convex else ():
            point = yield from objective(self.beta_of(guess), borrowed is None)
            if point.value < ceiling:
                end = yield from minimise(
                    objective, point, solver.plain, enough=enough, borrowed=borrowed
                )
                break
        if end is None or not end.converged or self._family_at(end.point.beta).rugged:
            point = yield from self.cold_start(objective)
            end = yield from solver.minimise(objective, point, enough=enough)
        if extras := self._second_extras(end):
            slopes = (point if family.has_edge else end.point).beta[: self.size]
            other = yield from objective(self._with_extras(slopes, extras), True)
            end = lowest([end, (yield from solver.minimise(objective, other))], accuracy)
        if not family.convex and self.size:
            for other in (yield from self._further_starts(objective, accuracy)):
                end = lowest([end, (yield from solver.minimise(objective, other))], accuracy)
            end = yield from bend_to_outliers(solver, objective, point.beta, end)
        if not end.converged:
            raise ConvergenceError(
                f"The fit did not converge with the {family.link} link. Look for extreme values "
                f"in the data{', or try the log link' * (family.link in _FRAGILE_LINKS)}."
            )
        return end

    def cold_start(self, objective: Objective) -> Job[Point]:
        """A point at which every mean is in range, found from the rows alone."""
        problem, family = self.problem, self.problem.family
        for share in (0.5, 0.0):
            beta = yield from one_step(problem, self.columns, share)
            point = yield from objective(self._with_extras(beta, ()), True)
            if np.isfinite(point.value):
                return point
        for margin in (1, 1e-2, 1e-4, 1e-6) if family.side and self.size else ():
            beta = yield from into_range(problem, self.columns, beta, margin)
            point = yield from objective(self._with_extras(beta, ()), True)
            if np.isfinite(point.value):
                return point
        raise ConvergenceError(
            f"No coefficients were found that keep every mean in range under the {family.link} "
            "link. Add an intercept, or try another link.",
            say("If an offset is a time or a population, give it as {exposure=}."),
        )

    def _further_starts(self, objective: Objective, accuracy: Accuracy) -> Job[list[Point]]:
        """One near the responses, and one at the null model so that no fit is worse than that."""
        betas = [self._with_extras((yield from one_step(self.problem, self.columns, 0.95)), ())]
        null = replace(self, columns=self.problem.rows.layout.choose(self.columns.numbers[:1]))
        with suppress(ConvergenceError):  # The first column may be no intercept.
            start = yield from null.cold_start(null.objective())
            solver = InRange(self.problem, null.columns, accuracy)
            end = yield from solver.minimise(null.objective(), start)
            betas.append(self.beta_of(null.guess_of(end.point.beta)))
        points = yield from together([objective(beta, True) for beta in betas])
        return [point for point in points if np.isfinite(point.value)]

    def _second_extras(self, end: Iterate) -> tuple[float, ...]:
        if not self._solves_extras:
            return ()
        family = self._family_at(end.point.beta)
        return family.second_start(end.point.value - end.point.deviance, self.problem.totals)

    def _family_at(self, beta: Floats) -> Likelihood:
        family = self.problem.family
        return family.with_solved_extras(beta[self.size :]) if self._solves_extras else family

    def _with_extras(self, beta: Floats, extras: tuple[float, ...]) -> Floats:
        if not self._solves_extras:
            return beta
        return np.append(beta, self.problem.family.extras_for_solver(extras, self.problem.totals))
