"""A Markdown pipe table, as GitHub and Pandoc read it."""

import re

from glmkit.tables.formats import flat, layout, text
from glmkit.tables.grid import Grid
from glmkit.tables.rounding import Cell

# An underscore inside a word and "<" before a digit mean nothing, so they stay easy to read.
_MARKUP = re.compile(r"[\\`*\[\]|&$~^#@{]|<(?!\d[\d.]*(?:\s|$))|(?<![^\W_])_|_(?![^\W_])")
_AUTOLINK = re.compile(r":(?=//|\w+:)|(?<=www)\.", re.IGNORECASE)
_BLOCK = re.compile(r"^(?=[-+>=:])|^\d+(?=[.)](?:\s|$))")


def render(table: Grid) -> bytes:
    right = layout.numeric(table)
    # A pipe table has a single header row, so each header carries its spanner.
    grid = [[_escape(header) for header in flat.headers(table)]]
    for row in table.rows:
        label, *rest = map(_cell, row.cells)
        grid.append(["&emsp;" * row.indent + label, *rest])
    sizes = [max(3, *map(layout.width, column)) for column in zip(*grid, strict=True)]
    rules = ["-" * (n - 1) + (":" if r else "-") for n, r in zip(sizes, right, strict=True)]
    grid.insert(1, rules)
    lines = [f"| {' | '.join(map(text.justified, cells, sizes, right))} |" for cells in grid]
    title = [f"**{_escape(table.title.strip())}**"] if table.title.strip() else []
    notes = [_BLOCK.sub(r"\g<0>\\", _escape(note.strip())) for note in table.notes]
    return ("\n\n".join([*title, "\n".join(lines), *notes]) + "\n").encode()


def _cell(cell: Cell) -> str:
    return _escape(cell if isinstance(cell, str) else layout.typeset(cell.text))


def _escape(words: str) -> str:
    return _AUTOLINK.sub(r"\\\g<0>", _MARKUP.sub(r"\\\g<0>", words))
