"""Metrics of predictions, from arrays. Each kind of sum merges with that of other rows.

`y` and `mean` have an entry for each row. Rows count by their `weights`, or once each without any.
A metric that is undefined is NaN.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from glmkit.engine.arrays import Floats, Indices, weighted_sum

T = TypeVar("T", float, Floats)


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else math.nan


@dataclass(frozen=True)
class Moments:
    """Outcomes, then predictions. `products` are about the `centres`, so that nothing cancels."""

    weight: float
    centres: Floats
    products: Floats  # 2 × 2
    sse: float
    absolute_error: float

    @classmethod
    def of(cls, y: Floats, mean: Floats, weights: Floats | None = None) -> Moments:
        weight = float(len(y) if weights is None else weights.sum())
        (y_centre, u), (mean_centre, v) = (_centred(x, weights, weight) for x in (y, mean))
        uu, uv, vv = (weighted_sum(product, weights) for product in (u * u, u * v, v * v))
        errors = np.abs(y - mean)
        return cls(
            weight,
            np.array([y_centre, mean_centre]),
            np.array([[uu, uv], [uv, vv]]),
            weighted_sum(errors * errors, weights),
            weighted_sum(errors, weights),
        )

    def merge(self, other: Moments) -> Moments:
        # The pairwise update of Chan, Golub and LeVeque.
        weight, gap = self.weight + other.weight, other.centres - self.centres
        share = other.weight / weight
        return Moments(
            weight,
            self.centres + gap * share,
            self.products + other.products + np.outer(gap, gap) * self.weight * share,
            self.sse + other.sse,
            self.absolute_error + other.absolute_error,
        )

    @property
    def variation(self) -> float:
        """The outcomes' sum of squares about their own mean."""
        return float(self.products[0, 0])

    @property
    def rmse(self) -> float:
        return math.sqrt(self.sse / self.weight)

    @property
    def mae(self) -> float:
        return self.absolute_error / self.weight

    @property
    def r2(self) -> float:
        return 1 - ratio(self.sse, self.variation)

    @property
    def correlation(self) -> float:
        spreads = np.sqrt(self.products.diagonal())
        return float(np.clip(ratio(self.products[0, 1], spreads.prod()), -1, 1))


def brier(y: Floats, mean: Floats, weights: Floats | None = None) -> float:
    """The mean squared error of each trial, where `y` is a row's share of events."""
    return float(np.average((y - mean) ** 2 + y * (1 - y), weights=weights))


def confusion(y: Floats, mean: Floats, weights: Floats | None, threshold: float) -> Floats:
    """Observed classes down, predicted across. For several, `mean` has a row for each class."""
    if mean.ndim == 2:
        count = len(mean)
        pairs = y.astype(np.intp) * count + mean.argmax(axis=0)
        return np.bincount(pairs, weights, count**2).reshape(count, count).astype(np.float64)
    chosen = mean >= threshold
    shares = (1 - y, y) if weights is None else ((1 - y) * weights, y * weights)
    return np.array(
        [[np.einsum("i,i", share, side) for side in (~chosen, chosen)] for share in shares]
    )


def rate_parts(hits: T, misses: T, alarms: T, rest: T) -> dict[str, tuple[T, T]]:
    """Each rate's numerator and denominator, from the cells of a two-class confusion matrix."""
    return {
        "sensitivity": (hits, hits + misses),
        "specificity": (rest, rest + alarms),
        "positive_predictive_value": (hits, hits + alarms),
        "negative_predictive_value": (rest, rest + misses),
        "f1": (2 * hits, 2 * hits + misses + alarms),
    }


def against_the_rest(counts: Floats, k: int) -> tuple[float, float, float, float]:
    """From a confusion matrix, the hits, misses, false alarms and the rest of class `k`."""
    others = np.arange(len(counts)) != k
    rest = counts[others][:, others].sum()
    return counts[k, k], counts[k, others].sum(), counts[others, k].sum(), rest


def predicted_class(mean: Floats, threshold: float) -> Indices:
    """The event (1) where its probability reaches the threshold, or the likeliest of several."""
    return mean.argmax(axis=0) if mean.ndim == 2 else (mean >= threshold).astype(np.intp)


def _centred(values: Floats, weights: Floats | None, weight: float) -> tuple[float, Floats]:
    # Measured from the first value, a constant column has a spread of exactly zero.
    shifted = values - values[0]
    shift = weighted_sum(shifted, weights) / weight
    shifted -= shift
    return values[0] + shift, shifted
