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
from glmkit.engine.matrix import Matrix
from glmkit.engine.objective import predictor
from glmkit.engine.positions import by_predictor
from glmkit.errors import GlmkitError
from glmkit.fitting import prediction
from glmkit.fitting.aliases import broken_aliases
from glmkit.fitting.record import Record
from glmkit.inference.choices import Inference
from glmkit.inference.estimates import Estimates
from glmkit.inference.information import by_slices
from glmkit.messages import say

_FIGURES = ["fitted", "std_error", "low", "high"]
# A linear predictor as loose as this, in a separated fit, has no estimate.
_LOOSE = 100.0


def interval_frame(
    record: Record, data: Any, kind: str, asked: Inference, unseen: str
) -> pd.DataFrame:
    """Predictions with their errors and limits."""
    if kind not in ("mean", "observation"):
        raise GlmkitError(f"kind is {kind!r}. Give 'mean' or 'observation'.")
    if kind == "observation" and (not record.family.normal_errors or asked.robust):
        raise GlmkitError(
            "An interval for a new observation needs the gaussian family and its own variance,",
            say("with no {errors=} or {cluster=}. Use {kind='mean'}."),
        )
    purpose = say("{predict_interval()}")
    estimates = Estimates.of(record, asked, to_combine=purpose)
    function = partial(_frame, estimates=estimates, level=asked.level, kind=kind, unseen=unseen)
    return prediction.on_rows(record, data, purpose, function)


def _frame(
    record: Record,
    frame: pd.DataFrame,
    *,
    estimates: Estimates,
    level: float,
    kind: str,
    unseen: str,
) -> pd.DataFrame:
    arrays, scored = record.recipe.encode(frame, response=False, unseen=unseen)
    cells = len(estimates.values) * max(record.family.classes, 1)
    figures = by_slices(arrays, cells, partial(_figures, record, estimates, level))
    figures[:, np.isnan(prediction.means_in_range(record, arrays))] = np.nan
    figures = prediction.spread_over(figures, scored)
    if record.family.for_classes:
        columns = pd.MultiIndex.from_product([_FIGURES, record.recipe.response.classes or ()])
        return pd.DataFrame(figures.reshape(len(columns), -1).T, index=frame.index, columns=columns)
    if kind == "observation":
        noise = np.sqrt(record.dispersion / _weights(record, frame))
        reach = np.nanmax(estimates.quantile((1 - level) / 2)) * noise
        figures[1] = np.hypot(figures[1], noise)
        figures[2:] = figures[0] + [[-1], [1]] * np.hypot(figures[2:] - figures[0], reach)
    return pd.DataFrame(figures.T, index=frame.index, columns=_FIGURES)


def _weights(record: Record, frame: pd.DataFrame) -> Any:
    name = record.recipe.weights
    if name is None or record.recipe.weight_type != "precision":
        return 1.0
    cells = Cells(frame)
    known = cells.complete([name])
    cells = cells.where(known)
    values = cells.numbers(name).astype(np.float64)
    cells.require(values > 0, values, name, "A new observation's variance needs a positive weight.")
    return prediction.spread_over(values, known)


def _figures(
    record: Record, estimates: Estimates, level: float, matrix: Matrix, block: Block
) -> Floats:
    """Limits are set on the link scale, so that they stay in the mean's range."""
    family = record.family
    eta = predictor(family, matrix, record.fit.coefficients, block)
    mean, jacobian = family.mean(eta), family.jacobian(eta)
    if family.for_classes:
        # Each class has its log odds against all the others.
        rest = (1 - np.eye(len(mean))) @ mean
        centre, steepness = np.log(mean / rest), mean * rest
        slopes = jacobian / steepness[:, None]
    else:
        centre, steepness, slopes = eta, np.abs(jacobian[0, 0]), np.ones_like(jacobian)
    parts = by_predictor(estimates.root, family).swapaxes(0, 1)
    roots = np.array([matrix.times(part.T.copy()).T for part in parts])
    roots = np.einsum("ckn,knr->cnr", slopes, roots, optimize=family.for_classes)
    combined = estimates.derived(centre.ravel(), roots.reshape(centre.size, roots.shape[2]))
    spread, tests = combined.errors.reshape(centre.shape), combined.tests(level)
    ends = np.reshape([tests.low, tests.high], (2, *centre.shape))
    limits = special.expit(ends) if family.for_classes else _limits(record, eta, ends)
    figures = np.array([mean, steepness * spread, *limits])
    if record.fit.separated:
        figures[1:, spread > _LOOSE] = np.nan
    if record.fit.aliases and len(block):
        figures[1:, ..., broken_aliases(record, matrix).any(axis=0)] = np.nan
    return figures


def _limits(record: Record, eta: Floats, ends: Floats) -> Floats:
    family = record.family
    if family.link in ("inverse", "sqrt"):
        ends = np.copysign(np.where(ends * eta <= 0, 0.0, ends), eta)
    return np.sort(family.mean(ends), axis=0).clip(*family.mean_range)
