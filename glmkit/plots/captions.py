"""What several plots of a model say beside their marks."""

from __future__ import annotations

from collections.abc import Mapping

from matplotlib.axes import Axes

from glmkit.evaluation.scoring import Coverage
from glmkit.fitting.record import Record
from glmkit.plots import canvas
from glmkit.plots.lettering import name_of
from glmkit.tables.lines import relabelled
from glmkit.wording import printable


def column_title(column: str, labels: Mapping[str, str]) -> str:
    return name_of(labels.get(column) or column)


def term_title(term: str, labels: Mapping[str, str]) -> str:
    """A term of a formula, with each column that it reads under its label."""
    return name_of(relabelled(term, labels))


def response_title(record: Record) -> str:
    return column_title(record.recipe.response.name, record.origin.labels)


def event_title(record: Record) -> str:
    name, event = response_title(record), record.recipe.response.event
    return name if event is None else f"{name} = {name_of(event)}"


def mean_title(record: Record) -> str:
    name, exposure = event_title(record), record.recipe.exposure
    if record.family.has_classes:
        return "Probability" if record.family.for_classes else f"Probability of {name}"
    return (
        f"{name} per unit of {column_title(exposure, record.origin.labels)}" if exposure else name
    )


def finish_scored(ax: Axes, record: Record, coverage: Coverage, *notes: str) -> Axes:
    """The notes stand between a count of the rows that were scored and one of the rest."""
    rows = coverage.rows() + ", which include training rows" * (coverage.overlap == "overlapping")
    said = [f"{rows}.", *notes, printable(coverage.explanation)]
    return canvas.finish(ax, record.origin.simulated, said)
