"""What one cell of a text or object column holds, and when two cells are the same label."""

from __future__ import annotations

import datetime
import decimal
import numbers
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

Level: TypeAlias = str | int | float | bool

# What UCI's files, and SAS and Stata, write for a missing value.
MARKERS = ("?", ".")
_MOST_SORTED_ONE_BY_ONE = 10_000
_TIME = r"(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|[-+]\d\d:?\d\d|[AP]M)?)?"
_TEXT = re.compile(
    r"(?P<code>0\d+)"
    r"|(?P<number>[-+]?(?:(?:\d++\.?\d*+|\.\d+)(?:e[-+]?\d+)?|inf|infinity))"
    rf"|(?P<date>\d{{4}}-\d\d-\d\d{_TIME})"
    r"|(?P<written_date>(?:\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d{4}[-/.]\d\d?[-/.]\d\d?)"
    rf"{_TIME})",
    re.IGNORECASE,
)


def members(codes: np.ndarray) -> list[np.ndarray]:
    """The positions of each code from 0, in order."""
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])


def plain(value: Any) -> Level:
    """The value as a type that JSON can hold."""
    if type(value) is str:
        return value
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return str(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, np.floating):
        return float(str(value))  # so that a float32 0.1 is the label 0.1
    return float(value) if isinstance(value, numbers.Real | decimal.Decimal) else str(value)


def spelling(level: Level) -> str:
    return str(int(level) if isinstance(level, float) and level.is_integer() else level)


def folded(level: Level) -> str:
    """The same text for labels that differ only in spaces, case or Unicode form."""
    text = unicodedata.normalize("NFKC", spelling(level)).casefold()
    return " ".join(text.replace("\u200b", "").replace("\ufeff", "").split())


def tidied(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    return text.strip()


def content(level: Level) -> str:
    """One of boolean, number, code (digits after a zero), date (ISO), written_date and word."""
    if not isinstance(level, str):
        return "boolean" if isinstance(level, bool) else "number"
    match = _TEXT.fullmatch(tidied(level))
    return str(match.lastgroup) if match else "word"


def as_number(level: Level) -> float:
    """NaN for a label that is no number."""
    if not isinstance(level, str):
        # An integer too large for a float is infinite, as it would be in text.
        return float(str(level)) if type(level) is int else float(level)
    return float(tidied(level)) if content(level) in ("number", "code") else np.nan


def sort_key(level: Level) -> tuple[bool, Any, str]:
    text = isinstance(level, str)
    return text, str(level).strip() if text else level, str(level)


def in_order(levels: Iterable[Level]) -> list[Level]:
    """Sorted by code point, or by value if all are numbers."""
    found = sorted(levels, key=sort_key)
    if all(content(level) in ("number", "code") for level in found):
        found.sort(key=as_number)
    return found


def with_sorted_categories(frame: pd.DataFrame, declared: Collection[Any] = ()) -> pd.DataFrame:
    """Arrow, Parquet and Polars list categories as they first meet them, which is no order.

    Ordered types are left as they are, and so are the `declared` ones.
    """
    frame = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if not isinstance(dtype, pd.CategoricalDtype) or dtype.ordered:
            continue
        if not any(dtype.categories.equals(other.categories) for other in declared):
            order = pd.Categorical(dtype.categories).categories
            if order.inferred_type == "string" and len(order) <= _MOST_SORTED_ONE_BY_ONE:
                order = pd.Index(in_order(order), dtype=order.dtype)
            frame.isetitem(place, frame.iloc[:, place].cat.reorder_categories(order))
    return frame


def speller(names: Iterable[object]) -> Callable[[str], str]:
    """From what was typed to the one name that it fits but for case. Anything else is kept."""
    alike: dict[str, set[str]] = {}
    for name in map(str, names):
        alike.setdefault(folded(name), set()).add(name)
    return lambda typed: min(fits) if len(fits := alike.get(folded(typed), ())) == 1 else typed
