"""The fields as a matrix of standardized numbers and indicators."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from glmkit.engine.arrays import Floats, Indices
from glmkit.errors import GlmkitError
from glmkit.imputation.field import Field

# Single precision halves the time and memory, and its error is far below that of a draw.
Singles: TypeAlias = NDArray[np.float32]

_SKEW = 1.0


@dataclass(frozen=True)
class Target:
    """A field with gaps, its `block` of the design's columns, and its `count` of observations."""

    position: int
    block: slice
    gaps: Indices
    seen: Indices
    count: float
    classes: Indices | None


def encode(fields: Sequence[Field], repeats: Floats) -> tuple[Singles, Indices, list[Target]]:
    """The design, the field of each column after its intercept, and the fields to impute."""
    blocks, targets, width = [np.ones((len(repeats), 1), np.float32)], [], 1
    for position, field in enumerate(fields):
        gaps, seen = np.flatnonzero(field.is_gap), np.flatnonzero(~field.is_gap)
        if not len(seen):
            raise GlmkitError("A column with no values cannot be imputed. Leave it out.")
        classes = None
        if field.levels:
            common = field.common_levels(repeats)
            ranks = np.full(field.levels, len(common) - 1)
            ranks[common] = np.arange(len(common))
            classes = ranks[field.values]
            # Doubled, an even split has the spread of a standardized number.
            block = (classes[:, None] == np.arange(1, len(common))) * np.float32(2)
        else:
            columns = _number_columns(field, seen, repeats[seen])
            block = np.zeros((len(repeats), len(columns)), np.float32)
            block[seen] = np.transpose(columns)
        blocks.append(block)
        width += block.shape[1]
        if len(gaps):
            place = slice(width - block.shape[1], width)
            targets.append(Target(position, place, gaps, seen, repeats[seen].sum(), classes))
    owners = np.repeat(range(len(fields)), [block.shape[1] for block in blocks[1:]])
    return np.hstack(blocks), owners, targets


def _number_columns(field: Field, seen: Indices, repeats: Floats) -> list[Floats]:
    """The observed numbers standardized and, if they are skewed, their normal scores too.

    A count or an amount often goes with other columns by its logarithm, which the scores resemble.
    """
    centre, scale = field.centre_and_scale()
    values = (field.values[seen] - centre) / scale
    deviations = values - np.average(values, weights=repeats)
    variance, third = np.average([deviations**2, deviations**3], axis=1, weights=repeats)
    if abs(third) <= _SKEW * variance**1.5:
        return [values]
    ranks = np.unique(values, return_inverse=True)[1]
    shares = np.bincount(ranks, repeats) / repeats.sum()
    return [values, ndtri(shares.cumsum() - shares / 2)[ranks]] if len(shares) > 2 else [values]
