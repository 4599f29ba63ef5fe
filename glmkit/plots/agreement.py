"""Outcomes against their predictions."""

from __future__ import annotations

from typing import Any

from matplotlib.axes import Axes

from glmkit.errors import GlmkitError
from glmkit.evaluation.metrics import Moments
from glmkit.evaluation.scoring import dataset_for, summarise
from glmkit.messages import say
from glmkit.plots import canvas, shown_rows
from glmkit.plots.canvas import HasRecord, Labels
from glmkit.plots.captions import event_of, finish_scored
from glmkit.tables.rounding import number


def observed_vs_predicted(
    model: HasRecord, data: Any = None, *, labels: Labels = None, ax: Axes | None = None
) -> Axes:
    """Each row's outcome against its prediction, with the line on which they are equal.

    Args:
        model: A model that predicts one number for each row.
        data: Rows with their outcomes. By default, the training rows.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    record, purpose = canvas.record_of(model, labels), "observed_vs_predicted()"
    if record.family.for_classes:
        raise GlmkitError(
            "With several classes a prediction is no one number.",
            say("Use {confusion_matrix()} or {calibration()}."),
        )
    shown_rows.in_memory(dataset_for(record, data, purpose).frame, purpose)
    scored, coverage = summarise(record, data, purpose, lambda scored: scored)
    y, mean = scored.arrays.y, scored.mean
    chosen, thinning = shown_rows.thinned(len(y))
    ax = canvas.axes(ax, canvas.SQUARE)
    canvas.dots(ax, mean[chosen], y[chosen])
    low, high = min(*ax.get_xlim(), *ax.get_ylim()), max(*ax.get_xlim(), *ax.get_ylim())
    ax.set(xlim=(low, high), ylim=(low, high), aspect="equal")
    canvas.diagonal(ax)
    name = event_of(record, data)
    predicted = f"probability of {name}" if record.family.has_classes else name
    ax.set(xlabel=f"Predicted {predicted}", ylabel=f"Observed {name}")
    moments = Moments.of(y, mean, scored.arrays.weights)
    figures = {"RMSE": moments.rmse, "correlation": moments.correlation}
    said = ", ".join(f"{k} {number(x, digits=3).text}" for k, x in figures.items() if x == x)
    return finish_scored(ax, record, data, coverage, [f"{said}.", thinning])
