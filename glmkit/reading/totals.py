"""Rows that sum or summarise other rows, and would pass for one more observation."""

import math
import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from glmkit.errors import GlmkitError
from glmkit.messages import option, say
from glmkit.reading.columns import Column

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


def find_totals(frame: pd.DataFrame, columns: list[Column], rows: np.ndarray) -> list[int]:
    """The numbers of the rows that are labelled as totals and do add up.

    Among totals or at the table's end, a row with only one of those two signs is refused.
    """
    series = [values for _, values in frame.items()]
    numbers = [values.to_numpy() for values in series if values.dtype.kind in "if"]
    for labels, column in zip(series, columns, strict=True):
        if labels.dtype != "str" or not numbers:
            continue
        ending = _summaries_at_end(labels)
        # A spreadsheet's subtotals end as its last row does: East Average, and Grand Average.
        grand = re.fullmatch("Grand( [A-Za-z]+)", labels.iloc[-1]) if ending else None
        pattern = f"(?i)(?:{_SUBTOTAL}|{grand[1]})$" if grand else f"(?i)(?:{_SUBTOTAL})$"
        if not ending and not pc.any(pc.match_substring_regex(column.labels, pattern)).as_py():
            continue
        is_marked = np.array(labels.str.contains(pattern))
        is_marked[len(labels) - ending :] = True
        marked = np.flatnonzero(is_marked)
        if not len(doubtful := marked[_sums_shown(numbers, marked) == 0]):
            return rows[marked].tolist()
        if ending or len(doubtful) * 2 <= len(marked):  # Else "Total" is a level like any other.
            raise _refusal(rows[doubtful], f"is labelled {labels.iloc[doubtful[0]]!r}")
    sums = ((x[:-1].sum(where=np.isfinite(x[:-1])), x[-1]) for x in numbers)
    if len(rows) > 4 and any(math.isclose(*pair, rel_tol=2e-3) for pair in sums):
        # One sum may be chance, unless the rest of its row is empty.
        needed = 1 if frame.iloc[-1].count() == 1 < frame.shape[1] else 2
        if _sums_shown(numbers, np.array([len(rows) - 1])) >= needed:
            raise _refusal(rows[-1:], "holds the sums of the rows above")
    return []


def _summaries_at_end(labels: pd.Series) -> int:
    """How many of the last rows have labels of their own such as Mean and SD."""
    found: list[str] = []
    for label in map(str, labels[-12:].tolist()[::-1]):
        if not re.fullmatch(f"{_SUMMARY}|{_STATISTIC}", label, re.I) or (labels == label).sum() > 1:
            break
        found.append(label)
    is_sure = len(found) > 1 or any(re.fullmatch(_SUMMARY, label, re.I) for label in found)
    return len(found) * is_sure


def _sums_shown(numbers: list[np.ndarray], marked: np.ndarray) -> np.ndarray:
    """For each marked row, how many of its numbers sum the rows since the mark before, or all rows.

    It is 0 where under half of them do. The others may be means.
    """
    sums, telling, filled = np.zeros((3, len(marked)), int)
    for column in numbers:
        parts = np.where(np.isfinite(column), column, 0.0)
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
