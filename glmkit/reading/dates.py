"""Columns of dates. Day and month are never guessed."""

import re
from contextlib import suppress

import pandas as pd

from glmkit.reading.text import expanded, parts
from glmkit.threads import spread

_TIME = r"(?P<time>[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?(?: ?(?:Z|[-+]\d\d:?\d\d))?)?"
_YEAR_FIRST = re.compile(r"(?P<y>\d{4})[-/.年](?P<m>\d\d?)[-/.月](?P<d>\d\d?)日?" + _TIME)
_YEAR_LAST = re.compile(r"(?P<d>\d\d?)[-/.](?P<m>\d\d?)[-/.](?P<y>\d{4})" + _TIME)
_NAMED_MONTH = re.compile(r"(?:\d\d?[- ][A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?,?)[- ]\d{4}" + _TIME)
_DATE_NAME = re.compile(r"(?i:(?<![a-z])(?:date|datum|fecha|dob)(?![a-z])|^day$)|Date\b|日付|月日")
_ZONE = re.compile(r":\d\d(?:\.\d+)? ?(?:Z|[-+]\d\d:?\d\d)$")
_SERIALS_1954_TO_2064 = (20_000, 60_000)
_FIRST_DAY, _LAST_DAY = 1900_01_01, 2100_12_31


def looks_like_date(text: str) -> bool:
    return any(form.fullmatch(text) for form in (_YEAR_FIRST, _YEAR_LAST, _NAMED_MONTH))


def dates_from_text(column: pd.Series, example: str) -> tuple[pd.Series | None, str]:
    """The cells as dates, or None if some are not, and what to tell the user."""
    if _YEAR_FIRST.fullmatch(example) and (dates := _from_iso(column, example)) is not None:
        return dates, ""
    codes, cells = column.factorize()
    dates, note = _from_distinct(pd.Series(cells))
    return None if dates is None else expanded(dates, codes), note


def _from_iso(column: pd.Series, example: str) -> pd.Series | None:
    if column.dtype.storage == "pyarrow":
        import pyarrow as pa

        # Arrow takes fewer forms than pandas, in a tenth of the time.
        kind = pa.timestamp("us", "UTC" if _ZONE.search(example) else None)
        with suppress(pa.ArrowInvalid):
            pa.scalar(example).cast(kind)  # Failing on every cell would be slow.
            dates = spread(lambda part: pa.array(part).cast(kind).to_pandas(), parts(column))
            return pd.concat(dates, ignore_index=True)
    column = column.mask(column == "NaT")  # pandas' word for no date
    # pandas would make a date of "today" or of a bare year.
    is_whole = min(map(len, column.dropna().tolist())) >= len("2024-1-1")
    return _parse(column, "ISO8601") if is_whole else None


def _from_distinct(cells: pd.Series) -> tuple[pd.Series | None, str]:
    first = cells.iloc[0]
    if _NAMED_MONTH.fullmatch(first):
        return (_parse(cells, "mixed") if all(map(_NAMED_MONTH.fullmatch, cells)) else None), ""
    if _YEAR_FIRST.fullmatch(first):
        return _rearranged(cells, _YEAR_FIRST, "ymd"), ""
    if not _YEAR_LAST.fullmatch(first):
        return None, ""
    day_first, month_first = (_rearranged(cells, _YEAR_LAST, order) for order in ("ymd", "ydm"))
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
    head, least = numbers.to_numpy()[:100], _SERIALS_1954_TO_2064[0] if is_named else _FIRST_DAY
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


def _rearranged(cells: pd.Series, form: re.Pattern[str], order: str) -> pd.Series | None:
    matches = [match for cell in cells if (match := form.fullmatch(cell))]
    if len(matches) < len(cells):
        return None
    text = pd.Series(["-".join(match.group(*order)) + (match["time"] or "") for match in matches])
    return _parse(text, "mixed" if text.str.contains("M").any() else "ISO8601")


def _parse(cells: pd.Series, form: str) -> pd.Series | None:
    filled = cells.dropna()
    has_zone = bool(_ZONE.search(filled.iloc[0]))
    if has_zone and not filled.str.contains(_ZONE.pattern).all():
        return None  # pandas would take the others for UTC.
    try:
        return pd.to_datetime(cells, format=form, utc=has_zone)
    except ValueError:
        return None
