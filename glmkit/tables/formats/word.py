"""A Word document that holds one real table, ruled as in a journal."""

import io
from collections.abc import Sequence
from typing import Any

import docx
from docx.document import Document
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt, RGBColor
from docx.table import _Cell, _Row

from glmkit.errors import GlmkitError
from glmkit.tables.formats import layout, office
from glmkit.tables.grid import Grid

_MAX_COLUMNS = 63
# In points: an A4 page, and the room that Word leaves at the two sides of a cell.
_PAGE, _MARGIN, _PADDING = (595, 842), 72, 12
_LARGER_PAGES = [(1191, 842), (1584, 842)]  # A3, and the widest that Word allows.
_POINTS, _SMALLEST_POINTS = 10, 8
_CHARACTER_EM = 0.54  # A little over a digit of Times New Roman, to allow for bold and capitals.
_THIN, _THICK = 4, 10  # Eighths of a point.


def render(table: Grid) -> bytes:
    if len(table.columns) > _MAX_COLUMNS:
        raise GlmkitError(
            f"The table has {len(table.columns)} columns, and Word allows {_MAX_COLUMNS}. "
            "Save it as .xlsx or .html."
        )
    body = layout.shown(table)
    page, points, widths = _fit(table, body)
    document = _document(page, points)
    if table.title:
        document.add_paragraph(table.title, "Caption")
    grid = document.add_table(0, len(widths))
    grid.autofit = False
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Pt(width)

    right, spans = layout.numeric(table), layout.spans(table)
    style = document.styles["Table Text"].style_id
    if spans:
        cells = _cells(grid.add_row(), header=True)
        for span in spans:
            cell = cells[span.start].merge(cells[span.stop - 1])
            _rules(cell, top=_THICK)
            _heading(cell, span.text, style, WD_ALIGN_PARAGRAPH.CENTER, underlined=bool(span.text))
    headers = layout.headers(table)
    for j, cell in enumerate(_cells(grid.add_row(), header=True)):
        _rules(cell, top=0 if spans else _THICK, bottom=_THIN)
        _heading(cell, headers[j].text, style, WD_ALIGN_PARAGRAPH.RIGHT if right[j] else None)
        cell.paragraphs[0].paragraph_format.right_indent = _padding(headers[j], points)
    for i, opens in enumerate(layout.opens_group(table)):
        row, last = table.rows[i], i == len(table.rows) - 1
        for j, cell in enumerate(_cells(grid.add_row(), header=False)):
            shown = body[i][j]
            _rules(cell, top=_THIN * row.rule, bottom=_THICK * last)
            form = _write(cell, layout.typeset(shown.text) if right[j] else shown.text, style)
            if opens or (last and table.notes):
                form.keep_with_next = True
            if row.indent and j == 0:
                form.left_indent = Pt(points)
            if right[j]:
                form.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                form.right_indent = _padding(shown, points)
    for note in table.notes or [""]:  # Word wants a paragraph after a table.
        document.add_paragraph(note, "Table Note")
    for paragraph in document.paragraphs:
        paragraph.paragraph_format.right_indent = Pt(
            max(0, page[0] - 2 * _MARGIN - max(sum(widths), 280))
        )

    package = io.BytesIO()
    document.save(package)
    return office.repeatable(package)


def _padding(cell: layout.Shown, points: int) -> Pt:
    return Pt(points * sum(0.25 if c == "." else 0.5 for c in cell.pad))


def _fit(
    table: Grid, body: Sequence[Sequence[layout.Shown]]
) -> tuple[tuple[int, int], int, list[float]]:
    """The page, type size and column widths: the first choice in which no number wraps."""
    turned = [(_PAGE[::-1], points) for points in range(_POINTS, _SMALLEST_POINTS - 1, -1)]
    larger = [(page, _SMALLEST_POINTS) for page in _LARGER_PAGES]
    for page, points in [(_PAGE, _POINTS), (_PAGE, _POINTS - 1), *turned, *larger]:
        room, character = page[0] - 2 * _MARGIN, points * _CHARACTER_EM
        sizes = layout.widths(table, body, room=int((room - _PADDING) / character), gap=3)
        widths = [(size + 0.5) * character + _PADDING for size in sizes]
        if sum(widths) <= room:
            air = min(1.2, room / sum(widths))
            return page, points, [width * air for width in widths]
    raise GlmkitError("The table is wider than any page in Word. Save it as .xlsx or .html.")


def _document(page: tuple[int, int], points: int) -> Document:
    document = docx.Document()
    section = document.sections[0]
    section.page_width, section.page_height = Pt(page[0]), Pt(page[1])
    section.orientation = WD_ORIENT.PORTRAIT if page == _PAGE else WD_ORIENT.LANDSCAPE
    section.left_margin = section.right_margin = Pt(_MARGIN)
    for name in ("Table Text", "Table Note"):
        document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
    for name, size, before, after in [
        ("Caption", _POINTS + 1, 0, 6),
        ("Table Text", points, 2, 2),
        ("Table Note", min(points, _POINTS - 1), 3, 0),
    ]:
        style = document.styles[name]
        style.font.name, style.font.size = "Times New Roman", Pt(size)
        style.font.color.rgb = RGBColor(0, 0, 0)
        form = style.paragraph_format
        form.space_before, form.space_after, form.line_spacing = Pt(before), Pt(after), 1
        form.keep_with_next = name == "Caption"
    return document


def _cells(row: _Row, *, header: bool) -> tuple[_Cell, ...]:
    """The cells of a row that never splits over pages; a header repeats on each."""
    properties = row._tr.get_or_add_trPr()
    _add(properties, "cantSplit")
    if header:
        _add(properties, "tblHeader")
    return row.cells


def _write(cell: _Cell, text: str, style: str) -> Any:
    """Fill a cell, and return the format of its paragraph."""
    paragraph = cell.paragraphs[0]
    paragraph._p.style = style  # The public setter searches all the styles for every cell.
    paragraph.add_run(text)
    return paragraph.paragraph_format


def _heading(
    cell: _Cell,
    text: str,
    style: str,
    alignment: WD_ALIGN_PARAGRAPH | None,
    *,
    underlined: bool = False,
) -> None:
    form = _write(cell, text, style)
    form.keep_with_next = True
    paragraph = cell.paragraphs[0]
    if underlined:
        # Unlike a cell's border, a paragraph's leaves a gap between one spanner and the next.
        border = _add(paragraph._p.get_or_add_pPr(), "pBdr")
        _add(border, "bottom", {"val": "single", "sz": _THIN, "space": 2})
    form.alignment = alignment
    paragraph.runs[0].bold = True
    cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM


def _rules(cell: _Cell, *, top: int = 0, bottom: int = 0) -> None:
    if top or bottom:
        borders = _add(cell._tc.get_or_add_tcPr(), "tcBorders")
        for side, size in (("top", top), ("bottom", bottom)):
            if size:
                _add(borders, side, {"val": "single", "sz": size})


def _add(parent: Any, tag: str, attributes: dict[str, object] | None = None) -> Any:
    """Append an element for which python-docx has no interface."""
    named = {qn(f"w:{name}"): str(value) for name, value in (attributes or {}).items()}
    element = OxmlElement(f"w:{tag}", named)
    parent.append(element)
    return element
