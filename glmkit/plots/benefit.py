"""Whether acting on a model's predictions does more good than harm."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import expit

from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.plots import canvas
from glmkit.plots.canvas import HasRecord, Labels
from glmkit.plots.captions import event_of, finish_scored
from glmkit.plots.classification import rankings_of

_POINTS = 200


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
    record = canvas.record_of(model, labels)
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
    thresholds = np.linspace(0, top, _POINTS)
    ax = canvas.axes(ax)
    earlier = canvas.next_style(ax, "benefit")
    if earlier:
        top, height = max(top, ax.get_xlim()[1]), max(share, ax.get_ylim()[1] / 1.08)
    else:
        height = share
    benefit = ranking.net_benefit(thresholds)
    (line,) = ax.plot(thresholds, benefit, gid="benefit", zorder=3, **canvas.stroke(earlier))
    every = np.linspace(0, 0.99, 5 * _POINTS) * min(1, 4 * share)
    (on_all,) = ax.plot(
        every, share - (1 - share) * every / (1 - every), color=canvas.GREY, ls="--", gid="all"
    )
    on_none = ax.axhline(0, color=canvas.INK, linewidth=1)
    ax.set(xlim=(0, top), ylim=(-0.25 * height, 1.08 * height), ylabel="Net benefit")
    ax.set_xlabel(f"Threshold probability of {event_of(record, data)}")
    entries = [(on_all, "Act on all"), (on_none, "Act on none")]
    canvas.legend(ax, [*entries, (line, canvas.joined(label) or "Model")], loc="upper right")
    notes = [
        "Net benefit is true positives a row, less false positives times the threshold's odds."
    ]
    return finish_scored(ax, record, data, coverage, notes)
