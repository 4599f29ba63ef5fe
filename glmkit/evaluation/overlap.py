"""Whether some rows are a model's own. "held-out" is claimed only where the rows show it."""

from __future__ import annotations

import math
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from glmkit.engine.arrays import Arrays, Indicators
from glmkit.fitting.record import Record

Overlap: TypeAlias = Literal["training", "overlapping", "held-out", "unknown"]

_RARELY = 1e-3
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def overlap_by_rows(record: Record, arrays: Arrays, index: pd.Index) -> Overlap:
    """Compares what the model reads of each row, so types and other columns do not matter.

    Where columns have few values, new rows equal training rows too. There the index decides.
    """
    design = record.rows_for("Comparing rows")
    training, given = _hashes(design.held), _hashes(arrays)
    alike = len(training) == len(given) and np.array_equal(np.sort(training), np.sort(given))
    # Halves of a stratified split have the same outcomes, which are all that no terms read.
    if alike and (record.recipe.terms or index.isin(design.index).all()):
        return "training"
    matches = pd.Series(given).isin(training).to_numpy()
    if not matches.any():
        return "held-out"
    if _beyond_chance(matches, training):
        return "overlapping"
    labels, own_labels = (
        pd.util.hash_pandas_object(each).to_numpy() for each in (index, design.index)
    )
    shared = pd.Series(labels).isin(own_labels).to_numpy()
    same = pd.Series(labels[shared] * _MIXER + given[shared]).isin(own_labels * _MIXER + training)
    if shared.any() and same.all():
        return "overlapping"
    # An index that starts again from 0 says nothing of where its rows came from.
    unlabelled = _is_fresh(index) or (_is_fresh(design.index) and matches.all())
    return "unknown" if shared.any() or unlabelled else "held-out"


def overlap_by_totals(record: Record, rows: int, deviance: float) -> Overlap:
    """Where rows cannot be compared, all the training rows still give themselves away."""
    same = rows == record.counts.used and math.isclose(deviance, record.fit.deviance, rel_tol=1e-9)
    return "training" if same and record.recipe.terms else "unknown"


def _is_fresh(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))


def _beyond_chance(matches: NDArray[np.bool_], training: NDArray[np.uint64]) -> bool:
    """A new row equals some training row about as often as one training row equals another."""
    twins = int(pd.Series(training).duplicated(keep=False).sum())
    if twins == len(training):
        return False
    chance = special.betaincinv(twins + 1, len(training) - twins, 1 - _RARELY)
    return bool(special.bdtrc(matches.sum() - 1, len(matches), chance) < _RARELY)


def _hashes(arrays: Arrays) -> NDArray[np.uint64]:
    columns = [arrays.y, arrays.weights, arrays.offset]
    for part in arrays.parts:
        columns += [part.codes, part.values] if isinstance(part, Indicators) else [part]  # type: ignore[list-item]
    hashes = np.zeros(len(arrays), dtype=np.uint64)
    with np.errstate(over="ignore"):
        for values in columns:
            if values is not None:
                # Single precision forgives the last digits, which a trip through a file can change.
                hashes *= _MIXER
                hashes += (values.astype(np.float32) + np.float32(0)).view(np.uint32)
    return hashes
