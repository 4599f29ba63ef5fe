"""Whether observed and fitted means agree in groups of the rows.

This is Hosmer and Lemeshow's test, for any family and for any ordering of the rows.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from glmkit.design import Design
from glmkit.engine.arrays import Floats, Indices
from glmkit.fitting.prediction import linear_predictor
from glmkit.fitting.record import Record

_GROUPS = 10
_ROWS_FOR_LIMITS = 10_000


def _groups(values: Floats, repeats: Floats) -> Indices:
    """Each row's, of about ten, with as many observations in each as ties allow."""
    some: slice | Indices = slice(None)
    if len(values) > _ROWS_FOR_LIMITS:
        some = np.random.default_rng(0).integers(len(values), size=_ROWS_FOR_LIMITS)
    distinct, which = np.unique(values[some], return_inverse=True)
    counts = np.bincount(which, repeats[some])
    # One common value, such as zero, is one group, and leaves the others to the rest.
    counts = counts.clip(max=max((counts.sum() - counts.max()) / (_GROUPS - 1), 1e-9))
    places = ((counts.cumsum() - counts / 2) / counts.sum() * _GROUPS).astype(int)
    # With so few limits, comparing with each is several times quicker than a binary search.
    reached = values >= distinct[1:][np.diff(places) > 0, None]
    return reached.view(np.int8).sum(axis=0, dtype=np.int8).astype(np.intp)


class Misfit(NamedTuple):
    """`gain` is about the deviance that a coefficient for each group would save."""

    gain: float
    outcome: int
    groups: Indices  # of each row
    worst: int


@dataclass(frozen=True)
class Residuals:
    """`y`, `mean`, `score` and `information` have a row for each class, or else one row."""

    record: Record
    y: NDArray[Any]
    mean: Floats
    score: Floats
    information: Floats
    weights: Floats
    repeats: Floats
    sampling_weights: Floats | float
    clusters: Indices | None

    @classmethod
    def of(cls, record: Record, design: Design) -> Residuals:
        family, recipe, arrays = record.family, record.recipe, design.held
        eta, weights = linear_predictor(record, arrays), arrays.row_weights
        mean = np.atleast_2d(family.mean(eta))
        if family.for_classes:
            y = arrays.y == np.arange(len(mean))[:, None]
            score, information = y - mean, mean * (1 - mean)
        else:
            y, rise = arrays.y[None], family.jacobian(eta)[0]
            ratio = np.nan_to_num(rise / family.variance(mean), posinf=0, neginf=0)
            score, information = (y - mean) * ratio, rise * ratio
        score *= weights
        information *= weights
        repeats = np.ones(len(arrays)) if arrays.repeats is None else arrays.repeats
        prior = weights if arrays.trials is None else weights / arrays.trials
        sampling = prior if recipe.weight_type == "sampling" else 1.0
        clusters = None if recipe.cluster is None else design.clusters(recipe.cluster)
        return cls(record, y, mean, score, information, weights, repeats, sampling, clusters)

    def along(self, values: Floats, level: float) -> Misfit | None:
        """The largest misfit of any outcome, with a chance of `level` that it is false."""
        groups = _groups(values, self.repeats)
        return _largest(self._misfit(values, groups, k, level) for k in range(len(self.y)))

    def along_fitted(self, level: float) -> Misfit | None:
        """The same, with each outcome's rows in the order of its own fitted means."""
        family = self.record.family
        link = special.logit if family.for_classes else family.predictor
        each = (np.nan_to_num(link(mean), posinf=40, neginf=-40) for mean in self.mean)
        return _largest(
            self._misfit(x, _groups(x, self.repeats), k, level) for k, x in enumerate(each)
        )

    def mend(self, groups: Indices) -> None:
        """Take a misfit out of the scores, lest it be blamed on a correlated term as well."""
        for score, information in zip(self.score, self.information, strict=True):
            steps = np.bincount(groups, score) / np.bincount(groups, information)
            score -= information * np.nan_to_num(steps)[groups]

    def means(self, misfit: Misfit) -> tuple[float, float]:
        """The observed and the fitted mean of the group that fits worst."""
        weights = self.weights * (misfit.groups == misfit.worst)
        weights /= weights.sum()
        return weights @ self.y[misfit.outcome], weights @ self.mean[misfit.outcome]

    def _misfit(self, values: Floats, groups: Indices, outcome: int, level: float) -> Misfit | None:
        score, information, fit = self.score[outcome], self.information[outcome], self.record.fit
        misses, sizes = np.bincount(groups, score), np.bincount(groups, information)
        used = sizes > 0
        gain = float((misses[used] ** 2 / sizes[used]).sum())
        # With enough rows, a misfit is sure long before it matters.
        if used.sum() < 3 or gain < 0.02 * np.fmin(fit.deviance, fit.null_deviance - fit.deviance):
            return None
        spread = self._spread(groups, score, information)
        squares = np.where(used, misses**2 / spread, 0)
        # The fit has matched the level and the trend. One test is of any shape that is left, and
        # one, with more power, of a single bend.
        centres = np.bincount(groups, values * self.repeats) / np.bincount(groups, self.repeats)
        centres = (centres - centres.mean()) / centres.std()
        line, root = np.vander(centres, 2), np.sqrt(sizes)
        bend = centres**2 - line @ np.linalg.lstsq(line * root[:, None], centres**2 * root)[0]
        chances = special.chdtrc(
            [used.sum() - 2, 1], [squares.sum(), (bend @ misses) ** 2 / (bend**2 @ spread)]
        )
        sure = chances.min() < level / 2 / len(self.y)
        return Misfit(gain, outcome, groups, int(squares.argmax())) if sure else None

    def _spread(self, groups: Indices, score: Floats, information: Floats) -> Floats:
        """The variance of each group's sum of scores.

        A group's own scatter guards against unequal variances. The model's variance, on the scale
        of all the rows, guards against a group with no events.
        """
        assumed = np.bincount(groups, information * self.sampling_weights)
        if self.clusters is None:
            scatter = np.bincount(groups, score**2 / self.repeats)
        else:
            shape = self.clusters.max() + 1, len(assumed)
            sums = np.bincount(self.clusters * shape[1] + groups, score, np.prod(shape))
            scatter = np.square(sums.reshape(shape)).sum(axis=0)
        return np.maximum(assumed * scatter.sum() / assumed.sum(), scatter)


def _largest(misfits: Iterable[Misfit | None]) -> Misfit | None:
    return max(filter(None, misfits), key=lambda misfit: misfit.gain, default=None)
