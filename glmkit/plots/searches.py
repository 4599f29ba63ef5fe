"""The course of a search, and how often resamples repeat its choices."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.plots import canvas
from glmkit.plots.canvas import HasRecord, Labels, Panels
from glmkit.plots.captions import (
    term_title,
)
from glmkit.resampling.scheme import ValidationRecord
from glmkit.tables.lines import given_labels
from glmkit.tables.rounding import number

_MOST_STEPS = 80
_ACTIONS = {
    "start": ("", canvas.INK, "s"),
    "add": ("+ ", canvas.BLUE, "o"),
    "drop": ("− ", canvas.RED, "v"),
}
_MOST_COLOURED = len(canvas.COLOURS)
_MOST_UNCHOSEN = 40


def selection_path(selection: HasRecord, *, labels: Labels = None, ax: Axes | None = None) -> Axes:
    """The criterion after each step, from the top down. A search by p-values shows the deviance.

    Args:
        selection: The result of a search.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    record = canvas.record_of(selection, labels)
    history = record.search_history
    if history is None:
        raise GlmkitError(say("Only the result of a search, such as {stepwise()}, has a path."))
    if not history.selector.chooses:
        raise GlmkitError(history.selector.path_note, say("See its {importance} and {models}."))
    # P-values and strengths do not score a model.
    path, by_deviance = history.path, history.selector.by_tests or history.selector.penalises
    values = np.array([step.deviance if by_deviance else step.criterion for step in path])
    named = len(path) <= _MOST_STEPS
    ax = canvas.axes(ax, (6.4, max(2.8, 1.2 + 0.21 * len(path)) if named else 5.0))
    ax.plot(values, range(len(path)), color=canvas.GREY, linewidth=1)
    entries = []
    for action, (_, colour, shape) in _ACTIONS.items():
        if places := [i for i, step in enumerate(path) if step.action == action]:
            (points,) = ax.plot(values[places], places, shape, color=colour, ms=5.5 if named else 2)
            entries.append((points, action.capitalize()))
    if named:
        steps = [_ACTIONS[x.action][0] + term_title(x.term, record.origin.labels) for x in path[1:]]
        canvas.name_ticks(ax.yaxis, ["Start", *steps])
        ax.tick_params(axis="y", length=0, labelsize="small" if len(path) > 15 else None)
        ax.grid(axis="y", color=canvas.FAINT)
    ax.set(ylim=(len(path) - 0.4, -0.6), ylabel="Step")
    ax.set_xlabel("Deviance" if by_deviance else history.criterion)
    if len(entries) > 2 or not named:
        canvas.legend(ax, entries, loc="lower right")
    ending = (
        f"It ends at {'deviance' if by_deviance else history.criterion} {number(values[-1]).text}."
    )
    return canvas.finish(ax, record.origin.simulated, [ending])


def lasso_path(selection: HasRecord, *, labels: Labels = None, ax: Any = None) -> Panels:
    """Each term's size at each strength, above the curve of any cross-validation.

    Args:
        selection: The result of `lasso`.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: Two Axes to draw on, or one if the strength was given. By default, a new figure's.

    Returns:
        An array of the Axes.
    """
    record = canvas.record_of(selection, labels)
    trace = record.search_history.trace if record.search_history else None
    if trace is None:
        raise GlmkitError(say("Only the result of {lasso()} has a path of strengths to draw."))
    strengths, curve = trace.strengths, trace.curve
    axes = canvas.panels(ax, 1 + (curve is not None), size=(7.2, 3.2))
    largest_first = np.lexsort((-trace.sizes[-1], -trace.sizes[trace.chosen]))
    axes[0].plot(strengths, trace.sizes[:, largest_first[_MOST_COLOURED:]], color="#C8C8C8", lw=0.8)
    titles = [term_title(term, record.origin.labels) for term in trace.terms]
    entries = [
        (axes[0].plot(strengths, trace.sizes[:, k], **canvas.stroke(n))[0], titles[k])
        for n, k in enumerate(largest_first[:_MOST_COLOURED])
    ]
    canvas.legend(axes[0], entries, loc="beside")
    axes[0].set_ylabel("Size of the term")
    notes = [
        "A term's size is the standard deviation of what it adds to the linear predictor.",
        f"The dashed line marks the model's strength, {strengths[trace.chosen]:.3g}.",
    ]
    if curve is not None:
        low, high = curve.means - curve.errors, curve.means + curve.errors
        axes[1].fill_between(strengths, low, high, color=canvas.BLUE, alpha=0.2, linewidth=0)
        axes[1].plot(strengths, curve.means, **canvas.stroke(0))
        axes[1].set_ylabel("Mean held-out deviance")
        notes.append("The band is one standard error each way.")
    for each in axes:
        each.axvline(strengths[trace.chosen], color=canvas.INK, linestyle="--", linewidth=1)
        each.set(xscale="log", xlim=(strengths[0] * 1.2, strengths[-1] / 1.2))
        each.set_xlabel("Strength of the penalty")
    return canvas.finish(axes, record.origin.simulated, notes)


def stability(
    selection: HasRecord | ValidationRecord, *, labels: Labels = None, ax: Axes | None = None
) -> Axes:
    """Each candidate's inclusion in resamples, against what pure noise would get.

    Args:
        selection: The result of a search's `validate`, or a selection that has been validated.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    found = getattr(selection, "validation", selection)
    if not (isinstance(found, ValidationRecord) and found.searched):
        raise GlmkitError(
            "This plot takes a validated search.",
            say("Call {validate()} on the result of {stepwise()} or {best_subset()}."),
        )
    frame = found.leading_terms(_MOST_UNCHOSEN)
    if frame.empty:
        raise GlmkitError("This search had no candidates, so there is nothing to draw.")
    places = np.arange(len(frame))
    ax = canvas.axes(ax, (6.4, min(max(2.8, 1.4 + 0.21 * len(frame)), 60)))
    entries: list[tuple[Any, str]] = []
    for label, colour, rows in (
        ("Chosen", canvas.BLUE, frame["chosen"]),
        ("Not chosen", "#BDBDBD", ~frame["chosen"]),
    ):
        if rows.any():
            bars = ax.barh(places[rows], frame.loc[rows, "inclusion"], height=0.65, color=colour)
            entries.append((bars, label))
    notes = []
    if frame["noise"].notna().any():
        (marks,) = ax.plot(frame["noise"], places, "D", color=canvas.RED, mec="white", ms=6)
        entries.append((marks, "Pure noise"))
        notes.append("Noise is what a useless term would get: more, if it was chosen.")
    canvas.legend(ax, entries, loc="beside")
    titles = found.labels | given_labels(labels)
    if not isinstance(selection, ValidationRecord):  # A model can also tell a mistyped name.
        titles = canvas.record_of(selection, labels).origin.labels
    canvas.name_ticks(ax.yaxis, [term_title(term, titles) for term in frame.index])
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color=canvas.FAINT)
    ax.set(xlim=(0, 1), ylim=(len(frame) - 0.4, -0.6), ylabel="Term", axisbelow=True)
    ax.set_xlabel(f"Inclusion in {found.models['count'].sum():,} bootstrap resamples")
    if hidden := len(found.stability) - len(frame):
        notes.append(f"{hidden:,} rarer terms that were not chosen are not drawn.")
    if lost := found.scheme.resamples - found.models["count"].sum():
        notes.append(f"{lost:,} more resamples gave no model.")
    return canvas.finish(ax, found.simulated, notes)
