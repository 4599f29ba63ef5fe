"""`glmkit.read` on the files of other programs, beside the usual reader of each."""

import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

import glmkit
from benchmarks.case import Python
from benchmarks.data import Simulated
from benchmarks.feature import Feature
from benchmarks.suites.read import contents


def write_stata(frame: pd.DataFrame, path: str) -> None:
    frame.to_stata(path, write_index=False)


def write_spss(frame: pd.DataFrame, path: str) -> None:
    import pyreadstat

    pyreadstat.write_sav(frame, path)


def write_sas(frame: pd.DataFrame, path: str) -> None:
    import pyreadstat

    pyreadstat.write_xport(frame, path, file_format_version=5)


def write_r(frame: pd.DataFrame, path: str) -> None:
    import rdata

    rdata.write_rds(path, frame)


def write_xls(frame: pd.DataFrame, path: str) -> None:
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("rows")
    for row, cells in enumerate([frame.columns, *frame.itertuples(index=False)]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(path)


def write_ods(frame: pd.DataFrame, path: str) -> None:
    """The least that a reader needs. odfpy would take minutes."""

    def cell(value: str | float) -> str:
        if isinstance(value, str):
            kind, content = 'office:value-type="string"', f"<text:p>{value}</text:p>"
        else:
            kind, content = f'office:value-type="float" office:value="{value}"', ""
        return f"<table:table-cell {kind}>{content}</table:table-cell>"

    def space(name: str) -> str:
        return f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'

    rows = "".join(
        f"<table:table-row>{''.join(map(cell, cells))}</table:table-row>"
        for cells in [frame.columns, *frame.itertuples(index=False)]
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet", 0)
        book.writestr("META-INF/manifest.xml", f"<manifest:manifest {space('manifest')}/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {' '.join(map(space, ('office', 'table', 'text')))}>"
            f'<office:body><office:spreadsheet><table:table table:name="rows">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def read_rds(path: str) -> pd.DataFrame:
    import rdata

    return rdata.read_rds(path)


def reading(
    suffix: str,
    write: Callable[[pd.DataFrame, str], None],
    peer: str,
    read: Callable[[str], pd.DataFrame],
    *needs: str,
) -> Feature:
    def prepare(frame: pd.DataFrame) -> str:
        if not Path(path := f"rows.{suffix}").exists():
            write(frame, path)
        return path

    needs = ("glmkit.reading", *needs)
    ours = Python(prepare=prepare, run=lambda path: glmkit.read(path), answer=contents, needs=needs)
    rows = Simulated(5_000, 11, levels=8)
    return Feature(
        f"read-{suffix}", f"Reading .{suffix}", rows, ours, (replace(ours, name=peer, run=read),)
    )


CALAMINE = "pandas with calamine", partial(pd.read_excel, engine="calamine"), "python_calamine"
FORMATS = [
    reading("dta", write_stata, "pandas.read_stata", pd.read_stata, "pyreadstat"),
    reading("sav", write_spss, "pandas.read_spss", pd.read_spss, "pyreadstat"),
    reading("xpt", write_sas, "pandas.read_sas", pd.read_sas, "pyreadstat"),
    reading("rds", write_r, "rdata", read_rds, "rdata"),
    reading("xls", write_xls, *CALAMINE, "xlwt"),
    reading("ods", write_ods, *CALAMINE),
]
CASES = [case for feature in FORMATS for case in feature.cases()]
