"""Each format is read back by a parser that knows nothing of the renderer."""

import math

import docx
import lxml.html
import openpyxl
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from openpyxl.utils.escape import unescape

from glmkit.errors import GlmkitError
from glmkit.tables import Column, Row, Table, number, percent

AWKWARD = [
    "<script>alert(1)</script>",
    '"><img src=x>',
    r"a|b \| *c* _d_ `e` ~~f~~ &amp; $g$ % # { } ^",
    "[a](b) ![c](d)",
    "=1+1",
    "+1",
    "- a",
    "@a",
    "1. a",
    "> a",
    "---",
    "#N/A",
    "_x0041_",
    "価格（円）",
]


def everywhere(words):
    return Table([Column(words)], [Row([words])], title=words, notes=[words])


@pytest.fixture
def saved(tmp_path):
    def save(table, suffix):
        table.save(tmp_path / f"table{suffix}")
        return tmp_path / f"table{suffix}"

    return save


def texts(markup):
    body = lxml.html.document_fromstring(markup).body
    return [text for text in body.itertext() if text.strip()]


@pytest.mark.parametrize("words", AWKWARD)
def test_text_stays_text(saved, words):
    table, expected = everywhere(words), [words] * 4
    assert texts(saved(table, ".html").read_text("utf-8")) == expected

    markdown = MarkdownIt().enable(["table", "strikethrough"])
    assert texts(markdown.render(saved(table, ".md").read_text("utf-8"))) == expected

    cells = openpyxl.load_workbook(saved(table, ".xlsx")).active["A"]
    assert [(unescape(c.value), c.data_type) for c in cells] == [(words, "s")] * 4

    document = docx.Document(saved(table, ".docx"))
    parts = [*document.paragraphs, *document.tables[0].columns[0].cells]
    assert [part.text for part in parts] == expected


@pytest.mark.parametrize("words", ["=1+1", "+a", "-a", "@a", " =a", "\t=a", "＝a"])
def test_csv_starts_no_formula(saved, words):
    lines = saved(everywhere(words), ".csv").read_text("utf-8-sig").splitlines()
    assert [line[0] for line in lines] == ["'", "'"]


def test_csv_keeps_numbers_and_marks_its_encoding(saved):
    values = [-1 / 3, 1e-300, math.inf, -math.inf, math.nan]
    path = saved(
        Table([Column("名"), Column("値")], [Row(["a", number(v)]) for v in values]), ".csv"
    )
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    column = pd.read_csv(path, skipinitialspace=True)["値"]  # A space guards -Inf.
    assert list(column) == pytest.approx(values, rel=1e-15, abs=0, nan_ok=True)


def test_excel_numbers(summary, saved):
    sheet = openpyxl.load_workbook(saved(summary, ".xlsx")).active
    assert [cell.value for cell in sheet[4]] == ["体重", 0.97123, 0.9, 1.04, 0.41]
    assert [cell.number_format for cell in sheet[4][1:]] == ["0.00", "0.00", "0.00", "0.000"]
    assert (sheet["E7"].value, sheet["E7"].number_format) == (1e-7, '[<0.001]"<0.001";0.000')
    assert (sheet["D7"].value, sheet["B8"].number_format) == ("∞", "#,##0")
    assert "B2:E2" in sheet.merged_cells
    assert sheet.print_title_rows == "$2:$3"


def test_excel_per_cent_and_powers(saved):
    table = Table([Column("a")], [Row([percent(0.25)]), Row([number(3e-9)])])
    cells = openpyxl.load_workbook(saved(table, ".xlsx")).active["A"][1:]
    assert [(c.value, c.number_format) for c in cells] == [(0.25, "0.0%"), (3e-9, "0.0E+00")]


def test_word_table(summary, saved):
    (grid,) = docx.Document(saved(summary, ".docx")).tables
    assert [cell.text for cell in grid.rows[5].cells] == ["black", "13.50", "1.25, ∞", "<0.001"]
    assert grid.cell(0, 1).grid_span == 3
    assert grid.cell(7, 1).text == "−1.50"
    assert len(grid._tbl.xpath("w:tr/w:trPr/w:tblHeader")) == 2


def test_limits_are_refused_and_nothing_is_cut(saved):
    with pytest.raises(GlmkitError, match="Word allows 63"):
        saved(Table([Column("a")] * 64, []), ".docx")
    with pytest.raises(GlmkitError, match="wider than any page"):
        saved(Table([Column("a")] * 60, [Row([number(12345.6)] * 60)]), ".docx")
    with pytest.raises(GlmkitError, match="32,767"):
        saved(Table([Column("a" * 40_000)], []), ".xlsx")


def test_html_structure(summary):
    page = lxml.html.fromstring(summary._repr_html_())
    assert page.xpath("//th[@colspan=3]//text()") == ["Full"]
    assert page.xpath("//tr[@class='gk-indent']/th/text()") == ["white", "black"]
    assert page.xpath("//tr[@class='gk-rule']/td/@data-pad") == [".97"]


@pytest.mark.parametrize(
    ("words", "source"),
    [
        ("_%&$#{}", r"\_\%\&\$\#\{\}"),
        (r"\a~^", r"\textbackslash{}a\textasciitilde{}\textasciicircum{}"),
        ("[1]*", "{[}1{]}{*}"),
        ("a<b≥β", r"a$<$b$\geq$$\beta$"),
    ],
)
def test_latex_escapes(saved, words, source):
    assert saved(everywhere(words), ".tex").read_text("utf-8").count(source) == 4


@pytest.mark.parametrize(
    ("words", "needs"),
    [("é ß ł – ’", ""), ("«a»", "fontenc"), ("Þð", "fontenc"), ("ą", "fontenc"), ("ħ", "XeLaTeX")],
)
def test_latex_names_what_its_characters_need(saved, words, needs):
    # As found by running pdfLaTeX on each character.
    comment = saved(everywhere(words), ".tex").read_text("utf-8").splitlines()[0]
    assert "".join(name for name in ("fontenc", "XeLaTeX") if name in comment) == needs


@pytest.mark.parametrize("suffix", [".xlsx", ".docx"])
def test_a_full_disk_is_a_clear_error(suffix, tmp_path):
    resource = pytest.importorskip("resource")
    table, path = everywhere("a"), tmp_path / f"table{suffix}"
    table.save(path)
    earlier, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        # A workbook fails in its temporary file, which may be on another disk than the table.
        with pytest.raises(GlmkitError, match="temporary" if suffix == ".xlsx" else "Cannot write"):
            table.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == earlier


def test_latex_names_what_it_needs(summary, saved):
    def source(columns, rows):
        table = Table([Column("Estimate")] * columns, [Row([number(1)] * columns)] * rows)
        return saved(table, ".tex").read_text("utf-8")

    assert source(2, 2).startswith("% Needs \\usepackage{booktabs}.\n")
    assert "{booktabs,graphicx}" in source(20, 2)
    assert "{booktabs,longtable}" in source(2, 50)
    assert r"\endhead" in source(2, 50)
    assert "XeLaTeX" in saved(summary, ".tex").read_text("utf-8")
