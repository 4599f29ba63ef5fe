"""What a workbook knows beyond its cells' values, and the formats other than xlsx."""

import datetime
import io
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from glmkit.errors import GlmkitError
from glmkit.reading import read, read_file

ROWS = [["g", "x", "n"], ["a", 1.5, 3], ["b", 2.5, 8], ["a", 5, 4]]
TABLE = {"g": ["a", "b", "a"], "x": [1.5, 2.5, 5], "n": [3, 8, 4]}


@pytest.fixture
def sheet():
    sheet = openpyxl.Workbook().active
    for row in ROWS:
        sheet.append(row)
    return sheet


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return io.BytesIO(file.getvalue())


def edited(sheet, *changes):
    """The sheet's workbook, with these replacements in its XML."""
    sheet.parent.save(file := io.BytesIO())
    archive = zipfile.ZipFile(file)
    parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in changes:
        assert any(old in part for part in parts.values())
        parts = {name: part.replace(old, new) for name, part in parts.items()}
    return zipped(parts)


def test_the_zero_that_xlsxwriter_stores_is_no_result(sheet):
    sheet["C3"] = 777
    formula = ("<v>777</v>", "<f>B3*2</f><v>0</v>")
    with pytest.raises(GlmkitError, match="cell C3 has no stored result"):
        read(edited(sheet, formula))
    calculated = edited(sheet, formula, ('fullCalcOnLoad="1"', ""))
    assert read(calculated)["n"].tolist() == [3, 0, 4]
    beside_a_result = edited(sheet, formula, ("<v>4</v>", '<f t="shared" si="0"/><v>4</v>'))
    assert read(beside_a_result)["n"].tolist() == [3, 0, 4]


@pytest.mark.parametrize("totals", [[None, 3, 5], ["Alle", "=SUBTOTAL(101,[x])", 5]])
def test_the_totals_row_of_a_table(sheet, totals):
    sheet.append(totals)
    sheet.add_table(Table(displayName="T", ref="A1:C5", totalsRowCount=1))
    reading = read_file(edited(sheet))
    assert reading.frame.to_dict("list") == TABLE
    assert "totals in row 5 left out" in reading.note


def test_hidden_rows_and_columns_are_included_and_noted(sheet):
    assert read_file(edited(sheet)).note == ""
    sheet.row_dimensions[3].hidden = sheet.row_dimensions[9].hidden = True
    sheet.column_dimensions["B"].hidden = sheet.column_dimensions["K"].hidden = True
    reading = read_file(edited(sheet))
    assert reading.frame.to_dict("list") == TABLE
    assert reading.remarks == ["hidden rows (3) included", "hidden columns (B) included"]


@pytest.mark.parametrize("more", [0, 100])
def test_a_stray_cell_in_the_far_corner_is_named(sheet, more):
    for _ in range(more):
        sheet.append(ROWS[1])
    sheet["XFD1048576"] = "x"
    with pytest.raises(GlmkitError, match="Cell XFD1048576"):
        read(edited(sheet))


def test_formatted_cells_with_no_value_do_not_count(sheet):
    for row in range(1, 300):
        sheet.cell(row, 16_384).font = Font(bold=True)
    assert read(edited(sheet)).to_dict("list") == TABLE


def test_strict_ooxml(sheet):
    usual, strict = (
        "http://schemas.openxmlformats.org/{}/2006/{}",
        "http://purl.oclc.org/ooxml/{}/{}",
    )
    spaces = [("spreadsheetml", "main"), ("officeDocument", "relationships")]
    changes = [(usual.format(*space), strict.format(*space)) for space in spaces]
    assert read(edited(sheet, *changes)).to_dict("list") == TABLE


def test_escapes_and_durations(sheet):
    sheet["A2"], sheet["A3"] = "a_x000D_\nb", "_x005F_x000D_"
    for row, hours in enumerate([26.5, 0.25, 0], 2):
        sheet.cell(row, 2, datetime.timedelta(hours=hours)).number_format = "[h]:mm"
    frame = read(edited(sheet))
    assert frame["g"].tolist() == ["a\r\nb", "_x000D_", "a"]
    assert frame["x"].dt.total_seconds().tolist() == [95_400, 900, 0]


def test_xls():
    pytest.importorskip("python_calamine")
    reading = read_file(Path(__file__).parent / "files/table.xls")
    assert reading.frame.to_dict("list") == {
        "site": ["A", "A", "B"],
        "code": ["000", "001", "002"],
        "n": [1, 2, 3],
        "x": [0.5, 1.5, 2.5],
        "on": list(pd.date_range("2024-01-29", periods=3)),
        "stay": [pd.Timedelta(hours=30)] * 3,
        "note": ["a", "#REF!", "b"],
    }
    assert reading.rows.tolist() == [4, 5, 6]
    assert reading.remarks == ["sheet 'Data', one of 2", "merged cells filled down in B4:B5"]


def ods(rows):
    def cell(value):
        if isinstance(value, bytes):
            return value.decode()
        kind = "string" if isinstance(value, str) else "float"
        stored = f'office:value="{value}"' * (kind == "float")
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="{kind}" {stored}>{text}</table:table-cell>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="S">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": content})


def test_ods_follows_the_same_rules():
    pytest.importorskip("python_calamine")
    assert read_file(ods([["Title"], *ROWS, ["Total", 9, 15]])).frame.to_dict("list") == TABLE


def test_an_ods_cell_merged_down():
    pytest.importorskip("python_calamine")
    top = b'<table:table-cell office:value-type="float" office:value="7" '
    top += b'table:number-rows-spanned="2"/>'
    rows = [["g", "x"], [top, 1], [b"<table:covered-table-cell/>", 2], [9, 5]]
    assert read_file(ods(rows)).frame["g"].tolist() == [7, 7, 9]


def test_a_stray_ods_cell_is_named_before_the_sheet_is_loaded():
    gap = b'<table:table-cell table:number-columns-repeated="16383"/>'
    with pytest.raises(GlmkitError, match="Cell XFD405"):
        read(ods([*ROWS, *[[]] * 400, [gap, 1]]))


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        ({"table.csv": "a,b\n1,2\n"}, "zip archive, but no workbook"),
        ({"xl/workbook.xml": "<"}, "is damaged"),
        ({"xl/workbook.xml": " " * 33_000_000}, "unpacks to over 32 MB"),
    ],
)
def test_other_zip_files(parts, said):
    with pytest.raises(GlmkitError, match=said):
        read(zipped(parts))
