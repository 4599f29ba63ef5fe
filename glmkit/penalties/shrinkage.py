"""Uniform shrinkage of a fitted model's slopes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.jobs import Job
from glmkit.engine.newton import Iterate, minimise
from glmkit.engine.objective import Objective, Point
from glmkit.engine.penalty import Penalty
from glmkit.engine.positions import by_predictor
from glmkit.engine.submodel import ConvergenceError, Guess, Submodel
from glmkit.errors import GlmkitError
from glmkit.messages import say


@dataclass(frozen=True)
class Shrinkage(Penalty):
    """Multiplies the slopes of an earlier fit by one factor, and fits the intercept again."""

    kind = "shrinkage"
    shrinks = True

    factor: float
    validated: bool = False  # whether the factor is the validated calibration slope
    earlier: Penalty | None = None  # that of the earlier fit

    def __post_init__(self) -> None:
        if not (isinstance(self.factor, Real) and 0 <= self.factor <= 1):
            raise GlmkitError(
                say("{factor} is {}.", repr(self.factor)), "Give a number from 0 to 1, such as 0.9."
            )
        object.__setattr__(self, "factor", float(self.factor))

    @property
    def label(self) -> str:
        shrunk = f"Slopes shrunk by {self._amount}"
        return f"{self.earlier.label}. {shrunk}" if self.earlier else shrunk

    @property
    def stages(self) -> tuple[Penalty | None, ...]:
        return (self.earlier, self)

    @property
    def method_call(self) -> str:
        return f"shrink(factor={self.factor!r})"

    def estimator(self, plain: str, intercept: bool) -> str:
        first = self.earlier.estimator(plain, intercept) if self.earlier else plain
        how = ", as the mean of its cross-validated and bootstrap values," * self.validated
        return f"{first}, then shrank its slopes by {self._amount}{how} and refitted its intercept"

    def objective(self, model: Submodel, intercept: bool) -> Objective:
        """The deviance, with a gradient and a Hessian that never move a slope."""
        deviance, slopes = model.objective(), slice(model.problem.family.predictors, model.size)

        def held(beta: Floats, hessian: bool) -> Job[Point]:
            point = yield from deviance(beta, True)
            assert point.hessian is not None
            free = np.ones(len(beta))
            free[slopes] = 0
            curvature = point.hessian * np.outer(free, free) + np.diag(1 - free)
            return point._replace(gradient=point.gradient * free, hessian=curvature)

        return held

    def solve(self, model: Submodel, intercept: bool, guesses: Sequence[Guess]) -> Job[Iterate]:
        """The one guess is the earlier fit."""
        (earlier,) = guesses
        problem, start = model.problem, model.beta_of(earlier)
        by_column = by_predictor(start[: model.size], problem.family)
        # Each prediction moves towards the average one, and so stays in the family's range.
        columns = problem.gram.factor[:, model.columns.numbers]
        average = (columns[:, 0] @ columns / problem.totals.weight) @ by_column
        start[: model.size] *= self.factor
        start[: len(average)] += (1 - self.factor) * average
        objective, accuracy = self.objective(model, intercept), problem.accuracy(exact=True)
        end = yield from minimise(objective, (yield from objective(start, True)), accuracy)
        if not end.converged:
            raise ConvergenceError(
                "No intercept fits the shrunk slopes with every mean in range.",
                "Use the family's default link.",
            )
        return end

    def degrees_of_freedom(
        self, model: Submodel, intercept: bool, point: Point, information: Floats
    ) -> float:
        """The intercepts count in full, and the earlier fit's slopes by the factor."""
        family, basis = model.problem.family, model.problem.gram.basis(model.columns.numbers)
        intercepts, before = family.predictors, family.coefficient_count(len(basis))
        if self.earlier and self.earlier.shrinks:
            before = self.earlier.degrees_of_freedom(model, intercept, point, information)
        return intercepts + self.factor * (before - intercepts)

    @property
    def _amount(self) -> str:
        reason = " (the validated calibration slope)" * self.validated
        return f"a factor of {self.factor:.3g}{reason}"
