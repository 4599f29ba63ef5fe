"""What every family provides, beyond the likelihood that the solver needs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.links import LINKS
from glmkit.errors import GlmkitError
from glmkit.wording import listed, shown


class Ratio(NamedTuple):
    """What exp(coefficient) is called, and what exp(intercept) is the baseline of."""

    name: str
    plural: str
    baseline: str
    usual: bool = True  # whether tables show it without being asked


class Rule(NamedTuple):
    """Which rows' responses, or their trials, are allowed, and what to say of one that is not."""

    holds: NDArray[np.bool_]
    advice: str
    of_trials: bool = False


class RCall(NamedTuple):
    """How R fits the family."""

    function: str
    arguments: tuple[str, ...]
    needs_start: bool = False  # R's own first guess may put a mean out of range
    exact_step: bool = False  # R's `step` scores each candidate by its own AIC


ODDS_RATIO = Ratio("Odds ratio", "odds ratios", "odds")
MEAN_RATIO = Ratio("Ratio of means", "ratios of means", "mean")


@dataclass(frozen=True)
class Family(Likelihood):
    """A distribution with a link. Its `name`, `link` and `extras` are its saved form."""

    # A quasi family is fitted as its namesake is, but has a dispersion and no likelihood.
    is_quasi: bool = field(default=False, kw_only=True)
    # The number of classes in the response, or 0 if it holds numbers.
    classes: int = field(default=0, kw_only=True)
    # Whether the weights are a survey's, so that a row stands for others and is no more precise.
    sampled: bool = field(default=False, kw_only=True)

    distribution: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    # A name for it together with its default link, as in "logistic regression".
    regression: ClassVar[str | None] = None
    links: ClassVar[tuple[str, ...]]
    mean_range: ClassVar[tuple[float, float]] = (0, np.inf)
    # Its name for R's glm, which statsmodels shares. See `RCall` for an exact step.
    r_family: ClassVar[str | None] = None
    exact_step_in_r: ClassVar[bool] = True

    # Whether the mean is the probability of an event, perhaps over several trials.
    for_events: ClassVar[bool] = False
    # Whether the mean is a row of probabilities for each class.
    for_classes: ClassVar[bool] = False
    # Whether those classes are in order.
    is_ordered: ClassVar[bool] = False
    # Whether the likelihood needs whole numbers.
    for_counts: ClassVar[bool] = False
    # Whether residuals are normal, so that a new observation has an interval.
    normal_errors: ClassVar[bool] = False
    # Whether all the coefficients share one likelihood, as joint tests and errors need.
    is_joint: ClassVar[bool] = True
    takes_offset: ClassVar[bool] = True
    # Whether the mean deviance is near enough to the dispersion for an F test.
    deviance_shows_dispersion: ClassVar[bool] = True

    @property
    def name(self) -> str:
        return "quasi-" * self.is_quasi + self.distribution

    @property
    def title(self) -> str:
        """Such as "Logistic regression"."""
        return f"{self.name.capitalize()} regression ({self.link} link)"

    @property
    def extra_names(self) -> tuple[str, ...]:
        return ()

    @property
    def has_classes(self) -> bool:
        return self.for_events or self.for_classes

    @property
    def support(self) -> str:
        """Likelihoods can be compared only where this is the same."""
        return "continuous" if self.has_scale else "discrete"

    @property
    def estimates_dispersion(self) -> bool:
        """Whether tests are t and F tests."""
        return self.has_scale or self.is_quasi

    @property
    def pearson_dispersion(self) -> bool:
        """Whether tests scale the deviance by Pearson's estimate of the dispersion."""
        return self.estimates_dispersion and not self.normal_errors

    @property
    def wider_families(self) -> tuple[str, ...]:
        """Those that allow more variance, where this one's is fixed by its mean."""
        return ()

    @property
    def prefers_profile(self) -> bool:
        """Whether profile intervals are the usual ones."""
        return bool(self.wider_families)

    @property
    def suits_firth(self) -> bool:
        """The information is infinite at an edge, so the penalty would draw a fit there."""
        return self.can_separate and not (self.has_edge or self.has_scale)

    @property
    def ratio(self) -> Ratio | None:
        return MEAN_RATIO if self.link == "log" else None

    @property
    def estimator(self) -> str:
        """For a paper's methods."""
        return "quasi-likelihood" if self.is_quasi else "maximum likelihood"

    @property
    def remarks(self) -> tuple[str, ...]:
        """Sentences for a paper's methods, on the parameters that are not slopes."""
        return ("The dispersion was estimated from Pearson's statistic.",) * self.pearson_dispersion

    def shown_extras(self) -> dict[str, float | str]:
        """The extras for a table's notes, by name."""
        return dict(zip(self.extra_names, self.extras, strict=True))

    def allows(self, extras: tuple[float, ...]) -> bool:
        """Whether a saved model's extras are in range."""
        return all(value > 0 for value in extras)

    def compared_with(self, labels: list[str]) -> str:
        """What each class's coefficients set it against, if classes have their own."""
        return ""

    def thresholds(self, labels: list[str]) -> list[str]:
        """The names of any thresholds between these classes, which take the intercept's place."""
        return []

    def with_link(self, link: str | None) -> Family:
        if link is None or link == self.link:
            return self
        if link not in self.links:
            raise GlmkitError(
                f"The {self.name} family has no {shown(link)} link. "
                f"Choose from {listed(self.links)}, or give another family."
            )
        settings = {each.name: getattr(self, each.name) for each in fields(self)}
        settings["link"] = link
        return self.form(link)(**settings)

    def form(self, link: str) -> type[Family]:
        """The class that holds the formulas for a link."""
        return type(self)

    def with_setting(self, value: float) -> Family:
        """With the number that its name may have in brackets, as in "tweedie(1.5)"."""
        raise GlmkitError(f"The {self.name} family takes no number. Give its name alone.")

    def like(self, theirs: Any) -> Family:
        """With the settings of the statsmodels family that the user gave."""
        return self

    def contains(self, other: Family) -> bool:
        """Whether a model of the other family can be a special case of one of this."""
        return (self.name, self.link) == (other.name, other.link)

    def deviance_rise(self, rise: float, loss: float) -> float:
        """What a test divides by the dispersion.

        A smaller model has `rise` more deviance than this one, and `loss` more -2 log-likelihood.
        """
        return rise

    def rules(self, y: Floats, trials: Floats | None, successes: bool) -> Iterator[Rule]:
        """What a response of numbers must obey."""
        yield from ()

    def check_size(self, columns: int) -> None:
        """Raise an error if a design of so many columns is past the family's limit."""

    def jacobian(self, eta: Floats) -> Floats:
        """The derivatives of the means: (outcomes, linear predictors, rows)."""
        return LINKS[self.link].derivative(eta)[None, None]

    def in_range(self, mean: Floats) -> NDArray[np.bool_]:
        """Which means the distribution can have."""
        return (mean >= self.mean_range[0]) & (mean <= self.mean_range[1])

    def counts(self, mean: Floats, trials: Floats) -> Any:
        """SciPy's distribution of each row's count, or None if the response is no count."""
        return None

    def in_r(self) -> RCall | None:
        """None if R has no such fit."""
        if self.r_family is None:
            return None
        family = f'family = {"quasi" * self.is_quasi}{self.r_family}("{self.link}")'
        needs_start = self.one_sided or not self.convex
        return RCall("glm", (family,), needs_start, self.exact_step_in_r and not self.is_quasi)

    def in_statsmodels(self) -> Any:
        """The family for `smf.glm`, or None if it has none."""
        return self.r_family and self._statsmodels(self.r_family.capitalize())

    def _statsmodels(self, name: str, **options: float) -> Any:
        from statsmodels.genmod import families

        link = getattr(families.links, LINKS[self.link].in_statsmodels)()
        return getattr(families, name)(link, **options)
