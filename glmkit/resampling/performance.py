"""How well the models of a repeated search predict their own rows, and others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import nan
from typing import TypeAlias

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.objective import predictor
from glmkit.engine.rows import for_each_row
from glmkit.evaluation.metrics import Moments, brier, ratio
from glmkit.evaluation.ranking import Ranking, log_odds
from glmkit.resampling.replicates import SEPARATED, Replicate, Replicator, at_limit

Scores: TypeAlias = dict[str, float]


@dataclass(frozen=True)
class Forecast:
    """One model's predictions. All but `weights` have a row for each class, or just one row."""

    y: Floats
    mean: Floats
    odds: Floats  # their logarithm; infinite where separation has made the prediction certain
    weights: Floats

    def __getitem__(self, rows: Indices) -> Forecast:
        return Forecast(self.y[:, rows], self.mean[:, rows], self.odds[:, rows], self.weights[rows])


@dataclass(frozen=True, eq=False)
class Scorer:
    replicator: Replicator

    @property
    def has_classes(self) -> bool:
        return self.replicator.family.has_classes

    def apparent(self, replicate: Replicate) -> Scores:
        return self._scores([self._forecast(replicate)])

    def optimism(self, replicate: Replicate, counts: Indices) -> Scores:
        """How much higher each metric is on the model's own resample than on all the rows."""
        everywhere, drawn = self._forecast(replicate), np.flatnonzero(counts)
        own = replace(everywhere, weights=everywhere.weights * counts)[drawn]
        flattered, fair = self._scores([own]), self._scores([everywhere])
        return {metric: flattered[metric] - fair[metric] for metric in fair}

    def held_out(
        self, splits: Sequence[Indices], replicates: Sequence[Replicate]
    ) -> tuple[Scores, int]:
        """The scores of all the folds together, and how many predictions could not be made."""
        folds = list(self._folds(splits, replicates))
        missing = sum(map(len, splits)) - sum(len(fold.weights) for fold in folds)
        return self._scores(folds) if folds else {}, missing

    def _folds(
        self, splits: Sequence[Indices], replicates: Sequence[Replicate]
    ) -> Iterator[Forecast]:
        count = len(replicates) // len(splits)
        for number, replicate in enumerate(replicates):
            if replicate.terms is None:
                continue
            forecast = self._forecast(replicate)
            held = splits[number // count] == number % count
            if self.has_classes and self.replicator.plan.space.intercept:
                # A fold that is rich in events leaves its model poor in them. Undo that shift.
                y, weights = forecast.y, forecast.weights
                trained, overall = (log_odds(y @ w / w.sum()) for w in (weights * ~held, weights))
                forecast = replace(forecast, odds=forecast.odds - (trained - overall)[:, None])
            if (rows := np.flatnonzero(held & np.isfinite(forecast.mean).all(axis=0))).size:
                yield forecast[rows]

    def _forecast(self, replicate: Replicate) -> Forecast:
        family, arrays = self.replicator.family, self.replicator.arrays
        beta = replicate.coefficients
        assert beta is not None
        eta = for_each_row(arrays, lambda matrix, block: predictor(family, matrix, beta, block))
        with np.errstate(all="ignore"):
            mean = np.atleast_2d(family.mean(eta))
        y = arrays.y[None]
        if family.for_classes:
            y = (y == np.arange(family.classes)[:, None]).astype(np.float64)
        odds = eta[None] if family.link == "logit" and eta.ndim == 1 else log_odds(mean)
        certain = SEPARATED in replicate.incidents and at_limit(family, mean)
        return Forecast(
            y, mean, np.where(certain, np.copysign(np.inf, odds), odds), arrays.row_weights
        )

    def _scores(self, folds: Sequence[Forecast]) -> Scores:
        with np.errstate(all="ignore"):
            return _class_scores(folds) if self.has_classes else _number_scores(folds)


def _number_scores(folds: Sequence[Forecast]) -> Scores:
    each = [Moments.of(fold.y[0], fold.mean[0], fold.weights) for fold in folds]
    pooled = reduce(Moments.merge, each)
    # Across folds, a high mean outcome goes with low predictions even where nothing predicts.
    within = replace(pooled, products=np.sum([moments.products for moments in each], axis=0))
    return {"r2": pooled.r2, "rmse": pooled.rmse, "correlation": within.correlation}


def _class_scores(folds: Sequence[Forecast]) -> Scores:
    """As in `evaluate`: the Brier score sums over classes, and the others average over them."""
    y, mean, odds, weights = (
        np.concatenate([getattr(fold, name) for fold in folds], axis=-1)
        for name in ("y", "mean", "odds", "weights")
    )
    present = np.flatnonzero(y.any(axis=1)).tolist()
    aucs = [_auc(folds, k) for k in present]
    slopes = [_slope(y[k], odds[k], weights) for k in present]
    return {
        "auc": ratio(sum(aucs), len(aucs)),
        "brier": sum(brier(*pair, weights) for pair in zip(y, mean, strict=True)),
        "calibration_slope": ratio(sum(slopes), len(slopes)),
    }


def _auc(folds: Sequence[Forecast], k: int) -> float:
    """Over the pairs within each fold. Pairs across folds would pull noise below one half."""
    ordered = pairs = 0.0
    for fold in folds:
        ranking = Ranking.of(fold.y[k], fold.mean[k], fold.weights)
        if count := ranking.events.sum() * ranking.others.sum():
            ordered, pairs = ordered + count * ranking.auc, pairs + count
    return ratio(ordered, pairs)


def _slope(y: Floats, odds: Floats, weights: Floats) -> float:
    """Infinite log odds have no slope to measure. Nor have those that differ only by rounding."""
    finite = np.isfinite(odds)
    if not finite.any() or np.ptp(odds[finite]) < 1e-6:
        return nan
    return Ranking.of(y[finite], odds[finite], weights[finite]).calibration_slope
