"""The sheets of an xls or ods workbook, by python-calamine."""

import io
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from glmkit.errors import GlmkitError
from glmkit.reading.contents import Sheet
from glmkit.reading.unpacking import library_for

LOCKED = "The workbook has a password. Save it without one."


def sheets(data: bytes, merged: list[list[tuple[int, int, int]]] | None = None) -> list[Sheet]:
    """The worksheets, in their order. For ods, `merged` must give each one's merged cells."""
    with library_for("xls or ods"):
        import python_calamine as calamine

        try:
            book = calamine.load_workbook(io.BytesIO(data))
        except calamine.PasswordError:
            raise GlmkitError(LOCKED) from None

    @cache
    def sheet(title: str) -> Any:
        return book.get_sheet_by_name(title, load_merged_cells=merged is None)

    def values(title: str) -> Iterator[list[object]]:
        # Rows start at the top of the sheet, but at its first filled column.
        margin: list[object] = [None] * (sheet(title).start or (0, 0))[1]
        for row in sheet(title).iter_rows(preserve_errors=True, empty_as_none=True):
            yield margin + [_value(cell) for cell in row] if row.count(None) < len(row) else []

    def merged_down(title: str) -> list[tuple[int, int, int]]:
        if merged is not None:
            return merged[book.sheet_names.index(title)]
        ranges = sheet(title).merged_cell_ranges
        return [
            (left + 1, top + 1, end + 1) for (top, left), (end, right) in ranges if left == right
        ]

    return [
        Sheet(
            about.name,
            about.visible == calamine.SheetVisibleEnum.Visible,
            partial(values, about.name),
            partial(merged_down, about.name),
        )
        for about in book.sheets_metadata
        if about.typ == calamine.SheetTypeEnum.WorkSheet
    ]


def _value(cell: Any) -> object:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return int(cell)  # These formats store every number as a float.
    return getattr(cell, "value", cell)  # An error's value is its text, such as #REF!.
