"""Why a column that nobody asked for should not be a candidate."""

from __future__ import annotations

import math
import re
import statistics

from glmkit import limits
from glmkit.design.column_types import FEW_STRAYS, Contents
from glmkit.design.identifiers import NAMED_AS_ID, NAMED_AS_NUMBERING
from glmkit.design.levels import spellings
from glmkit.messages import say
from glmkit.notes import Note
from glmkit.wording import shown

_LEVELS_A_ROW = 0.8
# Labels are too thin to estimate if they pass the first count with too few rows on average, or
# the second with too few rows in most.
_MANY_LEVELS, _VERY_MANY_LEVELS = 20, 100
_ROWS_A_LEVEL = 5
_NAMED_AS_INDEX = re.compile(r"unnamed: 0|row[._ ]?names?", re.IGNORECASE)
# A series or an experiment often has one row for each of these, from 0 or 1.
_NAMED_AS_QUANTITY = re.compile(
    r"^[tx]$|(?:^|(?<=[\W_])|(?<=[a-z])(?=[A-Z]))"
    r"(?i:(?:time|trend|period|year|yr|quarter|month|week|day|hour|minute|second|age|dose|dosage"
    r"|conc|concentration|rank|ranking|size|distance|depth)s?)(?![a-z])"
)


def objection(name: str, contents: Contents, intercept: bool, most_missing: float) -> Note | None:
    kind, present = contents.kind, contents.present
    if NAMED_AS_ID.search(name.strip()) or _NAMED_AS_INDEX.fullmatch(name.strip()):
        return Note("identifier")
    if contents.run and NAMED_AS_NUMBERING.fullmatch(name.strip()):
        return Note("identifier")
    if _counts_rows(contents) and not _NAMED_AS_QUANTITY.search(name):
        return Note("identifier")
    if kind == "date":
        return Note("unnamed date")
    if contents.rows - present > most_missing * contents.rows:
        lost = contents.rows - present
        return Note.of("mostly missing", lost=lost, rows=contents.rows, share=lost / contents.rows)
    if kind == "other":
        return Note("other cells")
    if contents.tally is None:
        only = contents.variety.only if contents.variety else None
        # Without an intercept, a column of ones can stand in for one.
        return Note("constant") if only == 0 or (only is not None and intercept) else None
    if kind == "number":
        return _mixed(contents)
    counts = contents.tally.counts
    if counts is None:
        return Note.of("countless levels", limit=limits.COLUMNS)
    return _of_levels([sum(map(counts.__getitem__, group)) for group in spellings(contents.tally)])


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


def _mixed(contents: Contents) -> Note | None:
    """A few stray cells are mistakes, which get an error. Many different ones are references."""
    word = (contents.examples or {}).get("word")
    if word is None or len(contents.words) <= FEW_STRAYS:
        return None
    return Note("mixed", cells=say("{} in row {}", shown(word[0]), word[1]))


def _counts_rows(contents: Contents) -> bool:
    run, count = contents.run, contents.present
    if run is None or count < 3:
        return False
    if run.follows_index:
        return True
    last = run.high
    return (
        run.low <= 1
        and last - run.low + 1 == count
        and math.isclose(run.total, last * (last + 1) / 2, rel_tol=1e-12)
        and math.isclose(run.squares, last * (last + 1) * (2 * last + 1) / 6, rel_tol=1e-12)
    )
