"""What several plots of a model say beside their marks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from glmkit.errors import GlmkitError
from glmkit.evaluation.assessment import is_simulated
from glmkit.evaluation.scoring import Coverage
from glmkit.fitting.record import Record
from glmkit.plots import canvas
from glmkit.plots.canvas import Labels
from glmkit.plots.lettering import name_of
from glmkit.tables.lines import relabelled
from glmkit.wording import printable


def column_title(column: str, record: Record | None, data: Any) -> str:
    """The label that the model's data or these rows have for a column, or else its name."""
    labels = getattr(data, "attrs", {}).get("labels")
    given = labels.get(column) if isinstance(labels, dict) else None
    own = None if record is None else record.origin.labels.get(column)
    return name_of(own or given or column)


def term_title(term: str, labels: Mapping[str, str]) -> str:
    """A term of a formula, with each column that it reads under its label."""
    return name_of(relabelled(term, labels))


def labelled(frame: pd.DataFrame, labels: Labels) -> pd.DataFrame:
    """The same rows, with the user's labels over their own."""
    if labels is None:
        return frame
    if not isinstance(labels, Mapping):
        raise GlmkitError(f"labels is {labels!r}. Give a dict, such as {{'lwt': 'Weight (lb)'}}.")
    frame, own = frame.copy(deep=False), frame.attrs.get("labels")
    frame.attrs["labels"] = (own if isinstance(own, dict) else {}) | dict(labels)
    return frame


def response_of(record: Record, data: Any) -> str:
    name = record.recipe.response.name
    title = column_title(name, record, data)
    return term_title(name, record.origin.labels) if title == name_of(name) else title


def event_of(record: Record, data: Any) -> str:
    name, event = response_of(record, data), record.recipe.response.event
    return name if event is None else f"{name} = {name_of(event)}"


def mean_name(record: Record, data: Any) -> str:
    name, exposure = event_of(record, data), record.recipe.exposure
    if record.family.has_classes:
        return "Probability" if record.family.for_classes else f"Probability of {name}"
    return name + (f" per unit of {column_title(exposure, record, data)}" if exposure else "")


def finish_scored(
    ax: Axes, record: Record, data: Any, coverage: Coverage, notes: list[str]
) -> Axes:
    rows = coverage.rows() + ", which include training rows" * (coverage.overlap == "overlapping")
    notes = [f"{rows}.", *notes, printable(coverage.explanation)]
    return canvas.finish(ax, simulated=is_simulated(record, data), notes=notes)


def separation_note(record: Record) -> str:
    separated = record.fit.separated
    return "The data is separated, so it does not fix one such fit." if separated else ""
