"""What calamine does not tell of an ods workbook: its merged cells, and its size in advance."""

import re

from glmkit.errors import GlmkitError
from glmkit.reading.contents import cell_name

# calamine holds every cell from a sheet's first value to its last, and ends the process if they
# do not fit in memory.
_ALWAYS_READ, _MOST_SPARSE = 5_000_000, 100
_TAG = re.compile(rb"<table:(?:covered-)?(table|table-row|table-cell)(?=[\s/>])([^>]*)")
_COUNT = re.compile(rb'number-(\w+-\w+)="(\d+)"')


def merged_down(content: bytes) -> list[list[tuple[int, int, int]]]:
    """For each sheet, the column, first row and last row of each cell that is merged down.

    A sheet that would not fit in memory is refused.
    """
    sheets: list[list[tuple[int, int, int]]] = []
    row = column = width = filled = 0
    for kind, attributes in (tag.groups() for tag in _TAG.finditer(content)):
        counts = {name: int(count) for name, count in _COUNT.findall(attributes)}
        if kind == b"table":
            sheets.append([])
            row = width = 0
        elif kind == b"table-row":
            row, column = row + counts.get(b"rows-repeated", 1), 0
        else:
            column += counts.get(b"columns-repeated", 1)
            if b"value" not in attributes:
                continue
            filled, width = filled + 1, max(width, column)
            if row * width > max(_ALWAYS_READ, _MOST_SPARSE * filled):
                raise GlmkitError(
                    f"Cell {cell_name(row, width)} of sheet {len(sheets)} lies too far out for "
                    "so few values. Clear any stray cells, or save the table as CSV."
                )
            height = counts.get(b"rows-spanned", 1)
            if height > 1 and counts.get(b"columns-spanned", 1) == 1:
                sheets[-1].append((column, row, row + height - 1))
    return sheets
