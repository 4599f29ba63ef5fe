"""Columns that remember another's gaps, so that is.na() sees them after they are filled."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glmkit.data.cells import Cells


def mark_of(name: str) -> str:
    return f"is.na({name})"


def was_missing(cells: Cells, name: str) -> NDArray[np.bool_]:
    gaps = ~cells.complete([name])
    return gaps | (cells.numbers(mark_of(name)) != 0) if mark_of(name) in cells.frame else gaps


def marked(frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """The frame with a mark for each of these columns."""
    cells = Cells(frame)
    return frame.assign(**{mark_of(n): was_missing(cells, n) for n in names}) if names else frame


def with_marks(names: Iterable[str], columns: Container[str]) -> list[str]:
    """These names, and those of their marks that are among the columns."""
    names = list(names)
    return names + [mark for mark in map(mark_of, names) if mark in columns]
