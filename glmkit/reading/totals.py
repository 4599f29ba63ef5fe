"""Rows that sum or summarise other rows, and would pass for one more observation."""

import re
from collections.abc import Iterable, Mapping
from itertools import compress, islice, pairwise

import numpy as np
import pandas as pd

from glmkit.errors import GlmkitError
from glmkit.reading.text import Text

_TOTAL = (
    "(?:sub-?)?totals?|sum|summe|(?:ins)?gesamt|(?:gesamt)?ergebnis|totale|totaal|[合総小]?計|总计"
)
_AVERAGE = r"average|mean|median|mittelwert|平均|standard deviation|st(?:d\.? ?)?dev|m(?:in|ax)imum"
_SUMMARY = re.compile(
    rf"(?:(?:grand )?(?:{_TOTAL}|{_AVERAGE})|grand (?:count|max|min))(?: ?:| ?\(.*\))?", re.I
)
# Alone, one of these could be a state, a country or a person.
_STATISTIC = re.compile(
    r"(?:s\.?d\.?|std|sem?|var|variance|cv|min|max|range|iqr|q[13]|\d\d%|n|count|標準偏差|最[大小]値?):?",
    re.I,
)
_COMMON_LABELS = ["Total", "TOTAL", "total", "Subtotal", "合計", "小計", "Summe"]
_SUBTOTAL_ENDS = (" Total", " total", " TOTAL", " Subtotal", " Ergebnis", " 集計", " 計")
_TRIED_FIRST = 20


def find_totals(
    columns: Mapping[str, pd.Series], rows: np.ndarray, texts: Mapping[str, Text]
) -> list[int]:
    """Positions of the rows that are labelled as totals and do add up.

    A row with only one of those two signs could be data, so among totals, or at the table's end,
    it is the user's to decide.
    """
    numbers = [column.values for column in columns.values() if column.dtype.kind in "if"]
    for name, text in texts.items() if numbers else ():
        if (column := columns[name]).dtype != "str":
            continue
        ending = _summaries_at_end(column)
        marked = sorted({*_totals_within(text), *ending})
        totals = _those_that_add_up(numbers, marked, len(rows))
        # "Total" is a level like any other if most of its rows are no sums.
        if not ending and len(totals) * 2 < len(marked):
            continue
        if doubtful := sorted(set(marked) - set(totals)):
            raise _refusal(rows[doubtful], f"is labelled {column.iloc[doubtful[0]]!r}")
        if totals:
            return totals
    last = len(rows) - 1
    if last > 3 and _adds_up(numbers, last, slice(last), needed=_proof_needed(columns)):
        raise _refusal(rows[-1:], "holds the sums of the rows above")
    return []


def _summaries_at_end(column: pd.Series) -> list[int]:
    """The last rows, if they have labels of their own such as Mean and SD."""
    found: list[str] = []
    for label in map(str, column.array[-12:].tolist()[::-1]):
        is_known = _SUMMARY.fullmatch(label) or _STATISTIC.fullmatch(label)
        if not is_known or (column == label).sum() > 1:
            break
        found.append(label)
    is_sure = len(found) > 1 or any(map(_SUMMARY.fullmatch, found))
    return list(range(len(column) - len(found), len(column))) if is_sure else []


def _totals_within(text: Text) -> list[int]:
    column = text.column
    # A spreadsheet's subtotals end as its last row does: East Average, and Grand Average.
    grand = re.fullmatch(r"Grand( Average| Count| Max| Min)", str(column.iloc[-1]))
    ends = (*_SUBTOTAL_ENDS, *(grand.groups() if grand else ()))
    labels = text.may_end_in([*_COMMON_LABELS, *ends])
    if len(labels):
        labels = labels[labels.isin(_COMMON_LABELS) | labels.str.endswith(ends)]
    return np.flatnonzero(column.isin(labels)).tolist() if len(labels) else []


def _those_that_add_up(numbers: list[np.ndarray], marked: list[int], length: int) -> list[int]:
    """Each may sum the rows since the one before. The first and the last may sum them all."""
    totals: list[int] = []
    for tried, (before, at) in enumerate(pairwise([-1, *marked])):
        if tried == _TRIED_FIRST and not totals:
            break
        spans: list[np.ndarray | slice] = [slice(before + 1, at)]
        if at in (marked[0], marked[-1]):
            spans.append(np.delete(np.arange(length), marked))
        is_copy = bool(totals) and at == before + 2 and _repeats(numbers, at)
        if is_copy or any(_adds_up(numbers, at, span, needed=1) for span in spans):
            totals.append(at)
    return totals


def _repeats(numbers: list[np.ndarray], at: int) -> bool:
    """Whether a row is the subtotal of the one row above it."""
    return all(column[at] == column[at - 1] or np.isnan(column[at]) for column in numbers)


def _refusal(rows: np.ndarray, sign: str) -> GlmkitError:
    which = "it and those like it" if len(rows) > 1 else "it"
    remedy = f"with skip={rows.tolist()}" if len(rows) <= 30 else "of the file"
    return GlmkitError(
        f"Row {rows[0]} {sign}, like a totals row. Leave {which} out {remedy}; "
        "if it is data, move it higher or rename it."
    )


def _proof_needed(columns: Mapping[str, pd.Series]) -> int:
    """One sum may be chance, unless the rest of its row is empty."""
    filled = (column for column in columns.values() if pd.notna(column.iloc[-1]))
    return 1 if len([*islice(filled, 2)]) == 1 < len(columns) else 2


def _adds_up(numbers: list[np.ndarray], at: int, span: np.ndarray | slice, needed: int) -> bool:
    """Whether half or more of a row's numbers are sums over the span; the rest may be means."""
    filled = [column for column in numbers if np.isfinite(column[at]) and column[at]]
    # A sum outgrows its parts, which spares most files the adding.
    is_large = [abs(column[at]) > _largest(column[span][:100]) / 1.01 for column in filled]

    def sums(columns: Iterable[np.ndarray]) -> list[tuple[float, np.ndarray]]:
        """The total and the parts, for each column in which the row holds that total."""
        found = ((_total(parts := column[span]), parts, column[at]) for column in columns)
        return [(total, parts) for total, parts, x in found if abs(total - x) <= 1e-3 * abs(x)]

    if sum(is_large) < needed:
        return False
    large = sums(compress(filled, is_large))
    # Sums of one part, or as small as a part, come about by chance.
    if sum(abs(total) > _largest(parts) for total, parts in large) < needed:
        return False
    small = sums(compress(filled, np.logical_not(is_large)))
    return (len(large) + len(small)) * 2 >= len(filled)


def _total(parts: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        total = parts.sum(dtype=float)
        return np.nansum(parts) if np.isnan(total) else total  # It copies, so only if need be.


def _largest(parts: np.ndarray) -> float:
    """At least 2, as so small a number proves nothing."""
    return np.fmax.reduce(np.abs(parts), initial=2)
