"""How errors and intervals are asked for, and which a fit can have."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from numbers import Real

from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.fitting.selection_event import SelectionEvent
from glmkit.messages import say

# Rows × coefficients × the cost of a row, up to which profiling takes seconds and not minutes.
_MOST_PROFILE_WORK = 1e10
# Each coefficient's profile costs about as much as the fit, so many take far longer than it did.
_MOST_PROFILES = 200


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
        if self.interval not in (None, "selective", "wald", "profile"):
            raise GlmkitError(
                f"interval is {self.interval!r}. Give 'selective', 'wald' or 'profile'."
            )
        if self.errors not in (None, "model", "HC0", "HC1", "HC2", "HC3"):
            raise GlmkitError(
                f"errors is {self.errors!r}. Give 'HC0', 'HC1', 'HC2', 'HC3' or 'model'.",
                say("For clustered errors, name a column with {cluster=}."),
            )
        if self.errors == "model" and self.cluster is not None:
            raise GlmkitError(
                say("{errors='model'} ignores clusters. Leave it out, or {cluster=}.")
            )
        if self.robust and self.interval == "profile":
            raise GlmkitError(
                "A profile interval trusts the likelihood, so it cannot use robust errors.",
                say("Leave out {interval=}, or {errors=} and {cluster=}."),
            )

    @property
    def robust(self) -> bool:
        """Whether robust errors are asked for by name."""
        return self.errors not in (None, "model") or self.cluster is not None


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


def model_df(record: Record) -> float:
    """Of the tests that go with a model's own errors. Infinite for z tests."""
    return record.df_resid if record.family.estimates_dispersion else inf


def event_of(record: Record, asked: Inference) -> SelectionEvent | None:
    """The search that the figures are to allow for, if there is one."""
    history = record.search_history
    if history is None or asked.interval not in (None, "selective"):
        return None
    if history.event is None and asked.interval:
        raise GlmkitError(
            "This model was saved without what selective intervals need. Run the search again.",
            say("For the ordinary figures, leave out {interval=}."),
        )
    return history.event if was_selected(record) else None


def was_selected(record: Record) -> bool:
    """Whether some term of a model had to earn its place."""
    history = record.search_history
    return history is not None and (history.event is None or bool(history.event.hurdles))


def prefers_profile(record: Record) -> bool:
    """Whether a table's intervals are profile ones, where nothing else is asked for."""
    unsuited = record.robust or record.mixture or why_no_errors(record)
    return record.family.prefers_profile and not unsuited


def profile_is_quick(record: Record) -> bool:
    """Whether profiling every coefficient takes seconds."""
    size = len(record.fit.coefficients)
    row_cost = 25 + (size**2 / 4 if record.penalty else size / 2)
    # Each estimate that does not exist takes fits of its own, from a cold start.
    row_cost += 20 * size * int(record.fit.undetermined.sum())
    return size <= _MOST_PROFILES and record.counts.used * size * row_cost <= _MOST_PROFILE_WORK
