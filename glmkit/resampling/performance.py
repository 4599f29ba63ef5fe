"""How well the models of resamples predict their own rows, and others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import nan
from typing import TypeAlias

import numpy as np

from glmkit.engine.arrays import Arrays, Floats, Indicators, Indices
from glmkit.evaluation.calibration import regression
from glmkit.evaluation.metrics import Moments, brier, ratio
from glmkit.evaluation.ranking import Ranking, log_odds
from glmkit.evaluation.scoring import are_predictions
from glmkit.families import Family, family_named
from glmkit.resampling.replicates import Replicate, at_limit

Scores: TypeAlias = dict[str, float]


@dataclass(frozen=True)
class Forecast:
    """One model's predictions. The first three have a row for each class, or just one row.

    `scores` are what a calibration slope multiplies: the linear predictor without its offset, or
    each class's log odds. They are infinite where separation has made the prediction certain.
    """

    y: Floats
    mean: Floats
    scores: Floats
    offset: Floats
    weights: Floats  # of one observation
    counts: Indices  # 0 for a row with no prediction

    def __getitem__(self, rows: Indices) -> Forecast:
        return Forecast(*(values[..., rows] for values in vars(self).values()))

    def taken(self, counts: Indices) -> Forecast:
        """So many observations of each row that has a prediction."""
        counts = counts * (self.counts > 0)
        return replace(self, counts=counts)[np.flatnonzero(counts)]

    @property
    def total_weights(self) -> Floats:
        return self.weights * self.counts


@dataclass(frozen=True, eq=False)
class Scorer:
    """`arrays` are all the rows, each as one observation."""

    family: Family
    arrays: Arrays
    intercept: bool

    def forecast(self, replicate: Replicate, trained: Indices | None = None) -> Forecast:
        """Of all the rows. Scores are measured from the average row that it was `trained` on."""
        assert replicate.predict is not None
        family, arrays = replace(self.family, extras=replicate.extras), self.arrays
        eta, y = replicate.predict(), arrays.y[None]
        offset = np.zeros(len(arrays)) if arrays.offset is None else arrays.offset
        link = log_odds if family.for_classes else family.predictor
        with np.errstate(all="ignore"):
            mean = np.atleast_2d(family.mean(eta + offset))
            scores = log_odds(mean) if family.for_classes else eta[None]
            if trained is not None and self.intercept:
                # A fold with high outcomes leaves low ones to train on. Undo that shift.
                rows = np.flatnonzero(trained)
                own = mean if family.for_classes else family.mean(scores)
                average = np.average(own[:, rows], 1, (arrays.row_weights * trained)[rows])
                scores = (scores - link(average)[:, None]) * np.ptp(scores[:, rows], 1).any()
        if family.for_classes:
            y, offset = 1.0 * (y == np.arange(family.classes)[:, None]), 0 * offset
        certain = replicate.unbounded and at_limit(family, mean)
        scores = np.where(certain, np.inf, scores)
        known = are_predictions(family, mean).astype(np.intp)
        return Forecast(y, mean, scores, offset, arrays.row_weights, known)

    def scores(self, folds: Sequence[Forecast]) -> Scores:
        """Of some folds together. There are none if no row has a prediction."""
        folds = [fold for fold in folds if len(fold.counts)]
        if not folds:
            return {}
        fields = zip(*(vars(fold).values() for fold in folds), strict=True)
        pooled = Forecast(*(np.concatenate(each, axis=-1) for each in fields))
        with np.errstate(all="ignore"):
            found = (
                _class_scores(folds, pooled) if self.family.has_classes else _number_scores(folds)
            )
        return found | {"calibration_slope": self._slope(pooled)}

    def _slope(self, forecast: Forecast) -> float:
        """Of the outcome on the scores, in the model's own family. Classes share one slope."""
        family, usable = self.family, np.isfinite(forecast.scores)
        if family.for_classes:
            family, seen = family_named("binomial"), forecast.y * usable
            # A class needs rows of its own and others, or its intercept is infinite.
            usable &= seen.any(axis=1, keepdims=True) & (usable > seen).any(axis=1, keepdims=True)
        classes, rows = np.nonzero(usable)
        if not len(rows) or not np.ptp(scores := forecast.scores[usable]):
            return nan
        codes = np.unique(classes, return_inverse=True)[1]
        parts = (Indicators(codes, int(codes[-1])), scores) if codes[-1] else (scores,)
        arrays = Arrays(parts, forecast.y[usable], forecast.weights[rows], forecast.offset[rows])
        return float(regression(family, arrays.repeated(forecast.counts[rows]))[-1])


def _class_scores(folds: Sequence[Forecast], pooled: Forecast) -> Scores:
    """As in `evaluate`: AUC averages over the classes, and the Brier score sums over them."""
    aucs = [_auc(folds, k) for k in np.flatnonzero(pooled.y.any(axis=1)).tolist()]
    pairs = zip(pooled.y, pooled.mean, strict=True)
    return {
        "auc": ratio(sum(aucs), len(aucs)),
        "brier": sum(brier(*pair, pooled.total_weights) for pair in pairs),
    }


def _number_scores(folds: Sequence[Forecast]) -> Scores:
    each = [Moments.of(fold.y[0], fold.mean[0], fold.total_weights) for fold in folds]
    pooled = reduce(Moments.merge, each)
    # Across folds, a high mean outcome goes with low predictions even where nothing predicts.
    within = replace(pooled, products=np.sum([moments.products for moments in each], axis=0))
    return {"r2": pooled.r2, "rmse": pooled.rmse, "correlation": within.correlation}


def _auc(folds: Sequence[Forecast], k: int) -> float:
    """Over the pairs within each fold. Pairs across folds would pull noise below one half."""
    ordered = pairs = 0.0
    for fold in folds:
        ranking = Ranking.of(fold.y[k], fold.mean[k], fold.total_weights)
        if count := ranking.events.sum() * ranking.others.sum():
            ordered, pairs = ordered + count * ranking.auc, pairs + count
    return ratio(ordered, pairs)
