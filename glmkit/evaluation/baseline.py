"""The model with no terms, against which predictions are judged."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from glmkit.engine.arrays import Arrays
from glmkit.engine.fit import fit_rows
from glmkit.families import Family
from glmkit.fitting.design_rows import rows_of
from glmkit.fitting.record import Record


def baseline_of(record: Record) -> Record:
    """To score rows `without_terms`. Its coefficients are NaN where they cannot be had."""
    design, family, totals = record.design, record.family, record.fit.totals
    if not (family.for_classes or has_offset(record)):
        with np.errstate(all="ignore"):
            intercepts = np.atleast_1d(family.predictor(totals.response / totals.weight))
    elif record.recipe.intercept:
        intercepts = record.fit.null_intercepts
    elif design is None:
        intercepts = np.full(family.predictors, np.nan)
    else:
        recipe = replace(record.recipe, terms=(), intercept=True)
        arrays = None if design.arrays is None else without_terms(design.arrays, family)
        rows = rows_of(replace(design, recipe=recipe, arrays=arrays), many_passes=False)
        intercepts = fit_rows(rows, family, intercept=True).coefficients
    fit = replace(record.fit, coefficients=intercepts)
    return replace(record.without_rows(), fit=fit, mixture=None)


def without_terms(arrays: Arrays, family: Family) -> Arrays:
    return replace(arrays, parts=(np.broadcast_to(family.intercept_column, len(arrays)),))


def has_offset(record: Record) -> bool:
    return bool(record.recipe.all_offsets) or record.recipe.exposure is not None
