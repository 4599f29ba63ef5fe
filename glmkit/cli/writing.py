"""Scored rows, written so that they open as the input did."""

import csv
import gzip
import io
import math
import re
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click
import pandas as pd

from glmkit.cli.console import tell
from glmkit.cli.paths import PARQUET_SUFFIXES, STDIN
from glmkit.design.labels import content, plain, spelling
from glmkit.errors import GlmkitError
from glmkit.files import replacing
from glmkit.reading import Dialect, Reading
from glmkit.reading.dialect import WHITESPACE
from glmkit.tables.cells import printable
from glmkit.tables.flat import starts_formula

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_575, 16_384, 32_767
_EXACT_IN_A_SHEET = 10**15
_PLAIN_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_scored(reading: Reading, added: pd.DataFrame, source: str, target: str) -> None:
    name = target.lower()
    if name.endswith(PARQUET_SUFFIXES):
        data = _parquet(reading, added)
    elif name.endswith(".xlsx"):
        data = _workbook(reading, added)
    else:
        sep = _separator(reading.dialect, source, target)
        text = f"sep={sep}\n" * reading.dialect.sep_line + _text(reading, added, sep)
        if target == STDIN:
            # A terminal takes text in its own encoding. A pipe gets UTF-8, which loses nothing.
            is_terminal = sys.stdout is not None and sys.stdout.isatty()
            click.echo(text if is_terminal else text.encode(), sys.stdout, nl=False)
            return
        data = _encoded(text, reading.dialect)
    with replacing(target) as file:
        file.write(gzip.compress(data, compresslevel=6) if name.endswith(".gz") else data)


def _separator(dialect: Dialect, source: str, target: str) -> str:
    """The input's, unless the output's name asks for another."""
    before, after = (Path(name.lower().removesuffix(".gz")).suffix for name in (source, target))
    if after == ".tsv" != before:
        return "\t"
    if dialect.format != "text" or (after == ".csv" != before and dialect.sep not in ",;"):
        return ";" if dialect.decimal == "," else ","
    return dialect.sep


def _text(reading: Reading, added: pd.DataFrame, sep: str) -> str:
    assert reading.cells is not None
    header = [str(name) for name in reading.cells.columns]
    columns = [cells.tolist() for _, cells in reading.cells.items()]
    if reading.dialect.format != "text":
        # There a cell's type kept it from being a formula, and a text file has no types.
        header, *columns = (list(map(_inert, cells)) for cells in (header, *columns))
    gap, mark = "NA" if sep == WHITESPACE else "", reading.dialect.decimal
    for _, values in added.items():
        pairs = zip(values.tolist(), values.isna().tolist(), strict=True)
        columns.append([gap if is_missing else _written(x, mark) for x, is_missing in pairs])
    lines: list[str] = []
    # The writer quotes only the line ends that it writes, so it is left to write both.
    file = SimpleNamespace(write=lambda line: lines.append(line[:-2] + "\n"))
    writer = csv.writer(file, delimiter=sep, lineterminator="\r\n")
    writer.writerow([*header, *added.columns])
    writer.writerows(zip(*columns, strict=True))
    return "".join(lines)


def _written(value: Any, mark: str) -> str:
    if isinstance(value, str):
        return _inert(value)
    return str(value).upper() if isinstance(value, bool) else spelling(value).replace(".", mark)


def _inert(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet would take it for a formula."""
    return f"'{text}" if starts_formula(text) and text[1:] and content(text) != "number" else text


def _encoded(text: str, dialect: Dialect) -> bytes:
    # Without the byte-order mark, Excel reads UTF-8 in the system's own code page.
    needs_mark = dialect.format != "text" and not text.isascii()
    try:
        return text.encode("utf-8-sig" if needs_mark else dialect.encoding)
    except UnicodeEncodeError:
        tell(f"The output is UTF-8, as {dialect.encoding} cannot hold the model's labels.")
        return text.encode("utf-8-sig")


def _parquet(reading: Reading, added: pd.DataFrame) -> bytes:
    try:
        return pd.concat([reading.frame, added], axis="columns").to_parquet(index=False)
    except ImportError:
        raise GlmkitError("Parquet needs pyarrow: pip install pyarrow") from None


def _workbook(reading: Reading, added: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    assert reading.cells is not None
    header = [*map(str, reading.cells.columns), *added.columns]
    longest = max(cells.str.len().max() for _, cells in reading.cells.items())
    if len(added) > _SHEET_ROWS or len(header) > _SHEET_COLUMNS or longest > _SHEET_CELL:
        raise GlmkitError(
            f"A sheet holds {_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns and {_SHEET_CELL:,} "
            "characters in a cell, and this needs more. Write a .csv or .parquet file."
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet(reading.dialect.sheet or "Scored")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if not value:
            return None
        made = WriteOnlyCell(sheet, _NOT_IN_XML.sub(lambda found: printable(found[0]), value))
        made.data_type = "s"
        return made

    is_typed = reading.dialect.format != "text"
    columns = [
        [_sheet_value(text, value, is_typed) for text, value in zip(cells, values, strict=True)]
        for (_, cells), (_, values) in zip(
            reading.cells.items(), reading.frame.items(), strict=True
        )
    ]
    columns += [[None if pd.isna(x) else plain(x) for x in values] for _, values in added.items()]
    for row in (header, *zip(*columns, strict=True)):
        sheet.append(list(map(cell, row)))
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def _sheet_value(text: str, value: Any, is_typed: bool) -> Any:
    """A plain number, or a date or a truth value that came as one, and else the cell's text."""
    if isinstance(value, bool):
        return value if is_typed else text
    if isinstance(value, pd.Timestamp) and is_typed and value.tz is None and value.year >= 1900:
        return value.date() if value == value.normalize() else value.to_pydatetime(warn=False)
    is_number = isinstance(value, int | float) and math.isfinite(value)
    is_exact = is_number and (isinstance(value, float) or abs(value) < _EXACT_IN_A_SHEET)
    return value if is_exact and _PLAIN_NUMBER.fullmatch(text.strip()) else text
