"""Whether predictions can be taken at face value."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit

from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.evaluation.calibration import smooth_curve
from glmkit.evaluation.ranking import Ranking
from glmkit.evaluation.uncertainty import wilson
from glmkit.fitting.record import Record
from glmkit.messages import say
from glmkit.plots import canvas
from glmkit.plots.canvas import HasRecord, Labels
from glmkit.plots.captions import event_of, finish_scored
from glmkit.plots.classification import UNIT, rankings_of
from glmkit.plots.expected import observed_and_expected


def calibration(
    model: HasRecord,
    data: Any = None,
    *,
    by: str | None = None,
    bins: int = 10,
    label: str | None = None,
    labels: Labels = None,
    ax: Axes | None = None,
) -> Axes:
    """Observed against expected outcomes, in groups. Probabilities get a smooth curve too.

    Args:
        model: A model of any family.
        data: Rows with their outcomes. By default, the training rows.
        by: Any column to group the rows by, in place of their predictions.
        bins: The number of groups, which are of about equal weight or exposure.
        label: The model's name in the legend, where several share the axes.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    record = canvas.record_of(model, labels)
    if not (isinstance(bins, Integral) and 1 <= bins <= 100):
        raise GlmkitError(say("{bins} is {}. Give a whole number from 1 to 100.", repr(bins)))
    if by is not None or not record.family.has_classes:
        return observed_and_expected(record, data, by, bins, label, ax)
    rankings, coverage = rankings_of(record, data, "calibration()")
    ax = canvas.axes(ax, canvas.SQUARE)
    with_bars, smoothed = _counts_trials(record), False
    entries = []
    for name, ranking in rankings.items():
        predicted, seen, sizes = _groups(ranking, bins)
        k = canvas.next_style(ax, "calibration")
        style, shape = canvas.stroke(k), canvas.marker(k)
        (points,) = ax.plot(
            predicted, seen, shape, color=style["color"], ms=5, gid="calibration", clip_on=False
        )
        if with_bars:
            ax.vlines(predicted, *wilson(seen, sizes), color=style["color"], alpha=0.35)
        if (curve := smooth_curve(ranking)) is not None:
            ax.plot(*curve, gid="smooth", **style)
            smoothed = True
        entries.append((points, canvas.joined(label, name) or "Model"))
    top = min(1.0, 1.1 * max(ax.dataLim.x1, ax.dataLim.y1))
    ax.set(xlim=np.multiply(UNIT, top), ylim=np.multiply(UNIT, top), aspect="equal")
    subject = "each class" if record.family.for_classes else event_of(record, data)
    ax.set(xlabel=f"Predicted probability of {subject}", ylabel="Observed share")
    canvas.legend(ax, [(canvas.diagonal(ax), "Perfect calibration"), *entries])
    notes = [
        "Points are groups of about equal size" + ", with 95% Wilson intervals" * with_bars + ".",
        "The curve is a spline of the log odds, fitted to the rows." * smoothed,
    ]
    return finish_scored(ax, record, data, coverage, notes)


def _counts_trials(record: Record) -> bool:
    """Whether a group's weight is a number of independent trials, as an interval needs."""
    recipe, response = record.recipe, record.recipe.response
    counted = bool(response.classes or response.successes or recipe.trials)
    independent = recipe.cluster is None and not record.family.is_quasi
    return (
        counted
        and independent
        and record.family.for_events
        and recipe.weight_type in (None, "frequency")
    )


def _groups(ranking: Ranking, bins: int) -> tuple[Floats, Floats, Floats]:
    """The mean probability, the share of events and the size of each group."""
    sizes = ranking.sizes
    groups = ((np.cumsum(sizes) - sizes / 2) / sizes.sum() * bins).astype(np.intp)
    chances = expit(ranking.scores) * sizes
    totals, predicted, events = (np.bincount(groups, x) for x in (sizes, chances, ranking.events))
    held = totals > 0
    return predicted[held] / totals[held], events[held] / totals[held], totals[held].astype(float)
