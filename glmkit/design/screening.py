"""Why a column that nobody asked for should not be a candidate."""

from __future__ import annotations

import statistics

from glmkit import limits
from glmkit.design.column_types import FEW_STRAYS, Contents
from glmkit.design.identifiers import is_identifier
from glmkit.notes import Note

_LEVELS_A_ROW = 0.8
# Labels are too thin to estimate if they pass the first count with too few rows on average, or
# the second with too few rows in most.
_MANY_LEVELS, _VERY_MANY_LEVELS = 20, 100
_ROWS_A_LEVEL = 5


def objection(name: str, contents: Contents, intercept: bool, most_missing: float) -> Note | None:
    kind, present, serials = contents.kind, contents.present, contents.serials
    if is_identifier(name, serials if serials and serials.count == present else None):
        return Note("identifier")
    if kind == "date":
        return Note("unnamed date")
    if contents.rows - present > most_missing * contents.rows:
        lost = contents.rows - present
        return Note.of("mostly missing", lost=lost, rows=contents.rows, share=lost / contents.rows)
    if kind == "other":
        return Note("other cells")
    if contents.tally is None:
        # Without an intercept, a column of ones can stand in for one.
        is_idle = len(contents.values) == 1 and (intercept or 0 in contents.values)
        return Note("constant") if is_idle else None
    if kind == "number":
        # A few stray cells are mistakes, which get an error. Many different ones are references.
        is_mixed = len(contents.words) > FEW_STRAYS
        return Note("mixed", cells=contents.first_words[0]) if is_mixed else None
    if contents.tally.counts is None:
        return Note.of("countless levels", limit=limits.COLUMNS)
    return _of_levels(list(contents.tally.sizes.values()))


def _of_levels(sizes: list[int]) -> Note | None:
    """`sizes` are the rows of each level."""
    levels, rows = len(sizes), sum(sizes)
    if levels == 1:
        return Note("constant")
    if levels >= _LEVELS_A_ROW * rows:
        return Note("identifier")
    if levels > limits.COLUMNS:
        return Note.of("many levels", levels=levels)
    typical = statistics.median(sizes) if levels > _VERY_MANY_LEVELS else rows / levels
    if levels > _MANY_LEVELS and min(typical, rows / levels) < _ROWS_A_LEVEL:
        return Note.of("near identifier", levels=levels, rows=rows)
    return None
