"""A column of numbers that are not written plainly, such as $1,234.50."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glmkit.errors import GlmkitError
from glmkit.labels import members
from glmkit.reading.numerals import Numeral, numeral, proven_mark
from glmkit.reading.text import expanded

_ZERO_LED = re.compile("0[0-9]")
_TOO_LONG_FOR_A_NUMBER = re.compile("[0-9]{19,}")
_INFINITY = re.compile("[-+]?inf(inity)?", re.IGNORECASE)
_AS_ONES = bytes.maketrans(b"23456789", b"11111111")


@dataclass(frozen=True)
class Conventions:
    """What is known of the whole file when one column is read."""

    rows: np.ndarray
    given_mark: str | None
    shared_mark: str | None
    sep: str


def numbers_from_text(
    name: str, column: pd.Series, file: Conventions
) -> tuple[pd.Series, list[str]]:
    """Numbers; or, beside a stray cell, text in which only the stray is not a plain number."""
    codes, distinct = column.factorize()
    cells = distinct.to_numpy(object)
    groups = _written_alike(cells)
    examples = [cells[group[0]] for group in groups]
    numerals = [numeral(cell) for cell in examples]
    found = [(each, group) for each, group in zip(numerals, groups, strict=True) if each]
    if any(is_code(each) for each, _ in found):
        return column, []

    def place(group: np.ndarray) -> str:
        row = file.rows[np.argmax(codes == group[0])]
        return f"{cells[group[0]]!r} in column {name!r}, row {row},"

    votes: Counter[Numeral] = Counter()
    units: Counter[str] = Counter()
    for each, group in found:
        votes[each] += len(group)
        units[each.unit] += len(group)
    unit = max(filter(None, units), key=units.__getitem__, default="")
    mark = file.given_mark or proven_mark(votes)
    for each, group in found:
        if mark is None and each.is_ambiguous:
            mark = _settle(each, file, place(group))
    mark = mark or "."
    plain = cells.copy()
    for each, group in found:
        # Left as it is, such a cell could later pass for a plain number of the wrong size.
        if not _fits(each, mark, unit):
            raise GlmkitError(
                f"{place(group)} does not fit a column of numbers like {f'1{mark}5{unit}'!r}. "
                f"Write them all alike, check decimal=, or keep the column as text with "
                f"text=[{name!r}]."
            )
        plain[group] = each.all_plain(cells[group].tolist(), mark)
    others = (cell for cell, each in zip(examples, numerals, strict=True) if not each)
    values = pd.to_numeric(plain) if all(map(_INFINITY.fullmatch, others)) else plain
    notes = {
        "decimal commas": mark == ",",
        "thousands separators": any(set(each.digits) & set("., '") - {mark} for each in votes),
        "percentages as fractions (5% is 0.05)": unit == "%",
        f"{unit} signs dropped": unit not in ("", "%"),
        "full-width digits": any(re.search("[０-９]", cell) for cell in examples),
    }
    return expanded(pd.Series(values), codes), [note for note, holds in notes.items() if holds]


def _written_alike(cells: np.ndarray) -> list[np.ndarray]:
    """Groups of cells that differ only in digits other than 0, so that one can speak for all."""
    shapes = "\0".join(cells).encode().translate(_AS_ONES).split(b"\0")
    return members(pd.factorize(np.array(shapes, object))[0])


def is_code(number: Numeral) -> bool:
    """Whether it would lose digits as a number, as would 007 or a long serial number."""
    is_zero_led = _ZERO_LED.match(number.digits) and "," not in number.digits and not number.unit
    return bool(is_zero_led or _TOO_LONG_FOR_A_NUMBER.fullmatch(number.digits))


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
