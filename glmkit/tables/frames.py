"""A Table from a plain DataFrame."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
from pandas.api.types import is_float_dtype, is_integer_dtype

from glmkit.tables.grid import Column, Row
from glmkit.tables.rounding import Cell, count, number
from glmkit.tables.table import Table


def from_frame(
    frame: pd.DataFrame,
    *,
    title: str = "",
    notes: Sequence[str] = (),
    formats: Mapping[str, Callable[[Any], Cell]] | None = None,
) -> Table:
    """A frame's columns, without its index, each with digits that suit its values.

    Args:
        frame: Any frame.
        title, notes: The text above and below.
        formats: A kind of cell for chosen columns, as in `{"p": p_value}`.

    Returns:
        A `Table`.
    """
    columns = []
    for name, values in frame.items():
        make = (formats or {}).get(name) or _kind(values)
        gaps = values.isna()
        columns.append([make(None if gap else v) for v, gap in zip(values, gaps, strict=True)])
    rows = [Row(cells) for cells in zip(*columns, strict=True)]
    return Table([Column(str(name)) for name in frame.columns], rows, title, notes)


def _kind(values: pd.Series) -> Callable[[Any], Cell]:
    if not (is_integer_dtype(values) or is_float_dtype(values)):
        return lambda value: "" if value is None else str(value)
    sizes = values.dropna().astype(float).abs()
    sizes = sizes[sizes < math.inf]
    if (sizes % 1 == 0).all():
        # Years read badly with a separator.
        return count if sizes.max() >= 10_000 else partial(number, digits=0)
    return partial(number, digits=2 if sizes[sizes > 0].median() >= 10 else 3)
