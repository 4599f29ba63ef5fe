"""A model's coefficients with their errors, tests and intervals."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.families.family import Ratio
from glmkit.fitting.record import Record
from glmkit.inference.choices import USUAL, Inference, prefers_profile, profile_is_quick
from glmkit.inference.estimates import Estimates, Tests
from glmkit.inference.profile_intervals import profile
from glmkit.inference.sandwich import counts_events
from glmkit.messages import say

Method = Literal["wald", "profile", "selective"]

_RISK_RATIO = Ratio("Risk ratio", "risk ratios", "risk")


@dataclass(frozen=True, eq=False)
class Coefficients:
    """Estimates, and the tests and intervals that the `method` gives them."""

    estimates: Estimates
    tests: Tests
    method: Method
    asked: Inference


def infer(record: Record, asked: Inference = USUAL, *, may_profile: bool = False) -> Coefficients:
    """Every p-value comes from the test that its interval inverts."""
    estimates = Estimates.of(record, asked)
    method = method_for(estimates, record, asked, may_profile and record.design is not None)
    if method == "profile" and estimates.robust:
        raise GlmkitError(
            "A profile interval trusts the likelihood, and this model's errors are robust.",
            say("Leave out {interval=}, or add {errors='model'}."),
        )
    # The profile of a sum of squares is a parabola, whose exact interval is Wald's with t.
    if method != "profile" or record.family.quadratic or not len(estimates.values):
        return Coefficients(estimates, estimates.tests(asked.level), method, asked)
    low, high, rises = record.remembered(profile, asked.level)
    statistic = np.sign(record.fit.coefficients) * np.sqrt(rises)
    return Coefficients(
        estimates, Tests(statistic, special.chdtrc(1, rises), low, high), method, asked
    )


def method_for(estimates: Estimates, record: Record, asked: Inference, may_profile: bool) -> Method:
    """How `infer` makes its figures."""
    if estimates.event is not None:
        return "selective"
    usual = may_profile and asked.interval is None and not estimates.robust
    suits = usual and prefers_profile(record) and profile_is_quick(record)
    return "profile" if suits or asked.interval == "profile" else "wald"


def ratio_of(record: Record, exponentiate: bool | None = None) -> Ratio | None:
    """The names of exp(coefficient), or None where the coefficients are to stay as they are."""
    if exponentiate not in (None, True, False):
        raise GlmkitError(f"exponentiate is {exponentiate!r}. Give True or False.")
    ratio = record.family.ratio
    if ratio is None and exponentiate:
        raise GlmkitError(
            f"Under the {record.family.link} link, exp(coefficient) is no ratio.",
            say("Leave out {exponentiate=}, or see {marginal_effects()}."),
        )
    if ratio is None or not (ratio.usual if exponentiate is None else exponentiate):
        return None
    return _RISK_RATIO if counts_events(record) else ratio


def ratio_name(record: Record, exponentiate: bool | None) -> str | None:
    """The name that `ratio_of` gives."""
    ratio = ratio_of(record, exponentiate)
    return None if ratio is None else ratio.name


def as_ratio(values: ArrayLike) -> Floats:
    """exp(values), which may be infinite."""
    with np.errstate(over="ignore"):
        return np.exp(values)
