"""A search as it was asked for, ready to run on its own rows or on a resample of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmkit.design import Scope
from glmkit.engine.problem import Problem
from glmkit.engine.rows import Rows
from glmkit.errors import GlmkitError
from glmkit.families import Family
from glmkit.fitting.design_rows import rows_of
from glmkit.messages import say
from glmkit.search.rules import QUASI, criterion_name
from glmkit.search.selector import Search, Selector
from glmkit.search.space import Space


@dataclass(frozen=True, eq=False)
class SearchPlan:
    scope: Scope
    selector: Selector
    charges: tuple[float, ...] = ()  # on each term's penalty, where they are not all 1

    def __post_init__(self) -> None:
        if not self.selector.penalises:
            self._check_family()
            self._check_size()

    @cached_property
    def space(self) -> Space:
        recipe = self.scope.design.recipe
        return Space(
            [np.arange(term.columns.start, term.columns.stop) for term in recipe.terms],
            [len(term.variables) for term in recipe.terms],
            self.scope.contains,
            frozenset(self.scope.keep),
            recipe.intercept,
            self.charges,
        )

    @property
    def family(self) -> Family:
        return self.scope.design.recipe.response.family

    @property
    def is_quasi(self) -> bool:
        return self.family.is_quasi or self.selector.criterion in QUASI

    @property
    def criterion_name(self) -> str:
        if self.selector.criterion is None:
            return "Strength"
        name = criterion_name(self.selector.criterion, quasi=self.is_quasi)
        return f"adjusted {name}" if self.charges else name

    def own_rows(self) -> Rows:
        # Least squares reads the rows once, and searches on what it learnt.
        once = self.family.quadratic and not self.selector.penalises
        return rows_of(self.scope.design, many_passes=not once)

    def on(self, rows: Rows) -> Search:
        problem = Problem.of(rows, self.family)
        return Search(problem, self.space, self.scope.start, self.selector.criterion, self.is_quasi)

    def _check_family(self) -> None:
        response, family = self.scope.design.recipe.response, self.family
        if self.is_quasi and not (family.is_quasi or family.wider_families):
            raise GlmkitError(f"QAIC is for counts and proportions, not {family.name}. Use 'aic'.")
        if not response.has_likelihood and not self.is_quasi:
            raise GlmkitError(
                f"{response.name!r} is not all whole numbers, so the {family.name} family gives "
                "it no likelihood to select by.",
                say(
                    "If it is a rate, model the count with {exposure=}; otherwise use "
                    "{family='quasi-poisson'}."
                ),
            )

    def _check_size(self) -> None:
        recipe, rows = self.scope.design.recipe, self.scope.design.counts.used
        # Counts with a fixed dispersion can bear one coefficient for each row, as in a table.
        saturable = self.family.support == "discrete" and not recipe.response.classes
        columns = len(recipe.labels) - (saturable and recipe.intercept)
        starts_full = len(self.space.columns_of(self.scope.start)) - saturable >= rows
        if columns >= rows and (self.selector.fits_largest or starts_full):
            raise GlmkitError(
                f"This search starts from more columns than its {rows:,} rows can bear.",
                say(
                    "Offer fewer candidates, or use stepwise with {start='null'} and "
                    "{criterion='ebic'}."
                ),
            )
        if columns >= rows and self.selector.criterion in ("aic", "bic", "qaic"):
            raise GlmkitError(
                f"The candidates make {len(recipe.labels):,} columns for {rows:,} rows, and there "
                f"{self.criterion_name} runs on to a perfect fit of noise.",
                say("Use the extended BIC ({criterion='ebic'}), or offer fewer candidates."),
            )
