"""Plain text. Its own characters are ASCII, which any terminal or log can take and line up."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

import wcwidth

from glmkit.tables import layout
from glmkit.tables.layout import width

if TYPE_CHECKING:
    from glmkit.tables.table import Table

_ROOM = 100
_NARROWEST_NOTE = 60
_GAP = "   "


def render(table: Table) -> bytes:
    return f"{plain(table)}\n".encode()


def plain(table: Table) -> str:
    """The table as lines of text. Long labels and notes wrap; numbers never do."""
    body, right, spans = layout.shown(table), layout.numeric(table), layout.spans(table)
    sizes = layout.widths(table, body, room=_ROOM, gap=len(_GAP))
    for span in spans:
        sizes[span.start] += max(0, width(span.text) - _extent(sizes[span.start : span.stop]))
    rule = "-" * _extent(sizes)
    measure = min(max(len(rule), _NARROWEST_NOTE), _ROOM)

    lines = [*wrap(table.title, max(measure, 80)), rule] if table.title else [rule]
    if spans:
        over = [(span.text, _extent(sizes[span.start : span.stop])) for span in spans]
        lines.append(_GAP.join(_centred(text, size) for text, size in over))
        lines.append(_GAP.join(("-" if text else " ") * size for text, size in over))
    lines += _lines([column.header for column in table.columns], sizes, right, indent=0)
    for i, (row, cells) in enumerate(zip(table.rows, body, strict=True)):
        if row.rule or i == 0:
            lines.append(rule)
        texts = [cell.text + " " * len(cell.pad) for cell in cells]
        lines += _lines(texts, sizes, right, indent=layout.INDENT * row.indent)
    lines.append(rule)
    for note in table.notes:
        lines += wrap(note, measure)
    return "\n".join(line.rstrip() for line in lines)


def wrap(text: str, size: int, *, hang: str = "") -> list[str]:
    """Lines no wider than `size` in a terminal."""
    return (
        [text]
        if width(text) <= size
        else wcwidth.wrap(text, size, subsequent_indent=hang, break_on_hyphens=False)
    )


def _lines(
    texts: Sequence[str], sizes: Sequence[int], right: Sequence[bool], *, indent: int
) -> Iterator[str]:
    # A label's later lines hang by one place, so that they pass for neither a row nor a level.
    label = wrap(texts[0], sizes[0] - indent, hang=" ")
    blocks = [[" " * indent + line for line in label]]
    blocks += map(wrap, texts[1:], sizes[1:])
    for parts in zip_longest(*blocks, fillvalue=""):
        yield _GAP.join(map(justified, parts, sizes, right))


def justified(text: str, size: int, right: bool) -> str:
    """Text filled with spaces to `size` places in a terminal."""
    fill = " " * (size - width(text))
    return fill + text if right else text + fill


def _centred(text: str, size: int) -> str:
    return justified(" " * ((size - width(text)) // 2) + text, size, False)


def _extent(sizes: Sequence[int]) -> int:
    return sum(sizes) + len(_GAP) * (len(sizes) - 1)
