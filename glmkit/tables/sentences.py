"""The sentences that go with a model's tables."""

from __future__ import annotations

import math

import numpy as np

from glmkit.diagnostics.findings import events_of
from glmkit.fitting.history import SearchHistory
from glmkit.fitting.record import Record
from glmkit.fitting.robust import RobustCovariance
from glmkit.inference.choices import prefers_profile, was_selected, why_no_errors
from glmkit.inference.coefficients import Method
from glmkit.inference.estimates import Estimates
from glmkit.labels import spelling
from glmkit.messages import say, spaced
from glmkit.tables.figures import Figures
from glmkit.tables.rounding import count, number
from glmkit.wording import joined, some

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
    classes = [spelling(label) for label in response.classes or ()]
    if record.equations:
        return f"Each class is compared with {record.family.compared_with(classes)}."
    if record.family.is_ordered:
        order = " < ".join(classes if len(classes) <= 8 else [*classes[:2], "...", classes[-1]])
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


def rows_left_out(record: Record) -> str:
    """How many rows were left out, and why. Empty if none was."""
    counts = record.counts
    if counts.given == counts.used:
        return ""
    gaps = sorted(((n, name) for name, n in counts.lost.items() if n), key=lambda gap: -gap[0])
    causes = [f"{lost:,} missing {name}" for lost, name in gaps]
    causes += [f"{counts.zero:,} with no weight or trials"] * bool(counts.zero)
    return f"{counts.given - counts.used:,} of {counts.given:,} rows left out ({some(causes)})."


def role_columns(record: Record) -> dict[str, str]:
    """Any weights, exposure and offset, by the names of their roles."""
    recipe = record.recipe
    offset = " + ".join(node.label for node in recipe.all_offsets)
    weights = _WEIGHTS.get(recipe.weight_type or "", "Weights")
    columns = {weights: recipe.weights, "Exposure": recipe.exposure, "Offset": offset}
    return {role: name for role, name in columns.items() if name}


def roles(record: Record) -> str:
    """Those columns, and any penalty."""
    said = [f"{role}: {name}." for role, name in role_columns(record).items()]
    return " ".join([*said, f"{record.penalty.label}."] if record.penalty else said)


def fit_figures(record: Record, *, aic: bool = True) -> str:
    """The deviance and the other figures of the whole fit."""
    is_exact = record.fit.perfect and record.family.estimates_dispersion
    has_aic = aic and math.isfinite(record.aic) and not (is_exact or record.overstates_evidence)
    figures = [f"AIC {number(record.aic).text}"] * has_aic
    figures.append(f"deviance {deviance(record)} on {count(record.df_resid).text} df")
    if record.family.quadratic and record.recipe.intercept:
        figures.append(f"R-squared {record.fit.deviance_explained:.3f}")
    elif record.family.estimates_dispersion:
        figures.append(f"dispersion {number(record.dispersion).text}")
    for name, value in record.family.shown_extras().items():
        figures.append(f"{name} {value if isinstance(value, str) else number(value).text}")
    return capitalised("; ".join(figures)) + "."


def deviance(record: Record) -> str:
    return "0" if record.fit.perfect else number(record.fit.deviance).text


def method(figures: Figures, *, tests: bool = True) -> str:
    """How a table's intervals, and any `tests`, were made, with any warning about that."""
    record, found, estimates = figures.record, figures.found, figures.found.estimates
    if reason := why_no_errors(record):
        return reason
    robust, (intervals, test) = estimates.robust, method_names(record, estimates, found.method)
    tests = tests and bool(np.isfinite(found.tests.p_value).any())
    how, both = f"{capitalised(intervals)} intervals", " and p-values" * tests
    if estimates.unbiased is not None:
        how = f"Intervals{both} of the average"
    elif found.method == "selective":
        how += f"{both}, which allow for the search (McCloskey, 2024)"
    elif tests:
        how += f"; p-values from {test} tests"
    said = ["; ".join(filter(None, [how, errors_name(record, robust)])) + "."]
    said += [WIDENED] * (estimates.unbiased is not None)
    if robust and robust.clusters and robust.clusters < _ENOUGH_CLUSTERS:
        said.append("With so few clusters, the errors are likely to be too small.")
    limits = np.array([found.tests.low, found.tests.high])
    if found.method == "profile" and np.isnan(limits[:, ~record.aliased]).any():
        said.append("A limit is blank where the profile could not be followed to it.")
    by_default = found.asked.interval is None and not robust
    if by_default and found.method == "wald" and prefers_profile(record):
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


def ranking_note(history: SearchHistory) -> str:
    """What a search's list of models is known to hold."""
    criteria = [model.criterion for model in history.ranking]
    return history.selector.ranking_note(
        criteria, history.criterion, history.candidates, history.mean_charge, bool(history.proven)
    )


def adjusted_for(record: Record, history: SearchHistory) -> str:
    """Such as "clusters and imputation". Empty if the search's criterion is plain."""
    causes = {
        "clusters": record.recipe.cluster is not None,
        "sampling weights": record.recipe.weight_type == "sampling",
        "imputation": record.copies,
    }
    has_hurdles = history.candidates and not history.selector.penalises
    return joined([name for name, holds in causes.items() if holds and has_hurdles])


def adjustment(record: Record, history: SearchHistory) -> str:
    """What the "adjusted" in the name of a search's criterion means."""
    cause = adjusted_for(record, history)
    return cause and (
        f"{capitalised(history.criterion)}: what a term must gain is scaled by its design effect, "
        f"the factor by which its variance changes with the {cause}."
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


def after_selection(figures: Figures) -> str:
    said = "The terms were selected, so p-values are too small and intervals too narrow."
    return said * ignores_search(figures.record, figures.found.estimates)


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def interval_header(level: float) -> str:
    """Such as "95% CI"."""
    return f"{100 * level:.10g}% CI"
