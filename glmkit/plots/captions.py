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


def event_of(record: Record) -> str:
    response = record.recipe.response
    name = name_of(response.name)
    return name if response.event is None else f"{name} = {name_of(response.event)}"


def finish_scored(
    ax: Axes, record: Record, data: Any, coverage: Coverage, notes: list[str]
) -> Axes:
    rows = coverage.rows() + ", which include training rows" * (coverage.overlap == "overlapping")
    notes = [f"{rows}.", *notes, printable(coverage.explanation)]
    return canvas.finish(ax, simulated=is_simulated(record, data), notes=notes)


def separation_note(record: Record) -> str:
    separated = record.fit.separated
    return "The data is separated, so it does not fix one such fit." if separated else ""
