"""The frozen record of a fit. All of it is plain data, except the rows that it may still hold."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from glmkit.design import Counts, Design, Level, Recipe, Term
from glmkit.engine.arrays import Floats
from glmkit.engine.descent import GradientDescent
from glmkit.engine.fit import Fit
from glmkit.errors import GlmkitError
from glmkit.families import Classes, Family
from glmkit.fitting.history import SearchHistory
from glmkit.penalties.ridge import Firth, Ridge


@dataclass(frozen=True)
class Origin:
    """How a model came about: the function, its first argument, and the options that were given."""

    verb: str
    subject: str
    options: dict[str, Any]
    source: str | None = None  # the data's credit, where it carries one
    simulated: bool = False
    split: dict[str, Any] | None = None  # how `split` made the data, if it did


@dataclass(frozen=True, eq=False)
class Record:
    """Arrays have an entry for each coefficient. With several classes, those of a design column
    lie side by side, in the order of `classes`.
    """

    recipe: Recipe
    fit: Fit
    counts: Counts
    notes: tuple[str, ...]
    origin: Origin
    penalty: Ridge | Firth | None = None
    solver: GradientDescent | None = None
    search_history: SearchHistory | None = None  # how a search chose the terms
    design: Design | None = None  # the rows, which a saved model does not have
    # A saved model has these in their place: its default table, and a hash of the rows.
    summary: dict[str, Any] | None = None
    fingerprint: str | None = None

    def rows_for(self, purpose: str, *, in_memory: bool = False) -> Design:
        """The design with its rows, or an error that says what needed them."""
        if self.design is None:
            raise GlmkitError(
                f"{purpose} needs the training rows, which a saved model does not hold. "
                "Fit the model again, or give it rows as data= if it takes them."
            )
        if in_memory and self.design.arrays is None:
            raise GlmkitError(
                f"{purpose} needs the rows in memory. Fit on data.compute() or on a sample."
            )
        return self.design

    def without_rows(self) -> Record:
        """All that predictions need, small enough to send to another process."""
        return replace(self, design=None, search_history=None)

    @cached_property
    def family(self) -> Family:
        return self.recipe.response.engine_family(self.fit.theta)

    @property
    def classes(self) -> tuple[Level, ...]:
        """With several classes, those that have coefficients of their own. Otherwise empty."""
        count = self.family.predictors
        several = isinstance(self.family, Classes)
        return (self.recipe.response.classes or ())[-count:] if several else ()

    @cached_property
    def aliased(self) -> Any:
        flags = np.zeros((len(self.recipe.labels), self.family.predictors), dtype=bool)
        flags[list(self.fit.aliases)] = True
        return flags.ravel()

    @property
    def separated_terms(self) -> list[Term]:
        """Those with an estimate that does not exist."""
        lost = self.fit.undetermined.reshape(len(self.recipe.labels), self.family.predictors)
        return [term for term in self.recipe.terms if lost[term.columns].any()]

    @property
    def estimates(self) -> Floats:
        """The coefficients, with NaN for those that are aliased or do not exist."""
        return np.where(self.aliased | self.fit.undetermined, np.nan, self.fit.coefficients)

    @property
    def covariance(self) -> Floats:
        return self.fit.covariance * self.dispersion

    @property
    def errors(self) -> Floats:
        return np.sqrt(self.fit.covariance.diagonal() * self.dispersion)

    @property
    def is_quasi(self) -> bool:
        return self.recipe.response.is_quasi

    @property
    def estimates_dispersion(self) -> bool:
        """Whether tests are t and F tests."""
        return self.is_quasi or self.family.estimates_dispersion

    @property
    def df_resid(self) -> float:
        return self.counts.used - self.fit.df

    @property
    def dispersion(self) -> float:
        if not self.estimates_dispersion:
            return 1.0
        return self.fit.pearson / self.df_resid if self.df_resid > 0 else np.nan

    @property
    def llf(self) -> float:
        """NaN where there is no likelihood: for quasi families, and counts that are not whole."""
        return -self.fit.minus_two_loglik / 2 if self.recipe.response.has_likelihood else np.nan

    @property
    def parameters(self) -> float:
        """As AIC counts them, with an estimated dispersion or theta."""
        return self.fit.df + (self.family.estimates_dispersion or self.fit.theta is not None)

    @property
    def aic(self) -> float:
        return -2 * self.llf + 2 * self.parameters

    @property
    def bic(self) -> float:
        return -2 * self.llf + float(np.log(self.counts.used)) * self.parameters

    @property
    def converged(self) -> bool:
        return self.fit.at_optimum and not self.fit.separated
