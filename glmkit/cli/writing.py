"""Scored rows, written so that they open as the input did."""

import gzip
import io
import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from lxml.etree import SerialisationError

from glmkit.cli.console import tell
from glmkit.cli.paths import PARQUET_SUFFIXES, STDIN
from glmkit.errors import GlmkitError
from glmkit.files import replacing
from glmkit.labels import content, plain
from glmkit.reading import Dialect, Reading
from glmkit.reading.dialect import WHITESPACE
from glmkit.tables.formats.flat import starts_formula
from glmkit.tables.formats.office import CELL_CHARACTERS, SHEET_COLUMNS, SHEET_ROWS, sheet_text
from glmkit.wording import printable

_STRETCH_ROWS = 20_000
_EXACT_IN_A_SHEET = 10**15
_PLAIN_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_scored(reading: Reading, added: pd.DataFrame, source: str, target: str) -> None:
    """Write the rows of `source`, with the added columns, in the format that `target` names."""
    name = target.lower()
    if name.endswith(PARQUET_SUFFIXES):
        data = pd.concat([reading.frame, added], axis="columns").to_parquet(index=False)
    elif name.endswith(".xlsx"):
        try:
            data = _workbook(reading, added)
        except (OSError, SerialisationError) as error:  # openpyxl drafts each sheet in a file.
            raise GlmkitError(
                f"Cannot write {target!r}: the disk with the temporary folder is full or "
                f"read-only ({error}). Free some space, or write a .csv file."
            ) from None
    else:
        stretches = _text(reading, added, _separator(reading.dialect, source, target))
        if target == STDIN:
            # A terminal takes text in its own encoding. A pipe gets UTF-8, which loses nothing.
            is_terminal = sys.stdout is not None and sys.stdout.isatty()
            for text in stretches:
                click.echo(text if is_terminal else text.encode(), sys.stdout, nl=False)
            return
        data = _encoded("".join(stretches), reading.dialect)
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


def _text(reading: Reading, added: pd.DataFrame, sep: str) -> Iterator[str]:
    """A stretch of rows at a time, since a cell as a Python string takes ten times its room."""
    dialect = reading.dialect
    # In a workbook a cell's type kept it from being a formula, and a text file has no types.
    guarded = list if dialect.format == "text" else lambda cells: list(map(_inert, cells))
    records = reading.records if dialect.format == "text" and sep == dialect.sep else None
    cells = reading.cells() if records is None else pd.DataFrame()
    gap = "NA" if sep == WHITESPACE else ""
    yield f"sep={sep}\n" * dialect.sep_line
    yield sep.join(_quoted([*guarded(reading.header), *added], sep)) + "\n"
    for start in range(0, len(added), _STRETCH_ROWS):
        rows = slice(start, start + _STRETCH_ROWS)
        if records is None:
            own = [_quoted(guarded(its.tolist()), sep) for _, its in cells.iloc[rows].items()]
        else:
            own = [list(map(records.line, range(len(records))[rows]))]
        new = (_written(values, gap, dialect.decimal) for _, values in added.iloc[rows].items())
        columns = [*own, *(_quoted(texts, sep) for texts in new)]
        yield "\n".join(map(sep.join, zip(*columns, strict=True))) + "\n"


def _quoted(cells: list[str], sep: str) -> list[str]:
    # Few columns need quotes at all, and one look at a whole column is far quicker than csv.writer.
    special, whole = f'{sep}"\r\n', "".join(cells)
    if not any(sign in whole for sign in special):
        return cells
    needs_quotes = re.compile(f"[{re.escape(special)}]").search
    return ['"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in cells]


def _written(values: pd.Series, gap: str, mark: str) -> list[str]:
    codes, distinct = values.factorize()
    if distinct.dtype.kind == "f":
        texts = [repr(x).removesuffix(".0").replace(".", mark) for x in distinct.tolist()]
    else:
        labels = distinct.tolist()
        texts = [str(x).upper() if isinstance(x, bool) else _inert(str(x)) for x in labels]
    return np.array([*texts, gap], dtype=object)[codes].tolist()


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


def _workbook(reading: Reading, added: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    written = reading.cells()
    header = [*reading.header, *added.columns]
    longest = max(cells.str.len().max() for _, cells in written.items())
    if len(added) >= SHEET_ROWS or len(header) > SHEET_COLUMNS or longest > CELL_CHARACTERS:
        raise GlmkitError(
            f"A sheet holds {SHEET_ROWS - 1:,} rows, {SHEET_COLUMNS:,} columns and "
            f"{CELL_CHARACTERS:,} characters in a cell, and this needs more.",
            "Write a .csv or .parquet file.",
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet(reading.dialect.sheet or "Scored")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if not value:
            return None
        text = _NOT_IN_XML.sub(lambda found: printable(found[0]), value)
        made = WriteOnlyCell(sheet, sheet_text(text))
        made.data_type = "s"
        return made

    is_typed = reading.dialect.format != "text"
    columns = [
        [_sheet_value(text, value, is_typed) for text, value in zip(cells, values, strict=True)]
        for (_, cells), (_, values) in zip(written.items(), reading.frame.items(), strict=True)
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
    if isinstance(value, pd.Timedelta) and is_typed:
        return value.to_pytimedelta()
    is_number = isinstance(value, int | float) and math.isfinite(value)
    is_exact = is_number and (isinstance(value, float) or abs(value) < _EXACT_IN_A_SHEET)
    return value if is_exact and _PLAIN_NUMBER.fullmatch(text.strip()) else text
