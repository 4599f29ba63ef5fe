"""The sheets of an xlsx workbook, by openpyxl.

Its streaming reader gives only cells, so merged ranges, hidden rows, formulas and tables are
looked up in the XML.
"""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from glmkit.errors import GlmkitError
from glmkit.reading.worksheet import Rows, Sheet, cell_name
from glmkit.wording import some

_TAG = rb"<(?:\w+:)?"
_TRUE = rb'="(?:1|true)"'
_EMPTY_CELL = re.compile(_TAG + rb'c r="\w+"[^<>]*+(?:(?<=/)>|></(?:\w+:)?c>)')
_FORMULA = re.compile(
    _TAG
    + rb"c( [^<>]*+)?>\s*%bf\b[^<>]*+(?:(?<=/)>|>[^<]*+<[^<>]*+>)\s*(?:%bv>([^<]*))?" % (_TAG, _TAG)
)
_MERGED_DOWN = re.compile(rb'mergeCell ref="(([A-Z]+)\d+:\2\d+)"')
_HIDDEN = re.compile(_TAG + rb"(?:row|col)(?= )[^<>]* hidden%b[^<>]*" % _TRUE)
_ESCAPE = re.compile("_x(?!0000|[dD][89a-fA-F])([0-9A-Fa-f]{4})_")
_STRICT = re.compile(rb'(?<=")http://purl\.oclc\.org/ooxml/(\w+)/')


def sheets(archive: ZipFile) -> list[Sheet]:
    """The worksheets, in their order."""
    from openpyxl.reader.excel import ExcelReader

    book = ExcelReader(_normalised(archive), read_only=True, data_only=True, keep_links=False)
    book.read()
    paths = {sheet.name: link.target for sheet, link in book.parser.find_sheets()}
    settings = book.archive.read(book.parser.workbook_part_name)
    is_stale = bool(re.search(b"fullCalcOnLoad" + _TRUE, settings))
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


def _merged_down(archive: ZipFile, path: str) -> Iterator[tuple[int, int, int]]:
    from openpyxl.utils import range_boundaries

    for name, _ in _MERGED_DOWN.findall(archive.read(path)):
        column, first, _, last = range_boundaries(name.decode())
        yield column, first, last


def _review(archive: ZipFile, path: str, is_stale: bool, rows: Rows) -> list[str]:
    xml = archive.read(path)
    totals = _clear_totals(archive, path, rows)
    _refuse_uncalculated(xml, is_stale, totals)
    width = max(map(len, rows.values()), default=0)
    hidden: dict[str, list[str]] = {"rows": [], "columns": []}
    for tag in _HIDDEN.findall(xml):
        first, last, row = (int(_attribute(tag, name) or 0) for name in ("min", "max", "r"))
        hidden["rows"] += [str(row)] * (row in rows)
        hidden["columns"] += [cell_name("", at) for at in range(first, min(last, width) + 1) if at]
    return [
        *(f"a table's totals in row {row} left out" for row in totals),
        *(f"hidden {kind} ({some(names, 3)}) included" for kind, names in hidden.items() if names),
    ]


def _attribute(tag: bytes, name: str) -> str:
    found = re.search(rf' {name}="(\w+)"', tag.decode())
    return found[1] if found else ""


def _clear_totals(archive: ZipFile, path: str, rows: Rows) -> list[int]:
    """Empty the totals row of each table that declares one, and give those rows' numbers."""
    from openpyxl.packaging.relationship import get_dependents, get_rels_path
    from openpyxl.utils import range_boundaries

    has_links, cleared = get_rels_path(path) in archive.namelist(), []
    for link in get_dependents(archive, get_rels_path(path)) if has_links else ():
        if link.Type.endswith("/table"):
            table = ElementTree.fromstring(archive.read(link.target))
            first, _, last, row = range_boundaries(table.attrib["ref"])
            if table.get("totalsRowCount", "0") != "0":
                cells = rows.get(row, [])
                cells[first - 1 : last] = [None] * len(cells[first - 1 : last])
                cleared.append(row)
    return cleared


def _refuse_uncalculated(xml: bytes, is_stale: bool, left_out: list[int]) -> None:
    """Such a formula would pass for a missing value, or for the 0 that XlsxWriter stores."""
    doubted: dict[str, str] = {}
    calculated = set()
    for tag, result in _FORMULA.findall(xml):
        cell = _attribute(tag, "r")
        column = cell.rstrip("0123456789")
        if int(cell.removeprefix(column) or 0) in left_out:
            continue
        if not result and _attribute(tag, "t") != "str":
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
