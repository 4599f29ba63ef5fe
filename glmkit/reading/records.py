"""Where the records of delimited text lie."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import Self

import numpy as np

from glmkit.errors import GlmkitError
from glmkit.reading.scan import LooseQuoteError, Scan, scan
from glmkit.reading.source import row_at
from glmkit.threads import spread

_BLOCK_BYTES = 2 << 20
_RUN_RECORDS = 50_000
_LINE_END = re.compile(rb"\r\n?|\n|\Z")


@dataclass(frozen=True)
class Records:
    """The records that are not blank. Each array has one entry for each record."""

    data: memoryview
    sep: str
    starts: np.ndarray
    stops: np.ndarray
    widths: np.ndarray
    rows: np.ndarray  # The file's own numbers, from 1.
    zero_led: frozenset[int]  # Columns in which some cell starts like 007.

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: slice | np.ndarray) -> Self:
        starts, stops = self.starts[chosen], self.stops[chosen]
        return replace(
            self, starts=starts, stops=stops, widths=self.widths[chosen], rows=self.rows[chosen]
        )

    def cells(self, record: int) -> list[str]:
        """The cells of one record, without the spaces around them."""
        text = str(self.data[self.starts[record] : self.stops[record]], "utf-8")
        if '"' not in text:
            return [cell.strip() for cell in text.split(self.sep)]
        sep = re.escape(self.sep)
        found = re.findall(rf'{sep}(?:"((?:[^"]++|"")*+)"|([^{sep}]*))', self.sep + text)
        return [(quoted.replace('""', '"') + bare).strip() for quoted, bare in found]

    def lines(self) -> list[str]:
        """Each record's text, without its line end."""
        spans = zip(self.starts.tolist(), self.stops.tolist(), strict=True)
        return [str(self.data[start:stop], "utf-8").rstrip("\r\n") for start, stop in spans]

    def last_bytes(self) -> np.ndarray:
        """Each record's last byte before its line end."""
        text, at = np.frombuffer(self.data, np.uint8), self.stops - 1
        for line_end in b"\n\r":
            at -= text[at] == line_end
        return text[at]

    def runs(self) -> Iterator[memoryview]:
        """The text of the records, without what lies between them."""
        for at in range(0, len(self), _RUN_RECORDS):
            starts, stops = self.starts[at : at + _RUN_RECORDS], self.stops[at : at + _RUN_RECORDS]
            run = self.data[starts[0] : stops[-1]]
            if not np.array_equal(starts[1:], stops[:-1]):
                lengths = np.diff(np.column_stack([starts, stops]).ravel())
                is_kept = np.repeat(np.arange(len(lengths)) % 2 == 0, lengths)
                run = np.frombuffer(run, np.uint8)[is_kept].data
            yield run


def find_records(data: memoryview, sep: str, *, count_lines: bool) -> Records:
    """Rows are numbered by line as in an editor, or else by record as in a spreadsheet."""
    try:
        blocks = _scan_in_blocks(data, ord(sep))
    except LooseQuoteError:
        return find_records(_requoted(data, sep), sep, count_lines=count_lines)
    stops, *others = zip(*blocks, strict=True)
    bounds, widths, lines, filled, zero_led = spread(np.concatenate, [([0], *stops), *others])
    has_long_cells = count_lines and lines.max() > 1
    rows = np.cumsum(lines) - lines + 1 if has_long_cells else np.arange(1, len(bounds))
    found = Records(data, sep, bounds[:-1], bounds[1:], widths, rows, frozenset(zero_led.tolist()))
    return found if filled.all() else found[filled]


def _scan_in_blocks(data: memoryview, sep: int) -> list[Scan]:
    cuts = [0]
    while cuts[-1] < len(data):
        line_end = _LINE_END.search(data, cuts[-1] + _BLOCK_BYTES)
        cuts.append(line_end.end() if line_end else len(data))
    with suppress(LooseQuoteError):
        return spread(lambda span: scan(data, sep, *span), [*pairwise(cuts)])
    # A cut may have fallen in a quoted cell of several lines.
    blocks = np.split(np.frombuffer(data, np.uint8), cuts[:-1])
    is_whole = np.cumsum([np.count_nonzero(block == ord('"')) for block in blocks]) % 2 == 0
    is_whole[-1] = True
    return spread(lambda span: scan(data, sep, *span), [*pairwise(compress(cuts, is_whole))])


def _requoted(data: memoryview, sep: str) -> memoryview:
    """The text with no spaces around quoted cells, and with loose quotes made literal."""
    ends = re.escape(sep).encode() + rb"\r\n"
    pad = b"" if sep == " " else b" *+"
    quoted = rb'%b("(?:[^"]++|"")*+")%b(?![^%b])' % (pad, pad, ends)
    loose = rb'[^%b"]*+"[^%b]*+' % (ends, ends)

    def mend(cell: re.Match[bytes]) -> bytes:
        if cell[1]:
            return cell[1]
        if cell[0].lstrip().startswith(b'"') and cell[0].count(b'"') % 2:
            row = row_at(data, cell.start())
            raise GlmkitError(f"A quote opens in row {row} and is not closed. Close or remove it.")
        return b'"%b"' % cell[0].replace(b'"', b'""')

    return memoryview(re.sub(rb"(?<![^%b])(?:%b|%b)" % (ends, quoted, loose), mend, data))
