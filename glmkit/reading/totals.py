"""Rows that sum up other rows, and would pass for one more observation."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from glmkit.errors import GlmkitError

_TOTAL = r"(?:grand |sub-?)?totals?|sum|summe|gesamt|insgesamt|totale|totaal|合計|総計|小計|計|总计"
_LABEL = re.compile(rf"(?:{_TOTAL}|average|mean|median|mittelwert|平均)(?: ?:| ?\(.*\))?", re.I)
_COMMON_LABELS = ["Total", "TOTAL", "total", "Subtotal", "Grand Total", "合計", "小計", "Summe"]


def find_totals(
    frame: pd.DataFrame, rows: np.ndarray, labels: Mapping[str, pd.Series]
) -> list[int]:
    """Positions of the rows that are labelled as totals and do add up.

    `labels` holds the distinct values of the columns of text.
    A last row with only one of those two signs could be data, so it is the user's to decide.
    """
    numbers = [column.to_numpy() for _, column in frame.items() if column.dtype.kind in "if"]
    texts = [frame[name] for name in labels if frame[name].dtype == "str"]
    last = len(frame) - 1
    label = next((c for c in texts if _LABEL.fullmatch(str(c.iloc[last]))), None)
    is_labelled = np.zeros(len(frame), bool)
    for column in texts[:1] if label is None else [label]:
        if labels[column.name].isin(_COMMON_LABELS).any():
            is_labelled |= column.isin(_COMMON_LABELS).to_numpy()
    is_labelled[last] |= label is not None

    totals, start = [], 0
    labelled = np.flatnonzero(is_labelled).tolist()
    for at in labelled:
        spans = [np.arange(start, at)]
        if at in (labelled[0], last):
            spans.append(np.flatnonzero(~is_labelled))
        if any(_adds_up(numbers, at, span, needed=1) for span in spans):
            totals.append(at)
        start = at + 1
    # "Total" is a level like any other if some of its rows are no sums.
    if len(totals) == len(labelled) > 0:
        return totals
    if label is not None and (label == label.iloc[last]).sum() == 1 and numbers:
        sign = f"is labelled {label.iloc[last]!r}"
    elif last > 3 and _adds_up(numbers, last, slice(last), needed=_proof_needed(frame)):
        sign = "holds the sums of the rows above"
    else:
        return []
    raise GlmkitError(
        f"Row {rows[last]} {sign}, like a totals row. Leave it out with skip=[{rows[last]}]; "
        "if it is data, move it higher."
    )


def _proof_needed(frame: pd.DataFrame) -> int:
    """One sum may be chance, unless the rest of its row is empty."""
    return 1 if frame.iloc[-1].count() == 1 < frame.shape[1] else 2


def _adds_up(numbers: list[np.ndarray], at: int, span: np.ndarray | slice, needed: int) -> bool:
    """Whether half or more of a row's numbers are sums over the span; the rest may be means."""
    sums = misses = 0
    filled = [column for column in numbers if np.isfinite(column[at]) and column[at]]
    # A sum outgrows its parts, which spares most files the adding.
    outgrown = [(np.abs(column[span][:100]) / 1.01 > abs(column[at])).any() for column in filled]
    if len(filled) - sum(outgrown) < needed:
        return False
    for column in filled:
        parts = column[span]
        with np.errstate(all="ignore"):
            total = parts.sum(dtype=float)
            total = np.nansum(parts) if np.isnan(total) else total  # It copies, so only if need be.
        # Sums of one part, or as small as a part, come about by chance.
        if abs(total - column[at]) <= 1e-3 * abs(column[at]):
            sums += abs(total) > max(2, np.nanmax(np.abs(parts)))
        else:
            misses += 1
        if misses * 2 > len(filled):
            return False
    return sums >= needed
