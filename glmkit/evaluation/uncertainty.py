"""Intervals for metrics, from the variance of their rows' or clusters' contributions."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from glmkit.data.cells import places_of
from glmkit.design import Dataset
from glmkit.engine.arrays import Arrays, Floats
from glmkit.evaluation.contributions import Contributions, size_of
from glmkit.evaluation.scoring import Scored, of_frame
from glmkit.evaluation.sums import Sums
from glmkit.fitting.record import Record

LEVEL = 0.95
NORMAL_QUANTILE = float(special.ndtri((1 + LEVEL) / 2))


def rows_with_clusters(record: Record, data: Any) -> Dataset | None:
    """The rows to read for intervals, or None if they lack the model's clusters."""
    dataset = Dataset.of(record.rows_for("evaluate()").frame if data is None else data)
    cluster = record.recipe.cluster
    if cluster is not None and cluster not in places_of(dataset.frame):
        return None
    names = [*record.recipe.inputs, *filter(None, [cluster])]
    return dataset if data is None else dataset.narrowed(names)


def interval_note(record: Record, dataset: Dataset | None) -> str:
    cluster = record.recipe.cluster
    if dataset is None:
        return f"There are no intervals, since these rows lack the model's clusters, {cluster!r}."
    said = "Intervals are for the chance in these rows, with the model held fixed"
    if cluster is not None:
        return f"{said}, and allow for the clusters in {cluster!r}."
    return said + ": DeLong's for AUC, and Wilson's for rates" * record.family.has_classes + "."


def limits_of(
    record: Record, dataset: Dataset | None, sums: Sums, metrics: dict[str, float], threshold: float
) -> dict[str, tuple[float, float]]:
    if dataset is None:
        return {}
    gather = partial(_gather, Contributions(record, sums, metrics, threshold))
    variances, _ = dataset.scan(partial(of_frame, record, gather))
    quantile = NORMAL_QUANTILE
    if isinstance(variances, pd.DataFrame):
        count = len(variances)
        quantile = float(special.stdtrit(count - 1, (1 + LEVEL) / 2))
        variances = (variances**2).sum() * count / max(count - 1, 1)
    assert variances is not None
    with np.errstate(all="ignore"):
        return {
            name: _limits(name, np.float64(value), variances, quantile)
            for name, value in metrics.items()
            if name in variances
        }


def wilson(shares: Floats, sizes: Floats, quantile: float = NORMAL_QUANTILE) -> Floats:
    """The lower and the upper limits of proportions of so many trials."""
    pull = quantile**2 / sizes
    centre, reach = shares + pull / 2, np.sqrt(pull * (shares * (1 - shares) + pull / 4))
    return (np.array([centre - reach, centre + reach]) / (1 + pull)).clip(0, 1)


def _limits(name: str, value: Any, variances: pd.Series, quantile: float) -> tuple[float, float]:
    """Each is symmetric on a scale where the metric has no bounds, but for DeLong's."""
    reach = np.array([-quantile, quantile]) * np.sqrt(variances[name])
    if size_of(name) in variances:
        # The number of independent trials that would be as precise. All or none show no variance.
        inside = 0 < value < 1 and variances[name] > 0
        size = value * (1 - value) / variances[name] if inside else 1 / variances[size_of(name)]
        low, high = wilson(value, size, quantile)
    elif not variances[name] > 1e-24 * value**2:
        low = high = math.nan  # as where AUC is 1: no scatter is no proof of certainty
    elif name == "auc":
        low, high = (value + reach).clip(0, 1)
    elif name == "correlation":
        low, high = np.tanh(np.arctanh(value) + reach / (1 - value**2))
    elif name == "r2":
        low, high = 1 - (1 - value) * np.exp(-reach / (1 - value))
    elif name in ("calibration_slope", "calibration_intercept"):
        low, high = value + reach
    else:
        low, high = value * np.exp(reach / value)
    return float(low), float(high)


def _gather(contributions: Contributions, scored: Scored) -> pd.DataFrame | pd.Series:
    """Each cluster's total contributions or, without clusters, the rows' part in the variances."""
    record, arrays = contributions.record, scored.arrays
    y, weights = arrays.y, arrays.row_weights
    outcomes = [(y, np.ones(len(y)))]
    if record.family.for_events and ((y > 0) & (y < 1)).any():
        outcomes = [(np.ones(len(y)), y), (np.zeros(len(y)), 1 - y)]
    with np.errstate(all="ignore"):
        each = [(contributions(scored, outcome), share) for outcome, share in outcomes]
        names, trials = list(each[0][0]), _independent_trials(record, arrays)

        def mean(name: str, power: int) -> Floats:
            return np.sum([found[name] ** power * share for found, share in each], axis=0)

        if (cluster := record.recipe.cluster) is not None:
            assert scored.cells is not None
            clusters = np.asarray(scored.cells.stored(cluster))
            totals = pd.DataFrame({name: weights * mean(name, 1) for name in names})
            return totals.groupby(clusters, sort=False, dropna=False).sum()
        scale = weights**2 if arrays.repeats is None else weights**2 / arrays.repeats
        if trials is None:
            return pd.Series({name: scale @ mean(name, 1) ** 2 for name in names})
        return pd.Series({name: scale / trials @ mean(name, 2) for name in names})


def _independent_trials(record: Record, arrays: Arrays) -> Floats | None:
    """Those of each observation, if it has several and the family takes them to be independent."""
    recipe, family = record.recipe, record.family
    if not family.for_events or family.is_quasi or recipe.weight_type == "sampling":
        return None
    weights_are_trials = recipe.weight_type == "precision" and not recipe.response.classes
    return arrays.weights if arrays.trials is None and weights_are_trials else arrays.trials
