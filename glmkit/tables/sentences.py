"""The sentences that go with a model's tables."""

from __future__ import annotations

import math

import numpy as np

from glmkit.diagnostics.findings import events_of
from glmkit.fitting.record import Record
from glmkit.inference.choices import prefers_profile, why_no_errors
from glmkit.inference.coefficients import Coefficients
from glmkit.labels import spelling
from glmkit.tables.rounding import count, number
from glmkit.wording import some

AFTER_SELECTION = "The terms were selected, so p-values are too small and intervals too narrow."

_ENOUGH_CLUSTERS = 30


def model_name(record: Record, response_label: str | None = None) -> str:
    """Such as "Logistic regression of low"."""
    return f"{record.family.title} of {response_label or record.recipe.response.name}"


def titled(title: str, *records: Record) -> str:
    simulated = any(record.origin.simulated for record in records)
    return f"{title} (simulated data)" if simulated else title


def outcome(record: Record) -> str:
    """What is predicted, for a model of events or classes."""
    response, events = record.recipe.response, events_of(record)
    if record.equations:
        against = record.family.compared_with([spelling(label) for label in response.classes or ()])
        return f"Each class is compared with {against}."
    if events is None:
        return ""
    hits, tries = (count(value).text for value in events)
    if response.event is not None:
        rows = round((response.mean or 0.0) * record.counts.used)
        event = f"{response.name} = {spelling(response.event)}"
        return f"Event: {event}, in {rows:,} of {record.counts.used:,} rows."
    if response.successes or record.recipe.trials:
        return f"{hits} events in {tries} {'weighted ' * bool(record.recipe.weights)}trials."
    return ""


def rows_left_out(record: Record) -> str:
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
    columns = {"Weights": recipe.weights, "Exposure": recipe.exposure, "Offset": offset}
    said = [f"{role}: {name}." for role, name in columns.items() if name]
    return " ".join([*said, f"{penalty.label}."] if penalty else said)


def fit_figures(record: Record, *, aic: bool = True) -> str:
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
    """How the intervals were made, and the p-values if `tests` are shown."""
    if reason := why_no_errors(record):
        return reason
    asked, firth = found.asked, found.profiled and record.penalty is not None
    kind = "Penalised profile-likelihood" if firth else "Profile-likelihood"
    parts = [f"{kind if found.profiled else 'Wald'} intervals"]
    if tests and np.isfinite(found.p_value).any():
        wald = f"Wald {'t' if record.family.estimates_dispersion else 'z'} tests"
        parts.append(f"p-values from {'penalised likelihood-ratio tests' if firth else wald}")
    if found.clusters is not None:
        detail = ", ".join(filter(None, [asked.errors, f"{found.clusters:,} clusters"]))
        parts.append(f"errors clustered by {asked.cluster} ({detail})")
    elif asked.errors:
        parts.append(f"{asked.errors} robust errors")
    text = "; ".join(parts) + "."
    if found.clusters is not None and found.clusters < _ENOUGH_CLUSTERS:
        text += " With so few clusters, the errors are likely to be too small."
    if found.profiled and np.isnan([found.low, found.high])[:, ~record.aliased].any():
        text += " A limit is blank where the profile could not be followed to it."
    if asked.interval is None and prefers_profile(record) and not (found.profiled or asked.robust):
        slow = "are slow at this size; interval='profile' asks for them"
        text += f" Profile intervals {'need the training rows' if record.design is None else slow}."
    return text


def interval_header(level: float) -> str:
    return f"{100 * level:.10g}% CI"
