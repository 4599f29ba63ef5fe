"""Regressions of outcomes on their predictions."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from glmkit.engine.arrays import Arrays, Floats
from glmkit.engine.fit import fit_rows
from glmkit.engine.rows import LocalRows
from glmkit.engine.submodel import ConvergenceError
from glmkit.families import Family


def regression(family: Family, arrays: Arrays) -> Floats:
    """An intercept, and a slope for each column of `arrays`. All NaN unless all exist."""
    parts = (np.broadcast_to(1.0, len(arrays)), *arrays.parts)
    rows = LocalRows(replace(arrays, parts=parts), packed=False)
    try:
        fit = fit_rows(rows, family, intercept=True)
    except ConvergenceError:
        return np.full(rows.layout.width, np.nan)
    return fit.coefficients * (np.nan if fit.separated or fit.aliases else 1)
