"""The ridge penalty."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.elimination import decompose
from glmkit.engine.group_norms import GroupNorms
from glmkit.engine.jobs import Job
from glmkit.engine.objective import Objective, Point
from glmkit.engine.penalty import Penalty
from glmkit.engine.problem import Problem
from glmkit.engine.rows import Rows
from glmkit.engine.standardising import principal_axes
from glmkit.engine.submodel import Submodel
from glmkit.engine.tuning import STRENGTHS, PenaltyPath
from glmkit.errors import GlmkitError
from glmkit.families import Family
from glmkit.messages import say

_FOLDS = 10


@dataclass(frozen=True)
class Ridge(Penalty):
    """Adds `strength` × the sum of squared coefficients to the deviance.

    Args:
        strength: A number above 0, or "cv" to choose it by 10-fold cross-validation.
            scikit-learn's `C` is 1 / strength.
        standardize: Count each coefficient per standard deviation of its column, so that units
            do not matter.
        penalize_intercept: Shrink the intercept too.
    """

    kind = "ridge"
    shrinks = True

    strength: float | str = 1.0
    _: KW_ONLY
    standardize: bool = True
    penalize_intercept: bool = False

    def __post_init__(self) -> None:
        is_number = isinstance(self.strength, Real) and 0 < self.strength < np.inf
        if not (is_number or self.strength == "cv"):
            raise GlmkitError(
                say("{Ridge's strength} is {}.", repr(self.strength)),
                "Give a number above 0, such as 1, or 'cv'.",
            )

    @property
    def label(self) -> str:
        return f"Ridge penalty of strength {self.strength:g}"

    def estimator(self, plain: str, intercept: bool) -> str:
        scale = "standardised" if self.standardize else "unstandardised"
        reach = f", {'in' if self.penalize_intercept else 'ex'}cluding the intercept" * intercept
        return f"{plain} with a {self.label.lower()} on the {scale} coefficients{reach}"

    def tuned(self, rows: Rows, family: Family, intercept: bool) -> Penalty:
        if self.strength != "cv":
            return self
        like = TunedRidge(standardize=self.standardize, penalize_intercept=self.penalize_intercept)
        return like.tuned(rows, family, intercept)

    def objective(self, model: Submodel, intercept: bool) -> Objective:
        deviance = model.objective()
        matrix = np.pad(self.information(model, intercept), (0, model.problem.family.extra_count))

        def total(beta: Floats, hessian: bool) -> Job[Point]:
            point = yield from deviance(beta, hessian)
            # A scale that divides the deviance divides the penalty too.
            family = model.holding_extras(beta).problem.family
            added, rates = matrix / family.loss_scale, np.pad(family.scale_rates, (model.size, 0))
            pull = added @ beta
            size = float(beta @ pull)
            if rates.any():
                added += np.outer(rates, size / 2 * rates - pull) - np.outer(pull, rates)
            return point._replace(
                value=point.value + size,
                gradient=point.gradient - pull + size / 2 * rates,
                hessian=None if point.hessian is None else point.hessian + added,
            )

        return total

    def information(self, model: Submodel, intercept: bool) -> Floats:
        """The matrix P of the penalty b'Pb."""
        problem = model.problem
        weights = float(self.strength) * self._weights(problem, model.columns.numbers, intercept)
        weights = np.append(weights[:1].repeat(problem.family.surplus), weights)
        return np.kron(np.diag(weights), problem.family.coefficient_metric).astype(np.float64)

    def _weights(self, problem: Problem, columns: Indices, intercept: bool) -> Floats:
        weights = np.ones(len(columns))
        if self.standardize:
            factor = problem.gram.factor[:, columns]
            if intercept:
                ones = factor[:, 0] / np.linalg.norm(factor[:, 0])
                factor = factor - np.outer(ones, ones @ factor)
            spread = linalg.column_norms(factor) ** 2 / problem.totals.weight
            weights[intercept:] *= np.where(spread > 0, spread, 1)[intercept:]
        if intercept and not self.penalize_intercept:
            weights[0] = 0
        return weights

    def degrees_of_freedom(
        self, model: Submodel, intercept: bool, point: Point, information: Floats
    ) -> float:
        shrunk = decompose(information + self.information(model, intercept))
        return float(shrunk.solve(information).trace())


@dataclass(frozen=True)
class TunedRidge(Ridge):
    """A ridge whose strength came from cross-validation, and does so again in each resample."""

    kind = "cross-validated ridge"

    folds: int = _FOLDS

    @property
    def label(self) -> str:
        how = f"by {self.folds}-fold cross-validation"
        return f"Ridge penalty of strength {self.strength:.3g} ({how})"

    @np.errstate(all="ignore")
    def tuned(self, rows: Rows, family: Family, intercept: bool) -> Penalty:
        problem = Problem.of(rows, family)
        weights = self._weights(problem, np.arange(rows.layout.width), intercept)
        free = np.flatnonzero(weights == 0)
        transform, spreads = principal_axes(problem, weights)
        if not len(spreads):
            raise GlmkitError("There is no slope to shrink. Add a term, or leave out the penalty.")
        l2 = np.append(np.zeros(len(free)), spreads**-2).repeat(family.predictors)
        norms = GroupNorms(np.zeros(len(l2), np.intp), np.zeros(1), l2)
        path = PenaltyPath.of(problem, transform, norms, free, bool(len(free))).folded(_FOLDS, 0)
        # From leaving a hundredth of the longest axis to taking a thousandth of the shortest.
        longest, shortest = path.curvature * spreads[[0, -1]] ** 2
        strengths = np.geomspace(100 * longest, 1e-3 * shortest, STRENGTHS)
        _, curve = path.follow(strengths)
        assert curve is not None
        return replace(self, strength=float(strengths[curve.best]), folds=path.folds)
