"""The rows that a plot draws one by one."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells
from glmkit.data.summaries import coded
from glmkit.design import as_frame, is_dask
from glmkit.engine.arrays import Arrays, Floats, Indices
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.labels import Level, content, sort_key
from glmkit.messages import Code, say
from glmkit.plots.canvas import check_classes
from glmkit.wording import listed

MOST_POINTS = 5_000


def in_memory(data: Any, purpose: str) -> pd.DataFrame:
    frame = as_frame(data)
    if is_dask(frame):
        raise GlmkitError(
            say("{} draws single rows, so it needs them in memory.", Code(purpose)),
            say("Give a sample, such as {data.sample(frac=0.01).compute()}."),
        )
    return frame


def complete(frame: pd.DataFrame, *names: str) -> Cells:
    cells = Cells(frame)
    cells = cells.where(cells.complete(names))
    if not len(cells):
        raise GlmkitError(f"No row has a value for {listed(names)}, so there is nothing to draw.")
    return cells


def missing_note(frame: pd.DataFrame, cells: Cells) -> str:
    lost = len(frame) - len(cells)
    return f"Left out for a missing value: {lost:,} of {len(frame):,} rows." if lost else ""


def thinned(count: int) -> tuple[Indices, str]:
    """The positions to draw, the same every time, and a note if they are not all."""
    if count <= MOST_POINTS:
        return np.arange(count), ""
    chosen = np.random.default_rng(0).choice(count, MOST_POINTS, replace=False, shuffle=False)
    return np.sort(chosen), f"The points are a random {MOST_POINTS:,} of {count:,} rows."


def is_numeric(cells: Cells, name: str) -> bool:
    """Whether the column is numbers or dates, in any type."""
    column = cells.column(name)
    if column.storage == "text":
        return all(content(label) == "number" for label in column.labels)
    return column.storage not in ("category", "boolean")


def numbers(cells: Cells, name: str) -> Floats:
    """Dates are days."""
    return cells.numbers(name, date=cells.column(name).storage == "date").astype(np.float64)


def classes(cells: Cells, name: str) -> tuple[Indices, list[Level]]:
    """Each row's class, and the classes in order."""
    column = cells.column(name)
    found = coded(column)
    order = np.flatnonzero(np.bincount(found.values)).tolist()
    check_classes(name, len(order))
    if column.storage != "category":
        order.sort(key=lambda code: sort_key(found.labels[code]))
    places = np.zeros(len(found.labels), dtype=np.intp)
    places[order] = range(len(order))
    return places[found.values], [found.labels[code] for code in order]


class Observed(NamedTuple):
    """The rows that a model can score, with their outcomes as the model reads them."""

    cells: Cells
    arrays: Arrays
    note: str


def observed(record: Record, data: Any, purpose: str) -> Observed:
    filled = "Any gaps are filled as the model fills them." * (record.recipe.gaps is not None)
    if data is None:
        design = record.rows_for(purpose)
        in_memory(design.dataset.frame, purpose)
        return Observed(design.cells, design.held, filled)
    frame = in_memory(data, purpose)
    arrays, usable = record.recipe.encode(frame, response=True, unseen="nan")
    if not len(arrays):
        raise GlmkitError(
            say("{} needs a row with its outcome and predictors, and has none.", Code(purpose))
        )
    lost = len(frame) - len(arrays)
    note = f"{lost:,} of {len(frame):,} rows could not be scored." if lost else ""
    cells = Cells(record.recipe.filled(frame), record.recipe.calculator.markers)
    return Observed(cells.where(usable), arrays, f"{note} {filled}".strip())
