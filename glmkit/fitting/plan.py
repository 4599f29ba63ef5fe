"""A search as it was asked for, ready to run on its own rows or on a resample of them."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from glmkit.design import Scope
from glmkit.design.roles import BINOMIAL
from glmkit.engine.fit import fit_columns
from glmkit.engine.problem import Problem
from glmkit.engine.rows import Rows
from glmkit.errors import GlmkitError
from glmkit.families import LeastSquares, Totals
from glmkit.fitting.design_rows import rows_of
from glmkit.search.criteria import Criterion, PValues
from glmkit.search.fitter import Fitted, Fitter
from glmkit.search.space import Space
from glmkit.search.stepwise import ByCriterion, ByTests, Step, walk
from glmkit.search.subsets import Shortlist, explore
from glmkit.wording import nearest

_NAMES = {"aic": "AIC", "aicc": "AICc", "bic": "BIC", "ebic": "EBIC", "qaic": "QAIC"}
_DIRECTIONS = ("both", "forward", "backward")


@dataclass(frozen=True, eq=False)
class SearchPlan:
    """`top` asks for so many proven best subsets, after the stepwise search."""

    scope: Scope
    criterion: str | float | PValues
    direction: str
    top: int | None = None
    time_limit: float | None = None

    def __post_init__(self) -> None:
        for option in ("criterion", "direction"):
            if isinstance(word := getattr(self, option), str):
                object.__setattr__(self, option, word.strip().lower())
        self._check_options()
        self._check_data()

    @cached_property
    def space(self) -> Space:
        recipe = self.scope.design.recipe
        return Space(
            [np.arange(term.columns.start, term.columns.stop) for term in recipe.terms],
            [len(term.variables) for term in recipe.terms],
            self.scope.contains,
            frozenset(self.scope.keep),
            recipe.intercept,
        )

    @property
    def is_quasi(self) -> bool:
        return self.scope.design.recipe.response.is_quasi or self.criterion == "qaic"

    @property
    def criterion_name(self) -> str:
        if isinstance(self.criterion, PValues):
            return "p-value"
        name = _NAMES.get(str(self.criterion)) or f"AIC (k = {self.criterion:g})"
        return "Q" + name.removeprefix("Q") if self.is_quasi else name

    def own_rows(self) -> Rows:
        design = self.scope.design
        # Least squares reads the rows once, and searches on what it learnt.
        return rows_of(
            design, many_passes=not isinstance(design.recipe.response.engine_family(), LeastSquares)
        )

    def on(self, rows: Rows, totals: Totals | None = None) -> Search:
        problem = Problem.of(rows, self.scope.design.recipe.response.engine_family(), totals=totals)
        return Search(self, problem, Fitter(problem, self.space), self._rule(problem))

    def _rule(self, problem: Problem) -> ByCriterion | ByTests:
        family, rows, intercept = problem.family, problem.totals.rows, self.space.intercept
        if isinstance(self.criterion, PValues):
            f_tests = family.estimates_dispersion or self.is_quasi
            return ByTests(self.criterion, rows if f_tests else None, family.predictors)
        dispersion = None
        if self.is_quasi:
            largest = fit_columns(
                problem, np.arange(problem.rows.layout.width), intercept=intercept
            )
            if largest.df >= rows or largest.perfect:
                raise GlmkitError(
                    "The largest model fits perfectly, so it gives no dispersion for QAIC. "
                    "Offer fewer candidates."
                )
            dispersion = largest.pearson / (rows - largest.df)
        word = self.criterion if isinstance(self.criterion, str) else None
        k = np.log(rows) if word in ("bic", "ebic") else 2 if word else self.criterion
        return ByCriterion(Criterion(problem, float(k), word, dispersion, intercept))

    def _check_options(self) -> None:
        criterion: Any = self.criterion
        is_k = (
            isinstance(criterion, Real)
            and not isinstance(criterion, bool)
            and 0 <= float(criterion) < np.inf
        )
        if not (is_k or isinstance(criterion, PValues) or str(criterion) in _NAMES):
            raise GlmkitError(
                f"There is no criterion {criterion!r}. {nearest(str(criterion), _NAMES)} A penalty "
                "k of 0 or more, or glmkit.PValues(), will also do."
            )
        if self.direction not in _DIRECTIONS:
            hint = nearest(str(self.direction), _DIRECTIONS)
            raise GlmkitError(f"There is no direction {self.direction!r}. {hint}")
        if self.top is not None and isinstance(criterion, PValues):
            raise GlmkitError(
                "P-values do not rank models. Give best_subset a criterion like 'bic'."
            )

    def _check_data(self) -> None:
        design = self.scope.design
        recipe, rows = design.recipe, design.counts.used
        family = recipe.response.family
        if self.criterion == "qaic" and family not in (*BINOMIAL, "poisson", "quasi-poisson"):
            raise GlmkitError(f"QAIC is for counts and proportions, not {family}. Use 'aic'.")
        if not recipe.response.has_likelihood and not self.is_quasi:
            raise GlmkitError(
                f"{recipe.response.name!r} is not all whole numbers, so the {family} family gives "
                "it no likelihood to select by. If it is a rate, model the count with exposure=; "
                "otherwise use family='quasi-poisson'."
            )
        # A table of counts may have a saturated model in its scope, and still no perfect noise.
        grouped = not (
            recipe.response.engine_family().estimates_dispersion or recipe.response.classes
        )
        columns = len(recipe.labels) - (grouped and recipe.intercept)
        starts_full = len(self.space.columns_of(self.scope.start)) - grouped >= rows
        if columns >= rows and (self.top or starts_full):
            raise GlmkitError(
                f"This search starts from more columns than its {rows:,} rows can bear. Offer "
                "fewer candidates, or use stepwise with start='null' and criterion='ebic'."
            )
        if columns >= rows and self.criterion in ("aic", "bic", "qaic"):
            raise GlmkitError(
                f"The candidates make {len(recipe.labels):,} columns for {rows:,} rows, and there "
                f"{self.criterion_name} runs on to a perfect fit of noise. Use the extended BIC "
                "(criterion='ebic'), or offer fewer candidates."
            )


@dataclass(frozen=True, eq=False)
class Search:
    """A plan on some rows."""

    plan: SearchPlan
    problem: Problem
    fitter: Fitter
    rule: ByCriterion | ByTests

    def steps(self) -> Iterator[Step]:
        plan = self.plan
        adds, drops = plan.direction != "backward", plan.direction != "forward"
        return walk(self.fitter, self.rule, plan.scope.start, adds=adds, drops=drops)

    def shortlist(
        self, first: Fitted, tick: Callable[[int], object] | None = None
    ) -> tuple[Shortlist, bool]:
        """The best subsets, starting from a good model, and whether they are proven in time."""
        assert isinstance(self.rule, ByCriterion)
        shortlist = Shortlist(self.fitter, self.rule.criterion, self.plan.top or 1)
        shortlist.offer(first)
        self.fitter.problem.rows.run(shortlist.offer_neighbours(first))
        deadline = time.monotonic() + (self.plan.time_limit or np.inf)
        for count in explore(shortlist):
            if shortlist.models and time.monotonic() > deadline:
                return shortlist, False
            if tick:
                tick(count)
        return shortlist, True
