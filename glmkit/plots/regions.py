"""Which class is predicted across the plane of two predictors."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.evaluation.assessment import is_simulated
from glmkit.evaluation.boundary import boundary_level
from glmkit.fitting.classes import check_threshold, class_labels, is_two_class
from glmkit.fitting.prediction import linear_predictor
from glmkit.messages import say
from glmkit.plots import canvas, shown_rows
from glmkit.plots.canvas import HasRecord, Labels
from glmkit.plots.captions import column_title, response_of, separation_note
from glmkit.plots.lettering import name_of
from glmkit.plots.slices import Slice

_GRID = 200


def decision_regions(
    model: HasRecord,
    data: Any = None,
    *,
    x: str | None = None,
    y: str | None = None,
    threshold: float = 0.5,
    labels: Labels = None,
    ax: Axes | None = None,
) -> Axes:
    """The predicted class over two predictors, with the rows.

    Args:
        model: A model of two or more classes.
        data: Rows with their outcomes. By default, the training rows.
        x, y: The predictors across and up. By default, the first two numeric ones.
        threshold: The probability from which the event is predicted.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    record, purpose = canvas.record_of(model, labels), "decision_regions()"
    response, classes = record.recipe.response, class_labels(record)
    if not (record.family.for_classes or is_two_class(record)):
        raise GlmkitError(
            say("A {} model has no classes. Use {fitted_curve()}.", record.family.name)
        )
    if record.family.for_classes:
        check_threshold(record, threshold)
    canvas.check_classes(response.name, len(classes))
    seen = shown_rows.observed(record, data, purpose)
    plane = Slice.of(record, seen.cells, [x, y], purpose)
    across, up = (plane.values(seen.cells, name) for name in plane.free)
    try:
        grid, scores = _scores(plane, across, up, 0.05, threshold)
    except GlmkitError:  # the margin has left the range of a function such as log()
        grid, scores = _scores(plane, across, up, 0, threshold)
    chosen, thinning = shown_rows.thinned(len(across))
    codes = np.rint(seen.y[chosen])
    ax = canvas.axes(ax, (6.4, 4.8))
    entries = []
    for k, label in enumerate(classes):
        # A class's lead over its best rival is smooth, so the edges come out clean.
        lead = scores[k] - np.delete(scores, k, axis=0).max(axis=0)
        if lead.max() > 0:
            ax.contourf(*grid, lead, [0, np.inf], colors=[canvas.colour(k)], alpha=0.16)
        if lead.min() < 0 < lead.max():
            ax.contour(*grid, lead, [0], colors=[canvas.INK], linewidths=0.9)
        members = chosen[codes == k]
        style: dict[str, Any] = {"color": canvas.colour(k), "shape": canvas.marker(k)}
        points = canvas.dots(ax, across[members], up[members], among=len(chosen), **style)
        entries.append((points, name_of(label)))
    for axis, name in zip((ax.xaxis, ax.yaxis), plane.free, strict=True):
        axis.set_label_text(column_title(name, record, data))
        if name in record.recipe.calculator.dates:
            canvas.date_ticks(axis)
    canvas.legend(ax, entries, title=response_of(record, data), loc="beside")
    notes = ["Shading is the predicted class.", plane.note, separation_note(record)]
    if (codes != seen.y[chosen]).any():
        notes.append("Each point has its row's commoner outcome.")
    notes += [seen.note, thinning]
    return canvas.finish(ax, simulated=is_simulated(record, data), notes=notes)


def _scores(
    plane: Slice, across: Floats, up: Floats, margin: float, threshold: float
) -> tuple[Any, Floats]:
    """A grid, and on it a score for each class, of which the highest wins."""
    record = plane.record
    grid = np.meshgrid(_span(across, margin), _span(up, margin))
    eta = np.atleast_2d(linear_predictor(record, plane.arrays(*(each.ravel() for each in grid))))
    if len(eta) < len(class_labels(record)):
        level = 0.0 if record.family.for_classes else boundary_level(record, threshold)
        eta = np.vstack([np.full(eta.shape[1], level), eta])
    return grid, eta.reshape(-1, _GRID, _GRID)


def _span(values: Floats, margin: float) -> Floats:
    room = margin * (np.ptp(values) or max(abs(values[0]), 1))
    return np.linspace(values.min() - room, values.max() + room, _GRID)
