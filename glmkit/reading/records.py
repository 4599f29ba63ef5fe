"""Delimited text as records, which `pyarrow.csv` parses into columns of text."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.reading.decoding import row_at

_MOST_COLUMNS = 50_000
_BLOCK_BYTES = 4_000_000
_LF, _CR, _QUOTE = b'\n\r"'
_BLANK_CELL = r'[\s\v\pZ]*(?:"[\s\v\pZ]*"\s*)?'


@dataclass(frozen=True)
class Records:
    """Some of the records of a text."""

    lines: pa.LargeStringArray  # With their line ends.
    rows: np.ndarray  # The file's own numbers, from 1.
    sep: str
    has_quotes: bool

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: slice | np.ndarray) -> Self:
        lines = self.lines[chosen] if isinstance(chosen, slice) else self.lines.filter(chosen)
        return replace(self, lines=lines, rows=self.rows[chosen])

    def line(self, record: int) -> str:
        return self.lines[record].as_py().rstrip("\r\n")

    def cells(self, record: int) -> list[str]:
        """The cells of one record, without the spaces around them."""
        sep = re.escape(self.sep)
        found = re.findall(
            rf'{sep}(?:"((?:[^"]++|"")*+)"|([^{sep}]*))', self.sep + self.line(record)
        )
        return [(quoted.replace('""', '"') + bare).strip() for quoted, bare in found]

    def widths(self) -> np.ndarray:
        unquoted = pc.replace_substring_regex(self.lines, '"[^"]*"', "")
        return pc.count_substring(unquoted, self.sep).to_numpy() + 1

    def trimmed(self) -> Self:
        """Without line ends, or blank cells at the end."""
        blank_end = rf"(?:{re.escape(self.sep)}{_BLANK_CELL})*[\r\n]*$"
        return replace(self, lines=pc.replace_substring_regex(self.lines, blank_end, ""))

    def padded(self, counts: np.ndarray) -> Self:
        """Trimmed records with so many empty cells added to each, and line ends."""
        sep, end, nothing = pa.array([self.sep, "\n", ""], self.lines.type)
        lines = pc.binary_join_element_wise(self.lines, pc.binary_repeat(sep, counts), end, nothing)
        return replace(self, lines=lines)

    def columns(self, width: int, missing: Collection[str] = ()) -> list[pa.ChunkedArray]:
        """The cells as they were written. Raises `ArrowInvalid` if a record has another width."""
        _, offsets, data = self.lines.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(self) + 1, 8 * self.lines.offset)
        text, names = data[bounds[0] : bounds[-1]], list(map(str, range(width)))
        # Each block makes a chunk of each column, so a wide table needs larger ones.
        size = max(_BLOCK_BYTES * (1 + width // 200), np.diff(bounds).max())
        # Arrow loses half of a quoted CRLF that two of its blocks share.
        while _CR in np.frombuffer(text, np.uint8)[size - 1 :: size]:
            size += size // 50
        as_text = dict.fromkeys(names, pa.large_string())
        return csv.read_csv(
            text,
            csv.ReadOptions(column_names=names, block_size=size),
            csv.ParseOptions(delimiter=self.sep, newlines_in_values=self.has_quotes),
            csv.ConvertOptions(
                column_types=as_text,
                null_values=missing,
                strings_can_be_null=True,
                check_utf8=False,
            ),
        ).columns


def find_records(data: bytes, sep: str, rows: np.ndarray | None = None) -> Records:
    """The records that are not blank, numbered by line unless `rows` has a number for each."""
    data = _well_quoted(data, sep)
    starts, numbers = _starts(data)
    bounds = np.append(starts, len(data))
    lines = pa.LargeStringArray.from_buffers(len(starts), pa.py_buffer(bounds), pa.py_buffer(data))
    records = Records(lines, numbers if rows is None else rows, sep, b'"' in data)
    long = records[np.diff(bounds) >= _MOST_COLUMNS]
    if len(too_wide := long.rows[long.widths() > _MOST_COLUMNS]):
        raise GlmkitError(
            f"Row {too_wide[0]} has over {_MOST_COLUMNS:,} cells, which is the limit.",
            say("Export fewer columns, or check the line ends and {sep=}."),
        )
    blank = f"^{_BLANK_CELL}(?:{re.escape(sep)}{_BLANK_CELL})*$"
    first = np.frombuffer(data, np.int8)[starts]
    is_blank = (first <= _QUOTE) | (first == ord(sep))  # No other record can be.
    is_blank[is_blank] = pc.match_substring_regex(lines.filter(is_blank), blank)
    return records[~is_blank] if is_blank.any() else records


def _starts(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The first byte and the line number of each record, since Arrow tells neither."""
    text = np.frombuffer(data, np.uint8)
    blocks = range(0, len(text) + 1, _BLOCK_BYTES)  # So that no mask is as large as the text.
    ends = np.hstack(
        [at + np.flatnonzero(text[:-1][at : at + _BLOCK_BYTES] <= _CR) for at in blocks]
    )
    ends = ends[(text[ends] == _LF) | ((text[ends] == _CR) & (text[ends + 1] != _LF))]
    starts = np.append(0, ends + 1)[: len(text)]
    is_record = (text[starts] != _LF) & (text[starts] != _CR)
    if b'"' in data:  # After an odd number of quotes, a line goes on with the cell above.
        is_record &= np.searchsorted(np.flatnonzero(text == _QUOTE), starts) % 2 == 0
    return starts[is_record], np.flatnonzero(is_record) + 1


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
