"""The fitted mean along one predictor."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from glmkit.engine.arrays import Floats
from glmkit.engine.rows import for_each_row
from glmkit.plots import canvas, rows
from glmkit.plots.canvas import Fitted
from glmkit.plots.classes import event_of
from glmkit.plots.lettering import name_of
from glmkit.plots.regions import separation_note
from glmkit.plots.slices import Slice
from glmkit.results.boundary import boundary_level, crossings, is_two_class
from glmkit.results.coefficients import Inference, critical_value, why_no_errors
from glmkit.results.evaluation import is_simulated
from glmkit.results.information import predictor_covariances, unit_root
from glmkit.results.prediction import linear_predictor, means
from glmkit.results.record import Record
from glmkit.results.scoring import class_labels, has_classes

_GRID = 400
_MOST_BOUNDARIES = 4


def fitted_curve(
    model: Fitted,
    data: Any = None,
    *,
    x: str | None = None,
    level: float = 0.95,
    threshold: float = 0.5,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The mean along `x`, or the first numeric predictor, with its band, boundary and rows."""
    record, purpose = canvas.record_of(model), "fitted_curve()"
    level = Inference(level).level
    canvas.check_classes(record.recipe.response.name, len(record.classes))
    seen = rows.observed(record, data, purpose)
    along = Slice.of(record, seen.cells, [x], purpose)
    (name,) = along.free
    values = along.values(seen.cells, name)
    grid = np.linspace(values.min(), values.max(), _GRID)
    mean, band = means(record, along.arrays(grid)), _band(along, grid, level)
    boundaries = _boundaries(along, grid, threshold)
    ax = canvas.axes(ax)
    notes = [along.note, separation_note(record), seen.note]
    entries: list[tuple[Any, str]] = []
    if record.classes:
        for outcome, chances in zip(class_labels(record), mean, strict=True):
            style = canvas.stroke(canvas.next_style(ax, "curve"))
            (line,) = ax.plot(grid, chances, gid="curve", **style)
            entries.append((line, canvas.joined(label, name_of(outcome))))
    else:
        style = canvas.stroke(canvas.next_style(ax, "curve"))
        if not canvas.next_style(ax, "curve"):
            notes += _draw_rows(ax, record, values, seen)
        (line,) = ax.plot(grid, mean, gid="curve", zorder=3, **style)
        entries.append((line, name_of("Fitted" if label is None else label)))
        if band is not None:
            ax.fill_between(grid, *band, color=style["color"], alpha=0.18, linewidth=0)
            notes.insert(0, f"Shading is the {100 * level:g}% confidence band of the mean.")
        for value in boundaries:
            mark = ax.axvline(value, color=style["color"], ls=":", linewidth=1.3, gid="boundary")
            entries.append((mark, f"{threshold:g} at {along.shown(name, value)}"))
    ax.set(xlabel=name_of(name), ylabel=_mean_name(record))
    if name in record.recipe.calculator.dates:
        canvas.date_ticks(ax.xaxis)
    if record.classes:
        canvas.legend(ax, entries, title=name_of(record.recipe.response.name), loc="beside")
    elif len(entries) > 1 or label is not None:
        canvas.legend(ax, entries)
    return canvas.finish(ax, simulated=is_simulated(record, data), notes=notes)


def _band(along: Slice, grid: Floats, level: float) -> tuple[Floats, Floats] | None:
    record = along.record
    if record.classes or why_no_errors(record) or record.fit.undetermined.any():
        return None
    arrays, root = along.arrays(grid), unit_root(record, "The confidence band")
    variance = for_each_row(arrays, lambda matrix, _: predictor_covariances(matrix, root, 1)[0, 0])
    eta = linear_predictor(record, arrays)
    reach = critical_value(record, level) * np.sqrt(variance * record.dispersion)
    with np.errstate(all="ignore"):
        low, mean, high = (record.family.mean(eta + side * reach) for side in (-1, 0, 1))
    # Under the inverse link a limit may pass through infinity, where there is no band to draw.
    return np.where((mean - low) * (high - mean) >= 0, low, np.nan), high


def _boundaries(along: Slice, grid: Floats, threshold: float) -> Floats:
    record = along.record
    level = boundary_level(record, threshold)
    if not is_two_class(record) or record.fit.undetermined.any():
        return np.zeros(0)
    found = crossings(
        lambda x: linear_predictor(record, along.arrays(x)) - level, grid[0], grid[-1]
    )
    return found if len(found) <= _MOST_BOUNDARIES else np.zeros(0)


def _draw_rows(ax: Axes, record: Record, x: Floats, seen: rows.Observed) -> list[str]:
    exposure = record.recipe.exposure
    y = seen.y if exposure is None else seen.y / seen.cells.numbers(exposure)
    chosen, thinning = rows.thinned(len(y))
    canvas.dots(ax, x[chosen], y[chosen], color=canvas.GREY)
    return [thinning]


def _mean_name(record: Record) -> str:
    recipe = record.recipe
    if has_classes(record):
        return "Probability" if record.classes else f"Probability of {event_of(record)}"
    name = name_of(recipe.response.name)
    return name if recipe.exposure is None else f"{name} per unit of {name_of(recipe.exposure)}"
