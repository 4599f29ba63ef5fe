"""What a search minimises, or the tests by which it decides."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from scipy import special

from glmkit.engine.problem import Problem
from glmkit.errors import GlmkitError
from glmkit.messages import option, say


@dataclass(frozen=True)
class Criterion:
    """-2 log-likelihood, over a quasi family's dispersion, plus a penalty on the parameters."""

    problem: Problem
    k: float = 2.0
    name: str | None = None  # "aicc" and "ebic" add a term of their own
    dispersion: float | None = None
    intercept: bool = True

    def __call__(self, misfit: Any, rank: Any, surcharge: Any = 0.0) -> Any:
        return self.lack_of_fit(misfit) + self.penalty(rank, surcharge)

    def lack_of_fit(self, misfit: Any) -> Any:
        family = self.problem.family
        if family.has_scale:
            # All perfect fits are equally good, whatever rounding has left of their deviance.
            misfit = np.maximum(misfit, self.problem.perfect_fit)
        return family.minus_two_loglik(misfit, self.problem.totals) / (self.dispersion or 1)

    def penalty(self, rank: Any, surcharge: Any) -> Any:
        """A `surcharge` is so many more columns to pay k for. AICc and EBIC add nothing for it."""
        family = self.problem.family
        df = family.coefficient_count(rank) + self._nuisance
        value = self.k * (df + surcharge * family.per_column)
        if self.name == "aicc":
            return value + 2 * df * (df + 1) / np.maximum(self.problem.totals.rows - df - 1, 0.0)
        if self.name == "ebic":
            # Chen and Chen (2008) with gamma = 1: twice the log of the number of such models.
            chosen, left = rank - self.intercept, self.problem.rows.layout.width - rank
            return value - 2 * (np.log1p(chosen + left) + special.betaln(chosen + 1, left + 1))
        return value

    @cached_property
    def _nuisance(self) -> int:
        """The parameters that every model has: a dispersion, and the family's extras."""
        family = self.problem.family
        return (family.has_scale or self.dispersion is not None) + family.extra_count


@dataclass(frozen=True)
class PValues:
    """Select by likelihood-ratio tests, in their F form where the dispersion is estimated.

    Args:
        enter: Add the most significant term while its p-value is under this.
        remove: After each step, drop the least significant while its p-value is over this.
    """

    kind: ClassVar[str] = "p-values"

    enter: float = 0.05
    remove: float = 0.10

    def __post_init__(self) -> None:
        numbers = isinstance(self.enter, Real) and isinstance(self.remove, Real)
        if not (numbers and 0 < self.enter <= self.remove < 1):
            raise GlmkitError(
                say(
                    "The limits are {} and {}.",
                    option("enter", self.enter),
                    option("remove", self.remove),
                ),
                "Give probabilities with enter no larger than remove, such as 0.05 and 0.10.",
            )


def log_p_value(smaller: Any, larger: Any, df: Any, residual_df: Any = None) -> Any:
    """From two nested models' misfits: chi-squared, or F given the larger's `residual_df`.

    Where the p-value underflows, the tail's leading term keeps strong terms in order.
    """
    gain, half = np.maximum(smaller - larger, 0), df / 2
    if residual_df is None:
        p = special.chdtrc(df, gain)
        far = (half - 1) * np.log(gain / 2) - gain / 2 - special.gammaln(half)
    else:
        left, rest = np.where(gain > 0, np.maximum(larger / smaller, 1e-300), 1), residual_df / 2
        p = special.betainc(rest, half, left)
        far = (
            rest * np.log(left)
            + (half - 1) * np.log1p(-left)
            - np.log(rest)
            - special.betaln(rest, half)
        )
    return np.where(p > 1e-290, np.log(p), far)
