"""What a model predicts along one predictor, or across the plane of two."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.evaluation.boundary import boundary_level, crossings
from glmkit.evaluation.scoring import are_predictions
from glmkit.fitting.classes import check_threshold, class_labels, is_two_class
from glmkit.fitting.prediction import linear_predictor, means, spread_over
from glmkit.inference.bands import interval_frame
from glmkit.inference.choices import Inference
from glmkit.inference.means import classes_of, has_joint_errors
from glmkit.messages import say
from glmkit.plots import canvas, shown_rows
from glmkit.plots.canvas import HasRecord, Labels
from glmkit.plots.captions import (
    mean_title,
    response_title,
)
from glmkit.plots.lettering import name_of
from glmkit.plots.slices import Slice

_CURVE_POINTS = 400
_MOST_BOUNDARIES = 4
_PLANE_POINTS = 200


def fitted_curve(
    model: HasRecord,
    data: Any = None,
    *,
    x: str | None = None,
    level: float = 0.95,
    threshold: float = 0.5,
    label: str | None = None,
    labels: Labels = None,
    ax: Axes | None = None,
) -> Axes:
    """The mean along one predictor, with its band, any decision boundary, and the rows.

    Args:
        model: A model with a numeric predictor. The others are held at typical values.
        data: Rows with their outcomes. By default, the training rows.
        x: The predictor to draw along. By default, the first with more than two values.
        level: The band's confidence level.
        threshold: The probability at which to mark the boundary.
        label: The model's name in the legend, where several share the axes.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    record, purpose = canvas.record_of(model, labels, data), "fitted_curve()"
    asked = Inference(level)
    canvas.check_classes(record.recipe.response.name, record.family.classes)
    seen = shown_rows.observed(record, data, purpose)
    along = Slice.of(record, seen.cells, [x], purpose)
    (name,) = along.free
    values = along.values(seen.cells, name)
    grid = np.linspace(values.min(), values.max(), _CURVE_POINTS)
    curves = np.atleast_2d(means(record, along.arrays(grid)))
    valid = are_predictions(record.family, curves)
    curves[:, ~valid] = np.nan
    bands, boundaries = _bands(along, grid, valid, asked), _boundaries(along, grid, threshold)
    ax = canvas.axes(ax)
    notes = [*along.notes, seen.note]
    if not (record.family.for_classes or canvas.drawn_before(ax, "curve")):
        exposure = record.recipe.exposure
        y = seen.arrays.y / (1 if exposure is None else seen.cells.numbers(exposure))
        chosen, thinning = shown_rows.thinned(len(y))
        canvas.dots(ax, values[chosen], y[chosen], color=canvas.GREY)
        notes.append(thinning)
    entries: list[tuple[Any, str]] = []
    for k, outcome in enumerate(classes_of(record) or [""]):
        line = canvas.curve(ax, grid, curves[k], "curve", zorder=3)
        entries.append((line, canvas.entry(label, outcome) or "Fitted"))
        if bands is not None:
            ax.fill_between(grid, *bands[:, k], color=line.get_color(), alpha=0.18, linewidth=0)
        for value in boundaries:
            mark = ax.axvline(value, color=line.get_color(), ls=":", linewidth=1.3, gid="boundary")
            entries.append((mark, f"{threshold:g} at {along.shown(name, value)}"))
    if not valid.all():
        notes.append("The curve stops where its mean leaves the family's range.")
    if bands is not None:
        notes.insert(0, f"Shading is the {100 * level:g}% confidence band of the mean.")
    along.name_axes(ax.xaxis)
    ax.set_ylabel(mean_title(record))
    if record.family.for_classes:
        canvas.legend(ax, entries, title=response_title(record), loc="beside")
    elif len(entries) > 1 or label is not None:
        canvas.legend(ax, entries)
    return canvas.finish(ax, record.origin.simulated, notes)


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
    record, purpose = canvas.record_of(model, labels, data), "decision_regions()"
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
    codes = np.rint(seen.arrays.y[chosen])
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
        points = canvas.dots(ax, across[members], up[members], k, among=len(chosen))
        entries.append((points, name_of(label)))
    plane.name_axes(ax.xaxis, ax.yaxis)
    canvas.legend(ax, entries, title=response_title(record), loc="beside")
    notes = ["Shading is the predicted class.", *plane.notes]
    if (codes != seen.arrays.y[chosen]).any():
        notes.append("Each point has its row's commoner outcome.")
    notes += [seen.note, thinning]
    return canvas.finish(ax, record.origin.simulated, notes)


def _bands(along: Slice, grid: Floats, valid: NDArray[np.bool_], asked: Inference) -> Floats | None:
    """The lower and the upper limits, each with a row for each curve."""
    if not has_joint_errors(along.record):
        return None
    found = interval_frame(along.record, along.frame(grid[valid]), "mean", asked, "raise")
    limits = np.array([np.atleast_2d(found[end].to_numpy().T) for end in ("low", "high")])
    # In a separated fit, or off an alias, the few points that have limits make no band.
    return spread_over(limits, valid) if 2 * np.isfinite(limits).sum() > limits.size else None


def _boundaries(along: Slice, grid: Floats, threshold: float) -> Floats:
    record = along.record
    level = boundary_level(record, threshold)
    if not is_two_class(record) or record.fit.separated:
        return np.zeros(0)
    found = crossings(
        lambda x: linear_predictor(record, along.arrays(x)) - level, grid[0], grid[-1]
    )
    return found if len(found) <= _MOST_BOUNDARIES else np.zeros(0)


def _scores(
    plane: Slice, across: Floats, up: Floats, margin: float, threshold: float
) -> tuple[Any, Floats]:
    """A grid, and on it a score for each class, of which the highest wins."""
    record = plane.record
    grid = np.meshgrid(_span(across, margin), _span(up, margin))
    arrays = plane.arrays(*(each.ravel() for each in grid))
    if record.family.for_classes:
        scores = np.log(means(record, arrays).clip(np.finfo(float).tiny))
    else:
        eta = linear_predictor(record, arrays)
        scores = np.array([np.full(len(eta), boundary_level(record, threshold)), eta])
    return grid, scores.reshape(-1, _PLANE_POINTS, _PLANE_POINTS)


def _span(values: Floats, margin: float) -> Floats:
    room = margin * (np.ptp(values) or max(abs(values[0]), 1))
    return np.linspace(values.min() - room, values.max() + room, _PLANE_POINTS)
