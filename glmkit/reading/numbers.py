"""Numbers as people write them: plainly, or like $1,234.50."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import acero

from glmkit.errors import GlmkitError
from glmkit.messages import option, say
from glmkit.reading.contents import Dialect

DECIMAL_COMMAS = "decimal commas"
_EXACT_IN_A_FLOAT = 2**53
_CELL = pc.field("cell")
_ZERO_LED = pc.and_kleene(_CELL >= "00", _CELL < "1")
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−’\xa0\u202f\u2009\u3000￥", "-'    ¥"
)
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺円元\\]|USD|EUR|GBP|JPY|CHF|kr\.?|zł)"
# The digits that are well formed with each decimal mark. Groups of two are Indian.
_WHOLE = r"\d+|[1-9]\d?\d?(?:(?:'\d\d\d)+|(?: \d\d\d)+)"
_POINT = rf"(?:{_WHOLE}|[1-9](?:\d?\d?(?:,\d\d\d)*|\d?(?:,\d\d)+),\d\d\d)(?:\.\d*)?|\.\d+"
_COMMA = rf"(?:{_WHOLE}|[1-9]\d?\d?(?:\.\d\d\d)+)(?:,\d+)?|,\d+"


def _form(digits: str) -> re.Pattern[str]:
    """These digits with a sign and a unit. A minus may trail, or be a pair of brackets."""
    amount = rf"(?:{digits})(?:[eE][-+]?\d\d?\d?)?(?: ?(?:%|{_CURRENCY}))?"
    price, late_sign = f"(?:{_CURRENCY} ?)?{amount}", rf"{_CURRENCY} ?(?:-{amount}|\({amount}\))"
    return re.compile(rf"(?:[-+]?{price}|{price}-|\({price}\)|{late_sign})", re.ASCII)


_FORMS = {".": _form(_POINT), ",": _form(_COMMA)}


@dataclass(frozen=True)
class Conventions:
    """What is known of the whole file when one column is read."""

    rows: np.ndarray
    dialect: Dialect
    decimal: str | None  # The mark that the user gave.
    shared: str | None  # The mark that the columns agree on.

    @property
    def unproven(self) -> str | None:
        """The mark that needs no proof in a column. Between semicolons, 1.234 may be whole."""
        if self.dialect.sheet:  # Its true numbers have points.
            return self.decimal or "."
        return self.decimal or self.shared or (None if self.dialect.sep == ";" else ".")


def _narrow(cell: str) -> str:
    return cell if cell.isascii() else cell.translate(_TO_ASCII)


def is_number(cell: str) -> bool:
    return bool(_FORMS["."].fullmatch(cell := _narrow(cell)) or _FORMS[","].fullmatch(cell))


def is_mostly_numbers(cells: list[str]) -> bool:
    """Whether half or more of the cells are numbers, so that any others are strays."""
    return sum(map(is_number, cells)) * 2 >= len(cells)


def proven_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that more of the cells fit than the other."""
    narrow = list(map(_narrow, cells))
    points, commas = (sum(map(bool, map(form.fullmatch, narrow))) for form in _FORMS.values())
    return None if points == commas else "." if points > commas else ","


def _computed(cells: pa.ChunkedArray, expression: pc.Expression) -> pa.ChunkedArray:
    """Arrow runs an expression on its threads, which it does not do for a function."""
    source = acero.Declaration(
        "table_source", acero.TableSourceNodeOptions(pa.table({"cell": cells}))
    )
    plan = acero.Declaration("project", acero.ProjectNodeOptions([expression]), [source])
    return plan.to_table(use_threads=len(cells) > 50_000).column(0)


def cast(cells: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    """The cells as this type, or None if some are not of it."""
    try:
        cells[:20].cast(kind)  # Failing on every cell of a long column is slow.
        return _computed(cells, _CELL.cast(kind))
    except pa.ArrowInvalid:
        return None


def plain_numbers(cells: pa.ChunkedArray, mark: str | None = ".") -> pd.Series | None:
    """The numbers, if each cell is one with no more than a sign, this mark and an exponent."""
    if mark != "." and pc.any(pc.match_substring(cells, ".")).as_py():
        return None
    cells = pc.replace_substring(cells, ",", ".") if mark == "," else cells
    if (numbers := cast(cells, pa.int64()) or cast(cells, pa.float64())) is None:
        return None
    zero_led = _computed(cells, _ZERO_LED)
    if pc.any(zero_led).as_py() and _has(cells.filter(zero_led), "^0[0-9xX]"):
        return None  # Codes such as 007, or 0x1F, which Arrow takes for numbers.
    if numbers.type == pa.int64():
        return as_series(numbers)
    if pc.any(pc.is_nan(numbers)).as_py():
        return None
    if pc.all(pc.equal(numbers[:100], pc.floor(numbers[:100])), min_count=0).as_py():
        whole = cast(pc.utf8_ltrim(cells, "+"), pa.int64())
        if whole is None and _has(cells, r"^[-+]?\d{19,}$"):  # A float would round these.
            return None
        numbers = whole or numbers
    return as_series(numbers)


def as_series(numbers: pa.ChunkedArray) -> pd.Series:
    """Numbers that can be edited. Integers with gaps are floats, unless that would round some."""
    values = pd.Series(np.require(numbers, requirements="W"), copy=False)
    has_gaps = pa.types.is_integer(numbers.type) and numbers.null_count
    if has_gaps and values.abs().max() >= _EXACT_IN_A_FLOAT:
        return pd.Series(pd.arrays.ArrowExtensionArray(numbers)).convert_dtypes()
    return values


def _has(cells: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def as_numbers(name: str, cells: pd.Series, file: Conventions) -> tuple[pd.Series, list[str]]:
    """Numbers, and notes on them. Beside a stray cell they stay text, but are written plainly."""
    codes, distinct = cells.factorize()
    text = pd.Series(distinct).map(_narrow)
    fits = pd.DataFrame({mark: text.str.fullmatch(form.pattern) for mark, form in _FORMS.items()})
    text, fits = text[fits.any(axis=1)], fits[fits.any(axis=1)]
    units = text.str.replace(r"[eE][-+]?\d|[-+()\d.,' ]", "", regex=True)
    if (text.str.match(r"[-+(]?0\d") & (units == "")).any():  # Codes such as 007.
        return cells, []
    bare = text.str.replace(f"{_CURRENCY} ?| ?(?:%|{_CURRENCY})|^[+]|[)]", "", regex=True)
    bare = bare.str.replace(r"^\((.*)|(.*)-$", r"-\1\2", regex=True)

    def refusal(at: int, *fault: str) -> GlmkitError:
        row = file.rows[(codes == at).argmax()]
        return GlmkitError(f"{distinct[at]!r} in column {name!r}, row {row},", *fault)

    mark = file.decimal or (fits.sum().idxmax() if not fits.all(axis=None) else None)
    if mark is None and (is_marked := bare.str.contains("[.,]")).any():
        first = bare[at := is_marked.idxmax()]
        if not (mark := _settled("." in first, file)):
            raise refusal(
                at,
                say("is ambiguous: it is {} with {decimal='.'}", first.replace(",", "")),
                say("and {} with {decimal=','}.", first.replace(".", "").replace(",", ".")),
                "Give one of the two.",
            )
    mark, unit = mark or ".", min(units[units != ""].mode(), default="")
    # A bare number may stand among prices, but among percentages only zero is clear.
    may_be_bare = (units == "") & ((unit != "%") | ~bare.str.contains("[1-9]"))
    if not (is_alike := fits[mark] & ((units == unit) | may_be_bare)).all():
        raise refusal(
            is_alike.idxmin(),
            f"does not fit a column of numbers like {f'1{mark}5{unit}'!r}. Write them all alike,",
            say("check {decimal=}, or keep the column as text with {}.", option("text", [name])),
        )
    thousands = "[., ']".replace(mark, "")
    plain = bare.str.replace(thousands, "", regex=True).str.replace(",", ".")
    if unit == "%":  # Dividing a float by 100 would round it twice.
        plain = plain.map(lambda number: str(Decimal(number).scaleb(-2)))
    notes = {
        DECIMAL_COMMAS: mark == ",",
        "thousands separators": bare.str.contains(thousands).any(),
        "percentages as fractions (5% is 0.05)": unit == "%",
        f"{unit} signs dropped": unit not in ("", "%"),
        "full-width digits": distinct.str.contains("[０-９]").any(),
    }
    written = plain.combine_first(pd.Series(distinct)).array.take(codes, allow_fill=True)
    numbers, told = plain_numbers(pa.array(written)), [x for x in notes if notes[x]]
    return pd.Series(written) if numbers is None else numbers, told


def _settled(has_point: bool, file: Conventions) -> str | None:
    """The decimal mark of a column in which all numbers are like 1,234 or like 1.234."""
    if has_point and file.shared is None:
        return None if file.dialect.sep == ";" else "."
    # Between commas, a quoted "1,2" may be a list: too weak a reason to read 1.234 as 1234.
    return None if has_point and file.shared == file.dialect.sep else file.shared
