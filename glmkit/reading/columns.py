"""A column of text as what it holds: numbers, dates, TRUE and FALSE, or labels."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glmkit.errors import GlmkitError
from glmkit.reading.dates import dates_from_numbers, dates_from_text, iso_dates, looks_like_date
from glmkit.reading.numerals import Numeral, is_numeral, numeral, proven_mark
from glmkit.reading.text import Text, sampled

_FEW_LABELS = 200
_FULL_STOPS = (".", "。")
_ZERO_LED = re.compile("0[0-9]")
_TOO_LONG_FOR_A_NUMBER = re.compile("[0-9]{19,}")
_INFINITY = re.compile("[-+]?inf(inity)?", re.IGNORECASE)


@dataclass(frozen=True)
class Conventions:
    """What is known of the whole file when one column is read."""

    rows: np.ndarray
    missing: Collection[str]
    given_mark: str | None
    shared_mark: str | None
    sep: str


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
        are_codes = _are_codes([*filter(None, map(numeral, sample))], column)
        return (column, []) if are_codes else _numbers(name, column, file)
    if not looks_like_date(sample[0]):
        return column, _near_twins(text, sample, file.rows)
    if (dates := iso_dates(column, sample[0])) is not None:
        return dates, []
    codes, cells = column.factorize()
    dates, note = dates_from_text(pd.Series(cells))
    return (column if dates is None else _expand(dates, codes)), [note] if note else []


def _near_twins(text: Text, sample: list[str], rows: np.ndarray) -> list[str]:
    """A label that is another with a full stop after it: likely a slip, but maybe a code."""
    if len(set(sample)) > _FEW_LABELS or text.may_end_in(_FULL_STOPS).empty:
        return []
    known = text.values.tolist() if len(text.values) <= _FEW_LABELS else []
    column = text.column
    twins = [label for label in known if label.endswith(_FULL_STOPS) and label[:-1] in known]
    return [
        f"{twin!r} (row {rows[(column == twin).argmax()]}) and {twin[:-1]!r} kept as two labels"
        for twin in twins[:3]
    ]


def _expand(distinct: pd.Series, codes: np.ndarray) -> pd.Series:
    return pd.Series(distinct.array.take(codes, allow_fill=True))


def _numbers(name: str, column: pd.Series, file: Conventions) -> tuple[pd.Series, list[str]]:
    """Numbers; or, beside a stray cell, text in which only the stray is not a plain number."""
    codes, distinct = column.factorize()
    cells = distinct.tolist()
    numerals = [numeral(cell) for cell in cells]
    found = [each for each in numerals if each]
    if _are_codes(found, column):
        return column, []

    def place(at: int) -> str:
        return f"{cells[at]!r} in column {name!r}, row {file.rows[np.argmax(codes == at)]},"

    mark = file.given_mark or proven_mark(numerals)
    for at, each in enumerate(numerals):
        if each and mark is None and each.is_ambiguous:
            mark = _settle(each, file, place(at))
    mark = mark or "."
    units = Counter(each.unit for each in found if each.unit)
    unit = max(units, key=units.__getitem__, default="")
    plain = []
    for at, (cell, each) in enumerate(zip(cells, numerals, strict=True)):
        # Left as it is, such a cell could later pass for a plain number of the wrong size.
        if each and not _fits(each, mark, unit):
            raise GlmkitError(
                f"{place(at)} does not fit a column of numbers like {f'1{mark}5{unit}'!r}. Write "
                f"them all alike, check decimal=, or keep the column as text with text=[{name!r}]."
            )
        plain.append(each.plain(mark) if each else cell)
    others = (cell for cell, each in zip(cells, numerals, strict=True) if not each)
    text = pd.Series(plain)
    values = pd.to_numeric(text) if all(map(_INFINITY.fullmatch, others)) else text
    notes = {
        "decimal commas": mark == ",",
        "thousands separators": any(set(each.digits) & set("., '") - {mark} for each in found),
        "percentages as fractions (5% is 0.05)": unit == "%",
        f"{unit} signs dropped": unit not in ("", "%"),
        "full-width digits": any(re.search("[０-９]", cell) for cell in cells),
    }
    return _expand(values, codes), [note for note, applies in notes.items() if applies]


def _are_codes(numbers: list[Numeral], column: pd.Series) -> bool:
    """Whether numbers of the column, such as 007 or a long serial number, would lose digits."""
    if any(_ZERO_LED.match(n.digits) and "," not in n.digits and not n.unit for n in numbers):
        return True
    is_too_long = any(_TOO_LONG_FOR_A_NUMBER.fullmatch(each.digits) for each in numbers)
    return is_too_long and not column.str.contains("[.,eE]").any()


def _settle(number: Numeral, file: Conventions, place: str) -> str:
    """The decimal mark of a column in which all numbers are like 1,234 or like 1.234."""
    has_point = "." in number.digits
    if file.shared_mark is None and has_point and file.sep != ";":
        return "."
    # Between commas, a quoted "1,2" may be a list: too weak a reason to read 1.234 as 1234.
    if file.shared_mark and not (has_point and file.shared_mark == file.sep):
        return file.shared_mark
    raise GlmkitError(
        f"{place} is ambiguous: it is {number.plain('.')} with decimal='.' "
        f"and {number.plain(',')} with decimal=','. Give one of the two."
    )


def _fits(number: Numeral, mark: str, unit: str) -> bool:
    """A bare number may stand among prices, but among percentages only zero is clear."""
    is_bare = not number.unit and (unit != "%" or not number.digits.strip("0.,"))
    return mark in number.marks and (number.unit == unit or is_bare)
