"""Coefficients with their intervals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.inference.choices import Inference, why_no_errors
from glmkit.inference.coefficients import Coefficients, as_ratio, infer, ratio_name
from glmkit.messages import say
from glmkit.plots import canvas
from glmkit.plots.canvas import HasRecord
from glmkit.plots.lettering import name_of
from glmkit.tables import sentences
from glmkit.tables.lines import coefficient_names, display_labels
from glmkit.wording import nearest, shown

_MOST_ROWS = 150
_MOST_REFERENCES = 6
# Ratios beyond exp() of this leave the range that a logarithmic axis can tick.
_WIDEST_RATIO = 200


def coefficient_forest(
    model: HasRecord,
    *,
    terms: Sequence[str] | None = None,
    level: float = 0.95,
    exponentiate: bool | None = None,
    interval: str | None = None,
    errors: str | None = None,
    cluster: str | None = None,
    labels: Mapping[str, str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The estimates and intervals of `summary()`, but for the intercept.

    Args:
        model: A fitted model.
        terms: The terms to draw; by default all.
        level, exponentiate, interval, errors, cluster, labels: As in `Model.summary`.
        ax: The axes to draw on; by default new ones.

    Returns:
        The axes.
    """
    record = canvas.record_of(model)
    columns, outcomes = _columns(record, terms), record.equations or (None,)
    canvas.check_classes(record.recipe.response.name, len(outcomes))
    ratio = ratio_name(record, exponentiate)
    found = infer(record, Inference(level, interval, errors, cluster), may_profile=True)
    values = np.array([found.estimates.values, found.tests.low, found.tests.high])
    values = values.reshape(3, -1, len(outcomes))[:, columns]
    notes = [why_no_errors(record) or _interval_note(record, found)]
    values[:, np.isnan(values[0])] = np.nan
    finite = np.append(values[np.isfinite(values)], 0.0)
    if ratio and np.abs(finite).max() > _WIDEST_RATIO:
        ratio = None
        notes.append("The ratios are too large to draw. Rescale the columns to have them.")
    room = 0.05 * (np.ptp(finite) or 10)
    edges = np.array([finite.min() - room, finite.max() + room])
    if np.isinf(values).any():
        notes.append("A bar that reaches the edge has no end.")
    values = values.clip(*edges)
    height = 1.3 + len(columns) * (0.14 + 0.13 * len(outcomes))
    ax = canvas.axes(ax, (6.4, min(max(2.6, height), 60)))
    ax.set_xscale("log" if ratio else "linear")
    ax.set_xlim(*(as_ratio(edges) if ratio else edges))
    ax.axvline(1 if ratio else 0, color=canvas.GREY, linestyle="--", linewidth=1)
    entries = []
    for k, outcome in enumerate(outcomes):
        estimate, low, high = as_ratio(values[..., k]) if ratio else values[..., k]
        places = np.arange(len(columns)) + 0.7 * ((k + 0.5) / len(outcomes) - 0.5)
        ax.hlines(places, low, high, color=canvas.colour(k), linewidth=1.6)
        (points,) = ax.plot(estimate, places, canvas.marker(k), color=canvas.colour(k), ms=5)
        entries.append((points, name_of(outcome)))
    for place in np.flatnonzero(np.isnan(values[0]).all(axis=1)).tolist():
        words = "aliased" if record.aliased[columns[place] * len(outcomes)] else "not estimable"
        box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        where = ax.get_yaxis_transform()
        ax.text(0.02, place, words, transform=where, va="center", style="italic", size=9, bbox=box)
    names = coefficient_names(record, display_labels(labels, [record]))
    canvas.name_ticks(ax.yaxis, [names[column] for column in columns])
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="y", color="#EBEBEB")
    ax.set(ylim=(len(columns) - 0.4, -0.6), ylabel="Term", axisbelow=True)
    ax.set_xlabel(f"{ratio} (log scale)" if ratio else "Coefficient")
    if ratio:
        _ratio_ticks(ax)
    if record.equations:
        canvas.legend(ax, entries, title=name_of(record.recipe.response.name), loc="beside")
    return canvas.finish(
        ax, simulated=record.origin.simulated, notes=notes + _notes(record, columns)
    )


def _columns(record: Record, chosen: Sequence[str] | None) -> list[int]:
    terms = {term.label: term for term in record.recipe.terms}
    labels = list(terms if chosen is None else [chosen] if isinstance(chosen, str) else chosen)
    for label in labels:
        if label not in terms:
            raise GlmkitError(f"The model has no term {shown(label)}. {nearest(str(label), terms)}")
    columns = [at + record.family.surplus for label in labels for at in terms[label].columns]
    if not columns:
        raise GlmkitError(
            say("There is no coefficient to draw, but for any intercept. See {summary()}.")
        )
    if len(columns) > _MOST_ROWS:
        raise GlmkitError(
            f"There are {len(columns):,} coefficients to draw, and the limit is {_MOST_ROWS}.",
            say("Choose some with {terms=}."),
        )
    return columns


def _interval_note(record: Record, found: Coefficients) -> str:
    kind = "robust " * bool(sentences.sandwich_name(record, found.estimates.robust))
    kind += sentences.method_names(record, found.estimates, found.method)[0]
    note = f"Bars are {100 * found.asked.level:g}% {kind} intervals"
    if sentences.ignores_search(record, found.estimates):
        return f"{note}. They do not allow for the selection."
    return note + (", which allow for the search." if found.method == "selective" else ".")


def _notes(record: Record, columns: list[int]) -> list[str]:
    response, notes = record.recipe.response, []
    if record.equations:
        against = record.family.compared_with([name_of(label) for label in response.classes or ()])
        notes.append(f"Each class is set against {against}.")
    elif response.event is not None:
        notes.append(f"Event: {name_of(response.name)} = {name_of(response.event)}.")
    references = {
        f"{name_of(variable.name)}[{name_of(variable.reference)}]": None
        for term in record.recipe.terms
        if term.columns[0] in columns
        for variable in term.references
    }
    if 0 < len(references) <= _MOST_REFERENCES:
        notes.append(f"Reference: {', '.join(references)}.")
    if record.fit.separated:
        notes.append("Estimates that do not exist, because of separation, are not drawn.")
    return notes


def _ratio_ticks(ax: Axes) -> None:
    """Plain numbers, however many decades the axis spans."""
    decades = np.ptp(np.log10(ax.get_xlim()))
    if decades < 0.8:
        ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:.10g}"))
        ax.minorticks_off()
        return
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 2.7 else (1,), numticks=8))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
