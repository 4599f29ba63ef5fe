"""Predictions for the rows of a frame."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from glmkit.data.dataset import Dataset
from glmkit.design import as_frame, is_dask
from glmkit.engine.arrays import Arrays, Floats
from glmkit.engine.mixture import predictor_of
from glmkit.engine.rows import for_each_row
from glmkit.errors import GlmkitError, GlmkitWarning
from glmkit.fitting.aliases import broken_aliases
from glmkit.fitting.classes import check_threshold, class_labels
from glmkit.fitting.record import Record
from glmkit.messages import option, say
from glmkit.wording import listed


def linear_predictor(record: Record, arrays: Arrays) -> Floats:
    """With the offset. For several classes, a row for each of `record.family.for_classes`."""
    family, beta = record.family, record.predicting
    return for_each_row(arrays, lambda matrix, block: predictor_of(family, matrix, beta, block))


def means(record: Record, arrays: Arrays) -> Floats:
    """For several classes, a row of probabilities for every class."""
    family, beta = record.family, record.predicting
    return for_each_row(
        arrays, lambda matrix, block: family.mean(predictor_of(family, matrix, beta, block))
    )


def predict(record: Record, data: Any, scale: str, unseen: str) -> Any:
    if scale not in ("response", "link"):
        raise GlmkitError(f"scale is {scale!r}. Give 'response' or 'link'.")
    return on_rows(record, data, "predict()", partial(_predict, scale=scale, unseen=unseen))


def classify(record: Record, data: Any, threshold: float, unseen: str) -> Any:
    if not record.family.has_classes:
        raise GlmkitError(say("A {} model has no classes. Use {predict()}.", record.family.name))
    check_threshold(record, threshold)
    return on_rows(
        record, data, "classify()", partial(_classify, threshold=threshold, unseen=unseen)
    )


def on_rows(
    record: Record, data: Any, purpose: str, function: Callable[[Record, pd.DataFrame], Any]
) -> Any:
    """Apply a function to `data`, or else to the rows used. For Dask the result is lazy."""
    frame = record.rows_for(purpose).frame if data is None else as_frame(data)
    if not is_dask(frame):
        return function(record, frame)
    return Dataset.of(frame).map(partial(function, record.without_rows()))


def spread_over(values: Floats, scored: Any) -> Floats:
    """Values for the scored rows, laid out over all the rows with NaN for the rest."""
    if values.shape[-1] == len(scored):
        return values
    everywhere = np.full((*values.shape[:-1], len(scored)), np.nan)
    everywhere[..., scored] = values
    return everywhere


def _predict(record: Record, frame: pd.DataFrame, *, scale: str, unseen: str) -> Any:
    arrays, scored = record.recipe.encode(frame, response=False, unseen=unseen)
    if record.fit.aliases and len(arrays):
        _warn_of_broken_aliases(record, arrays)
    values = linear_predictor(record, arrays) if scale == "link" else means_in_range(record, arrays)
    values = spread_over(values, scored)
    response = record.recipe.response
    if values.ndim == 1:
        return pd.Series(values, index=frame.index, name=response.name, copy=False)
    classes = (record.equations or record.thresholds) if scale == "link" else response.classes
    return pd.DataFrame(np.atleast_2d(values).T, index=frame.index, columns=list(classes or ()))


def means_in_range(record: Record, arrays: Arrays) -> Floats:
    """The means, with NaN for those that the link has taken where the family has none."""
    family, values = record.family, means(record, arrays)
    if lost := np.count_nonzero(outside := ~family.in_range(values)):
        safe = "logit" if family.has_classes else "log"
        cause = (
            f"{lost:,} of these rows have no prediction: the {family.link} link takes their mean "
            f"outside the {family.name} family's range."
        )
        remedy = say("With {}, every mean is in range.", option("link", safe))
        warnings.warn(GlmkitWarning(cause, remedy), stacklevel=6)
        values[outside] = np.nan
    return values


def _classify(record: Record, frame: pd.DataFrame, *, threshold: float, unseen: str) -> pd.Series:
    chances = _predict(record, frame, scale="response", unseen=unseen).to_numpy()
    codes = (
        chances.argmax(axis=1)
        if record.family.for_classes
        else (chances >= threshold).astype(np.intp)
    )
    labels = pd.Series(class_labels(record))
    missing = np.isnan(chances[:, 0] if record.family.for_classes else chances)
    if missing.any():
        # Nullable types keep whole numbers and booleans as they are beside a gap.
        labels, codes = labels.convert_dtypes(), np.where(missing, -1, codes)
    values = labels.array.take(codes, allow_fill=missing.any())
    return pd.Series(values, index=frame.index, name=record.recipe.response.name)


def _warn_of_broken_aliases(record: Record, arrays: Arrays) -> None:
    """Columns that moved together in the fit may part in new rows, where it cannot speak."""
    aliases, labels = record.fit.aliases, record.recipe.labels
    flags = for_each_row(arrays, lambda matrix, block: broken_aliases(record, matrix))
    if flags.any():
        names = [labels[column] for column, row in zip(aliases, flags, strict=True) if row.any()]
        warnings.warn(
            f"{flags.any(axis=0).sum():,} of these rows are unlike any in the fit, where "
            f"{listed(names)} had no effect of its own to estimate. They are predicted as if that "
            "effect were zero, which may be far off.",
            GlmkitWarning,
            stacklevel=6,
        )
