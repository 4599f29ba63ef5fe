"""Which rows each resample and each fold holds. The seed and a number fix every one of them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glmkit.design import Design
from glmkit.design.cells import check_names, places_of
from glmkit.design.roles import BINOMIAL, SEVERAL_CLASSES
from glmkit.design.wording import shown
from glmkit.engine.arrays import Indices
from glmkit.errors import GlmkitError


@dataclass(frozen=True, eq=False)
class Sampler:
    """Draws whole units: rows, or the clusters that a column names."""

    units: Indices  # of each row
    strata: Indices  # of each unit; folds take equal shares of a stratum
    seed: int

    @classmethod
    def of(cls, design: Design, groups: str | None, seed: int) -> Sampler:
        assert design.arrays is not None
        y = design.arrays.y
        units = np.arange(len(y)) if groups is None else _clusters(design, groups)
        strata = np.zeros(units.max() + 1, dtype=np.intp)
        if design.recipe.response.family in (*BINOMIAL, *SEVERAL_CLASSES):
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


def _clusters(design: Design, name: str) -> Indices:
    frame = design.table.frame
    places = places_of(frame)
    check_names([name], places)
    column = frame.iloc[design.positions, places[name]]
    try:
        codes, clusters = pd.factorize(column)
    except TypeError as error:
        raise GlmkitError(
            f"The groups column {name!r} holds neither numbers nor labels. Give each row the "
            "name or number of its cluster."
        ) from error
    if codes.min() < 0:
        raise GlmkitError(
            f"The groups column {name!r} is missing in row {shown(column.index[codes.argmin()])}. "
            "Give that row a cluster, or leave it out and select again."
        )
    if len(clusters) < 2:
        raise GlmkitError(
            f"The groups column {name!r} is {shown(clusters[0])} in every row used, so there is "
            "nothing to resample. Name a column with many clusters, or leave out groups=."
        )
    return codes
