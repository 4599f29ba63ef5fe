"""A digest that tells whether two models were fitted to the same rows."""

from __future__ import annotations

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells
from glmkit.engine.arrays import Arrays
from glmkit.fitting.record import Record


def fingerprint(record: Record) -> str | None:
    """Of each used row's index label, response, weight and trials, in any order or partitioning.

    It is the same for two models whose likelihoods can be compared, whatever their terms.
    """
    if record.design is None:
        return record.fingerprint
    total = record.rows_for("A fingerprint").scan(_hash_sum)
    return f"{total % 2**64:016x}"


def _hash_sum(cells: Cells, arrays: Arrays) -> int:
    # A proportion whose weights are its trials is the same data as successes out of trials.
    weights = 1.0 if arrays.weights is None else arrays.weights
    trials = weights if arrays.trials is None else arrays.trials
    rows = pd.DataFrame(
        {"y": arrays.y + 0.0, "weights": weights, "trials": trials}, index=cells.index
    )
    return int(pd.util.hash_pandas_object(rows).to_numpy().sum(dtype=np.uint64))
