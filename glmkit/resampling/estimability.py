"""Which rows a resample's model can predict.

A resample that lacks a level has a relation among its columns that the rows of that level break.
Their predictions would depend on which level is the reference, so they get none.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from glmkit.engine.arrays import Arrays, Floats, Indices
from glmkit.engine.blocks import Block
from glmkit.engine.gram_factor import GramFactor
from glmkit.engine.matrix import Matrix
from glmkit.engine.mixture import Mixture, predictor_of
from glmkit.engine.rows import for_each_row
from glmkit.families import Family
from glmkit.fitting.aliases import breaks

_ROUNDING = 1e-6


def broken_relations(
    resample: GramFactor, whole: GramFactor, sets: Iterable[Indices], width: int
) -> Floats:
    """The combinations of each set's columns that are zero in the resample, but not in all rows."""
    found = []
    for columns in () if resample.plain else sets:
        basis = resample.basis(columns)
        aliased = np.setdiff1d(columns, basis)
        partners = resample.partners(basis, aliased) if aliased.size and basis.size else None
        for column, its in zip(aliased, partners or [{}] * len(aliased), strict=True):
            relation = np.zeros(width)
            relation[[column, *its]] = [-1, *its.values()]
            left = np.linalg.norm(whole.factor[:, :width] @ relation)
            if left > _ROUNDING * np.abs(relation) @ whole.norms[:width]:
                found.append(relation)
    return np.reshape(found, (len(found), width))


def predictable_part(
    family: Family, arrays: Arrays, model: Floats | Mixture, relations: Floats
) -> Floats:
    """The linear predictor without any offset, and NaN in the rows that break a relation."""

    def of_block(matrix: Matrix, block: Block) -> Floats:
        eta = predictor_of(family, matrix, model, block)
        if block.offset is not None:
            eta -= block.offset
        if len(relations):
            eta[..., breaks(relations, matrix).any(axis=0)] = np.nan
        return eta

    return for_each_row(arrays, of_block)
