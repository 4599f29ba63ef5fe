"""Histograms of a column, whole or by class."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator

from glmkit.data.cells import Cells
from glmkit.design.roles import column_name
from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.plots import canvas, shown_rows
from glmkit.plots.canvas import Labels
from glmkit.plots.captions import column_title, labelled
from glmkit.plots.lettering import name_of

_MOST_BINS = 1_000


def histogram(
    data: Any,
    column: str,
    *,
    bins: int | None = None,
    labels: Labels = None,
    ax: Axes | None = None,
) -> Axes:
    """How many rows fall in each bin. Bins of whole numbers hold equally many of them.

    Args:
        data: A table in memory.
        column: A column of numbers or dates.
        bins: The number of bins. By default it grows with the rows.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    frame, name = (
        labelled(shown_rows.in_memory(data, "histogram()"), labels),
        column_name(column, "column"),
    )
    cells = shown_rows.complete(frame, name)
    values = shown_rows.numbers(cells, name)
    edges = _edges(values, bins)
    ax = canvas.axes(ax)
    counts = np.histogram(values, edges)[0]
    outline = {"edgecolor": "white", "linewidth": 0.5 * (len(counts) <= 100)}
    ax.bar(edges[:-1], counts, np.diff(edges), align="edge", color=canvas.BLUE, **outline)  # type: ignore[arg-type]
    return _finish(ax, frame, cells, name, edges)


def class_histograms(
    data: Any,
    column: str,
    by: str,
    *,
    bins: int | None = None,
    labels: Labels = None,
    ax: Axes | None = None,
) -> Axes:
    """A histogram for each class, on the same bins.

    Args:
        data: A table in memory.
        column: A column of numbers or dates.
        by: The column of classes.
        bins: The number of bins. By default it grows with the rows.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    frame = labelled(shown_rows.in_memory(data, "class_histograms()"), labels)
    name, by = column_name(column, "column"), column_name(by, "by")
    cells = shown_rows.complete(frame, name, by)
    values, (codes, classes) = shown_rows.numbers(cells, name), shown_rows.classes(cells, by)
    edges = _edges(values, bins)
    ax = canvas.axes(ax)
    entries = []
    for k, label in enumerate(classes):
        counts, style = np.histogram(values[codes == k], edges)[0], canvas.stroke(k)
        fill = to_rgba(style["color"], 0.3 if len(classes) <= 4 else 0)
        outline = {"edgecolor": style["color"], "linestyle": style["linestyle"], "linewidth": 1.4}
        shape = ax.stairs(counts, edges, fill=True, facecolor=fill, **outline)
        entries.append((shape, name_of(label)))
    canvas.legend(ax, entries, title=column_title(by, None, frame))
    return _finish(ax, frame, cells, name, edges)


def _edges(values: Floats, bins: int | None) -> Floats:
    if bins is None:
        count = int(np.clip(3 * len(values) ** (1 / 3), 5, 60))
    elif isinstance(bins, Integral) and 1 <= bins <= _MOST_BINS:
        count = int(bins)
    else:
        raise GlmkitError(
            say("{bins} is {}.", repr(bins)), f"Give a whole number from 1 to {_MOST_BINS:,}."
        )
    low, high = values.min(), values.max()
    if max(-low, high) < 2**51 and (values == np.rint(values)).all():
        span = high - low + 1
        width = 1 if bins is None and span <= 30 else np.ceil(span / count)
        return low - 0.5 + width * np.arange(np.ceil(span / width) + 1)
    margin = 0 if low < high else max(0.5, abs(low) / 100)
    return np.linspace(low - margin, high + margin, count + 1)


def _finish(ax: Axes, frame: Any, cells: Cells, name: str, edges: Floats) -> Axes:
    ax.set(xlabel=column_title(name, None, frame), ylabel="Rows")
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if cells.column(name).storage == "date":
        canvas.date_ticks(ax.xaxis)
    elif (edges % 1 == 0.5).all():
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    simulated = bool(frame.attrs.get("simulated"))
    return canvas.finish(ax, simulated=simulated, notes=[shown_rows.missing_note(frame, cells)])
