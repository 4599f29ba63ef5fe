"""A column of numbers, written plainly or like $1,234.50."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glmkit.errors import GlmkitError
from glmkit.labels import members
from glmkit.messages import option, say
from glmkit.reading.contents import Dialect, Options
from glmkit.reading.numerals import Numeral, numeral, proven_mark

DECIMAL_COMMAS = "decimal commas"
_EXACT_IN_A_FLOAT = 2**53
_AS_ONES = bytes.maketrans(b"23456789", b"11111111")


@dataclass(frozen=True)
class Conventions:
    """What is known of the whole file when one column is read."""

    rows: np.ndarray
    options: Options
    dialect: Dialect
    mark: str | None  # The decimal mark that was given, or that the columns agree on.

    @property
    def plain_mark(self) -> str | None:
        """The mark that needs no proof in a column. Between semicolons, 1.234 may be whole."""
        if self.dialect.format != "text":  # A sheet's true numbers have points.
            return self.options.decimal or "."
        return self.mark or (None if self.dialect.sep == ";" else ".")


def plain_numbers(cells: pa.ChunkedArray, mark: str | None) -> pd.Series | None:
    """The numbers, if each cell is one with no more than a sign, this mark and an exponent."""
    zero_led = cells.filter(pc.and_(pc.greater(cells, "0/"), pc.less(cells, "1")))
    if _has(zero_led, "^0[0-9xX]"):  # Codes such as 007, or 0x1F, which Arrow would take.
        return None
    if (whole := cast(cells, pa.int64())) is not None:
        return whole_numbers(whole)
    if mark is None or (mark == "," and pc.any(pc.match_substring(cells, ".")).as_py()):
        return None
    numbers = cast(pc.replace_substring(cells, ",", ".") if mark == "," else cells, pa.float64())
    if numbers is None or pc.any(pc.is_nan(numbers)).as_py():
        return None
    if pc.all(pc.equal(numbers, pc.floor(numbers))).as_py():
        if (whole := cast(pc.utf8_ltrim(cells, "+"), pa.int64())) is not None:
            return whole_numbers(whole)
        if _has(cells, r"^[-+]?\d{19,}$"):  # Serial numbers, which a float would round.
            return None
    return _series(numbers)


def whole_numbers(numbers: pa.ChunkedArray) -> pd.Series:
    """Integers. With gaps they are floats, unless that would round some."""
    values = _series(numbers)
    if numbers.null_count and values.abs().max() >= _EXACT_IN_A_FLOAT:
        return pd.Series(pd.arrays.ArrowExtensionArray(numbers)).convert_dtypes()
    return values


def cast(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    """The cells as this type, or None if some are not of it."""
    try:
        cells[:100].cast(kind)  # Failing on every cell of a long column is slow.
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None


def _has(cells: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _series(numbers: pa.ChunkedArray) -> pd.Series:
    """Arrow may lend its own memory, which cannot be edited."""
    return pd.Series(np.require(numbers.to_numpy(), requirements="W"), copy=False)


def numbers_from_text(
    name: str, column: pa.ChunkedArray, file: Conventions
) -> tuple[pd.Series, list[str]]:
    """Numbers; or, beside a stray cell, text in which only the stray is not a plain number."""
    distinct = column.unique().drop_null()
    codes, cells = pc.index_in(column, distinct), distinct.to_numpy(zero_copy_only=False)
    groups = _written_alike(cells)
    examples = [cells[group[0]] for group in groups]
    numerals = [numeral(cell) for cell in examples]
    found = [(each, group) for each, group in zip(numerals, groups, strict=True) if each]
    if any(each.is_code for each, _ in found):
        return pd.Series(column, dtype="str"), []

    def place(group: np.ndarray) -> str:
        row = file.rows[pc.index(codes, group[0]).as_py()]
        return f"{cells[group[0]]!r} in column {name!r}, row {row},"

    votes: Counter[Numeral] = Counter()
    units: Counter[str] = Counter()
    for each, group in found:
        votes[each] += len(group)
        units[each.unit] += len(group)
    unit = max(filter(None, units), key=units.__getitem__, default="")
    mark = file.options.decimal or proven_mark(votes)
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
                "Write them all alike,",
                say("check {decimal=}, or keep the column as text"),
                say("with {}.", option("text", [name])),
            )
        plain[group] = each.all_plain(cells[group].tolist(), mark)
    notes = {
        DECIMAL_COMMAS: mark == ",",
        "thousands separators": any(set(each.digits) & set("., '") - {mark} for each in votes),
        "percentages as fractions (5% is 0.05)": unit == "%",
        f"{unit} signs dropped": unit not in ("", "%"),
        "full-width digits": any(re.search("[０-９]", cell) for cell in examples),
    }
    column = pa.array(plain, column.type).take(codes)
    numbers = plain_numbers(column, ".")
    told = [note for note, holds in notes.items() if holds]
    return pd.Series(column, dtype="str") if numbers is None else numbers, told


def _written_alike(cells: np.ndarray) -> list[np.ndarray]:
    """Groups of cells that differ only in digits other than 0, so that one can speak for all."""
    shapes = "\0".join(cells).encode().translate(_AS_ONES).split(b"\0")
    return members(pd.factorize(np.array(shapes, object))[0])


def _settle(number: Numeral, file: Conventions, place: str) -> str:
    """The decimal mark of a column in which all numbers are like 1,234 or like 1.234."""
    has_point = "." in number.digits
    if file.mark is None and has_point and file.dialect.sep != ";":
        return "."
    # Between commas, a quoted "1,2" may be a list: too weak a reason to read 1.234 as 1234.
    if file.mark and not (has_point and file.mark == file.dialect.sep):
        return file.mark
    raise GlmkitError(
        say("{} is ambiguous: it is {} with {decimal='.'}", place, number.plain(".")),
        say("and {} with {decimal=','}. Give one of the two.", number.plain(",")),
    )


def _fits(number: Numeral, mark: str, unit: str) -> bool:
    """A bare number may stand among prices, but among percentages only zero is clear."""
    is_bare = not number.unit and (unit != "%" or not number.digits.strip("0.,"))
    return mark in number.marks and (number.unit == unit or is_bare)
