"""How errors and intervals are asked for, and which a fit can have."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real

from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record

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


def why_no_errors(record: Record) -> str | None:
    """A sentence, for a model that has no standard errors at all."""
    if record.penalty and record.penalty.shrinks:
        name = record.penalty.kind.capitalize()
        return (
            f"{name} estimates are biased on purpose, so they have no errors, intervals or tests."
        )
    if not record.fit.at_optimum:
        return "The fit stopped short of its optimum, so it has no errors, intervals or tests."
    if record.fit.on_edge:
        return "A fitted mean is at the end of its range, where errors, intervals and tests fail."
    if record.family.estimates_dispersion and (record.fit.perfect or record.df_resid <= 0):
        return "A perfect fit leaves no scatter from which to make errors, intervals or tests."
    return None


def prefers_profile(record: Record) -> bool:
    return record.family.prefers_profile and why_no_errors(record) is None


def profile_is_quick(record: Record) -> bool:
    size = len(record.fit.coefficients)
    row_cost = 25 + (size**2 / 4 if record.penalty else size / 2)
    # Each estimate that does not exist takes fits of its own, from a cold start.
    row_cost += 20 * size * int(record.fit.undetermined.sum())
    return record.counts.used * size * row_cost <= _MOST_PROFILE_WORK
