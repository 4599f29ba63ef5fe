"""An Excel sheet, whose numbers keep their full precision behind a number format."""

import io
import math
import re
import zipfile

from lxml import etree
from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from glmkit.errors import GlmkitError
from glmkit.tables.formats import flat, layout, office, text
from glmkit.tables.formats.office import CELL_CHARACTERS, SHEET_COLUMNS, SHEET_ROWS
from glmkit.tables.grid import Grid
from glmkit.tables.rounding import Cell, Number

_ROOM, _UPRIGHT_ROOM, _GAP = 150, 100, 3
_LINE_POINTS, _MAX_POINTS = 15, 409
_THIN, _THICK = Side("thin"), Side("medium")
_PLAIN, _BOLD, _SMALL = Font("Calibri", 11), Font("Calibri", 11, b=True), Font("Calibri", 10)
_FIGURE = re.compile(
    r"(?P<bound>[<>]?)-?[\d,]+(?P<decimals>\.\d+)?(?P<power>e[-+]\d+)?(?P<unit>%?)"
)


def render(table: Grid) -> bytes:
    table = flat.split_cells(table)
    if len(table.rows) + len(table.notes) + 3 > SHEET_ROWS or len(table.columns) > SHEET_COLUMNS:
        raise GlmkitError("The table is larger than an Excel sheet. Save it as .csv.")
    book = Workbook()
    sheet = book.active
    sheet.title = "Table"
    sheet.sheet_view.showGridLines = False
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.page_setup.fitToHeight = 0

    sizes = layout.widths(table, layout.shown(table), room=_ROOM, gap=_GAP)
    sizes = [size + _GAP for size in sizes]
    for span in layout.spans(table):
        lack = min(layout.width(span.text), _ROOM) + _GAP - sum(sizes[span.start : span.stop])
        sizes[span.start] += max(0, lack)
    for j, size in enumerate(sizes, 1):
        sheet.column_dimensions[get_column_letter(j)].width = size
    sheet.page_setup.orientation = "landscape" if sum(sizes) > _UPRIGHT_ROOM else "portrait"

    if table.title:
        _paragraph(sheet, 1, table.title, _BOLD, sizes)
    top = 2 if table.title else 1
    first = _head(sheet, table, top)
    sheet.freeze_panes = f"A{first}"
    sheet.print_title_rows = f"{top}:{first - 1}"
    _body(sheet, table, first, sizes)
    for i, note in enumerate(table.notes, first + len(table.rows)):
        _paragraph(sheet, i, note, _SMALL, sizes)

    return office.repeatable(_package(book))


def _package(book: Workbook) -> io.BytesIO:
    package = io.BytesIO()
    try:
        book.save(package)
        # openpyxl passes the sheet through a temporary file. A full disk can cut that short
        # without any error, so the sheet is read back.
        etree.fromstring(zipfile.ZipFile(package).read(book.active.path.lstrip("/")))
    except (OSError, etree.LxmlError) as error:
        raise GlmkitError(
            "Cannot make the workbook: the disk that holds temporary files is full or read-only. "
            "Free some space, or set the variable TMPDIR to a folder on another disk."
        ) from error
    return package


def _head(sheet: Worksheet, table: Grid, top: int) -> int:
    """Write the header, and return the number of the row below it."""
    spans = layout.spans(table)
    for span in spans:
        cell = sheet.cell(top, span.start + 1)
        _put(sheet, top, span.start + 1, span.text, _BOLD, Alignment("center"))
        cell.border = Border(top=_THICK, bottom=_THIN if span.text else None)
        if span.stop - span.start > 1:
            sheet.merge_cells(None, top, span.start + 1, top, span.stop)
    i = top + bool(spans)
    for j, (column, right) in enumerate(zip(table.columns, layout.numeric(table), strict=True), 1):
        _put(sheet, i, j, column.header, _BOLD, _alignment(right, indent=False, first=j == 1))
        sheet.cell(i, j).border = Border(top=None if spans else _THICK, bottom=_THIN)
    return i + 1


def _body(sheet: Worksheet, table: Grid, first: int, sizes: list[int]) -> None:
    right, last = layout.numeric(table), first + len(table.rows) - 1
    for i, row in enumerate(table.rows, first):
        pairs = zip(row.cells, sizes, strict=True)
        _fit_height(sheet, i, [(c, size - _GAP) for c, size in pairs if isinstance(c, str)])
        for j, cell in enumerate(row.cells, 1):
            _put(sheet, i, j, cell, _PLAIN, _alignment(right[j - 1], row.indent, first=j == 1))
            if row.rule or i == last:
                sheet.cell(i, j).border = Border(
                    top=_THIN if row.rule else None, bottom=_THICK if i == last else None
                )


def _alignment(right: bool, indent: bool, *, first: bool) -> Alignment:
    if right:
        return Alignment("right", "center")
    return Alignment("left", "center", wrap_text=True, indent=int(indent or not first))


def _paragraph(sheet: Worksheet, i: int, words: str, font: Font, sizes: list[int]) -> None:
    _put(sheet, i, 1, words, font, Alignment("left", "center", wrap_text=True))
    if len(sizes) > 1:
        sheet.merge_cells(None, i, 1, i, len(sizes))
    _fit_height(sheet, i, [(words, sum(sizes))])


def _fit_height(sheet: Worksheet, i: int, texts: list[tuple[str, int]]) -> None:
    """Make room for wrapped text, which a spreadsheet does not always do on opening."""
    lines = max((len(text.wrap(words, size)) for words, size in texts), default=1)
    sheet.row_dimensions[i].height = min(_LINE_POINTS * lines + 3, _MAX_POINTS)


def _put(sheet: Worksheet, i: int, j: int, content: Cell, font: Font, alignment: Alignment) -> None:
    cell = sheet.cell(i, j)
    cell.font, cell.alignment = font, alignment
    if isinstance(content, Number) and content.value is not None and math.isfinite(content.value):
        cell.value, cell.number_format = content.value, _number_format(content.text)
    elif words := content if isinstance(content, str) else layout.typeset(content.text):
        words = office.sheet_text(words)
        if len(words) > CELL_CHARACTERS:
            raise GlmkitError(
                f"The text that starts {words[:30]!r} is longer than the {CELL_CHARACTERS:,} "
                "characters of an Excel cell. Shorten it, or choose another format."
            )
        cell.value = words
        cell.data_type = "s"  # openpyxl would make "=A1" a formula and "#N/A" an error.
        cell.quotePrefix = words.startswith(("=", "+", "-", "@"))  # Still text after an edit.


def _number_format(shown: str) -> str:
    """The format that makes Excel show a value as the other formats do."""
    figure = _FIGURE.fullmatch(shown)
    if not figure:
        return "General"
    code = "#,##0" if "," in shown else "0"
    code += re.sub(r"\d", "0", figure["decimals"] or "")
    code += "E+00" if figure["power"] else figure["unit"]
    return f'[{shown}]"{shown}";{code}' if figure["bound"] and not figure["unit"] else code
