"""The fitted mean along one predictor."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats
from glmkit.evaluation.assessment import is_simulated
from glmkit.evaluation.boundary import boundary_level, crossings
from glmkit.evaluation.scoring import are_predictions
from glmkit.fitting.classes import class_labels, is_two_class
from glmkit.fitting.prediction import linear_predictor, means, spread_over
from glmkit.fitting.record import Record
from glmkit.inference.bands import interval_frame
from glmkit.inference.choices import Inference, why_no_errors
from glmkit.plots import canvas, shown_rows
from glmkit.plots.canvas import HasRecord, Labels
from glmkit.plots.captions import column_title, mean_name, response_of, separation_note
from glmkit.plots.lettering import name_of
from glmkit.plots.slices import Slice

_GRID = 400
_MOST_BOUNDARIES = 4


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
    record, purpose = canvas.record_of(model, labels), "fitted_curve()"
    asked = Inference(level)
    canvas.check_classes(record.recipe.response.name, record.family.classes)
    seen = shown_rows.observed(record, data, purpose)
    along = Slice.of(record, seen.cells, [x], purpose)
    (name,) = along.free
    values = along.values(seen.cells, name)
    grid = np.linspace(values.min(), values.max(), _GRID)
    curves = np.atleast_2d(means(record, along.arrays(grid)))
    valid = are_predictions(record.family, curves)
    curves[:, ~valid] = np.nan
    bands, boundaries = _bands(along, grid, valid, asked), _boundaries(along, grid, threshold)
    ax = canvas.axes(ax)
    notes = [along.note, separation_note(record), seen.note]
    if not (record.family.for_classes or canvas.next_style(ax, "curve")):
        notes.append(_draw_rows(ax, record, values, seen))
    entries: list[tuple[Any, str]] = []
    for k, outcome in enumerate(
        map(name_of, class_labels(record)) if record.family.for_classes else [""]
    ):
        style = canvas.stroke(canvas.next_style(ax, "curve"))
        (line,) = ax.plot(grid, curves[k], gid="curve", zorder=3, **style)
        entries.append((line, canvas.joined(label, outcome) or "Fitted"))
        if bands is not None:
            ax.fill_between(grid, *bands[:, k], color=style["color"], alpha=0.18, linewidth=0)
        for value in boundaries:
            mark = ax.axvline(value, color=style["color"], ls=":", linewidth=1.3, gid="boundary")
            entries.append((mark, f"{threshold:g} at {along.shown(name, value)}"))
    if not valid.all():
        notes.append("The curve stops where its mean leaves the family's range.")
    if bands is not None:
        notes.insert(0, f"Shading is the {100 * level:g}% confidence band of the mean.")
    ax.set(xlabel=column_title(name, record, data), ylabel=mean_name(record, data))
    if name in record.recipe.calculator.dates:
        canvas.date_ticks(ax.xaxis)
    if record.family.for_classes:
        canvas.legend(ax, entries, title=response_of(record, data), loc="beside")
    elif len(entries) > 1 or label is not None:
        canvas.legend(ax, entries)
    return canvas.finish(ax, simulated=is_simulated(record, data), notes=notes)


def _bands(along: Slice, grid: Floats, valid: NDArray[np.bool_], asked: Inference) -> Floats | None:
    """The lower and the upper limits, each with a row for each curve."""
    if why_no_errors(along.record) or along.record.mixture or not along.record.family.is_joint:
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


def _draw_rows(ax: Axes, record: Record, x: Floats, seen: shown_rows.Observed) -> str:
    exposure = record.recipe.exposure
    y = seen.y if exposure is None else seen.y / seen.cells.numbers(exposure)
    chosen, thinning = shown_rows.thinned(len(y))
    canvas.dots(ax, x[chosen], y[chosen], color=canvas.GREY)
    return thinning
