"""Intervals around predictions."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from glmkit.data.cells import Cells
from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block
from glmkit.engine.links import LINKS
from glmkit.engine.matrix import Matrix
from glmkit.engine.objective import predictor
from glmkit.engine.rows import for_each_row
from glmkit.errors import GlmkitError
from glmkit.fitting import prediction
from glmkit.fitting.aliases import broken_aliases
from glmkit.fitting.record import Record
from glmkit.inference.choices import Inference
from glmkit.inference.coefficients import critical_value
from glmkit.inference.information import predictor_covariances
from glmkit.inference.sandwich import mean_root

_FIGURES = ["fitted", "std_error", "low", "high"]
# A linear predictor as loose as this, in a separated fit, has no estimate.
_LOOSE = 100.0


def interval_frame(record: Record, data: Any, kind: str, asked: Inference, unseen: str) -> Any:
    family = record.family
    if kind not in ("mean", "observation"):
        raise GlmkitError(f"kind is {kind!r}. Give 'mean' or 'observation'.")
    if kind == "observation" and (not family.normal_errors or asked.robust):
        raise GlmkitError(
            "An interval for a new observation needs the gaussian family and its own variance, "
            "with no errors= or cluster=. Use kind='mean'."
        )
    function = partial(
        _frame,
        root=mean_root(record, asked, "predict_interval()"),
        reach=critical_value(record, asked.level),
        kind=kind,
        unseen=unseen,
    )
    return prediction.on_rows(record, data, "predict_interval()", function)


def _frame(
    record: Record, frame: pd.DataFrame, *, root: Floats, reach: float, kind: str, unseen: str
) -> pd.DataFrame:
    arrays, scored = record.recipe.encode(frame, response=False, unseen=unseen)
    figures = for_each_row(arrays, partial(_figures, record, root, reach))
    figures = prediction.spread_over(figures, scored)
    if record.family.for_classes:
        columns = pd.MultiIndex.from_product([_FIGURES, record.recipe.response.classes or ()])
        return pd.DataFrame(figures.reshape(len(columns), -1).T, index=frame.index, columns=columns)
    if kind == "observation":
        figures[1] = np.sqrt(figures[1] ** 2 + record.dispersion / _weights(record, frame))
        figures[2:] = figures[0] - reach * figures[1], figures[0] + reach * figures[1]
    return pd.DataFrame(figures.T, index=frame.index, columns=_FIGURES)


def _weights(record: Record, frame: pd.DataFrame) -> Any:
    name = record.recipe.weights
    if name is None:
        return 1.0
    cells = Cells(frame)
    known = cells.complete([name])
    cells = cells.where(known)
    values = cells.numbers(name).astype(np.float64)
    cells.require(values > 0, values, name, "A new observation's variance needs a positive weight.")
    return prediction.spread_over(values, known)


def _figures(record: Record, root: Floats, reach: float, matrix: Matrix, block: Block) -> Floats:
    """Limits are set on the link scale, so that they stay in the mean's range."""
    family = record.family
    eta = predictor(family, matrix, record.fit.coefficients, block)
    mean, variance = family.mean(eta), predictor_covariances(matrix, root, family.predictors)
    if record.family.for_classes:
        # The derivatives of each class's log odds against all the others.
        rest = np.array([np.delete(mean, k, axis=0).sum(axis=0) for k in range(len(mean))])
        slopes = np.where(np.eye(len(mean))[:, 1:, None], 1.0, -mean[1:] / rest[:, None])
        spread = np.sqrt(np.einsum("cjn,jkn,ckn->cn", slopes, variance, slopes))
        error, centre = mean * rest * spread, np.log(mean / rest)
        limits = special.expit([centre - reach * spread, centre + reach * spread])
    else:
        spread = np.sqrt(variance[0, 0])
        error = np.abs(LINKS[family.link].derivative(eta)) * spread
        limits = _limits(record, eta, reach * spread)
    figures = np.array([mean, error, *limits])
    if record.fit.separated:
        figures[1:, spread > _LOOSE] = np.nan
    if record.fit.aliases and len(block):
        figures[1:, ..., broken_aliases(record, matrix).any(axis=0)] = np.nan
    return figures


def _limits(record: Record, eta: Floats, reach: Floats) -> Floats:
    response = record.recipe.response
    ends = np.array([eta - reach, eta + reach])
    if response.family.link in ("inverse", "sqrt"):
        ends = np.copysign(np.where(ends * eta > 0, ends, 0.0), eta)
    limits = np.sort(record.family.mean(ends), axis=0)
    return limits.clip(*record.family.mean_range)
