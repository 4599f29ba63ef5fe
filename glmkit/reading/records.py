"""Where the records of delimited text lie.

pandas pads short rows, drops leading zeros and keeps no line numbers, all in silence. One pass
over the bytes, far cheaper than parsing them, finds what it would hide.
"""

import re
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from glmkit.errors import GlmkitError
from glmkit.reading.source import row_at

_BLOCK_BYTES = 1 << 20
_LF, _CR, _SPACE, _QUOTE, _ZERO = b'\n\r "0'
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
    zero_led: frozenset[int]  # Columns in which some word starts like 007.

    def cells(self, record: int) -> list[str]:
        """The cells of one record, without the spaces around them."""
        text = str(self.data[self.starts[record] : self.stops[record]], "utf-8")
        sep = re.escape(self.sep)
        found = re.findall(rf'{sep}(?:"((?:[^"]++|"")*+)"|([^{sep}]*))', self.sep + text)
        return [(quoted.replace('""', '"') + bare).strip() for quoted, bare in found]

    def text(self, header: bytes, chosen: np.ndarray) -> bytes:
        """A header and the chosen records, end to end."""
        starts, stops = self.starts[chosen], self.stops[chosen]
        gaps = np.flatnonzero(starts[1:] != stops[:-1])
        runs = zip(starts[np.r_[0, gaps + 1]], stops[np.r_[gaps, -1]], strict=True)
        return b"".join([header, *(self.data[start:stop] for start, stop in runs)])


class _LooseQuoteError(Exception):
    """A quote that does not open or close a cell, such as the inch mark in 5'11"."""


def find_records(data: memoryview, sep: str, pool: Executor, *, count_lines: bool) -> Records:
    """Rows are numbered by line as in an editor, or else by record as in a spreadsheet."""
    try:
        spans = pairwise(_cuts(data, pool))
        blocks = list(pool.map(lambda span: _scan(data, ord(sep), *span), spans))
    except _LooseQuoteError:
        return find_records(_requoted(data, sep), sep, pool, count_lines=count_lines)
    stops, widths, lines, filled, zero_led = pool.map(np.concatenate, zip(*blocks, strict=True))
    bounds = np.concatenate([[0], stops])
    rows = np.arange(1, len(stops) + 1)
    if count_lines and lines.max() > 1:
        rows = np.cumsum(lines) - lines + 1
    kept = slice(None) if filled.all() else filled
    columns = frozenset(zero_led.tolist())
    return Records(data, sep, bounds[:-1][kept], stops[kept], widths[kept], rows[kept], columns)


def _cuts(data: memoryview, pool: Executor) -> list[int]:
    """Offsets that part the text into blocks of whole records, small enough to stay in cache."""
    cuts = [0]
    while cuts[-1] < len(data):
        line_end = _LINE_END.search(data, cuts[-1] + _BLOCK_BYTES)
        cuts.append(line_end.end() if line_end else len(data))
    blocks = np.split(np.frombuffer(data, np.uint8), cuts[:-1])
    is_quoted = np.cumsum([*pool.map(lambda block: np.count_nonzero(block == _QUOTE), blocks)]) % 2
    if is_quoted[-1]:
        raise _LooseQuoteError
    return np.array(cuts)[is_quoted == 0].tolist()


def _scan(data: memoryview, sep: int, start: int, stop: int) -> tuple[np.ndarray, ...]:
    """Each record's end, cells, lines and whether it is filled; and the columns like 007."""
    block = np.frombuffer(data[start:stop], np.uint8)
    is_sep, is_break, is_gap = block == sep, block == _LF, block <= _QUOTE
    has_more_than_breaks = np.count_nonzero(is_gap) > np.count_nonzero(is_break)
    is_gap |= is_sep
    if has_more_than_breaks:
        is_break[:-1] |= (block[:-1] == _CR) & ~is_break[1:]
    is_break[-1] = True
    line_ends = _places(is_break) + 1
    lines = np.ones(len(line_ends), np.int32)
    if has_more_than_breaks and len(quotes := np.flatnonzero(block == _QUOTE)):
        outside = _outside_quotes(block, quotes, sep)
        is_sep &= outside
        last_lines = np.flatnonzero(outside[line_ends - 1])
        line_ends, lines = line_ends[last_lines], np.diff(last_lines, prepend=-1)
    bounds = np.concatenate([[0], line_ends])

    is_zero_led = block[:-1] == _ZERO
    is_zero_led &= block[1:] - _ZERO < 10
    is_zero_led[1:] &= is_gap[:-2]
    zeros = np.flatnonzero(is_zero_led)
    counts = _count_before(is_sep, np.concatenate([bounds, zeros]))
    seps, seps_at_zeros = counts[: len(bounds)], counts[len(bounds) :]
    zero_led = seps_at_zeros - seps[np.searchsorted(bounds, zeros, side="right") - 1]
    filled = ~is_gap[bounds[:-1]]
    if not filled.all():
        is_ink = (block > _SPACE) & (block != sep) & (block != _QUOTE)
        filled = np.diff(_count_before(is_ink, bounds)) > 0
    return start + line_ends, np.diff(seps) + 1, lines, filled, np.unique(zero_led)


def _outside_quotes(block: np.ndarray, quotes: np.ndarray, sep: int) -> np.ndarray:
    """A mask of the bytes that are in no quoted cell."""
    beside = np.r_[quotes[::2] - 1, quotes[1::2] + 1]
    beside = beside[(beside >= 0) & (beside < len(block))]
    if not np.isin(block[beside], [sep, _LF, _CR, _QUOTE], kind="table").all():
        raise _LooseQuoteError
    return np.repeat(np.arange(len(quotes) + 1) % 2 == 0, np.diff(np.r_[0, quotes, len(block)]))


def _packed(mask: np.ndarray) -> np.ndarray:
    """A mask as bits, padded with at least one empty word of 64."""
    bits = np.packbits(mask, bitorder="little")
    return np.concatenate([bits, np.zeros(16 - len(bits) % 8, np.uint8)])


def _places(mask: np.ndarray) -> np.ndarray:
    """`np.flatnonzero`, which is faster 16 bytes at a time if no two places share those."""
    words = _packed(mask).view("<u2")
    found = np.flatnonzero(words != 0)
    if len(found) < np.count_nonzero(mask):
        return np.flatnonzero(mask)
    return found * 16 + np.bitwise_count(words[found] - 1)


def _count_before(mask: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The sum of `mask[:p]` for each position, counted 64 bytes at a time."""
    words = _packed(mask).view("<u8")
    totals = np.cumsum(np.bitwise_count(words), dtype=np.int64)
    word, bit = positions >> 6, (positions & 63).astype(np.uint64)
    return totals[word] - np.bitwise_count(words[word] >> bit)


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
