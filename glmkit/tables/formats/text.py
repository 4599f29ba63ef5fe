"""Plain text. Its own characters are ASCII, which any terminal or log can take and line up."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import wcwidth

from glmkit.tables.formats import layout
from glmkit.tables.formats.layout import width
from glmkit.tables.grid import Grid
from glmkit.wording import printable

WIDTH = 80
_ROOM = 100  # Labels wrap only past this, since a wide table reads better than a broken one.


def render(table: Grid) -> bytes:
    return f"{plain(table)}\n".encode()


def plain(table: Grid) -> str:
    """The table as lines of text. Long labels and notes wrap; numbers never do."""
    body, right, spans = layout.shown(table), layout.numeric(table), layout.spans(table)
    sizes = layout.widths(table, body, room=_ROOM, gap=2)
    gap = " " * (3 if _extent(sizes, "   ") <= WIDTH else 2)
    for span in spans:
        sizes[span.start] += max(0, width(span.text) - _extent(sizes[span.start : span.stop], gap))
    rule = "-" * _extent(sizes, gap)
    measure = min(max(len(rule), WIDTH), _ROOM)

    lines = [*wrap(table.title, measure), rule] if table.title else [rule]
    if spans:
        over = [(span.text, _extent(sizes[span.start : span.stop], gap)) for span in spans]
        lines.append(gap.join(_centred(text, size) for text, size in over))
        lines.append(gap.join(("-" if text else " ") * size for text, size in over))
    lines += _lines(layout.headers(table), sizes, right, gap, indent=0)
    for i, (row, cells) in enumerate(zip(table.rows, body, strict=True)):
        if row.rule or i == 0:
            lines.append(rule)
        lines += _lines(cells, sizes, right, gap, indent=layout.INDENT * row.indent)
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


def paragraph(text: str) -> str:
    """Prose for a terminal. Its later lines hang, so that the next paragraph needs no gap."""
    return "\n".join(wrap(printable(text), WIDTH, hang="  "))


def _lines(
    cells: Sequence[layout.Shown], sizes: list[int], right: list[bool], gap: str, *, indent: int
) -> Iterator[str]:
    texts = [cell.text + " " * len(cell.pad) for cell in cells]
    # A label's later lines hang by one place, so that they pass for neither a row nor a level.
    label = wrap(texts[0], sizes[0] - indent, hang=" ")
    blocks = [[" " * indent + line for line in label]]
    blocks += map(wrap, texts[1:], sizes[1:])
    for parts in zip_longest(*blocks, fillvalue=""):
        yield gap.join(map(justified, parts, sizes, right))


def justified(text: str, size: int, right: bool) -> str:
    """Text filled with spaces to `size` places in a terminal."""
    fill = " " * (size - width(text))
    return fill + text if right else text + fill


def _centred(text: str, size: int) -> str:
    return justified(" " * ((size - width(text)) // 2) + text, size, False)


def _extent(sizes: Sequence[int], gap: str) -> int:
    return sum(sizes) + len(gap) * (len(sizes) - 1)
