"""A sheet of any workbook as CSV, so that one set of rules serves both."""

import csv
import datetime
import io
import re
import zipfile
from itertools import islice, zip_longest

import numpy as np
import pandas as pd

from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.reading import calamine, ods
from glmkit.reading.contents import Dialect, Options, Reading, Rows, Sheet, cell_name
from glmkit.reading.numbers import proven_mark
from glmkit.reading.records import find_records
from glmkit.reading.tabulating import tabulated
from glmkit.reading.unpacking import check_growth, library_for
from glmkit.wording import some

_POINT_OR_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
# Past this many cells, a sheet must have a value in one cell of a hundred.
_ALWAYS_READ, _MOST_SPARSE = 1_000_000, 100


def read(data: bytes, options: Options) -> Reading:
    """The table in one sheet of a workbook."""
    with library_for("workbook"):
        sheets = _sheets(data)
        sheet = _chosen(sheets, options.sheet)
        rows = _filled_rows(sheet)
        remarks = [f"sheet {sheet.title!r}, one of {len(sheets)}"]
        remarks *= options.sheet is None and len(sheets) > 1
        remarks += _fill_merged(sheet, rows) + sheet.review(rows)
    if options.decimal is None:
        _refuse_ambiguous(rows)
    width, text = max(map(len, rows.values()), default=0), io.StringIO()
    csv.writer(text).writerows(
        [_text(value, options.decimal) for value in row] + [""] * (width - len(row))
        for row in rows.values()
    )
    records = find_records(text.getvalue().encode(), ",", np.array(list(rows)))
    return tabulated(records, Dialect("workbook", sheet=sheet.title), remarks, options)


def _sheets(data: bytes) -> list[Sheet]:
    if not data.startswith(b"PK"):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise GlmkitError(calamine.LOCKED)
        return calamine.sheets(data)
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_growth(len(data), sum(part.file_size for part in archive.filelist), "Save it as CSV.")
    names = set(archive.namelist())
    if "content.xml" in names:
        return calamine.sheets(data, ods.merged_down(archive.read("content.xml")))
    if not any(re.fullmatch(r"xl/\w+\.xml", name) for name in names):
        raise GlmkitError(
            "It is a zip archive, but no workbook in xlsx or ods.",
            "Take the table out of it, or save it as xlsx.",
        )
    from glmkit.reading import xlsx  # openpyxl is slow to import.

    return xlsx.sheets(archive)


def _chosen(sheets: list[Sheet], wanted: str | int | None) -> Sheet:
    if wanted is None:
        shown = [sheet for sheet in sheets if sheet.is_visible] or sheets
        return max(shown, key=_filled_at_top)  # A cover sheet holds less than the data do.
    known = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
    if isinstance(wanted, str):
        known |= {sheet.title.casefold(): sheet for sheet in sheets}
    if str(wanted).casefold() not in known:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        raise GlmkitError(f"There is no sheet {wanted!r}. Give one of {titles}, or count from 1.")
    return known[str(wanted).casefold()]


def _filled_at_top(sheet: Sheet) -> int:
    """The filled cells in the first rows, up to a number that any table reaches."""
    return min(40, sum(len(row) - row.count(None) for row in islice(sheet.values(), 50)))


def _filled_rows(sheet: Sheet) -> Rows:
    rows, filled, width, farthest = {}, 0, 0, 0
    for number, row in enumerate(sheet.values(), 1):
        if count := len(row) - row.count(None):
            while row[-1] is None:
                row.pop()
            rows[number], filled = row, filled + count
            if len(row) > width:
                width, farthest = len(row), number
            if len(rows) * width > max(_ALWAYS_READ, _MOST_SPARSE * filled):
                raise GlmkitError(
                    f"Cell {cell_name(farthest, width)} lies so far out that under 1% of the "
                    "sheet is filled. Clear it, and any others beside the table."
                )
    return rows


def _fill_merged(sheet: Sheet, rows: Rows) -> list[str]:
    """A cell merged down a column stands for each of its rows."""
    filled, end = [], max(rows, default=0)
    for column, first, last in sorted(sheet.merged_down()):
        if (value := rows.get(first, [])[column - 1 : column]) not in ([], [None]):
            filled.append(f"{cell_name(first, column)}:{cell_name(last, column)}")
            for row in filter(None, map(rows.get, range(first + 1, min(last, end) + 1))):
                row += [None] * (column - len(row))
                row[column - 1] = value[0]
    return [f"merged cells filled down in {some(filled, 3)}"] * bool(filled)


def _refuse_ambiguous(rows: Rows) -> None:
    """As CSV, the text 1.200 would pass for a true number, whose point is no thousands mark."""
    for at, column in enumerate(zip_longest(*rows.values()), 1):
        odd = [x for x in column if isinstance(x, str) and _POINT_OR_THOUSANDS.fullmatch(x)]
        if odd and not proven_mark(map(str, column)):
            cell = cell_name(list(rows)[column.index(odd[0])], at)
            raise GlmkitError(
                f"The text {odd[0]!r} in cell {cell} is ambiguous: its point may part thousands.",
                say("Give {decimal='.'} or {decimal=','}."),
            )


def _text(value: object, decimal: str | None) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float():
            return str(value).replace(".", decimal or ".")
        case datetime.timedelta():
            return str(pd.Timedelta(value))
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    return str(value)
