"""How well classes are told apart, and what acting on that would gain."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit

from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.evaluation import metrics
from glmkit.evaluation.ranking import Ranking
from glmkit.evaluation.scoring import Coverage, Scored, dataset_for, summarise
from glmkit.fitting.classes import check_threshold, class_labels
from glmkit.fitting.record import Record
from glmkit.messages import Code, say
from glmkit.plots import canvas
from glmkit.plots.canvas import HasRecord, Labels
from glmkit.plots.captions import (
    event_title,
    finish_scored,
    response_title,
)
from glmkit.tables.rounding import count, number

_CURVE_POINTS = 4_000
_THRESHOLDS = 200


def roc(
    model: HasRecord,
    data: Any = None,
    *,
    label: str | None = None,
    labels: Labels = None,
    ax: Axes | None = None,
) -> Axes:
    """The ROC curve and its area; with several classes, that of each against the rest.

    Args:
        model: A model of two or more classes.
        data: Rows with their outcomes. By default, the training rows.
        label: The model's name in the legend, where several share the axes.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    record = canvas.record_of(model, labels, data)
    rankings, coverage = rankings_of(record, data, "roc()")
    rankings = {name: each for name, each in rankings.items() if each.auc >= 0}
    if not rankings:
        raise GlmkitError("These rows hold only one class. An ROC curve needs rows of two.")
    ax = canvas.axes(ax, canvas.SQUARE)
    entries = []
    for name, ranking in rankings.items():
        false, true = ranking.curve
        # Corners this close along the curve cannot be told apart on a page.
        kept = np.unique(np.floor((false + true) * _CURVE_POINTS / 2), return_index=True)[1]
        kept = np.unique(np.r_[kept, kept[1:] - 1, len(false) - 1])
        line = canvas.curve(ax, false[kept], true[kept], "roc")
        entries.append(
            (line, canvas.entry(label, name, f"AUC {number(ranking.auc, digits=3).text}"))
        )
    ax.set_xlabel("False positive rate (1 − specificity)")
    ax.set_ylabel("True positive rate (sensitivity)")
    canvas.diagonal(ax, canvas.UNIT)
    canvas.legend(ax, entries, loc="lower right")
    if record.family.for_classes:
        return finish_scored(ax, record, coverage, "Each class against the rest.")
    return finish_scored(ax, record, coverage, f"Event: {event_title(record)}.")


def confusion_matrix(
    model: HasRecord,
    data: Any = None,
    *,
    threshold: float = 0.5,
    labels: Labels = None,
    ax: Axes | None = None,
) -> Axes:
    """Counts of observed against predicted classes, shaded by their share of the observed class.

    Args:
        model: A model of two or more classes.
        data: Rows with their outcomes. By default, the training rows.
        threshold: The probability from which the event is predicted.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    record = canvas.record_of(model, labels, data)
    _check_has_classes(record, "confusion_matrix()")
    check_threshold(record, threshold)
    counts, coverage = summarise(record, data, "confusion_matrix()", partial(_counts, threshold))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    side = max(4.6, 1.5 + 0.45 * len(counts))
    ax = canvas.axes(ax, (side + 0.2, side))
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1.1)
    few = len(counts) <= 5
    for (i, j), share in np.ndenumerate(shares):
        text = count(round(counts.item(i, j), 6)).text
        text += f"\n{share:.1%}" * bool(few and counts[i].any())
        ink, size = "white" if share > 0.65 else "black", "medium" if few else "x-small"
        ax.text(j, i, text, ha="center", va="center", color=ink, fontsize=size)
    for axis, kind in ((ax.xaxis, "Predicted"), (ax.yaxis, "Observed")):
        canvas.name_axis(axis, f"{kind} {response_title(record)}", class_labels(record))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    notes = ["Shading is the share of each observed class."]
    if not record.family.for_classes:
        notes.append(f"The event, {event_title(record)}, is predicted from {threshold:g}.")
    return finish_scored(ax, record, coverage, *notes)


def decision_curve(
    model: HasRecord,
    data: Any = None,
    *,
    label: str | None = None,
    labels: Labels = None,
    ax: Axes | None = None,
) -> Axes:
    """The net benefit of acting where the probability reaches each threshold.

    Net benefit (Vickers and Elkin, 2006) is the share of true positives, less the share of false
    positives times the threshold's odds. The model helps where it beats acting on all and on none.

    Args:
        model: A model of two classes.
        data: Rows with their outcomes. By default, the training rows.
        label: The model's name in the legend, where several share the axes.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    record = canvas.record_of(model, labels, data)
    if record.family.for_classes:
        raise GlmkitError(
            say("{decision_curve()} weighs acting on one event against not acting."),
            "Fit a binomial model of the class that would be acted on.",
        )
    rankings, coverage = rankings_of(record, data, "decision_curve()")
    (ranking,) = rankings.values()
    if not (share := ranking.events.sum() / ranking.sizes.sum()):
        raise GlmkitError("These rows hold no event, so there is no benefit to draw.")
    # Past the highest prediction the model acts on nobody, and there is nothing more to see.
    top = min(0.99, 1.05 * max(expit(ranking.scores[-1]), share))
    thresholds = np.linspace(0, top, _THRESHOLDS)
    ax = canvas.axes(ax)
    height = share
    if canvas.drawn_before(ax, "benefit"):
        top, height = max(top, ax.get_xlim()[1]), max(share, ax.get_ylim()[1] / 1.08)
    line = canvas.curve(ax, thresholds, ranking.net_benefit(thresholds), "benefit", zorder=3)
    every = np.linspace(0, 0.99, 5 * _THRESHOLDS) * min(1, 4 * share)
    of_all = share - (1 - share) * every / (1 - every)
    (on_all,) = ax.plot(every, of_all, color=canvas.GREY, ls="--", gid="all")
    on_none = ax.axhline(0, color=canvas.INK, linewidth=1)
    ax.set(xlim=(0, top), ylim=(-0.25 * height, 1.08 * height), ylabel="Net benefit")
    ax.set_xlabel(f"Threshold probability of {event_title(record)}")
    entries = [(on_all, "Act on all"), (on_none, "Act on none")]
    canvas.legend(ax, [*entries, (line, canvas.entry(label) or "Model")], loc="upper right")
    note = "Net benefit is true positives a row, less false positives times the threshold's odds."
    return finish_scored(ax, record, coverage, note)


def _check_has_classes(record: Record, purpose: str) -> None:
    if not record.family.has_classes:
        raise GlmkitError(
            say("{} needs classes, and a {} model has none.", Code(purpose), record.family.name),
            say("Use {observed_vs_predicted()}."),
        )
    canvas.check_classes(record.recipe.response.name, len(class_labels(record)))


def rankings_of(record: Record, data: Any, purpose: str) -> tuple[dict[str, Ranking], Coverage]:
    """By the name of the class, which is empty where there are only two."""
    _check_has_classes(record, purpose)
    binned = not dataset_for(record, data, purpose).in_memory
    rank = partial(Scored.rankings, record=record.without_rows(), binned=binned)
    rankings, coverage = summarise(record, data, purpose, rank)
    names = map(str, class_labels(record)) if record.family.for_classes else [""]
    return dict(zip(names, rankings, strict=True)), coverage


def _counts(threshold: float, scored: Scored) -> Floats:
    return metrics.confusion(scored.arrays.y, scored.mean, scored.arrays.weights, threshold)
