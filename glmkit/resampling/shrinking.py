"""A model with its optimism taken out."""

from __future__ import annotations

import math
import warnings
from dataclasses import replace
from statistics import fmean

import numpy as np

from glmkit.engine.fit import fit_columns
from glmkit.engine.problem import Problem
from glmkit.engine.submodel import Guess
from glmkit.errors import GlmkitError, GlmkitWarning
from glmkit.fitting.design_rows import rows_of
from glmkit.fitting.record import Record
from glmkit.messages import say
from glmkit.penalties.shrinkage import Shrinkage
from glmkit.resampling.scheme import Scheme, ValidationRecord
from glmkit.resampling.validating import validate

# With these, chance in the resamples moves the factor by about 0.01.
_RESAMPLES = 50


def shrink(record: Record, factor: float | None, validation: ValidationRecord | None) -> Record:
    """By `factor`, or by the validated slope. A `validation` gives the groups and the seed."""
    design = record.rows_for(say("{shrink()}"), in_memory=factor is None)
    _check(record)
    if factor is None:
        scheme = validation.scheme if validation else Scheme()
        slope = _slope(record, Scheme(seed=scheme.seed, groups=scheme.groups))
        penalty = Shrinkage(min(max(slope, 0.0), 1.0), 0 <= slope <= 1, record.penalty)
    else:
        penalty = Shrinkage(factor, earlier=record.penalty)
    fit = fit_columns(
        Problem.of(rows_of(design, many_passes=False), record.recipe.response.family),
        np.arange(len(record.recipe.labels)),
        intercept=True,
        guess=Guess(record.fit.coefficients, record.fit.extras),
        penalty=penalty,
    )
    fit = replace(fit, aliases=record.fit.aliases)
    return replace(record, fit=fit, penalty=penalty, robust=None)


def _check(record: Record) -> None:
    record.require_one_model(say("{shrink()}"))
    if record.penalty and len(record.penalty.stages) > 1:
        raise GlmkitError("This model is shrunk already. Shrink the one that it came from.")
    if not record.recipe.intercept:
        raise GlmkitError(
            say("{shrink()} pulls predictions towards their mean, which needs an intercept."),
            "Fit the model with one.",
        )
    if record.fit.separated:
        raise GlmkitError(
            "The data is separated, so some slopes are infinite, and no factor makes them finite.",
            say("Fit the model with {penalty=Firth()} or {penalty=Ridge(1.0)}."),
        )


def _slope(record: Record, scheme: Scheme) -> float:
    """The mean of two validations' slopes, whose biases are opposite.

    Folds have fewer rows than the model had, and give too low a slope. The bootstrap scores rows
    that it has fitted, and gives too high a one.
    """
    if not record.recipe.terms:
        return math.inf  # there is nothing to shrink
    # Cross-validation makes no use of its resamples.
    schemes = (
        replace(scheme, resamples=3),
        replace(scheme, resamples=_RESAMPLES, method="bootstrap"),
    )
    figures = (validate(record, each, -1, None).performance for each in schemes)
    slope = fmean(each.loc["calibration_slope", "corrected"] for each in figures)
    if math.isnan(slope):
        raise GlmkitError(
            "There is no validated calibration slope: the held-out predictions do not vary, or "
            "those for the classes do not overlap.",
            say("Give a {factor=} of your own."),
        )
    if slope <= 0:
        warnings.warn(
            f"The validated calibration slope is {slope:.2f}: on rows that it has not seen, the "
            "model is no better than the mean. So its slopes are shrunk to 0.",
            GlmkitWarning,
            stacklevel=4,
        )
    return slope
