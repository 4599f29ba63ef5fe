"""Columns of dates and durations. Day and month are never guessed."""

import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glmkit.reading.numbers import cast

_TIME = r"([T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?(?: ?(?:Z|[-+]\d\d:?\d\d))?)?"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?" + _TIME)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})" + _TIME)
_NAMED_MONTH = re.compile(r"(?:\d\d?[- ][A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?,?)[- ]\d{4}" + _TIME)
_DURATION = re.compile(r"-?\d+ days \+?\d\d:\d\d:\d\d(?:\.\d+)?")  # As pandas writes it.
_DATE_NAME = re.compile(r"(?i:(?<![a-z])(?:date|datum|fecha|dob)(?![a-z])|^day$)|Date\b|日付|月日")
_ZONE = re.compile(r":\d\d(?:\.\d+)? ?(?:Z|[-+]\d\d:?\d\d)$")
_SERIALS_1954_TO_2064 = (20_000, 60_000)
_FIRST_DAY, _LAST_DAY = 1900_01_01, 2100_12_31


def looks_like_date(text: str) -> bool:
    """Whether a cell has the form of a date or a duration."""
    return any(form.fullmatch(text) for form in (_YEAR_FIRST, _YEAR_LAST, _NAMED_MONTH, _DURATION))


def dates_from_text(column: pa.ChunkedArray, example: str) -> tuple[pd.Series | None, str]:
    """The cells as dates or durations, or None if some are not, and what to tell the user."""
    kind = pa.timestamp("us", "UTC" if _ZONE.search(example) else None)
    if (iso := cast(column, kind)) is not None:
        return iso.to_pandas().copy(), ""
    distinct = column.unique().drop_null()
    distinct = distinct.filter(pc.not_equal(distinct, "NaT"))  # pandas' word for no date
    dates, note = _from_distinct(pd.Series(distinct, dtype="str"))
    codes = pc.index_in(column, distinct).fill_null(-1).to_numpy()
    return None if dates is None else pd.Series(dates.array.take(codes, allow_fill=True)), note


def _from_distinct(cells: pd.Series) -> tuple[pd.Series | None, str]:
    def all_like(form: re.Pattern[str]) -> bool:
        return bool(form.fullmatch(first) and cells.str.fullmatch(form.pattern).all())

    def parsed(form: re.Pattern[str], order: str) -> pd.Series | None:
        text = cells.str.replace(f"^{form.pattern}$", order, regex=True)
        return _parse(text, "mixed" if text.str.contains("M").any() else "ISO8601")

    first = cells.iloc[0]
    if all_like(_DURATION):
        durations = pd.to_timedelta(cells, errors="coerce")
        return None if durations.hasnans else durations, ""
    if all_like(_NAMED_MONTH):
        return _parse(cells, "mixed"), ""
    if all_like(_YEAR_FIRST):
        return parsed(_YEAR_FIRST, r"\1-\2-\3\4"), ""
    if not all_like(_YEAR_LAST):
        return None, ""
    day_first, month_first = parsed(_YEAR_LAST, r"\3-\2-\1\4"), parsed(_YEAR_LAST, r"\3-\1-\2\4")
    if month_first is None:
        return day_first, "" if day_first is None else "day-first dates"
    if day_first is None:
        return month_first, "month-first dates"
    if "." in first:  # Nobody puts the month first between points.
        return day_first, "day-first dates"
    return None, "dates left as text, as day and month could be either way round (use 2024-01-31)"


def dates_from_numbers(name: str, numbers: pd.Series) -> tuple[pd.Series | None, str]:
    """Dates that pass for numbers: 20240131, or a spreadsheet's count of days."""
    is_named = bool(_DATE_NAME.search(name))
    head, least = (
        numbers[:100].to_numpy(float),
        _SERIALS_1954_TO_2064[0] if is_named else _FIRST_DAY,
    )
    if ((head < least) | (head > _LAST_DAY)).any():
        return None, ""
    low, high = numbers.min(), numbers.max()
    if is_named and _SERIALS_1954_TO_2064[0] <= low <= high <= _SERIALS_1954_TO_2064[1]:
        dates = pd.to_datetime(numbers, unit="D", origin="1899-12-30").dt.round("s")
        return dates.dt.as_unit("us"), "spreadsheet day numbers read as dates"
    if _FIRST_DAY <= low <= high <= _LAST_DAY and not (numbers % 1).any():
        # With no name to go by, ask for more valid dates than chance or a counter would give.
        is_likely = is_named or (numbers.nunique() >= 5 and high - low > 31)
        dates = _parse(numbers.astype("Int64").astype("str"), "%Y%m%d") if is_likely else None
        return dates, "" if dates is None else "yyyymmdd read as dates"
    return None, ""


def _parse(cells: pd.Series, form: str) -> pd.Series | None:
    filled = cells.dropna()
    has_zone = bool(_ZONE.search(filled.iloc[0]))
    if has_zone and not filled.str.contains(_ZONE.pattern).all():
        return None  # pandas would take the others for UTC.
    try:
        return pd.to_datetime(cells, format=form, utc=has_zone)
    except ValueError:
        return None
