"""The frozen record of a fit. All of it is plain data, except the rows that it may still hold."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from glmkit.design import Counts, Design, Level, Recipe, Term
from glmkit.engine.arrays import Floats
from glmkit.engine.descent import GradientDescent
from glmkit.engine.fit import Fit
from glmkit.engine.mixture import Mixture
from glmkit.engine.penalty import Penalty
from glmkit.engine.positions import by_predictor, owners
from glmkit.errors import GlmkitError
from glmkit.families import Family
from glmkit.fitting.history import SearchHistory
from glmkit.fitting.robust import RobustCovariance
from glmkit.labels import spelling
from glmkit.messages import Remedy, say
from glmkit.notes import Note

T = TypeVar("T")


@dataclass(frozen=True)
class Origin:
    """How a model came about: the function, its first argument, and the options that were given."""

    verb: str
    subject: str
    options: dict[str, Any]
    source: str | None = None  # the data's credit, where it carries one
    simulated: bool = False
    split: dict[str, Any] | None = None  # how `split` made the data, if it did
    labels: dict[str, str] = field(default_factory=dict)  # the data's own, by column


@dataclass(frozen=True, eq=False)
class Record:
    """Arrays have an entry for each coefficient. With several `equations`, those of a design
    column lie side by side.
    """

    recipe: Recipe
    fit: Fit
    counts: Counts
    notes: tuple[Note, ...]
    origin: Origin
    penalty: Penalty | None = None
    solver: GradientDescent | None = None
    search_history: SearchHistory | None = None  # how a search chose the terms
    design: Design | None = None  # the rows, which a saved model does not have
    # A saved model has these in their place: its default table, and a hash of the rows.
    summary: dict[str, Any] | None = None
    fingerprint: str | None = None
    # Figures from the rows, by name, for findings that must outlast them.
    evidence: dict[str, float] = field(default_factory=dict)
    summary_has_wald_tests: bool = False  # even beside profile intervals, as in format version 1
    copies: int = 0  # the imputed copies that were pooled; their covariance is then in `robust`
    robust: RobustCovariance | None = None  # the default errors, where the fit's own are wrong
    mixture: Mixture | None = None  # the models of an average, whose mean the fit holds

    # Slow results, each with the fit that it is of. Copies with other labels or notes share them.
    results: dict[Hashable, tuple[Fit, Any]] = field(default_factory=dict, repr=False)

    def remembered(self, function: Callable[..., T], *arguments: Hashable) -> T:
        """`function(self, *arguments)`, worked out once for a fit. Callers must not change it."""
        fit, result = self.results.get(key := (function, *arguments), (None, None))
        if fit is not self.fit:
            result = function(self, *arguments)
            self.results[key] = self.fit, result
        return cast(T, result)

    def rows_for(self, purpose: str, *, in_memory: bool = False) -> Design:
        """The design with its rows, or an error that says what needed them."""
        if self.design is None:
            raise GlmkitError(
                say("{} needs the training rows, which a saved model does not hold.", purpose),
                "Fit the model again, or give it rows as data= if it takes them.",
            )
        if in_memory and self.design.arrays is None:
            raise GlmkitError(say("{} needs the rows in memory. {}.", purpose, Remedy.INTO_MEMORY))
        self.design.dataset.require_unchanged()
        return self.design

    def require_one_model(self, purpose: str) -> None:
        if self.mixture is not None:
            raise GlmkitError(
                say("{} is for one model, and this is an average of many.", purpose),
                say("Use it on the result of {best_subset}, or on a model that you name."),
            )

    @property
    def predicting(self) -> Floats | Mixture:
        """What `predictor_of` takes."""
        return self.mixture or self.fit.coefficients

    def without_rows(self) -> Record:
        """All that predictions need, small enough to send to another process."""
        return replace(self, design=None, search_history=None, results={})

    @cached_property
    def family(self) -> Family:
        """The response's family, with the extras that the fit found."""
        return replace(self.recipe.response.family, extras=self.fit.extras)

    @property
    def equations(self) -> tuple[Level, ...]:
        """The classes that have coefficients of their own. Empty where there is one set."""
        family, classes = self.family, self.recipe.response.classes or ()
        own = family.several_equations and not family.shares_slopes
        return classes[-family.predictors :] if own else ()

    @property
    def thresholds(self) -> list[str]:
        """The names of the coefficients that take the intercept's place, for ordered classes."""
        return self.family.thresholds([*map(spelling, self.recipe.response.classes or ())])

    def labelled(self, labels: Sequence[str]) -> list[str]:
        """The labels of a design's columns, with any thresholds for the intercept's."""
        return [*(self.thresholds or labels[:1]), *labels[1:]]

    @property
    def labels(self) -> list[str]:
        """One for each coefficient, or for each set of them across the `equations`."""
        return self.labelled(self.recipe.labels)

    @property
    def shrunk(self) -> bool:
        """Whether a penalty has biased the estimates on purpose."""
        return self.penalty is not None and self.penalty.shrinks

    @property
    def overstates_evidence(self) -> bool:
        """Whether imputation, clusters or sampling weights make its likelihood favour noise."""
        return bool(self.copies) or self.recipe.design_based

    @property
    def rescued(self) -> bool:
        """Whether a penalty stands in for the estimates of a selected model that separates."""
        return not self.shrunk and any(note.kind == "penalised" for note in self.notes)

    @cached_property
    def aliased(self) -> NDArray[np.bool_]:
        return np.isin(owners(len(self.recipe.labels), self.family), list(self.fit.aliases))

    @property
    def separated_terms(self) -> list[Term]:
        """Those with an estimate that does not exist."""
        lost = by_predictor(self.fit.undetermined.astype(np.float64), self.family)
        return [term for term in self.recipe.terms if lost[term.columns].any()]

    @property
    def params(self) -> Floats:
        """The coefficients, with NaN for those that are aliased or do not exist."""
        return np.where(self.aliased | self.fit.undetermined, np.nan, self.fit.coefficients)

    @property
    def covariance(self) -> Floats:
        return self.fit.covariance * self.dispersion

    @property
    def errors(self) -> Floats:
        return np.sqrt(self.fit.covariance.diagonal() * self.dispersion)

    @property
    def nobs(self) -> int:
        """The rows used, each counted by any frequency weight."""
        return round(self.fit.totals.rows)

    @property
    def df_resid(self) -> float:
        return self.nobs - self.fit.df

    @property
    def dispersion(self) -> float:
        if not self.family.estimates_dispersion:
            return 1.0
        return self.fit.pearson / self.df_resid if self.df_resid > 0 else np.nan

    @property
    def llf(self) -> float:
        """NaN where there is no likelihood: for quasi families, and counts that are not whole."""
        return -self.fit.minus_two_loglik / 2 if self.recipe.response.has_likelihood else np.nan

    @property
    def parameters(self) -> float:
        """As AIC counts them, with an estimated dispersion and the family's extras."""
        return self.fit.df + self.family.has_scale + self.family.extra_count

    @property
    def aic(self) -> float:
        return -2 * self.llf + 2 * self.parameters

    @property
    def aicc(self) -> float:
        count = self.parameters
        left = self.nobs - count - 1
        return self.aic + (2 * count * (count + 1) / left if left > 0 else np.inf)

    @property
    def bic(self) -> float:
        return -2 * self.llf + float(np.log(self.nobs)) * self.parameters

    @property
    def converged(self) -> bool:
        return self.fit.at_optimum and not self.fit.separated
