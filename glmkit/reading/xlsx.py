"""The sheets of an xlsx workbook, by openpyxl.

Its streaming reader gives only cells, so merged ranges, hidden rows, formulas and tables are
looked up in the XML.
"""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import Any
from zipfile import ZipFile

from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries

from glmkit.errors import GlmkitError
from glmkit.reading.contents import Rows, Sheet, cell_name
from glmkit.wording import some

_TAG = rb"<(?:\w+:)?"
_EMPTY_CELL = re.compile(_TAG + rb'c r="\w+"[^<>]*+(?:(?<=/)>|></(?:\w+:)?c>)')
_FORMULA = re.compile(
    _TAG
    + rb"c( [^<>]*+)?>\s*%bf\b[^<>]*+(?:(?<=/)>|>[^<]*+<[^<>]*+>)\s*(?:%bv>([^<]*))?" % (_TAG, _TAG)
)
_ESCAPE = re.compile("_x(?!0000|[dD][89a-fA-F])([0-9A-Fa-f]{4})_")
_STRICT = re.compile(rb'(?<=")http://purl\.oclc\.org/ooxml/(\w+)/')


def sheets(archive: ZipFile) -> list[Sheet]:
    """The worksheets, in their order."""
    book = ExcelReader(_normalised(archive), read_only=True, data_only=True, keep_links=False)
    book.read()
    paths = {sheet.name: link.target for sheet, link in book.parser.find_sheets()}
    settings = _tags(book.archive.read(book.parser.workbook_part_name), b"calcPr")
    is_stale = any(tag.get("fullCalcOnLoad") in ("1", "true") for tag in settings)
    return [
        Sheet(
            sheet.title,
            sheet.sheet_state == "visible",
            partial(_values, sheet),
            partial(_merged_down, book.archive, paths[sheet.title]),
            partial(_review, book.archive, paths[sheet.title], is_stale),
        )
        for sheet in book.wb.worksheets
    ]


def _normalised(archive: ZipFile) -> io.BytesIO:
    """A copy of the workbook without three things that openpyxl cannot cope with."""
    file = io.BytesIO()
    with ZipFile(file, "w") as copy:
        for name in archive.namelist():
            # Strict OOXML differs in its namespaces.
            part = _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", archive.read(name))
            # A formatted cell in column XFD would make a row of 16,384 cells.
            part = _EMPTY_CELL.sub(b"", part)
            # openpyxl undoes this escape alone, after which the others cannot be told from text.
            copy.writestr(name, part.replace(b"_x005F_", b"_x005f_"))
    return file


def _values(sheet: Any) -> Iterator[list[object]]:
    sheet.reset_dimensions()  # Some programs state too small a size, which would lose rows.
    return ([_value(cell) for cell in cells] for cells in sheet.iter_rows())


def _value(cell: Any) -> object:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value) or None
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value


def _tags(xml: bytes, start: bytes) -> list[dict[str, str]]:
    """The attributes of each tag that starts with this pattern."""
    found = re.findall(rb"%b(?:%b)(?=\s)[^<>]*" % (_TAG, start), xml)
    return [dict(re.findall(r'(\w+)="([^"]*)"', tag.decode())) for tag in found]


def _merged_down(archive: ZipFile, path: str) -> list[tuple[int, int, int]]:
    ranges = (range_boundaries(tag["ref"]) for tag in _tags(archive.read(path), b"mergeCell"))
    return [(left, top, bottom) for left, top, right, bottom in ranges if left == right]


def _review(archive: ZipFile, path: str, is_stale: bool, rows: Rows) -> list[str]:
    xml, totals = archive.read(path), _clear_totals(archive, path, rows)
    _refuse_uncalculated(xml, is_stale, totals)
    width = max(map(len, rows.values()), default=0)
    hidden: dict[str, list[str]] = {"rows": [], "columns": []}
    for tag in _tags(xml, rb'(?:row|col)(?=[^<>]* hidden="(?:1|true)")'):
        first, last, row = (int(tag.get(name, 0)) for name in ("min", "max", "r"))
        hidden["rows"] += [str(row)] * (row in rows)
        hidden["columns"] += [cell_name("", at) for at in range(first, min(last, width) + 1) if at]
    remarks = [
        f"hidden {kind} ({some(found, 3)}) included" for kind, found in hidden.items() if found
    ]
    return [f"a table's totals in row {row} left out" for row in totals] + remarks


def _clear_totals(archive: ZipFile, path: str, rows: Rows) -> list[int]:
    """Empty the totals row of each table that declares one, and give those rows' numbers."""
    has_links, cleared = get_rels_path(path) in archive.namelist(), []
    links = get_dependents(archive, get_rels_path(path)) if has_links else ()
    tables = b"".join(archive.read(link.target) for link in links if link.Type.endswith("/table"))
    for table in _tags(tables, b"table"):
        if table.get("totalsRowCount", "0") != "0":
            first, _, last, row = range_boundaries(table["ref"])
            cells = rows.get(row, [])
            cells[first - 1 : last] = [None] * len(cells[first - 1 : last])
            cleared.append(row)
    return cleared


def _refuse_uncalculated(xml: bytes, is_stale: bool, left_out: list[int]) -> None:
    """Such a formula would pass for a missing value, or for the 0 that XlsxWriter stores."""
    doubted: dict[str, str] = {}
    calculated = set()
    for tag, result in _FORMULA.findall(xml):
        place = re.search(r' r="(([A-Z]+)(\d+))"', tag.decode())
        cell, column, row = place.groups() if place else ("", "", "0")
        if int(row) in left_out:
            continue
        if not result and b' t="str"' not in tag:
            doubted.setdefault(cell, cell)
        elif is_stale and result == b"0":
            doubted.setdefault(column, cell)
        else:
            calculated.add(column)  # Beside true results, 0 is one too.
    if cells := [cell for key, cell in doubted.items() if key not in calculated]:
        raise GlmkitError(
            f"The formula in cell {cells[0]} has no stored result. "
            "Open the workbook in a spreadsheet, recalculate it and save it."
        )
