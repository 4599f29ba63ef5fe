"""A covariance that does not trust the family's variance, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from glmkit.engine.arrays import Floats


@dataclass(frozen=True, eq=False)
class RobustCovariance:
    """`root` has a row for each coefficient, and its product with itself is the covariance."""

    root: Floats
    df: Any  # of its t tests: one number, or an array with one for each. Infinite for z tests
    kind: str | None = None  # "HC0" to "HC3"; None for the usual form with clusters or sampling
    cluster: str | None = None
    clusters: int | None = None
