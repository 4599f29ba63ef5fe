"""The penalty of a model that the lasso has chosen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.jobs import Job
from glmkit.engine.newton import Iterate
from glmkit.engine.objective import Objective, Point
from glmkit.engine.penalty import Penalty
from glmkit.engine.submodel import Guess, Submodel


@dataclass(frozen=True)
class ElasticNet(Penalty):
    """It involves every candidate, so the selector solves it, and a fit keeps that solution."""

    kind = "lasso"
    shrinks = True

    strength: float  # on glmnet's scale
    l1_ratio: float  # the lasso's share of the penalty, with a ridge for the rest
    df: float
    folds: int  # of the cross-validation that chose the strength, or 0 if it was given

    @property
    def label(self) -> str:
        strength = f"penalty of strength {self.strength:.3g}"
        strength += f" (by {self.folds}-fold cross-validation)" * bool(self.folds)
        if self.l1_ratio == 1:
            return f"Lasso {strength}"
        return f"Elastic-net {strength} and L1 ratio {self.l1_ratio:g}"

    def estimator(self, plain: str, intercept: bool) -> str:
        label = self.label[0].lower() + self.label[1:]
        return f"{plain} with the {label} on the standardised terms"

    def objective(self, model: Submodel, intercept: bool) -> Objective:
        """The deviance alone: the penalty is a constant, since the solution never moves."""
        return model.objective()

    def solve(self, model: Submodel, intercept: bool, guesses: Sequence[Guess]) -> Job[Iterate]:
        """The one guess is the selector's solution."""
        (found,) = guesses
        point = yield from self.objective(model, intercept)(model.beta_of(found), False)
        return Iterate(point, np.zeros_like(point.beta), 0.0, 0)

    def degrees_of_freedom(
        self, model: Submodel, intercept: bool, point: Point, information: Floats
    ) -> float:
        return self.df
