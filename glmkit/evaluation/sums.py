"""The sums from which every metric comes. Those of a Dask frame's partitions merge."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import entr

from glmkit.engine.arrays import Arrays, Floats, weighted_sum
from glmkit.engine.fit import fit_rows
from glmkit.evaluation import metrics
from glmkit.evaluation.metrics import Moments
from glmkit.evaluation.ranking import Ranking
from glmkit.evaluation.scoring import Scored, score
from glmkit.families import Family
from glmkit.fitting.design_rows import rows_of
from glmkit.fitting.record import Record


@dataclass(frozen=True)
class Sums:
    """With several classes, `moments` and `rankings` have an entry for each. Otherwise one."""

    moments: tuple[Moments, ...]
    baseline_sse: float
    baseline_deviance: float
    confusion: Floats | None = None
    rankings: tuple[Ranking, ...] = ()
    log_loss: float = 0.0
    within_rows: float = 0.0  # the squared differences of trials from their row's proportion

    @classmethod
    def of(
        cls, record: Record, baseline: Record, threshold: float, binned: bool, scored: Scored
    ) -> Sums:
        y, weights = scored.arrays.y, scored.arrays.weights
        moments = tuple(Moments.of(*pair, weights) for pair in scored.by_class())
        sums = cls(moments, *_baseline_errors(baseline, scored.arrays))
        if not record.family.has_classes:
            return sums
        confusion = metrics.confusion(y, scored.mean, weights, threshold)
        sums = replace(sums, confusion=confusion, rankings=scored.rankings(record, binned=binned))
        if record.family.for_classes:
            chances = scored.mean[y.astype(np.intp), np.arange(len(y))]
            return replace(sums, log_loss=-weighted_sum(np.log(chances), weights))
        # Trials that share a row differ from its proportion, which the sums above do not see.
        mixed = (y > 0) & (y < 1)
        shares, sizes = y[mixed], None if weights is None else weights[mixed]
        entropy = weighted_sum(entr(shares) + entr(1 - shares), sizes)
        within = weighted_sum(shares * (1 - shares), sizes)
        return replace(sums, log_loss=float(scored.losses.sum()) + entropy, within_rows=within)

    @property
    def weight(self) -> float:
        return self.moments[0].weight

    @property
    def sse(self) -> float:
        return sum(each.sse for each in self.moments)

    @property
    def present(self) -> list[int]:
        """The classes that occur among the outcomes."""
        return [] if self.confusion is None else np.flatnonzero(self.confusion.sum(axis=1)).tolist()

    @property
    def averaged(self) -> list[tuple[int, int]]:
        """The classes that metrics average over: each one's place in `rankings`, and its number."""
        return [(0, 1)] if len(self.rankings) == 1 else [(k, k) for k in self.present]


def baseline_of(record: Record) -> Record:
    """The model with no terms. Its coefficients are NaN where they cannot be had."""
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
        arrays = None if design.arrays is None else _without_terms(design.arrays, family)
        rows = rows_of(replace(design, recipe=recipe, arrays=arrays), many_passes=False)
        intercepts = fit_rows(rows, family, intercept=True).coefficients
    fit = replace(record.fit, coefficients=intercepts)
    return replace(record.without_rows(), fit=fit, mixture=None)


def _baseline_errors(baseline: Record, arrays: Arrays) -> tuple[float, float]:
    """Its sum of squared errors, and its deviance."""
    if baseline.recipe.response.classes and arrays.offset is None:
        # The rows of a class are all alike to it, so one row can stand for them.
        sizes = np.bincount(arrays.y.astype(np.intp), arrays.weights).astype(np.float64)
        arrays = Arrays((), np.flatnonzero(sizes).astype(np.float64), sizes[sizes > 0])
    scored = score(baseline, _without_terms(arrays, baseline.family))
    sse = sum(weighted_sum((y - mean) ** 2, arrays.weights) for y, mean in scored.by_class())
    return sse, 2 * float(scored.losses.sum())


def _without_terms(arrays: Arrays, family: Family) -> Arrays:
    return replace(arrays, parts=(np.broadcast_to(family.intercept_column, len(arrays)),))


def has_offset(record: Record) -> bool:
    return bool(record.recipe.all_offsets) or record.recipe.exposure is not None
