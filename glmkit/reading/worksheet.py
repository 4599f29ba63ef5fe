"""What the reader needs of a sheet, whichever library opened it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeAlias

Rows: TypeAlias = dict[int, list[object]]  # By their numbers, from 1.


@dataclass(frozen=True)
class Sheet:
    """One sheet. Nothing is read from it until one of its functions is called."""

    title: str
    is_visible: bool
    values: Callable[[], Iterable[list[object]]]  # Each row from A1, with None for an empty cell.
    merged_down: Callable[[], Iterable[tuple[int, int, int]]]  # Column, first row and last row.
    # Refuses or mends the rows by what else the file says of them, and gives remarks on that.
    review: Callable[[Rows], list[str]] = lambda rows: []


def cell_name(row: int | str, column: int) -> str:
    """Such as B2."""
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(column)}{row}"
