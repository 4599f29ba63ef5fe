"""A table as a plain rectangle of values: a DataFrame, or CSV."""

from __future__ import annotations

import csv
import io
import math
import unicodedata
from dataclasses import replace

import pandas as pd

from glmkit.tables.formats import layout
from glmkit.tables.grid import Grid
from glmkit.tables.rounding import MISSING, Cell, Interval, Number, Statistic


def split_cells(table: Grid) -> Grid:
    """The same table with a column for each limit of an interval, and each part of a statistic."""
    columns, stacks = [], []
    for j, column in enumerate(table.columns):
        has_limits = any(isinstance(row.cells[j], Interval) for row in table.rows)
        first = " lower" * has_limits
        parts = [_parts(row.cells[j], first) for row in table.rows]
        for end in (first, " upper", " (% or SD)", " (Q1)", " (Q3)"):
            if end == first or any(end in each for each in parts):
                columns.append(replace(column, header=column.header + end))
                stacks.append([each.get(end, "") for each in parts])
    rows = [replace(row, cells=cells) for row, *cells in zip(table.rows, *stacks, strict=True)]
    return replace(table, columns=columns, rows=rows)


def _parts(cell: Cell, first: str) -> dict[str, Cell]:
    """By the end of each one's header."""
    if isinstance(cell, Interval):
        return {first: cell.low, " upper": cell.high}
    if not isinstance(cell, Statistic):
        return {first: cell}
    if isinstance(cell.beside, Interval):
        return {first: cell.main, " (Q1)": cell.beside.low, " (Q3)": cell.beside.high}
    return {first: cell.main, " (% or SD)": cell.beside}


def headers(table: Grid) -> list[str]:
    """One header for each column, led by its spanner."""
    return [": ".join(filter(None, (c.spanner, c.header))) for c in table.columns]


def frame(table: Grid) -> pd.DataFrame:
    """Numbers as numbers, and NaN where a column of them has none."""
    table = _rectangle(table)
    columns = {
        j: [_value(row.cells[j]) if numeric else row.cells[j] for row in table.rows]
        for j, numeric in enumerate(layout.numeric(table))
    }
    return pd.DataFrame(columns).set_axis(headers(table), axis="columns")


def render(table: Grid) -> bytes:
    table = _rectangle(table)
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(_field, headers(table)))
    writer.writerows(map(_field, row.cells) for row in table.rows)
    # Without the byte-order mark, Excel reads the file in the system's own code page.
    return buffer.getvalue().encode("utf-8-sig")


def _rectangle(table: Grid) -> Grid:
    """Rows that stand alone, even when sorted: a level's label carries its factor's name."""
    rows, group = [], ""
    for row, opens in zip(table.rows, layout.opens_group(table), strict=True):
        label, *rest = row.cells
        if not row.indent:
            group = label if isinstance(label, str) else ""
        elif group and isinstance(label, str):
            label = f"{group}: {label}"
        if not (opens and group) or any(rest):
            rows.append(replace(row, cells=[label, *rest]))
    return split_cells(replace(table, rows=rows))


def _value(cell: Cell) -> float | str:
    if isinstance(cell, Number) and cell.value is not None:
        return cell.value
    return cell if isinstance(cell, str) and cell else math.nan


def _field(cell: Cell) -> str:
    if isinstance(cell, Number) and cell.value is not None:
        # The space stops a spreadsheet from taking the minus sign for the start of a formula.
        return {math.inf: "Inf", -math.inf: " -Inf"}.get(cell.value, str(cell.value))
    if not isinstance(cell, str):
        cell = "" if cell.text == MISSING else cell.text
    return f"'{cell}" if starts_formula(cell) else cell


def starts_formula(text: str) -> bool:
    """In a spreadsheet. Japanese Excel also takes the full-width forms of these signs."""
    return unicodedata.normalize("NFKC", text.lstrip()[:1]) in ("=", "+", "-", "@")
