"""Estimates with their errors, tests and intervals."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.inference.choices import (
    WALD,
    Inference,
    prefers_profile,
    profile_is_quick,
    why_no_errors,
)
from glmkit.inference.profile_intervals import profile
from glmkit.inference.sandwich import robust_root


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
    estimate, error, clusters = record.params, record.errors, None
    reason = why_no_errors(record)
    if reason and (asked.robust or asked.interval == "profile"):
        raise GlmkitError(f"{reason} Leave out interval=, errors= and cluster=.")
    if reason:
        error = np.full(len(error), np.nan)
    elif asked.robust:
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
    if profiled and not record.family.quadratic and len(estimate):
        low, high, rises = profile(record, asked.level)
        if rises is not None:
            statistic, p_value = np.sign(estimate) * np.sqrt(rises), special.chdtrc(1, rises)
    return Coefficients(estimate, error, statistic, p_value, low, high, asked, profiled, clusters)


def wald(record: Record, estimate: Floats, error: Floats, level: float) -> tuple[Floats, ...]:
    """The statistic, its p-value, and the lower and upper limits."""
    with np.errstate(all="ignore"):
        statistic = estimate / error
    if record.family.estimates_dispersion:
        tail = special.stdtr(record.df_resid, -np.abs(statistic))
    else:
        tail = special.ndtr(-np.abs(statistic))
    reach = critical_value(record, level) * error
    return statistic, 2 * tail, estimate - reach, estimate + reach


def critical_value(record: Record, level: float) -> float:
    if record.family.estimates_dispersion:
        return float(special.stdtrit(record.df_resid, (1 + level) / 2))
    return float(special.ndtri((1 + level) / 2))


def ratio_name(record: Record, exponentiate: bool | None) -> str | None:
    """What exp(coefficient) is called, or None where the coefficients are to stay as they are."""
    if exponentiate not in (None, True, False):
        raise GlmkitError(f"exponentiate is {exponentiate!r}. Give True or False.")
    ratio, link = record.family.ratio, record.family.link
    name = ratio.name if ratio and (ratio.usual or exponentiate) else None
    if exponentiate and name is None:
        raise GlmkitError(
            f"Under the {link} link, exp(coefficient) is no ratio. Leave out exponentiate=, "
            "or see marginal_effects()."
        )
    return name if exponentiate is None or exponentiate else None


def as_ratio(values: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.exp(values)
