"""The relations between columns that hold in every row of a fit."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats
from glmkit.engine.matrix import Matrix
from glmkit.fitting.record import Record


def alias_relations(record: Record) -> Floats:
    """For each aliased column, the combination of columns that is zero in the rows used."""
    aliases = record.fit.aliases
    relations = np.zeros((len(aliases), len(record.recipe.labels)))
    for row, (column, partners) in zip(relations, aliases.items(), strict=True):
        row[[column, *partners]] = [-1, *partners.values()]
    return relations


def broken_aliases(record: Record, matrix: Matrix) -> NDArray[np.bool_]:
    """For each relation, the rows where it fails, and so where the fit cannot speak."""
    return breaks(alias_relations(record), matrix)


def breaks(relations: Floats, matrix: Matrix) -> NDArray[np.bool_]:
    """For each combination of columns, the rows where it is not zero."""
    sizes = np.abs(relations) @ np.abs(matrix.extremes()).max(axis=0)
    return np.abs(matrix.times(relations)) > 1e-6 * sizes[:, None]
