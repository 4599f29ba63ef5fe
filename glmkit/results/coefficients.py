"""Estimates with their errors, tests and intervals."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from glmkit.engine.arrays import Floats
from glmkit.engine.families import LeastSquares
from glmkit.engine.penalties import Firth, Ridge
from glmkit.errors import GlmkitError
from glmkit.results.record import Record

# Rows × coefficients × the cost of a row, up to which profiling takes seconds and not minutes.
_MOST_PROFILE_WORK = 1e10


@dataclass(frozen=True)
class Inference:
    """How errors and intervals are to be made. What is None takes its default."""

    level: float = 0.95
    interval: str | None = None
    errors: str | None = None
    cluster: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.level, Real) and 0 < self.level < 1):
            raise GlmkitError(f"level is {self.level!r}. Give a share of 1, such as 0.95.")
        if self.interval not in (None, "wald", "profile"):
            raise GlmkitError(f"interval is {self.interval!r}. Give 'wald' or 'profile'.")
        if self.errors not in (None, "HC0", "HC1", "HC2", "HC3"):
            raise GlmkitError(
                f"errors is {self.errors!r}. Give 'HC0', 'HC1', 'HC2' or 'HC3', or leave it out. "
                "For clustered errors, name a column with cluster=."
            )
        if self.robust and self.interval == "profile":
            raise GlmkitError(
                "A profile interval trusts the likelihood, so it cannot use robust errors. "
                "Leave out interval=, or errors= and cluster=."
            )

    @property
    def robust(self) -> bool:
        return self.errors is not None or self.cluster is not None


USUAL, WALD = Inference(), Inference(interval="wald")


@dataclass(frozen=True, eq=False)
class Coefficients:
    """Arrays have an entry for each coefficient, with NaN where there is no figure to give."""

    estimate: Floats
    error: Floats
    statistic: Floats
    p_value: Floats
    low: Floats
    high: Floats
    asked: Inference
    profiled: bool
    clusters: int | None


def infer(record: Record, asked: Inference = WALD) -> Coefficients:
    estimate, error, clusters = record.estimates, record.errors, None
    reason = why_no_errors(record)
    if reason and (asked.robust or asked.interval == "profile"):
        raise GlmkitError(f"{reason} Leave out interval=, errors= and cluster=.")
    if reason:
        error = np.full(len(error), np.nan)
    elif asked.robust:
        from glmkit.results.sandwich import robust_root

        root, clusters = robust_root(record, asked.errors, asked.cluster)
        robust = np.linalg.norm(root, axis=1)
        # A coefficient that fits its own row or cluster exactly has an error of zero: no error.
        error = np.where(robust > 1e-6 * error, robust, np.nan)
    statistic, p_value, low, high = wald(record, estimate, error, asked.level)
    profiled = asked.interval == "profile" or (
        asked.interval is None
        and not asked.robust
        and prefers_profile(record)
        and record.design is not None
        and profile_is_quick(record)
    )
    # The profile of a sum of squares is a parabola, whose exact interval is Wald's with t.
    if profiled and not isinstance(record.family, LeastSquares) and len(estimate):
        from glmkit.results.profiles import profile

        low, high, rises = profile(record, asked.level)
        if rises is not None:
            statistic, p_value = np.sign(estimate) * np.sqrt(rises), special.chdtrc(1, rises)
    return Coefficients(estimate, error, statistic, p_value, low, high, asked, profiled, clusters)


def wald(record: Record, estimate: Floats, error: Floats, level: float) -> tuple[Floats, ...]:
    """The statistic, its p-value, and the lower and upper limits."""
    with np.errstate(all="ignore"):
        statistic = estimate / error
    if record.estimates_dispersion:
        tail = special.stdtr(record.df_resid, -np.abs(statistic))
    else:
        tail = special.ndtr(-np.abs(statistic))
    reach = critical_value(record, level) * error
    return statistic, 2 * tail, estimate - reach, estimate + reach


def critical_value(record: Record, level: float) -> float:
    if record.estimates_dispersion:
        return float(special.stdtrit(record.df_resid, (1 + level) / 2))
    return float(special.ndtri((1 + level) / 2))


def why_no_errors(record: Record) -> str | None:
    """A sentence, for a model that has no standard errors at all."""
    if isinstance(record.penalty, Ridge):
        return "Ridge estimates are biased on purpose, so they have no errors, intervals or tests."
    if not record.fit.at_optimum:
        return "The fit stopped short of its optimum, so it has no errors, intervals or tests."
    if record.fit.on_edge:
        return "A fitted mean is at the end of its range, where errors, intervals and tests fail."
    if record.estimates_dispersion and (record.fit.perfect or record.df_resid <= 0):
        return "A perfect fit leaves no scatter from which to make errors, intervals or tests."
    return None


def prefers_profile(record: Record) -> bool:
    family = record.recipe.response.family
    wanted = family in ("binomial", "poisson") or isinstance(record.penalty, Firth)
    return wanted and why_no_errors(record) is None


def profile_is_quick(record: Record) -> bool:
    size = len(record.fit.coefficients)
    row_cost = 25 + (size**2 / 4 if record.penalty else size / 2)
    # Each estimate that does not exist takes fits of its own, from a cold start.
    row_cost += 20 * size * int(record.fit.undetermined.sum())
    return record.counts.used * size * row_cost <= _MOST_PROFILE_WORK


def ratio_name(record: Record, exponentiate: bool | None) -> str | None:
    """What exp(coefficient) is called, or None where the coefficients are to stay as they are."""
    if exponentiate not in (None, True, False):
        raise GlmkitError(f"exponentiate is {exponentiate!r}. Give True or False.")
    family, link = record.recipe.response.family, record.recipe.response.link
    name = None
    if record.classes or link == "logit":
        name = "Odds ratio"
    elif link == "log" and family in ("gaussian", "gamma"):
        name = "Ratio of means"
    elif link == "log":
        name = "Risk ratio" if family.removeprefix("quasi-") == "binomial" else "Rate ratio"
    elif link == "cloglog" and exponentiate:
        name = "Hazard ratio"
    if exponentiate and name is None:
        raise GlmkitError(
            f"Under the {link} link, exp(coefficient) is no ratio. Leave out exponentiate=, "
            "or see marginal_effects()."
        )
    return name if exponentiate is None or exponentiate else None


def as_ratio(values: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.exp(values)
