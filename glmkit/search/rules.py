"""The rule by which a search judges a move: a criterion, or tests."""

from __future__ import annotations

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
from glmkit.search.space import Move, Space
from glmkit.wording import nearest

CriterionOption: TypeAlias = str | float | PValues

QUASI = ("qaic", "qaicc")
_NAMES = {name.lower(): name for name in ("AIC", "AICc", "BIC", "EBIC", "QAIC", "QAICc")}


@dataclass(frozen=True)
class ByCriterion:
    criterion: Criterion

    def choose(
        self, chooser: MoveChooser, current: Fitted, moves: list[Move]
    ) -> Job[Choice | None]:
        ranks = np.array([len(current.basis) + move.change for move in moves])
        penalties = self.criterion.penalty(ranks, chooser.fitter.surcharges(current, moves))

        def judge(misfit: Any, which: Any) -> Any:
            return self.criterion.lack_of_fit(misfit) + penalties[which]

        return chooser.best(current, moves, judge, self.figure(current, None, current))

    def figure(self, before: Fitted, move: Move | None, after: Fitted) -> float:
        """What a path shows for a step."""
        return float(self.criterion(after.misfit, len(after.basis), after.surcharge))

    def hurdle(
        self, misfit: float, rank: int, width: int, *, entering: bool, charge: float = 1.0
    ) -> float:
        """The likelihood-ratio statistic that `width` columns need, beside `rank` others."""
        ranks, surcharges = np.array([rank, rank + width]), np.array([0, (charge - 1) * width])
        without, within = self.criterion(misfit, ranks, surcharges)
        return float(within - without)

    def least_fall(
        self, misfit: float, rank: int, width: int, *, entering: bool, charge: float = 1.0
    ) -> float:
        """The hurdle as a fall in misfit, where `misfit` is that with the columns in."""
        problem, without = self.criterion.problem, self.criterion(misfit, rank)
        hurdle = self.hurdle(misfit, rank, width, entering=entering, charge=charge)
        if not 0 < hurdle < np.inf:
            return hurdle
        # The criterion is linear or nearly so in the misfit, so a few secants find the tie.
        fall = (misfit + problem.perfect_fit) / problem.totals.rows
        for _ in range(3):
            fall *= hurdle / (self.criterion(misfit + fall, rank) - without)
        return float(fall)


@dataclass(frozen=True)
class ByTests:
    levels: PValues
    rows: float | None  # given where the dispersion is estimated, and the tests are F tests
    per_column: int
    space: Space

    def log_p(self, current: Fitted, misfit: Any, change: Any, charge: Any = 1.0) -> Any:
        """The test's statistic is divided by the term's `charge`."""
        adds = np.asarray(change) > 0
        residual_df = self.rows and self.rows - len(current.basis) - np.maximum(change, 0)
        smaller = np.where(adds, current.misfit, misfit)
        larger = np.where(adds, misfit, current.misfit)
        smaller = larger + (smaller - larger) / charge
        return log_p_value(smaller, larger, np.abs(change) * self.per_column, residual_df)

    def choose(
        self, chooser: MoveChooser, current: Fitted, moves: list[Move]
    ) -> Job[Choice | None]:
        def best(some: list[Move], sign: int, level: float) -> Job[Choice | None]:
            changes = np.array([move.change for move in some])
            charges = np.array([self.space.charge(move.term) for move in some])

            def judge(misfit: Any, which: Any) -> Any:
                return sign * self.log_p(current, misfit, changes[which], charges[which])

            return chooser.best(current, some, judge, sign * np.log(level))

        if current.failure:
            # There is nothing to test against, so take the neighbour that fits best.
            zeros = np.zeros(len(moves))
            return (yield from chooser.best(current, moves, lambda m, at: m + zeros[at], np.inf))
        drops, adds = [m for m in moves if not m.adds], [m for m in moves if m.adds]
        chosen = yield from best(drops, -1, self.levels.remove)
        return chosen or (yield from best(adds, 1, self.levels.enter))

    def figure(self, before: Fitted, move: Move | None, after: Fitted) -> float:
        if before.failure or not (move and move.change):
            return np.nan
        charge = self.space.charge(move.term)
        return float(np.exp(self.log_p(before, after.misfit, move.change, charge)))

    def hurdle(
        self, misfit: float, rank: int, width: int, *, entering: bool, charge: float = 1.0
    ) -> float:
        level = self.levels.enter if entering else self.levels.remove
        return charge * float(special.chdtri(width * self.per_column, level))

    def least_fall(
        self, misfit: float, rank: int, width: int, *, entering: bool, charge: float = 1.0
    ) -> float:
        if self.rows is None:
            return self.hurdle(misfit, rank, width, entering=entering, charge=charge)
        df, level = width * self.per_column, self.levels.enter if entering else self.levels.remove
        left = self.rows - rank - width
        return charge * float(misfit * df / left * special.fdtri(df, left, 1 - level))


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


def rule_for(criterion: CriterionOption, problem: Problem, space: Space, *, quasi: bool) -> Rule:
    family, rows, intercept = problem.family, problem.totals.rows, space.intercept
    if isinstance(criterion, PValues):
        f_tests = family.has_scale or quasi
        return ByTests(criterion, rows if f_tests else None, family.per_column, space)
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
    return ByCriterion(
        Criterion(problem, float(k), word and word.removeprefix("q"), dispersion, intercept)
    )
