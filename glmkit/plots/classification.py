"""How well classes are told apart: the ROC curve, calibration and the confusion matrix."""

from __future__ import annotations

from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit, ndtri

from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.evaluation import metrics
from glmkit.evaluation.ranking import Ranking
from glmkit.evaluation.scoring import Coverage, Scored, dataset_for, summarise
from glmkit.fitting.classes import check_threshold, class_labels
from glmkit.fitting.record import Record
from glmkit.plots import canvas
from glmkit.plots.canvas import HasRecord
from glmkit.plots.captions import event_of, finish_scored
from glmkit.plots.lettering import name_of
from glmkit.tables.rounding import count, number

_CURVE_POINTS = 4_000
_UNIT = (-0.02, 1.02)


def roc(
    model: HasRecord, data: Any = None, *, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """The ROC curve and its area; with several classes, that of each against the rest."""
    record = canvas.record_of(model)
    rankings, coverage = _rankings(record, data, "roc()")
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
        style = canvas.stroke(canvas.next_style(ax, "roc"))
        (line,) = ax.plot(false[kept], true[kept], gid="roc", **style)
        entries.append(
            (line, canvas.joined(label, name, f"AUC {number(ranking.auc, digits=3).text}"))
        )
    ax.set(xlim=_UNIT, ylim=_UNIT, aspect="equal")
    ax.set(xlabel="False positive rate (1 − specificity)", ylabel="True positive rate (recall)")
    canvas.diagonal(ax)
    canvas.legend(ax, entries, loc="lower right")
    notes = [
        "Each class against the rest."
        if record.family.for_classes
        else f"Event: {event_of(record)}."
    ]
    return finish_scored(ax, record, data, coverage, notes)


def calibration(
    model: HasRecord,
    data: Any = None,
    *,
    bins: int = 10,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Observed shares against predicted probabilities, in groups of about equal size."""
    record = canvas.record_of(model)
    if not (isinstance(bins, Integral) and 1 <= bins <= 100):
        raise GlmkitError(f"bins is {bins!r}. Give a whole number from 1 to 100.")
    rankings, coverage = _rankings(record, data, "calibration()")
    ax = canvas.axes(ax, canvas.SQUARE)
    with_bars = _counts_trials(record)
    entries = []
    for name, ranking in rankings.items():
        predicted, seen, sizes = _groups(ranking, bins)
        k = canvas.next_style(ax, "calibration")
        style = canvas.stroke(k, width=1.2) | {"marker": canvas.marker(k), "markersize": 5}
        (line,) = ax.plot(predicted, seen, gid="calibration", clip_on=False, **style)
        if with_bars:
            ax.vlines(predicted, *_wilson(seen, sizes), color=style["color"], alpha=0.45)
        entries.append((line, canvas.joined(label, name) or "Model"))
    top = min(1.0, 1.1 * max(ax.dataLim.x1, ax.dataLim.y1))
    ax.set(xlim=np.multiply(_UNIT, top), ylim=np.multiply(_UNIT, top), aspect="equal")
    subject = "each class" if record.family.for_classes else event_of(record)
    ax.set(xlabel=f"Predicted probability of {subject}", ylabel="Observed share")
    canvas.legend(ax, [(canvas.diagonal(ax), "Perfect calibration"), *entries])
    notes = ["Groups are of about equal size.", "Bars are 95% Wilson intervals." * with_bars]
    return finish_scored(ax, record, data, coverage, notes)


def confusion_matrix(
    model: HasRecord, data: Any = None, *, threshold: float = 0.5, ax: Axes | None = None
) -> Axes:
    """Counts of observed against predicted classes, shaded by their share of the observed class."""
    record = canvas.record_of(model)
    _check_has_classes(record, "confusion_matrix()")
    check_threshold(record, threshold)
    counts, coverage = summarise(record, data, "confusion_matrix()", partial(_counts, threshold))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    side = max(4.6, 1.5 + 0.45 * len(counts))
    ax = canvas.axes(ax, (side + 0.2, side))
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1.1)
    few = len(counts) <= 5
    for (i, j), share in np.ndenumerate(shares):
        text = count(round(counts.item(i, j), 6)).text + f"\n{share:.1%}" * bool(
            few and counts[i].any()
        )
        ink, size = "white" if share > 0.65 else "black", "medium" if few else "x-small"
        ax.text(j, i, text, ha="center", va="center", color=ink, fontsize=size)
    for axis in (ax.xaxis, ax.yaxis):
        canvas.name_ticks(axis, class_labels(record))
    name = name_of(record.recipe.response.name)
    ax.set(xlabel=f"Predicted {name}", ylabel=f"Observed {name}")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    notes = ["Shading is the share of each observed class."]
    notes += [] if record.family.for_classes else [f"Threshold {threshold:g}."]
    return finish_scored(ax, record, data, coverage, notes)


def _check_has_classes(record: Record, purpose: str) -> None:
    response = record.recipe.response
    if not record.family.has_classes:
        raise GlmkitError(
            f"{purpose} needs classes, and a {response.family.name} model has none. "
            "Use observed_vs_predicted()."
        )
    canvas.check_classes(response.name, len(class_labels(record)))


def _rankings(record: Record, data: Any, purpose: str) -> tuple[dict[str, Ranking], Coverage]:
    """By the name of the class, which is empty where there are only two."""
    _check_has_classes(record, purpose)
    binned = not dataset_for(record, data, purpose).in_memory
    rank = partial(Scored.rankings, record=record.without_rows(), binned=binned)
    rankings, coverage = summarise(record, data, purpose, rank)
    names = map(str, class_labels(record)) if record.family.for_classes else [""]
    return dict(zip(names, rankings, strict=True)), coverage


def _counts_trials(record: Record) -> bool:
    """Whether a group's weight is a number of independent trials, as an interval needs."""
    recipe, response = record.recipe, record.recipe.response
    counted = bool(response.classes or response.successes or recipe.trials)
    return (
        counted
        and record.family.for_events
        and not record.family.is_quasi
        and recipe.weights is None
    )


def _counts(threshold: float, scored: Scored) -> Floats:
    return metrics.confusion(scored.arrays.y, scored.mean, scored.arrays.weights, threshold)


def _groups(ranking: Ranking, bins: int) -> tuple[Floats, Floats, Floats]:
    """The mean probability, the share of events and the size of each group."""
    sizes = ranking.events + ranking.others
    groups = ((np.cumsum(sizes) - sizes / 2) / sizes.sum() * bins).astype(np.intp)
    chances = expit(ranking.scores) * sizes
    totals, predicted, events = (np.bincount(groups, x) for x in (sizes, chances, ranking.events))
    held = totals > 0
    return predicted[held] / totals[held], events[held] / totals[held], totals[held].astype(float)


def _wilson(shares: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    pull = ndtri(0.975) ** 2 / sizes
    centre, reach = shares + pull / 2, np.sqrt(pull * (shares * (1 - shares) + pull / 4))
    return (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
