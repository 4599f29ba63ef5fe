"""One table model, and a renderer for each format."""

from glmkit.tables.frames import from_frame
from glmkit.tables.grid import Column, Row
from glmkit.tables.rounding import (
    Cell,
    Interval,
    Number,
    absent,
    count,
    estimate,
    interval,
    number,
    p_value,
    percent,
)
from glmkit.tables.table import Table

__all__ = [
    "Cell",
    "Column",
    "Interval",
    "Number",
    "Row",
    "Table",
    "absent",
    "count",
    "estimate",
    "from_frame",
    "interval",
    "number",
    "p_value",
    "percent",
]
