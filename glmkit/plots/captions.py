"""What several plots of a model say beside their marks."""

from __future__ import annotations

from typing import Any

from matplotlib.axes import Axes

from glmkit.evaluation.assessment import is_simulated
from glmkit.evaluation.scoring import Coverage
from glmkit.fitting.record import Record
from glmkit.plots import canvas
from glmkit.plots.lettering import name_of
from glmkit.wording import printable


def column_title(column: str, record: Record | None, data: Any) -> str:
    """The label that the model's data or these rows have for a column, or else its name."""
    labels = getattr(data, "attrs", {}).get("labels")
    given = labels.get(column) if isinstance(labels, dict) else None
    own = None if record is None else record.origin.labels.get(column)
    return name_of(own or given or column)


def response_of(record: Record, data: Any) -> str:
    return column_title(record.recipe.response.name, record, data)


def event_of(record: Record, data: Any) -> str:
    name, event = response_of(record, data), record.recipe.response.event
    return name if event is None else f"{name} = {name_of(event)}"


def finish_scored(
    ax: Axes, record: Record, data: Any, coverage: Coverage, notes: list[str]
) -> Axes:
    rows = coverage.rows() + ", which include training rows" * (coverage.overlap == "overlapping")
    notes = [f"{rows}.", *notes, printable(coverage.explanation)]
    return canvas.finish(ax, simulated=is_simulated(record, data), notes=notes)


def separation_note(record: Record) -> str:
    separated = record.fit.separated
    return "The data is separated, so it does not fix one such fit." if separated else ""
