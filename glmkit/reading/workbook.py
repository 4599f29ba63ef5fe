"""A sheet of an xlsx workbook as CSV, so that one set of rules serves both."""

import csv
import io
import re
import warnings
from collections import Counter
from itertools import islice
from typing import Any

from glmkit.errors import GlmkitError
from glmkit.reading.numerals import numeral, proven_mark
from glmkit.wording import some

_MERGED_DOWN = re.compile(rb'mergeCell ref="(([A-Z]+)([0-9]+):\2([0-9]+))"')
_POINT_OR_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def sheet_as_csv(
    data: bytes, sheet: str | int | None, decimal: str | None
) -> tuple[bytes, str, list[str]]:
    """A record for each row of the sheet, the sheet's name, and notes for the user."""
    try:
        with warnings.catch_warnings():
            # openpyxl warns of styles and extensions that it could not write back.
            warnings.filterwarnings("ignore", module="openpyxl")
            book = _open(data, results=True)
            chosen = _choose(book.worksheets, sheet)
            rows = _rows(chosen, data, decimal)
            filled = _fill_merged(chosen, rows)
    except GlmkitError:
        raise
    except Exception as error:  # A damaged workbook can fail anywhere in the zip or the XML.
        raise GlmkitError(
            f"The file is not a sound xlsx workbook ({error}). Save it again as xlsx or CSV."
        ) from error
    width = max(map(len, rows), default=0)
    text = io.StringIO()
    csv.writer(text).writerows(row + [""] * (width - len(row)) for row in rows)
    count = len(book.worksheets)
    notes = [f"sheet {chosen.title!r}, one of {count}"] * (sheet is None and count > 1)
    notes += [f"merged cells filled down in {some(filled, 3)}"] * bool(filled)
    return text.getvalue().encode(), chosen.title, notes


def _open(data: bytes, *, results: bool) -> Any:
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(data), read_only=True, data_only=results)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs state too small a size, which would lose rows.
    return book


def _choose(sheets: list[Any], wanted: str | int | None) -> Any:
    if wanted is None:
        shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
        return max(shown, key=_filled_at_top)  # A cover sheet holds less than the data do.
    known = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    if isinstance(wanted, str):
        known |= {sheet.title.casefold(): sheet for sheet in sheets}
    if str(wanted).casefold() not in known:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise GlmkitError(f"There is no sheet {wanted!r}. Give one of {titles}, or count from 1.")
    return known[str(wanted).casefold()]


def _filled_at_top(sheet: Any) -> int:
    """The filled cells in the first rows, up to a number that any table reaches."""
    return min(40, sum(value is not None for row in islice(sheet.values, 50) for value in row))


def _rows(sheet: Any, data: bytes, decimal: str | None) -> list[list[str]]:
    rows = []
    hollow: set[str] = set()
    doubted: dict[int, Any] = {}
    for cells in sheet.iter_rows():
        row = [_text(cell, decimal) for cell in cells]
        for at, cell in enumerate(cells):
            if cell.data_type == "s" and _POINT_OR_THOUSANDS.fullmatch(row[at]):
                doubted.setdefault(at, cell)
        while row and not row[-1]:
            row.pop()
        rows.append(row)
        stored = (cell for cell in cells if cell.value is None and hasattr(cell, "coordinate"))
        hollow.update(cell.coordinate for cell in stored if cell.data_type == "n")
    for at, cell in doubted.items():
        numerals = filter(None, (numeral(row[at]) for row in rows if row[at:]))
        if not decimal and not proven_mark(Counter(numerals)):
            raise GlmkitError(
                f"The text {cell.value!r} in cell {cell.coordinate} is ambiguous: its point may "
                "part thousands. Give decimal='.' or decimal=','."
            )
    if hollow:  # A formula that was never calculated would pass for a missing value.
        for cells in _open(data, results=False)[sheet.title].iter_rows():
            for cell in cells:
                if cell.data_type == "f" and cell.coordinate in hollow:
                    raise GlmkitError(
                        f"The formula in cell {cell.coordinate} has no stored result. "
                        "Open the workbook in a spreadsheet and save it."
                    )
    return rows


def _fill_merged(sheet: Any, rows: list[list[str]]) -> list[str]:
    """A cell merged down a column stands for each of its rows. Gives the ranges so filled."""
    from openpyxl.utils import column_index_from_string

    with sheet._get_source() as source:  # openpyxl's quick reader passes over merged ranges.
        ranges = _MERGED_DOWN.findall(source.read())
    filled = []
    for name, letters, first, last in sorted(ranges):
        at = column_index_from_string(letters.decode()) - 1
        top, *below = rows[int(first) - 1 : int(last)] or [[]]
        if any(top[at : at + 1]):
            filled.append(name.decode())
            for row in filter(None, below):
                row += [""] * (at + 1 - len(row))
                row[at] = top[at]
    return filled


def _text(cell: Any, decimal: str | None) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(value).replace(".", decimal or ".")
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return str(value).removesuffix(" 00:00:00") if cell.is_date else str(value)
