"""What a table holds, and every format draws."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from glmkit.errors import GlmkitError
from glmkit.tables.rounding import Cell, Interval, Number
from glmkit.wording import printable


@dataclass(frozen=True)
class Column:
    """A column's header. Neighbours with the same `spanner` share it as an upper header."""

    header: str
    spanner: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "header", printable(self.header))
        object.__setattr__(self, "spanner", printable(self.spanner))


@dataclass(frozen=True)
class Row:
    """A row of a table: its cells from the left, with blanks for any that it lacks.

    Rows with `indent` belong to the last row without it, as levels do to their factor.
    `rule` draws a line above the row.
    """

    cells: Sequence[Cell]
    indent: bool = False
    rule: bool = False

    def __post_init__(self) -> None:
        cells = (c if isinstance(c, Number | Interval) else printable(c) for c in self.cells)
        object.__setattr__(self, "cells", tuple(cells))


@dataclass(frozen=True, repr=False)
class Grid:
    columns: Sequence[Column]
    rows: Sequence[Row]
    title: str = ""
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        size = len(self.columns)
        if not size or any(len(row.cells) > size for row in self.rows):
            raise GlmkitError("A table needs at least one column, and a column for every cell.")
        rows = (
            replace(row, cells=(*row.cells, *[""] * blanks))
            if (blanks := size - len(row.cells))
            else row
            for row in self.rows
        )
        object.__setattr__(self, "columns", tuple(self.columns))
        object.__setattr__(self, "rows", tuple(rows))
        object.__setattr__(self, "title", printable(self.title))
        object.__setattr__(self, "notes", tuple(map(printable, self.notes)))
