"""Firth's penalty."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import Job, read
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.newton import Iterate
from glmkit.engine.objective import Objective, Point, predictor
from glmkit.engine.penalty import Penalty
from glmkit.engine.submodel import Guess, Submodel
from glmkit.errors import GlmkitError
from glmkit.families import Family
from glmkit.messages import say


@dataclass(frozen=True)
class Firth(Penalty):
    """Firth's (1993) bias reduction, which gives finite estimates under separation.

    It takes no arguments, and suits logistic and Poisson regression.
    """

    kind = "firth"
    shrinks = False
    r_arguments = (
        "method = brglm2::brglmFit",
        'type = "AS_mean"',
        "epsilon = 1e-10",
        "maxit = 1000",
    )

    @property
    def label(self) -> str:
        return "Firth's penalised likelihood"

    def estimator(self, plain: str, intercept: bool) -> str:
        return self.label

    def check(self, family: Family, *, descent: bool) -> None:
        if not family.suits_firth:
            raise GlmkitError(
                f"Firth's penalty is for logistic and Poisson regression, not {family.name} "
                f"with the {family.link} link.",
                say("Use {penalty=Ridge(1.0)}."),
            )
        if descent:
            raise GlmkitError("Firth's penalty needs the exact solver. Leave out solver=.")

    def objective(self, model: Submodel, intercept: bool) -> Objective:
        """The deviance less log det(information), which is his penalty under a canonical link."""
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

    def solve(self, model: Submodel, intercept: bool, guesses: Sequence[Guess]) -> Job[Iterate]:
        # The maximum always exists, but the Hessian is only roughly known, so progress can be slow.
        accuracy = replace(model.problem.accuracy(exact=True), stall=0.99)
        return model.solve(accuracy, guesses, objective=self.objective(model, intercept))

    def degrees_of_freedom(
        self, model: Submodel, intercept: bool, point: Point, information: Floats
    ) -> float:
        return model.size


def _leverage_sums(
    family: Likelihood, columns: Columns, beta: Floats, whitening: Floats, block: Block
) -> tuple[Floats, Floats]:
    matrix = columns.of(block)
    eta = predictor(family, matrix, beta, block)
    white = matrix.times(whitening)
    leverage = np.einsum("ij,ij->j", white, white) * family.information(eta, block)
    # The curvature's logarithm has slope `down - up` in the predictor.
    up, down = family.rates(eta, block)
    return matrix.transposed_times(leverage * (down - up) / 2), matrix.gram(leverage * up * down)
