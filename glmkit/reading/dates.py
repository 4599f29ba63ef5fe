"""Columns of dates and durations. Day and month are never guessed."""

import re

import pandas as pd
import pyarrow as pa

from glmkit.reading.numbers import cast

_TIME = r"([T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?(?: ?(?:Z|[-+]\d\d:?\d\d))?)?"
_YEAR_LAST = r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})" + _TIME
# Each form, how to rewrite it so that pandas cannot mistake it, and what to tell the user.
_FORMS = (
    (r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?" + _TIME, r"\1-\2-\3\4", ""),
    (r"(\d\d?[- ][A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?,?)([- ]\d{4})" + _TIME, r"\1\2\3", ""),
    (_YEAR_LAST, r"\3-\2-\1\4", "day-first dates"),
    (_YEAR_LAST, r"\3-\1-\2\4", "month-first dates"),
)
_DURATION = r"-?\d+ days \+?\d\d:\d\d:\d\d(?:\.\d+)?"  # As pandas writes it.
DATE_OR_DURATION = re.compile("|".join([*(form for form, _, _ in _FORMS), _DURATION]))
_EITHER_WAY = "dates left as text, as day and month could be either way round (use 2024-01-31)"
_ZONE = r":\d\d(?:\.\d+)? ?(?:Z|[-+]\d\d:?\d\d)$"
_DATE_NAME = re.compile(r"(?i:(?<![a-z])(?:date|datum|fecha|dob)(?![a-z])|^day$)|Date\b|日付|月日")


def dates_from_text(cells: pa.ChunkedArray, example: str) -> tuple[pd.Series | None, str]:
    """The cells as dates or durations, or None if some are not, and what to tell the user."""
    if iso := cast(cells, pa.timestamp("us", "UTC" if re.search(_ZONE, example) else None)):
        return iso.to_pandas().copy(), ""
    codes, text = pd.Series(cells, dtype="str").replace("NaT", None).factorize()
    found = []
    if text.str.fullmatch(_DURATION).all():
        found.append((pd.to_timedelta(text, errors="coerce"), ""))
    for form, order, note in _FORMS:
        if re.fullmatch(form, example) and text.str.fullmatch(form).all():
            found.append((_parsed(text.str.replace(f"^{form}$", order, regex=True)), note))
    found = [(dates, note) for dates, note in found if dates is not None and not dates.hasnans]
    if len(found) > 1 and "." not in text[0]:  # Nobody puts the month first between points.
        return None, _EITHER_WAY
    if not found:
        return None, ""
    dates, note = found[0]
    return pd.Series(dates.array.take(codes, allow_fill=True)), note


def _parsed(text: pd.Index) -> pd.DatetimeIndex | None:
    has_zone = text.str.contains(_ZONE)
    if has_zone.any() != has_zone.all():
        return None  # pandas would take the others for UTC.
    form = "mixed" if text.str.contains("[A-Za-z]{2}").any() else "ISO8601"
    try:
        return pd.to_datetime(text, format=form, utc=has_zone.any())
    except ValueError:
        return None


def dates_from_numbers(name: str, numbers: pd.Series) -> tuple[pd.Series | None, str]:
    """Dates that pass for numbers: a spreadsheet's days from 1954 to 2064, or 20240131."""
    if (numbers.to_numpy()[:100] < 20_000).any():  # Most columns end here.
        return None, ""
    is_named, low = bool(_DATE_NAME.search(name)), numbers.min()
    if is_named and 20_000 <= low <= numbers.max() <= 60_000:
        dates = pd.to_datetime(numbers, unit="D", origin="1899-12-30").dt.round("s")
        return dates.dt.as_unit("us"), "spreadsheet day numbers read as dates"
    if 1900_01_01 <= low <= numbers.max() <= 2100_12_31 and not (numbers % 1).any():
        dates = pd.to_datetime(
            numbers.astype("Int64").astype("str"), format="%Y%m%d", errors="coerce"
        )
        # With no name to go by, ask for more valid dates than chance or a counter would give.
        is_likely = is_named or (numbers.nunique() >= 5 and numbers.max() - low > 31)
        if is_likely and dates.count() == numbers.count():
            return dates, "yyyymmdd read as dates"
    return None, ""
