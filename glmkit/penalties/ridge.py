"""The ridge penalty."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from numbers import Real

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats
from glmkit.engine.jobs import Job
from glmkit.engine.objective import Objective, Point
from glmkit.engine.penalty import Penalty
from glmkit.engine.submodel import Submodel
from glmkit.errors import GlmkitError
from glmkit.messages import say


@dataclass(frozen=True)
class Ridge(Penalty):
    """Adds `strength` × the sum of squared coefficients to the deviance.

    Args:
        strength: A number above 0. scikit-learn's `C` is 1 / strength.
        standardize: Count each coefficient per standard deviation of its column, so that units
            do not matter.
        penalize_intercept: Shrink the intercept too.
    """

    kind = "ridge"
    shrinks = True

    strength: float = 1.0
    _: KW_ONLY
    standardize: bool = True
    penalize_intercept: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.strength, Real) and 0 < self.strength < np.inf):
            raise GlmkitError(
                say("{Ridge's strength} is {}.", repr(self.strength)),
                "Give a number above 0, such as 1.",
            )

    @property
    def label(self) -> str:
        return f"Ridge penalty of strength {self.strength:g}"

    def estimator(self, plain: str, intercept: bool) -> str:
        scale = "standardised" if self.standardize else "unstandardised"
        reach = f", {'in' if self.penalize_intercept else 'ex'}cluding the intercept" * intercept
        return f"{plain} with a {self.label.lower()} on the {scale} coefficients{reach}"

    def objective(self, model: Submodel, intercept: bool) -> Objective:
        deviance = model.objective()
        matrix = np.pad(self.information(model, intercept), (0, model.problem.family.extra_count))

        def total(beta: Floats, hessian: bool) -> Job[Point]:
            point = yield from deviance(beta, hessian)
            pull = matrix @ beta
            return point._replace(
                value=point.value + float(beta @ pull),
                gradient=point.gradient - pull,
                hessian=None if point.hessian is None else point.hessian + matrix,
            )

        return total

    def information(self, model: Submodel, intercept: bool) -> Floats:
        """The matrix P of the penalty b'Pb."""
        problem = model.problem
        weights = np.full(len(model.columns), float(self.strength))
        if self.standardize:
            factor = problem.gram.factor[:, model.columns.numbers]
            if intercept:
                ones = factor[:, 0] / np.linalg.norm(factor[:, 0])
                factor = factor - np.outer(ones, ones @ factor)
            spread = linalg.column_norms(factor) ** 2 / problem.totals.weight
            weights[intercept:] *= np.where(spread > 0, spread, 1)[intercept:]
        if intercept and not self.penalize_intercept:
            weights[0] = 0
        return np.kron(np.diag(weights), problem.family.coefficient_metric).astype(np.float64)

    def degrees_of_freedom(
        self, model: Submodel, intercept: bool, point: Point, information: Floats
    ) -> float:
        shrunk = linalg.cholesky(information + self.information(model, intercept))
        return float(linalg.solve(shrunk, information).trace())
