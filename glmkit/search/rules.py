"""The rule by which a search judges a move: a criterion, or tests."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from scipy import special

from glmkit.engine.fit import fit_columns
from glmkit.engine.jobs import Job
from glmkit.engine.problem import Problem
from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.search.best_move import Choice, MoveChooser
from glmkit.search.criteria import Criterion, PValues, log_p_value
from glmkit.search.fitter import Fitted
from glmkit.search.space import Move
from glmkit.wording import nearest

CriterionOption: TypeAlias = str | float | PValues

_NAMES = {"aic": "AIC", "aicc": "AICc", "bic": "BIC", "ebic": "EBIC", "qaic": "QAIC"}


@dataclass(frozen=True)
class ByCriterion:
    criterion: Criterion

    def choose(
        self, chooser: MoveChooser, current: Fitted, moves: list[Move]
    ) -> Job[Choice | None]:
        rank = len(current.basis)

        def score(misfit: Any, change: Any) -> Any:
            return self.criterion(misfit, rank + change)

        return chooser.best(current, moves, score, score(current.misfit, 0))

    def figure(self, before: Fitted, move: Move | None, after: Fitted) -> float:
        """What a path shows for a step."""
        return float(self.criterion(after.misfit, len(after.basis)))

    def hurdle(self, misfit: float, rank: int, width: int, *, entering: bool) -> float:
        """The likelihood-ratio statistic that `width` columns need, beside `rank` others."""
        without, within = self.criterion(misfit, np.array([rank, rank + width]))
        return float(within - without)


@dataclass(frozen=True)
class ByTests:
    levels: PValues
    rows: float | None  # given where the dispersion is estimated, and the tests are F tests
    predictors: int

    def log_p(self, current: Fitted, misfit: Any, change: Any) -> Any:
        adds = np.asarray(change) > 0
        residual_df = self.rows and self.rows - len(current.basis) - np.maximum(change, 0)
        smaller = np.where(adds, current.misfit, misfit)
        larger = np.where(adds, misfit, current.misfit)
        return log_p_value(smaller, larger, np.abs(change) * self.predictors, residual_df)

    def choose(
        self, chooser: MoveChooser, current: Fitted, moves: list[Move]
    ) -> Job[Choice | None]:
        def score(sign: int) -> Callable[[Any, Any], Any]:
            return lambda misfit, change: sign * self.log_p(current, misfit, change)

        drops, adds = [m for m in moves if not m.adds], [m for m in moves if m.adds]
        chosen = yield from chooser.best(current, drops, score(-1), -np.log(self.levels.remove))
        return chosen or (
            yield from chooser.best(current, adds, score(1), np.log(self.levels.enter))
        )

    def figure(self, before: Fitted, move: Move | None, after: Fitted) -> float:
        if not (move and move.change):
            return np.nan
        return float(np.exp(self.log_p(before, after.misfit, move.change)))

    def hurdle(self, misfit: float, rank: int, width: int, *, entering: bool) -> float:
        level = self.levels.enter if entering else self.levels.remove
        return float(special.chdtri(width * self.predictors, level))


Rule: TypeAlias = ByCriterion | ByTests


def checked_criterion(given: Any) -> CriterionOption:
    criterion = given.strip().lower() if isinstance(given, str) else given
    is_k = isinstance(given, Real) and not isinstance(given, bool) and 0 <= float(given) < np.inf
    if not (is_k or isinstance(criterion, PValues) or str(criterion) in _NAMES):
        raise GlmkitError(
            f"There is no criterion {criterion!r}. {nearest(str(criterion), _NAMES)}",
            say("A penalty k of 0 or more, or {glmkit.PValues()}, will also do."),
        )
    return criterion


def criterion_name(criterion: CriterionOption, *, quasi: bool) -> str:
    if isinstance(criterion, PValues):
        return "p-value"
    name = _NAMES.get(str(criterion)) or f"AIC (k = {criterion:g})"
    return "Q" + name.removeprefix("Q") if quasi else name


def rule_for(criterion: CriterionOption, problem: Problem, *, intercept: bool, quasi: bool) -> Rule:
    family, rows = problem.family, problem.totals.rows
    if isinstance(criterion, PValues):
        return ByTests(criterion, rows if family.has_scale or quasi else None, family.predictors)
    dispersion = None
    if quasi:
        largest = fit_columns(problem, np.arange(problem.rows.layout.width), intercept=intercept)
        if largest.df >= rows or largest.perfect:
            raise GlmkitError(
                "The largest model fits perfectly, so it gives no dispersion for QAIC. "
                "Offer fewer candidates."
            )
        dispersion = largest.pearson / (rows - largest.df)
    word = criterion if isinstance(criterion, str) else None
    k = np.log(rows) if word in ("bic", "ebic") else 2 if word else criterion
    return ByCriterion(Criterion(problem, float(k), word, dispersion, intercept))
