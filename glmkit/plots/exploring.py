"""Plots of the data alone: histograms, and one column against others."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator

from glmkit.data.cells import Cells, places_of
from glmkit.design.roles import column_name
from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.labels import Level
from glmkit.messages import say
from glmkit.plots import canvas, shown_rows
from glmkit.plots.canvas import Labels, Panels
from glmkit.plots.captions import (
    column_title,
)
from glmkit.plots.lettering import name_of
from glmkit.tables.lines import given_labels, labels_of

_MOST_BINS = 1_000
_MOST_PANELS = 36


def histogram(
    data: Any,
    column: str,
    *,
    bins: int | None = None,
    labels: Labels = None,
    ax: Axes | None = None,
) -> Axes:
    """A histogram of a column of numbers or dates.

    For whole numbers, each bin spans equally many values.

    Args:
        data: A table in memory.
        column: A column of numbers or dates.
        bins: The number of bins. By default it grows with the rows.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: The Axes to draw on. By default, those of a new figure.

    Returns:
        The Axes.
    """
    frame, name = shown_rows.in_memory(data, "histogram()"), column_name(column, "column")
    titles = labels_of(frame) | given_labels(labels)
    cells = shown_rows.complete(frame, name)
    values = shown_rows.numbers(cells, name)
    edges = _edges(values, bins)
    ax = canvas.axes(ax)
    counts = np.histogram(values, edges)[0]
    outline = {"edgecolor": "white", "linewidth": 0.5 * (len(counts) <= 100)}
    ax.bar(edges[:-1], counts, np.diff(edges), align="edge", color=canvas.BLUE, **outline)  # type: ignore[arg-type]
    return _finish(ax, frame, cells, name, titles, edges)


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
    frame = shown_rows.in_memory(data, "class_histograms()")
    titles = labels_of(frame) | given_labels(labels)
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
    canvas.legend(ax, entries, title=column_title(by, titles))
    return _finish(ax, frame, cells, name, titles, edges)


def scatter_panels(
    data: Any,
    y: str,
    columns: Sequence[str] | None = None,
    *,
    by: str | None = None,
    labels: Labels = None,
    ax: Any = None,
) -> Panels:
    """One column against each of several others.

    Args:
        data: A table in memory.
        y: The column that goes up.
        columns: Those that go across. By default, all numbers, dates and booleans.
        by: A column of classes to colour the points by.
        labels: Other names for columns: `{"lwt": "Weight (lb)"}`.
        ax: One Axes for each column. By default, those of a new figure.

    Returns:
        A flat array of Axes, one for each column.
    """
    frame, y = shown_rows.in_memory(data, "scatter_panels()"), column_name(y, "y")
    titles = labels_of(frame) | given_labels(labels)
    needed = [y] if by is None else [y, column_name(by, "by")]
    every = shown_rows.complete(frame, *needed)
    chosen, thinning = shown_rows.thinned(len(every))
    cells = Cells(frame.take(chosen if every.positions is None else every.positions[chosen]))
    names = _columns(cells, columns, needed)
    codes, classes = (
        shown_rows.classes(cells, needed[1]) if needed[1:] else (np.zeros(len(cells)), [""])
    )
    upward, *placed = (_place(cells, name, titles, seed) for seed, name in enumerate([y, *names]))
    across = len(names) if len(names) <= 3 else math.ceil(math.sqrt(len(names)))
    size = (6.4, 4.4) if len(names) == 1 else (3.3, 2.9)
    panels = canvas.panels(ax, len(names), across=across, size=size)
    for panel, sideways in zip(panels, placed, strict=True):
        handles = [
            canvas.dots(
                panel, sideways.positions[codes == k], upward.positions[codes == k], k, len(cells)
            )
            for k in range(len(classes))
        ]
        sideways.mark(panel.xaxis)
        upward.mark(panel.yaxis)
    if by is not None:
        entries = zip(handles, map(name_of, classes), strict=True)
        corner = panels[-1 if ax is not None else across - 1]
        canvas.legend(corner, entries, title=column_title(needed[1], titles), loc="beside")
    notes = [shown_rows.missing_note(frame, every), thinning]
    if any(each.levels for each in (upward, *placed)):
        notes.append("Points are spread at random within each class.")
    return canvas.finish(panels, bool(frame.attrs.get("simulated")), notes)


def _edges(values: Floats, bins: int | None) -> Floats:
    count = int(np.clip(3 * len(values) ** (1 / 3), 5, 60)) if bins is None else bins
    canvas.check_bins(count, _MOST_BINS)
    low, high = values.min(), values.max()
    if max(-low, high) < 2**51 and (values == np.rint(values)).all():
        span = high - low + 1
        width = 1 if bins is None and span <= 30 else np.ceil(span / count)
        return low - 0.5 + width * np.arange(np.ceil(span / width) + 1)
    margin = 0 if low < high else max(0.5, abs(low) / 100)
    return np.linspace(low - margin, high + margin, count + 1)


def _finish(
    ax: Axes, frame: Any, cells: Cells, name: str, titles: dict[str, str], edges: Floats
) -> Axes:
    is_date = cells.column(name).storage == "date"
    canvas.name_axis(ax.xaxis, column_title(name, titles), dates=is_date)
    ax.set_ylabel("Rows")
    is_whole = not is_date and (edges % 1 == 0.5).all()
    for axis in (ax.xaxis, ax.yaxis) if is_whole else (ax.yaxis,):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    note = shown_rows.missing_note(frame, cells)
    return canvas.finish(ax, bool(frame.attrs.get("simulated")), [note])


class _Placed(NamedTuple):
    """A column's positions along an axis, NaN where it is missing."""

    title: str
    positions: Floats
    levels: list[Level]
    dates: bool

    def mark(self, axis: Axis) -> None:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=3))
        canvas.name_axis(axis, self.title, self.levels, self.dates)


def _columns(cells: Cells, columns: Any, used: list[str]) -> list[str]:
    if columns is None:
        others = (name for name in places_of(cells.frame) if name not in used)
        names = [name for name in others if _is_plain(cells, name)]
    else:
        given = columns if np.iterable(columns) and not isinstance(columns, str) else [columns]
        names = [column_name(name, "columns") for name in given]
    if not 1 <= len(names) <= _MOST_PANELS:
        raise GlmkitError(
            f"There are {len(names):,} columns to draw.",
            say("Name 1 to {} in {columns=}.", _MOST_PANELS),
        )
    return names


def _is_plain(cells: Cells, name: str) -> bool:
    return shown_rows.is_numeric(cells, name) or cells.column(name).storage == "boolean"


def _place(cells: Cells, name: str, titles: dict[str, str], seed: int) -> _Placed:
    known = cells.complete([name])
    present, positions = cells.where(known), np.full(len(cells), np.nan)
    levels: list[Level] = []
    numeric = shown_rows.is_numeric(cells, name)
    if numeric:
        positions[known] = shown_rows.numbers(present, name)
    # Two values would draw two solid lines, so they are spread as classes are.
    if not numeric or len(np.unique(positions[known])) == 2:
        codes, levels = shown_rows.classes(present, name)
        positions[known] = codes + np.random.default_rng(seed).uniform(-0.18, 0.18, len(codes))
    is_date = cells.column(name).storage == "date"
    return _Placed(column_title(name, titles), positions, levels, is_date)
