"""Figures for each row: fitted values, residuals, leverage and Cook's distance."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glmkit.data.cells import places_of
from glmkit.engine.arrays import Arrays, Floats
from glmkit.engine.blocks import Block
from glmkit.engine.matrix import Matrix
from glmkit.engine.mixture import predictor_of
from glmkit.errors import GlmkitError
from glmkit.fitting import prediction
from glmkit.fitting.record import Record
from glmkit.inference.information import by_slices, predictor_covariances, unit_root
from glmkit.messages import say

FULL_LEVERAGE = 1 - 1e-9
_FULL_IF_PENALISED = 1 - 1e-6  # Firth's fit ends with a longer step than Newton's does.
_ADDED = (".fitted", ".class", ".resid", ".deviance_resid", ".std_resid", ".hat", ".cooksd")


class Influence(NamedTuple):
    """As R's `residuals`, `rstandard`, `hatvalues` and `cooks.distance` give them.

    With several classes, `residual` is 1 less the probability of the row's own class, and
    `leverage` is summed over the linear predictors.
    """

    residual: Floats
    deviance_residual: Floats
    standardised: Floats
    leverage: Floats
    cooks_distance: Floats


def influence(record: Record) -> Influence:
    """The figures of each row used."""
    arrays = record.rows_for("Influence", in_memory=True).held
    return _influence(record, arrays, _root(record, "Influence"))


def augment(record: Record, data: Any, unseen: str) -> Any:
    """Rows with their fitted values and residuals."""
    root, purpose = None, say("{augment()}")
    if data is None:
        record.rows_for(purpose)
        root = _root(record, purpose)
    return prediction.on_rows(record, data, purpose, partial(_augment, root=root, unseen=unseen))


def _root(record: Record, purpose: str) -> Floats | None:
    """None for pooled copies or averaged models, in each of which a row has another leverage."""
    return None if record.copies or record.mixture else unit_root(record, purpose)


def _augment(record: Record, frame: pd.DataFrame, *, root: Floats | None, unseen: str) -> Any:
    if taken := [name for name in _ADDED if name in frame.columns]:
        raise GlmkitError(
            say("The data has a column {}, which {augment()} adds. Rename it.", repr(taken[0]))
        )
    recipe = record.recipe
    fitted = prediction.predict(record, frame, "response", unseen)
    labels: Any = np.nan
    if recipe.response.classes:
        labels = prediction.classify(record, frame, 0.5, unseen).array
    figures = np.full((len(Influence._fields), len(frame)), np.nan)
    if places_of(frame).keys() >= set(recipe.inputs):
        arrays, scored = recipe.encode(frame, response=True, unseen=unseen)
        if len(arrays):
            figures[:, scored] = _influence(record, arrays, root)
    likeliest = fitted.to_numpy().max(axis=1) if record.family.for_classes else fitted.to_numpy()
    augmented, depth = frame.copy(deep=False), frame.columns.nlevels
    for name, values in zip(_ADDED, [likeliest, labels, *figures], strict=True):
        augmented[name if depth == 1 else (name, *[""] * (depth - 1))] = values
    return augmented


def _influence(record: Record, arrays: Arrays, root: Floats | None) -> Influence:
    return Influence(
        *by_slices(arrays, record.family.predictors**2, partial(_figures, record, root))
    )


def _figures(record: Record, root: Floats | None, matrix: Matrix, block: Block) -> Floats:
    family, count = record.family, record.family.predictors
    eta = predictor_of(family, matrix, record.predicting, block)
    local, mean = family.local(eta, block), family.mean(eta)
    if record.family.for_classes:
        residual = 1 - mean[block.y.astype(np.intp), np.arange(len(block))]
    else:
        residual = block.y - mean
    # A row that stands for several observations gets the figures of one of them.
    repeats = 1.0 if block.repeats is None else block.repeats
    deviance = np.copysign(np.sqrt(2 * local.loss.clip(0) / repeats), residual)
    if root is None:
        return np.vstack([residual, deviance, np.full((3, len(block)), np.nan)])
    variance = predictor_covariances(matrix, root, family) / repeats
    if record.family.for_classes:
        leverage, shift = _for_classes(variance, local.curvature, local.score)
    else:
        leverage = (variance[0, 0] * family.information(eta, block)).clip(max=1)
        shift = variance[0, 0] * (local.score / (1 - leverage)) ** 2
    # What is left of a residual is rounding, where a row or the whole model fits exactly.
    full = FULL_LEVERAGE if record.penalty is None else _FULL_IF_PENALISED
    exact = (leverage > count * full) | record.fit.perfect
    scale = np.where(exact, np.nan, record.dispersion)
    standardised = deviance / np.sqrt(scale * (1 - leverage / count))
    return np.array(
        [residual, deviance, standardised, leverage, shift / repeats / scale / record.fit.df]
    )


def _for_classes(variance: Floats, curvature: Any, slope: Floats) -> tuple[Floats, Floats]:
    """Leverage, and the squared one-step move of the coefficients when a row is left out."""
    weights = np.zeros_like(variance)
    for (j, k), values in curvature.items():
        weights[j, k] = weights[k, j] = values
    hat = np.matmul(*(np.moveaxis(each, -1, 0).copy() for each in (weights, variance)))
    rest = np.eye(len(variance)) - FULL_LEVERAGE * hat
    pull = np.linalg.solve(rest, slope.T[..., None])[..., 0]
    return np.einsum("njj->n", hat), np.einsum("nj,jkn,nk->n", pull, variance, pull)
