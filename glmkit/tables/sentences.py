"""The sentences that go with a model's tables."""

from __future__ import annotations

import math

import numpy as np

from glmkit.diagnostics.findings import events_of
from glmkit.fitting.history import SearchHistory
from glmkit.fitting.record import Record
from glmkit.fitting.robust import RobustCovariance
from glmkit.inference.choices import prefers_profile, was_selected, why_no_errors
from glmkit.inference.coefficients import Coefficients, Method
from glmkit.inference.estimates import Estimates
from glmkit.labels import Level, spelling
from glmkit.messages import say, spaced
from glmkit.tables.rounding import count, number
from glmkit.wording import counted, joined, some

AFTER_SELECTION = "The terms were selected, so p-values are too small and intervals too narrow."
WIDENED = "Averaging shrinks weak effects, so each interval is widened to hold the largest model's."

_ENOUGH_CLUSTERS = 30
_WEIGHTS = {"frequency": "Frequency weights", "sampling": "Sampling weights"}


def model_name(record: Record, response_label: str | None = None) -> str:
    """Such as "Logistic regression of low"."""
    return f"{record.family.title} of {response_label or record.recipe.response.name}"


def titled(title: str, *records: Record) -> str:
    """The title, marked if any of the data are simulated."""
    simulated = any(record.origin.simulated for record in records)
    return f"{title} (simulated data)" if simulated else title


def outcome(record: Record) -> str:
    """What is predicted, for a model of events or classes."""
    response, events = record.recipe.response, events_of(record)
    if record.equations:
        against = record.family.compared_with([spelling(label) for label in response.classes or ()])
        return f"Each class is compared with {against}."
    if record.family.is_ordered:
        order = " < ".join(map(spelling, _ends(response.classes or ())))
        return f"The order is {order}, and larger estimates favour higher classes."
    if events is None:
        return ""
    hits, tries = (count(value).text for value in events)
    if response.event is not None:
        rows = round((response.mean or 0.0) * record.counts.used)
        event = f"{response.name} = {spelling(response.event)}"
        if record.recipe.weight_type == "frequency":
            return f"Event: {event}, in {hits} of {tries} observations."
        return f"Event: {event}, in {rows:,} of {record.counts.used:,} rows."
    if response.successes or record.recipe.trials:
        weighted = record.recipe.weight_type not in (None, "frequency")
        return f"{hits} events in {tries} {'weighted ' * weighted}trials."
    return ""


def _ends(classes: tuple[Level, ...]) -> tuple[Level, ...]:
    return classes if len(classes) <= 8 else (*classes[:2], "...", classes[-1])


def rows_left_out(record: Record) -> str:
    """How many rows were left out, and why. Empty if none was."""
    counts = record.counts
    if counts.given == counts.used:
        return ""
    gaps = sorted(((n, name) for name, n in counts.lost.items() if n), key=lambda gap: -gap[0])
    causes = [f"{lost:,} missing {name}" for lost, name in gaps]
    causes += [f"{counts.zero:,} with no weight or trials"] * bool(counts.zero)
    return f"{counts.given - counts.used:,} of {counts.given:,} rows left out ({some(causes)})."


def roles(record: Record) -> str:
    """The weights, exposure and offset, and the penalty."""
    recipe, penalty = record.recipe, record.penalty
    offset = " + ".join(node.label for node in recipe.all_offsets)
    weights = _WEIGHTS.get(recipe.weight_type or "", "Weights")
    columns = {weights: recipe.weights, "Exposure": recipe.exposure, "Offset": offset}
    said = [f"{role}: {name}." for role, name in columns.items() if name]
    return " ".join([*said, f"{penalty.label}."] if penalty else said)


def fit_figures(record: Record, *, aic: bool = True) -> str:
    """The deviance and the other figures of the whole fit."""
    figures = []
    if (
        aic
        and math.isfinite(record.aic)
        and not (record.fit.perfect and record.family.estimates_dispersion)
    ):
        figures.append(f"AIC {number(record.aic).text}")
    deviance = "0" if record.fit.perfect else number(record.fit.deviance).text
    figures.append(f"deviance {deviance} on {count(record.df_resid).text} df")
    if record.family.quadratic and record.recipe.intercept:
        figures.append(f"R-squared {record.fit.deviance_explained:.3f}")
    elif record.family.estimates_dispersion:
        figures.append(f"dispersion {number(record.dispersion).text}")
    for name, value in record.family.shown_extras().items():
        figures.append(f"{name} {value if isinstance(value, str) else number(value).text}")
    text = "; ".join(figures)
    return f"{text[0].upper()}{text[1:]}."


def method(record: Record, found: Coefficients, *, tests: bool = True) -> str:
    """How a table's figures were made.

    Args:
        record: The model.
        found: The figures.
        tests: Whether the table has p-values.

    Returns:
        A line that names the method, and any warning about it.
    """
    if reason := why_no_errors(record):
        return reason
    asked, robust = found.asked, found.estimates.robust
    intervals, test = method_names(record, found.estimates, found.method)
    parts = [f"{intervals[0].upper()}{intervals[1:]} intervals"]
    tests = tests and bool(np.isfinite(found.tests.p_value).any())
    if found.method == "selective":
        parts[0] += f"{' and p-values' * tests}, which allow for the search (hybrid method)"
    elif tests:
        parts.append(f"p-values from {test} tests")
    if found.estimates.unbiased is not None:
        parts = [f"Intervals{' and p-values' * tests} of the average"]
    said = ["; ".join([*parts, *filter(None, [errors_name(record, robust)])]) + "."]
    if found.estimates.unbiased is not None:
        said.append(WIDENED)
    if robust and robust.clusters and robust.clusters < _ENOUGH_CLUSTERS:
        said.append("With so few clusters, the errors are likely to be too small.")
    limits = np.array([found.tests.low, found.tests.high])
    if found.method == "profile" and np.isnan(limits[:, ~record.aliased]).any():
        said.append("A limit is blank where the profile could not be followed to it.")
    if asked.interval is None and found.method == "wald" and prefers_profile(record) and not robust:
        slow = say("are slow at this size; {interval='profile'} asks for them")
        why = "need the training rows" if record.design is None else slow
        said.append(say("Profile intervals {}.", why))
    return spaced(said)


def method_names(record: Record, estimates: Estimates, method: Method) -> tuple[str, str]:
    """What the intervals are called, and the tests that they invert."""
    wald = f"Wald {'t' if estimates.uses_t else 'z'}"
    if method != "profile":
        return ("Wald", wald) if method == "wald" else ("selective", "selective")
    penalised = "penalised " * (record.penalty is not None)
    test = wald if record.family.quadratic else f"{penalised}likelihood-ratio"
    return f"{penalised}profile-likelihood", test


def errors_name(record: Record, robust: RobustCovariance | None) -> str:
    """Such as "HC3 robust errors". Empty for a model's own."""
    name = sandwich_name(record, robust)
    if record.mixture is not None:
        name = f"unconditional {name or 'errors'}"
    if record.copies:
        return f"{name or 'errors'} pooled over {record.copies:,} imputations by Rubin's rules"
    return name


def sandwich_name(record: Record, robust: RobustCovariance | None) -> str:
    """As `errors_name`, but for any pooling."""
    if robust is None or not (robust.kind or robust.cluster or record.recipe.design_based):
        return ""
    if robust.cluster is None:
        return f"{robust.kind or 'design-based'} robust errors"
    detail = ", ".join(filter(None, [robust.kind, f"{robust.clusters:,} clusters"]))
    return f"errors clustered by {robust.cluster} ({detail})"


def averaged_over(history: SearchHistory) -> str:
    """Which models an average holds."""
    ranking = history.ranking
    distance = history.selector.distance(history.candidates, history.mean_charge)
    models, best = counted(len(ranking), "model"), f"of the best {history.criterion}"
    if history.proven is False:
        return f"The average is over the {models} found before the search was cut short."
    if len(ranking) == getattr(history.selector, "top", None):
        distance = ranking[-1].criterion - ranking[0].criterion
        return f"The average is over the best {models} alone: those within {distance:.1f} {best}."
    return f"The average is over every model within {distance:.1f} {best}: {models}."


def adjustment(record: Record) -> str:
    """What the "adjusted" in the name of a search's criterion means. Empty if it is plain."""
    history, recipe = record.search_history, record.recipe
    causes = {
        "clusters": recipe.cluster is not None,
        "sampling weights": recipe.weight_type == "sampling",
        "imputation": record.copies,
    }
    if history is None or history.trace or not (history.candidates and any(causes.values())):
        return ""
    cause = joined([name for name, holds in causes.items() if holds])
    return (
        f"{history.criterion[0].upper()}{history.criterion[1:]}: what a term must gain is scaled "
        f"by its design effect, the factor by which its variance changes with the {cause}."
    )


def too_empty(record: Record) -> list[str]:
    """The columns that were no candidates because they are mostly missing."""
    history = record.search_history
    reasons = history and (history.plan.scope.excluded if history.plan else history.reasons)
    return [name for name, why in (reasons or {}).items() if why.kind == "mostly missing"]


def ignores_search(record: Record, estimates: Estimates) -> bool:
    """Whether figures are shown that do not allow for the selection of their terms."""
    shown = estimates.event is None and np.isfinite(estimates.errors).any()
    return bool(shown) and was_selected(record)


def interval_header(level: float) -> str:
    """Such as "95% CI"."""
    return f"{100 * level:.10g}% CI"
