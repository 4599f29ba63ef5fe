"""Rows that sum or summarise other rows, and would pass for one more observation."""

import re

import numpy as np
import pandas as pd

from glmkit.errors import GlmkitError
from glmkit.messages import option, say

_TOTAL = (
    "(?:sub-?)?totals?|sum|summe|(?:ins)?gesamt|(?:gesamt)?ergebnis|totale|totaal|[合総小]?計|总计"
)
_AVERAGE = r"average|mean|median|mittelwert|平均|standard deviation|st(?:d\.? ?)?dev|m(?:in|ax)imum"
_SUMMARY = rf"(?:(?:grand )?(?:{_TOTAL}|{_AVERAGE})|grand (?:count|max|min))(?: ?:| ?\(.*\))?"
# Alone, one of these could be a state, a country or a person.
_STATISTIC = (
    r"(?:s\.?d\.?|std|sem?|var|variance|cv|min|max|range|iqr|q[13]|\d\d%|n|count"
    "|標準偏差|最[大小]値?):?"
)
_SUBTOTAL = "(?:^| )(?:(?:sub)?total|ergebnis|集計|計)|^(?:合計|小計|summe)"


def find_totals(frame: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    """The positions of the rows that are labelled as totals and do add up.

    Among totals or at the table's end, a row with only one of those two signs is refused.
    """
    numbers = [column for _, column in frame.items() if column.dtype.kind in "if"]
    for labels in (column for _, column in frame.items() if numbers and column.dtype == "str"):
        ending = _summaries_at_end(labels)
        # A spreadsheet's subtotals end as its last row does: East Average, and Grand Average.
        grand = re.fullmatch("Grand( [A-Za-z]+)", labels.iloc[-1]) if ending else None
        pattern = f"{_SUBTOTAL}|{grand[1]}" if grand else _SUBTOTAL
        is_marked = np.array(labels.str.contains(f"(?:{pattern})$", case=False))
        is_marked[len(labels) - ending :] = True
        if not len(marked := np.flatnonzero(is_marked)):
            continue
        adds_up = _sums_shown(numbers, marked) > 0
        if adds_up.all():
            return marked
        # Otherwise "Total" is a level like any other.
        if ending or adds_up.mean() >= 0.5:
            doubtful = marked[~adds_up]
            raise _refusal(rows[doubtful], f"is labelled {labels.iloc[doubtful[0]]!r}")
    # One sum may be chance, unless the rest of its row is empty.
    needed = 1 if frame.iloc[-1].count() == 1 < frame.shape[1] else 2
    if numbers and len(rows) > 4 and _sums_shown(numbers, np.array([len(rows) - 1])) >= needed:
        raise _refusal(rows[-1:], "holds the sums of the rows above")
    return np.empty(0, int)


def _summaries_at_end(labels: pd.Series) -> int:
    """How many of the last rows have labels of their own such as Mean and SD."""
    found: list[str] = []
    for label in map(str, labels[-12:].tolist()[::-1]):
        if not re.fullmatch(f"{_SUMMARY}|{_STATISTIC}", label, re.I) or (labels == label).sum() > 1:
            break
        found.append(label)
    is_sure = len(found) > 1 or any(re.fullmatch(_SUMMARY, label, re.I) for label in found)
    return len(found) * is_sure


def _sums_shown(numbers: list[pd.Series], marked: np.ndarray) -> np.ndarray:
    """For each marked row, how many of its numbers sum the rows since the mark before, or all rows.

    It is 0 where under half of them do. The others may be means.
    """
    sums, telling, filled = np.zeros((3, len(marked)), int)
    for column in numbers:
        parts = column.to_numpy(float)
        parts = np.where(np.isfinite(parts), parts, 0)
        shown, parts[marked] = parts[marked], 0
        since = np.add.reduceat(parts[: marked[-1] + 1], np.append(0, marked[:-1] + 1))
        fits = np.isclose([since, np.full_like(since, parts.sum())], shown, 1e-3, 0).any(axis=0)
        fits &= shown != 0
        filled += shown != 0
        sums += fits
        # A sum that is no larger than a part comes about by chance.
        telling += fits & (np.abs(shown) > max(2, parts.max(), -parts.min()))
    is_proven = telling.any() or (sums * 2 > filled).sum() > 2
    return np.where(sums * 2 >= filled, sums if len(marked) > 1 else telling, 0) * is_proven


def _refusal(rows: np.ndarray, sign: str) -> GlmkitError:
    which = "it and those like it" if len(rows) > 1 else "it"
    remedy = say("with {}", option("skip", rows.tolist())) if len(rows) <= 30 else "of the file"
    return GlmkitError(
        say("Row {} {}, like a totals row. Leave {} out {};", rows[0], sign, which, remedy),
        "if it is data, move it higher or rename it.",
    )
