"""Alignment, widths and spanners: the decisions that the formats share."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from wcwidth import wcswidth

from glmkit.tables.grid import Grid
from glmkit.tables.rounding import MISSING, Cell, Interval, Statistic

INDENT = 2
_NARROWEST_TEXT = 16
_AFTER_UNITS = re.compile(r"[<>-]?(?:[\d,]+|Inf)(.*)")
_MINUS = re.compile(r"(?<!\d)-")  # After a digit it is a hyphen, as in a date.
_FIGURES = re.compile(r"(?:[-+\d.,e%() ]|Inf)+")


class Shown(NamedTuple):
    """A cell's text, and the unseen characters after it that line it up with its column."""

    text: str
    pad: str = ""


class Span(NamedTuple):
    """The columns from `start` up to, but without, `stop`."""

    text: str
    start: int
    stop: int


def width(text: str) -> int:
    """The width in a terminal, where a Japanese character takes two places."""
    return len(text) if text.isascii() else wcswidth(text)


def typeset(text: str) -> str:
    """A number's text with the true signs for minus, infinity and no value."""
    if not _FIGURES.fullmatch(text):
        return text
    return ", ".join(
        "—" if part == MISSING else _MINUS.sub("−", part).replace("Inf", "∞")
        for part in text.split(", ")
    )


def numeric(table: Grid) -> list[bool]:
    """Which columns hold numbers, and so are set to the right."""
    return [
        any(not isinstance(row.cells[j], str) for row in table.rows)
        for j in range(len(table.columns))
    ]


def spans(table: Grid) -> list[Span]:
    """The upper header, blank stretches included; empty if no column has a spanner."""
    if not any(column.spanner for column in table.columns):
        return []
    found: list[Span] = []
    for text, group in groupby(column.spanner for column in table.columns):
        start = found[-1].stop if found else 0
        found.append(Span(text, start, start + len(list(group))))
    return found


def opens_group(table: Grid) -> list[bool]:
    """Which rows have indented rows below them, and so must not end a page."""
    rows = table.rows
    return [
        not row.indent and i + 1 < len(rows) and rows[i + 1].indent for i, row in enumerate(rows)
    ]


def shown(table: Grid) -> list[tuple[Shown, ...]]:
    """Each row's cells, numbers lined up on the decimal point and intervals on the comma."""
    columns = zip(*(row.cells for row in table.rows), strict=True)
    return list(zip(*map(_aligned, columns), strict=True))


def headers(table: Grid) -> list[Shown]:
    """The columns' headers. One such as "95% CI" is padded to stand over the commas."""
    found = []
    for j, column in enumerate(table.columns):
        tails = (_tail(row.cells[j]) for row in table.rows if isinstance(row.cells[j], Interval))
        longest = max(filter(None, tails), key=len, default="")
        found.append(Shown(column.header, longest[len(column.header.rpartition(" ")[2]) + 1 :]))
    return found


def widths(table: Grid, body: Sequence[Sequence[Shown]], *, room: int, gap: int) -> list[int]:
    """Each column's width in characters. Columns of text narrow until the table fits `room`."""
    sizes = [max(width(header.text) + len(header.pad), 1) for header in headers(table)]
    for row, cells in zip(table.rows, body, strict=True):
        for j, cell in enumerate(cells):
            indent = INDENT if row.indent and j == 0 else 0
            sizes[j] = max(sizes[j], indent + width(cell.text) + len(cell.pad))
    prose = [j for j, right in enumerate(numeric(table)) if not right]
    for j in prose:
        sizes[j] = min(sizes[j], room)
    for _ in range(sum(sizes) + gap * (len(sizes) - 1) - room if prose else 0):
        widest = max(prose, key=sizes.__getitem__)
        if sizes[widest] <= _NARROWEST_TEXT:
            break
        sizes[widest] -= 1
    return sizes


def _aligned(cells: Sequence[Cell]) -> list[Shown]:
    tails = [_tail(cell) for cell in cells]
    longest: dict[type, str] = {}
    for cell, tail in zip(cells, tails, strict=True):
        longest[type(cell)] = max(longest.get(type(cell), ""), tail or "", key=len)
    return [
        Shown(
            cell if isinstance(cell, str) else cell.text,
            "" if tail is None else longest[type(cell)][len(tail) :],
        )
        for cell, tail in zip(cells, tails, strict=True)
    ]


def _tail(cell: Cell) -> str | None:
    """What follows the point of alignment; None for words."""
    if isinstance(cell, str | Statistic):
        return None
    if isinstance(cell, Interval):
        return None if cell.text == cell.low.text else cell.high.text
    match = _AFTER_UNITS.fullmatch(cell.text)
    return match[1] if match else None
