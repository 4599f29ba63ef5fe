"""A covariance that does not trust the family's variance, as plain data."""

from __future__ import annotations

from dataclasses import dataclass

from glmkit.engine.arrays import Floats


@dataclass(frozen=True, eq=False)
class RobustCovariance:
    """`root` has a row for each coefficient, and its product with itself is the covariance."""

    root: Floats
    df: float  # of the t tests that go with it; infinite for z tests
    kind: str | None = None  # "HC0" to "HC3"; None for the usual form with clusters or sampling
    cluster: str | None = None
    clusters: int | None = None
