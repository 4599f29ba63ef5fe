"""One pass over a block of delimited text.

pandas pads short rows, drops leading zeros and keeps no line numbers, all in silence. This pass,
far cheaper than parsing, finds what it would hide.
"""

from typing import NamedTuple

import numpy as np

from glmkit.reading.bits import BitCounts, Bits, after, before, odd_so_far, pack, places, switch_on

_LF, _CR, _EXCLAMATION, _QUOTE, _ZERO, _NINE = b'\n\r!"09'


class LooseQuoteError(Exception):
    """A quote that does not open or close a cell, such as the inch mark in 5'11"."""


class Scan(NamedTuple):
    """Each array but the last has one entry for each record."""

    stops: np.ndarray
    widths: np.ndarray
    lines: np.ndarray
    filled: np.ndarray  # Whether it holds more than separators, spaces and quotes.
    zero_led: np.ndarray  # Columns in which some cell starts like 007.


def scan(data: memoryview, sep: int, start: int, stop: int) -> Scan:
    block = np.frombuffer(data[start:stop], np.uint8)
    seps, breaks, signs = pack(block == sep), pack(block == _LF), pack(block <= _QUOTE)
    leads = gaps = seps | signs
    quoted = None
    if not np.array_equal(signs, breaks):
        line_ends = breaks
        if _holds(block, _CR):
            returns = pack(block == _CR)
            breaks, line_ends = breaks | returns & ~before(breaks), breaks | returns
        if _holds(block, _QUOTE):
            quoted = _quoted(pack(block == _QUOTE), seps | line_ends, len(block))
            seps &= ~quoted
        # A space within a cell, as in 12 05:30, leads no number.
        leads = gaps & (seps | breaks | after(gaps))
    switch_on(breaks, len(block) - 1)
    stops = places(breaks if quoted is None else breaks & ~quoted) + 1
    has_long_cells = quoted is not None and (breaks & quoted).any()
    lines = _counts(breaks, stops) if has_long_cells else np.ones(len(stops), np.int8)

    sep_counts = BitCounts(seps)
    at_bounds = np.append(np.int32(0), sep_counts.before(stops))
    zeros = _zero_led(block, seps, leads)
    columns = sep_counts.before(zeros) - at_bounds[np.searchsorted(stops, zeros, side="right")]
    zero_led = np.flatnonzero(np.bincount(columns))
    filled = _filled(block, sep, gaps, stops)
    return Scan(start + stops, np.diff(at_bounds) + 1, lines, filled, zero_led)


def _holds(block: np.ndarray, byte: int) -> bool:
    """Searching the block as one string takes a quarter of the time of making a mask."""
    return np.strings.find(block.view(f"S{len(block)}"), bytes([byte]))[0] >= 0


def _counts(bits: Bits, stops: np.ndarray) -> np.ndarray:
    """How many are set in each record."""
    return np.diff(BitCounts(bits).before(stops), prepend=0)


def _quoted(quotes: Bits, cell_ends: Bits, length: int) -> Bits:
    """The bytes of quoted cells, from the opening quote up to the closing one."""
    inside, edges = odd_so_far(quotes), cell_ends | quotes
    switch_on(edges, length)
    if inside[-1] >> 63 or (quotes & ~(inside & after(edges) | ~inside & before(edges))).any():
        raise LooseQuoteError
    return inside


def _zero_led(block: np.ndarray, seps: Bits, leads: Bits) -> np.ndarray:
    """The places just after a lead that hold a zero and then a digit."""
    zeros = pack(block == _ZERO) & after(leads) & before(pack(block >= _ZERO) & ~seps)
    found = places(zeros) if zeros.any() else np.empty(0, np.intp)
    return found[block[found + 1] <= _NINE]


def _filled(block: np.ndarray, sep: int, gaps: Bits, stops: np.ndarray) -> np.ndarray:
    first = block.take(np.append(0, stops[:-1]))
    if (filled := (first > _QUOTE) & (first != sep)).all():
        return filled
    # The gaps take in every byte up to the quote, of which only the exclamation mark is ink.
    if sep != _EXCLAMATION and _holds(block, _EXCLAMATION):
        gaps = gaps & ~pack(block == _EXCLAMATION)
    return _counts(~gaps, stops) > 0
