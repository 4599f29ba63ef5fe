"""Coefficients with their intervals."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import (
    FixedFormatter,
    LogLocator,
    MaxNLocator,
    NullFormatter,
    StrMethodFormatter,
)

from glmkit.errors import GlmkitError
from glmkit.inference.choices import Inference, why_no_errors
from glmkit.inference.coefficients import as_ratio, ratio_name
from glmkit.messages import say
from glmkit.plots import canvas
from glmkit.plots.canvas import HasRecord, Labels
from glmkit.plots.captions import event_title, response_title
from glmkit.plots.lettering import name_of
from glmkit.tables import sentences
from glmkit.tables.figures import Figures, LineFigures
from glmkit.tables.lines import Group, Line, curve_points, groups
from glmkit.tables.rounding import MISSING
from glmkit.wording import nearest, printable, shown

_MOST_ROWS = 150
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
    labels: Labels = None,
    ax: Axes | None = None,
) -> Axes:
    """The rows of `summary()` but for the intercept, with their figures printed beside them.

    Args:
        model: A fitted model.
        terms: The terms to draw; by default all.
        level, exponentiate, interval, errors, cluster, labels: As in `Model.summary`.
        ax: The axes to draw on; by default new ones.

    Returns:
        The axes.
    """
    record = canvas.record_of(model, labels)
    outcomes, ratio = record.equations or (None,), ratio_name(record, exponentiate)
    canvas.check_classes(record.recipe.response.name, len(outcomes))
    points = curve_points(record, exponentiate)
    every = groups(record, record.origin.labels, intercept=False, points=points)
    chosen = _chosen(list(every), terms)
    rows: list[tuple[str, Line | None]] = []
    for group in chosen:
        rows.append((name_of(group.heading), group.own))
        rows += [(f"    {name_of(line.text)}", line) for line in group.lines]
    figures = Figures.of_model(record, Inference(level, interval, errors, cluster))
    drawn = [
        [figures.of(line, k) if line else LineFigures() for k in range(len(outcomes))]
        for _, line in rows
    ]
    values = np.array([[each[:3] for each in row] for row in drawn]).transpose(2, 0, 1)
    notes = _notes(figures, chosen)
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
    height = 1.3 + len(rows) * (0.11 + 0.16 * len(outcomes))
    width = 6 + 0.08 * max(len(name) for name, _ in rows)
    ax = canvas.axes(ax, (width, min(max(2.6, height), 60)))
    ax.set_xscale("log" if ratio else "linear")
    ax.set_xlim(*(as_ratio(edges) if ratio else edges))
    no_effect = 1 if ratio else 0
    ax.axvline(no_effect, color=canvas.GREY, linestyle="--", linewidth=1)
    entries, texts = [], []
    for k, outcome in enumerate(outcomes):
        estimate, low, high = as_ratio(values[..., k]) if ratio else values[..., k]
        places = np.arange(len(rows)) + 0.8 * ((k + 0.5) / len(outcomes) - 0.5)
        ax.hlines(places, low, high, color=canvas.colour(k), linewidth=1.6)
        (dots,) = ax.plot(estimate, places, canvas.marker(k), color=canvas.colour(k), ms=5)
        entries.append((dots, name_of(outcome)))
        for row, (place, (_, line)) in enumerate(zip(places, rows, strict=True)):
            if line and (line.columns or not k):
                texts.append((place if line.columns else row, _printed(drawn[row][k], bool(ratio))))
    references = [row for row, (_, line) in enumerate(rows) if line and not line.columns]
    ax.scatter(
        [no_effect] * len(references), references, 25, "white", edgecolors=canvas.INK, zorder=3
    )
    beside = partial(ax.annotate, xycoords=ax.get_yaxis_transform(), textcoords="offset points")
    header = ratio or "Coefficient"
    header += "" if why_no_errors(record) else f" ({sentences.interval_header(level)})"
    beside(header, (1, -0.6), (8, 2), size=9, weight="bold", annotation_clip=False)
    for place, text in texts:
        beside(text, (1, place), (8, 0), size=9, va="center")
    ax.set_yticks(range(len(rows)))
    ax.yaxis.set_major_formatter(FixedFormatter([name for name, _ in rows]))
    ax.grid(axis="y", color=canvas.FAINT)
    ax.set(ylim=(len(rows) - 0.4, -0.6), ylabel="Term", axisbelow=True)
    ax.set_xlabel(f"{ratio} (log scale)" if ratio else "Coefficient")
    if ratio:
        _ratio_ticks(ax)
    if record.equations:
        # Above the axes, since the figures are beside them.
        ax.legend(
            *zip(*entries, strict=True),
            title=response_title(record),
            loc="lower center",
            bbox_to_anchor=(0.5, 1.0),
            ncols=4,
            fontsize="small",
            frameon=False,
        )
    canvas.finish(ax, record.origin.simulated, notes)
    _align_names(ax)
    return ax


def _chosen(every: list[Group], labels: Sequence[str] | None) -> list[Group]:
    terms = {group.term.label: group for group in every if group.term}
    labels = list(terms if labels is None else [labels] if isinstance(labels, str) else labels)
    for label in labels:
        if label not in terms:
            raise GlmkitError(f"The model has no term {shown(label)}. {nearest(str(label), terms)}")
    if not labels:
        raise GlmkitError(
            say("There is no coefficient to draw, but for any intercept. See {summary()}.")
        )
    lines = (line for label in labels for line in terms[label].every_line)
    if (count := sum(bool(line.columns) for line in lines)) > _MOST_ROWS:
        raise GlmkitError(
            f"There are {count:,} coefficients to draw, and the limit is {_MOST_ROWS}.",
            say("Choose some with {terms=}."),
        )
    return [terms[label] for label in labels]


def _printed(figures: LineFigures, ratio: bool) -> str:
    value, _, limits = figures.cells(ratio=ratio, digits=2)
    return f"{value.text} ({limits.text})" if limits and limits.text != MISSING else value.text


def _align_names(ax: Axes) -> None:
    """To the left, so that levels stand indented under their factor."""
    widest = max(text.get_window_extent().width for text in ax.get_yticklabels())
    ax.tick_params(axis="y", length=0, pad=widest * 72 / ax.figure.dpi + 6)
    for text in ax.get_yticklabels():
        text.set_horizontalalignment("left")


def _notes(figures: Figures, shown: list[Group]) -> list[str]:
    record = figures.record
    event = f"Event: {event_title(record)}." * (record.recipe.response.event is not None)
    separation = "Estimates that do not exist, because of separation, are not drawn."
    notes = [
        sentences.method(figures, tests=False),
        sentences.after_selection(figures),
        *figures.curve_note(shown),
        sentences.outcome(record) if record.family.for_classes else event,
        separation * bool(record.fit.separated),
    ]
    return list(map(printable, notes))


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
