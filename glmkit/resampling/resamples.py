"""Which rows each resample and each fold holds. The seed and a number fix every one of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from glmkit.design import Design
from glmkit.engine.arrays import Indices


@dataclass(frozen=True, eq=False)
class Sampler:
    """Draws whole units: rows, or the clusters that a column names."""

    units: Indices  # of each row
    strata: Indices  # of each unit; folds take equal shares of a stratum
    seed: int

    @classmethod
    def of(cls, design: Design, groups: str | None, seed: int) -> Sampler:
        y = design.held.y
        units = np.arange(len(y)) if groups is None else design.clusters(groups)
        strata = np.zeros(units.max() + 1, dtype=np.intp)
        if design.recipe.response.family.has_classes:
            strata[:] = np.rint(y[np.unique(units, return_index=True)[1]])
        return cls(units, strata, seed)

    @property
    def size(self) -> int:
        return len(self.strata)

    def counts(self, number: int) -> Indices:
        """How often each row comes up in a bootstrap resample."""
        drawn = np.random.default_rng([self.seed, number]).integers(self.size, size=self.size)
        return np.bincount(drawn, minlength=self.size)[self.units]

    def folds(self, count: int, repeat: int) -> Indices:
        """The fold of each row, in one repeat of cross-validation."""
        order = np.random.default_rng([self.seed, repeat, 1]).permutation(self.size)
        order = order[np.argsort(self.strata[order], kind="stable")]
        folds = np.empty(self.size, dtype=np.intp)
        folds[order] = np.arange(self.size) % count
        return folds[self.units]
