"""One column against each of several others."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from glmkit.data.cells import Cells, places_of
from glmkit.design.roles import column_name
from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.labels import Level
from glmkit.messages import say
from glmkit.plots import canvas, shown_rows
from glmkit.plots.canvas import Labels, Panels
from glmkit.plots.captions import column_title, labelled
from glmkit.plots.lettering import name_of

_MOST_PANELS = 36


@dataclass(frozen=True)
class _Placed:
    """A column's positions along an axis, NaN where it is missing."""

    title: str
    positions: Floats
    labels: list[Level]
    dates: bool

    def mark(self, axis: Axis) -> None:
        axis.set_label_text(self.title)
        if self.labels:
            canvas.name_ticks(axis, self.labels)
        elif self.dates:
            canvas.date_ticks(axis)
        else:
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=3))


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
    frame, y = labelled(shown_rows.in_memory(data, "scatter_panels()"), labels), column_name(y, "y")
    needed = [y] if by is None else [y, column_name(by, "by")]
    every = shown_rows.complete(frame, *needed)
    chosen, thinning = shown_rows.thinned(len(every))
    cells = Cells(frame.take(chosen if every.positions is None else every.positions[chosen]))
    names = _columns(cells, columns, needed)
    codes, classes = (
        (np.zeros(len(cells)), [""]) if by is None else shown_rows.classes(cells, needed[1])
    )
    upward, *placed = (_place(cells, name, seed) for seed, name in enumerate([y, *names]))
    across = len(names) if len(names) <= 3 else math.ceil(math.sqrt(len(names)))
    size = (6.4, 4.4) if len(names) == 1 else (3.3, 2.9)
    panels = canvas.panels(ax, len(names), across=across, size=size)
    for panel, sideways in zip(panels, placed, strict=True):
        handles = [
            canvas.dots(
                panel,
                sideways.positions[codes == k],
                upward.positions[codes == k],
                color=canvas.colour(k),
                shape=canvas.marker(k),
                among=len(cells),
            )
            for k in range(len(classes))
        ]
        sideways.mark(panel.xaxis)
        upward.mark(panel.yaxis)
    if by is not None:
        entries = zip(handles, map(name_of, classes), strict=True)
        corner = panels[-1 if ax is not None else across - 1]
        canvas.legend(corner, entries, title=column_title(needed[1], None, frame), loc="beside")
    notes = [shown_rows.missing_note(frame, every), thinning]
    if any(each.labels for each in (upward, *placed)):
        notes.append("Points are spread at random within each class.")
    return canvas.finish(panels, simulated=bool(frame.attrs.get("simulated")), notes=notes)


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


def _place(cells: Cells, name: str, seed: int) -> _Placed:
    known = cells.complete([name])
    present, positions = cells.where(known), np.full(len(cells), np.nan)
    labels: list[Level] = []
    numeric = shown_rows.is_numeric(cells, name)
    if numeric:
        positions[known] = shown_rows.numbers(present, name)
    # Two values would draw two solid lines, so they are spread as classes are.
    if not numeric or len(np.unique(positions[known])) == 2:
        codes, labels = shown_rows.classes(present, name)
        positions[known] = codes + np.random.default_rng(seed).uniform(-0.18, 0.18, len(codes))
    return _Placed(
        column_title(name, None, cells.frame),
        positions,
        labels,
        cells.column(name).storage == "date",
    )
