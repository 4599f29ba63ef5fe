"""Delimited text as records and as columns of text, parsed by `pyarrow.csv`."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import mode
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.reading.decoding import row_at

_MOST_COLUMNS = 50_000
_BLOCK_BYTES = 8_000_000
_LF, _CR, _QUOTE = b'\n\r"'
_TEXT = pa.large_string()


@dataclass(frozen=True)
class Records:
    """Some of the records of a text. Each array has one entry for each of them."""

    data: bytes
    sep: str
    table: pa.Table  # The cells of all the text's records that have the usual width.
    places: np.ndarray  # The record's row in `table`, or -1.
    spans: np.ndarray  # Its first byte, and that of the next record.
    widths: np.ndarray
    rows: np.ndarray  # The file's own numbers, from 1.

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: slice | np.ndarray) -> Self:
        arrays = ("places", "spans", "widths", "rows")
        return replace(self, **{name: getattr(self, name)[chosen] for name in arrays})

    def line(self, record: int) -> str:
        """One record's text, without its line end."""
        return self.data[slice(*self.spans[record])].decode().rstrip("\r\n")

    def cells(self, record: int) -> list[str]:
        """The cells of one record, without the spaces around them."""
        return [cell.strip() for cell in _split(self.line(record), self.sep)]

    def columns(self, width: int) -> list[pa.ChunkedArray]:
        """The first columns as they were written. A short record is filled up with empty cells."""
        places, table = self.places.copy(), self.table
        misfits = np.flatnonzero(places < 0)
        places[misfits] = len(table) + np.arange(len(misfits))
        extra = [_split(self.line(record), self.sep) for record in misfits.tolist()]
        is_run = (np.diff(places) == 1).all()
        columns = []
        for at in range(width):
            usual = table.column(at).chunks if at < table.num_columns else [_empty(len(table))]
            odd = pa.array([cells[at] if at < len(cells) else "" for cells in extra], _TEXT)
            column = pa.chunked_array([*usual, odd])
            columns.append(column.slice(places[0], len(places)) if is_run else column.take(places))
        return columns


def find_records(data: bytes, sep: str, rows: np.ndarray | None = None) -> Records:
    """The records that are not blank, numbered by line unless `rows` has a number for each."""
    data = _well_quoted(data, sep)
    starts, lines = _starts(data)
    if not len(starts):
        raise GlmkitError("The file is empty. Export it again.")
    rows = lines if rows is None else rows
    bounds = np.append(starts, len(data))
    spans = np.lib.stride_tricks.sliding_window_view(bounds, 2)
    some = spans[:: len(spans) // 20 + 1]
    width = mode(len(_split(data[start:stop].decode(), sep)) for start, stop in some)
    widths = np.full(len(starts), width, np.int32)
    _refuse_too_wide(widths, rows)
    # Arrow's own blocks may end inside a quoted line break, and then lose half of it.
    cuts = np.searchsorted(bounds, [*range(0, len(data), _BLOCK_BYTES), len(data)])
    table = pa.concat_tables(
        _parsed(memoryview(data)[bounds[first] : bounds[stop]], sep, widths[first:stop])
        for first, stop in pairwise(np.unique(cuts))
    )
    _refuse_too_wide(widths, rows)
    places = np.where(widths == width, np.cumsum(widths == width) - 1, -1)
    return _not_blank(Records(data, sep, table, places, spans, widths, rows))


def _parsed(block: memoryview, sep: str, widths: np.ndarray) -> pa.Table:
    """The records that have the width expected of them. `widths` is corrected for the others."""

    def set_aside(misfit: csv.InvalidRow) -> str:
        widths[misfit.number - 1] = misfit.actual_columns
        return "skip"

    names = [str(at) for at in range(widths[0])]
    return csv.read_csv(
        pa.py_buffer(block),
        # On several threads, Arrow does not know the number of a misfit.
        csv.ReadOptions(column_names=names, block_size=len(block) + 1, use_threads=False),
        csv.ParseOptions(delimiter=sep, newlines_in_values=True, invalid_row_handler=set_aside),
        csv.ConvertOptions(column_types=dict.fromkeys(names, _TEXT), check_utf8=False),
    )


def _split(line: str, sep: str) -> list[str]:
    if '"' not in line:
        return line.split(sep)
    mark = re.escape(sep)
    found = re.findall(rf'{mark}(?:"((?:[^"]++|"")*+)"|([^{mark}]*))', sep + line)
    return [quoted.replace('""', '"') + bare for quoted, bare in found]


def _empty(length: int) -> pa.Array:
    return pa.repeat(pa.scalar("", _TEXT), length)


def _refuse_too_wide(widths: np.ndarray, rows: np.ndarray) -> None:
    if widths.max() > _MOST_COLUMNS:
        raise GlmkitError(
            f"Row {rows[widths.argmax()]} has over {_MOST_COLUMNS:,} cells, which is the limit.",
            say("Export fewer columns, or check the line ends and {sep=}."),
        )


def _starts(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The first byte and the line number of each record, since Arrow tells neither."""
    text = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(text[:-1] <= _CR)
    ends = ends[(text[ends] == _LF) | ((text[ends] == _CR) & (text[ends + 1] != _LF))]
    starts = np.append(0, ends + 1)[: len(text)]
    is_record = (text[starts] != _LF) & (text[starts] != _CR)
    if b'"' in data:  # After an odd number of quotes, a line goes on with the cell above.
        is_record &= np.searchsorted(np.flatnonzero(text == _QUOTE), starts) % 2 == 0
    return starts[is_record], np.flatnonzero(is_record) + 1


def blank_rows(columns: list[pa.ChunkedArray]) -> np.ndarray:
    """Which rows have nothing but spaces in all these columns."""
    is_blank = np.ones(len(columns[0]), bool)
    for column in columns:
        if is_blank.any():
            is_blank &= pc.equal(pc.utf8_trim_whitespace(column), "").to_numpy()
    return is_blank


def _not_blank(records: Records) -> Records:
    is_kept = records.places >= 0
    is_kept[is_kept] = ~blank_rows(records.table.columns)
    for record in np.flatnonzero(records.places < 0).tolist():
        is_kept[record] = any(records.cells(record))
    return records if is_kept.all() else records[is_kept]


def _well_quoted(data: bytes, sep: str) -> bytes:
    """The text with no spaces around quoted cells, and with loose quotes, as in 5'11", escaped.

    Arrow would let an open quote swallow the rows below it.
    """
    ends, cell = re.escape(sep).encode() + rb"\r\n", rb'"[^"]*+(?:""[^"]*+)*+"'
    sound = rb'[^"]*+(?:(?<![^%b])%b(?![^%b])[^"]*+)*+' % (ends, cell, ends)
    if b'"' not in data or re.fullmatch(sound, data):
        return data
    pad = b"" if sep == " " else b" *+"
    quoted = rb"%b(%b)%b(?![^%b])" % (pad, cell, pad, ends)
    loose = rb'[^%b"]*+"[^%b]*+' % (ends, ends)

    def mend(found: re.Match[bytes]) -> bytes:
        if found[1]:
            return found[1]
        if found[0].lstrip().startswith(b'"') and found[0].count(b'"') % 2:
            row = row_at(data, found.start())
            raise GlmkitError(f"A quote opens in row {row} and is not closed. Close or remove it.")
        return b'"%b"' % found[0].replace(b'"', b'""')

    return re.sub(rb"(?<![^%b])(?:%b|%b)" % (ends, quoted, loose), mend, data)
