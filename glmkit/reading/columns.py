"""A column of text as what it holds: numbers, dates, TRUE and FALSE, or labels."""

from collections import Counter

import numpy as np
import pandas as pd

from glmkit.reading.dates import dates_from_numbers, dates_from_text, looks_like_date
from glmkit.reading.numbers import Conventions, is_code, numbers_from_text
from glmkit.reading.numerals import is_numeral, numeral
from glmkit.reading.text import Text, sampled

_FEW_LABELS = 200
_FULL_STOPS = (".", "。")


def is_mostly_numbers(cells: list[str]) -> bool:
    return sum(n for cell, n in Counter(cells).items() if is_numeral(cell)) * 2 >= len(cells)


def typed(name: str, cells: pd.Series | Text, file: Conventions) -> tuple[pd.Series, list[str]]:
    """The column in its proper type, and what was done that the user should hear of."""
    column, notes = _from_text(name, cells, file) if isinstance(cells, Text) else (cells, [])
    if column.dtype.kind in "if":
        dates, note = dates_from_numbers(name, column)
        if dates is not None:
            return dates, [note]
    return column, notes


def _from_text(name: str, text: Text, file: Conventions) -> tuple[pd.Series, list[str]]:
    column = text.column
    sample = sampled(column)
    if not sample:
        return column.astype(float), []
    if {cell.lower() for cell in sample} <= {"true", "false"}:
        lower = column.str.lower()
        if lower.dropna().isin(["true", "false"]).all():
            truth = lower == "true"
            return (truth.astype("boolean").mask(lower.isna()) if lower.hasnans else truth), []
    if is_mostly_numbers(sample):
        if any(map(is_code, filter(None, map(numeral, sample)))):
            return column, []
        return numbers_from_text(name, column, file)
    if not looks_like_date(sample[0]):
        return column, _near_twins(text, sample, file.rows)
    dates, note = dates_from_text(column, sample[0])
    return (column if dates is None else dates), [note] if note else []


def _near_twins(text: Text, sample: list[str], rows: np.ndarray) -> list[str]:
    """A label that is another with a full stop after it: likely a slip, but maybe a code."""
    if len(set(sample)) > _FEW_LABELS or text.may_end_in(_FULL_STOPS).empty:
        return []
    if len(text.values) > _FEW_LABELS:  # The sample only spared most such columns the search.
        return []
    known = text.values.tolist()
    column = text.column
    twins = [label for label in known if label.endswith(_FULL_STOPS) and label[:-1] in known]
    return [
        f"{twin!r} (row {rows[(column == twin).argmax()]}) and {twin[:-1]!r} kept as two labels"
        for twin in twins[:3]
    ]
