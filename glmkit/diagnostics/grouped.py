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
_ROWS_FOR_LIMITS = 50_000


class Groups(NamedTuple):
    """Each row's group, and each group's mean of the values that ordered the rows."""

    codes: NDArray[np.int8]
    centres: Floats

    @classmethod
    def of(cls, values: Floats, repeats: Floats) -> Groups:
        """About ten, with as many observations in each as ties allow."""
        some = np.arange(len(values))
        if len(values) > _ROWS_FOR_LIMITS:
            some = np.random.default_rng(0).integers(len(values), size=_ROWS_FOR_LIMITS)
        distinct, which = np.unique(values[some], return_inverse=True)
        counts = np.bincount(which, repeats[some])
        # One common value, such as zero, is one group, and leaves the others to the rest.
        counts = counts.clip(max=max((counts.sum() - counts.max()) / (_GROUPS - 1), 1e-9))
        places = ((counts.cumsum() - counts / 2) / counts.sum() * _GROUPS).astype(int)
        codes = np.searchsorted(distinct[1:][np.diff(places) > 0], values, side="right")
        centres = np.bincount(codes, values * repeats) / np.bincount(codes, repeats)
        return cls(codes.astype(np.int8), centres)


class Gap(NamedTuple):
    """`gain` is about the deviance that a coefficient for each group would save."""

    gain: float
    outcome: int
    groups: Groups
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

    def along(self, groups: Groups, level: float) -> Gap | None:
        """The largest misfit of any outcome, with a chance of `level` that it is false."""
        return _largest(self._gap(groups, k, level) for k in range(len(self.y)))

    def along_fitted(self, level: float) -> Gap | None:
        """The same, with each outcome's rows in the order of its own fitted means."""
        family = self.record.family
        link = special.logit if family.for_classes else family.predictor
        return _largest(
            self._gap(
                Groups.of(np.nan_to_num(link(mean), posinf=40, neginf=-40), self.repeats), k, level
            )
            for k, mean in enumerate(self.mean)
        )

    def mend(self, gap: Gap) -> None:
        """Take a misfit out of the scores, lest it be blamed on a correlated term as well."""
        codes = gap.groups.codes
        for score, information in zip(self.score, self.information, strict=True):
            steps = np.bincount(codes, score) / np.bincount(codes, information)
            score -= information * np.nan_to_num(steps)[codes]

    def means(self, gap: Gap) -> tuple[float, float]:
        """The observed and the fitted mean of the group that fits worst."""
        weights = self.weights * (gap.groups.codes == gap.worst)
        weights /= weights.sum()
        return weights @ self.y[gap.outcome], weights @ self.mean[gap.outcome]

    def _gap(self, groups: Groups, outcome: int, level: float) -> Gap | None:
        score, information, fit = self.score[outcome], self.information[outcome], self.record.fit
        codes = groups.codes.astype(np.intp)
        misses, sizes = np.bincount(codes, score), np.bincount(codes, information)
        used = sizes > 0
        gain = float((misses[used] ** 2 / sizes[used]).sum())
        # With enough rows, a misfit is sure long before it matters.
        if used.sum() < 3 or gain < 0.02 * np.fmin(fit.deviance, fit.null_deviance - fit.deviance):
            return None
        spread = self._spread(codes, score, information)
        squares = np.where(used, misses**2 / spread, 0)
        # The fit has matched the level and the trend. One test is of any shape that is left, and
        # one, with more power, of a single bend.
        centres = (groups.centres - groups.centres.mean()) / groups.centres.std()
        line, root = np.vander(centres, 2), np.sqrt(sizes)
        bend = centres**2 - line @ np.linalg.lstsq(line * root[:, None], centres**2 * root)[0]
        chances = special.chdtrc(
            [used.sum() - 2, 1], [squares.sum(), (bend @ misses) ** 2 / (bend**2 @ spread)]
        )
        sure = chances.min() < level / 2 / len(self.y)
        return Gap(gain, outcome, groups, int(squares.argmax())) if sure else None

    def _spread(self, codes: Indices, score: Floats, information: Floats) -> Floats:
        """The variance of each group's sum of scores.

        A group's own scatter guards against unequal variances. The model's variance, on the scale
        of all the rows, guards against a group with no events.
        """
        assumed = np.bincount(codes, information * self.sampling_weights)
        if self.clusters is None:
            scatter = np.bincount(codes, score**2 / self.repeats)
        else:
            shape = self.clusters.max() + 1, len(assumed)
            sums = np.bincount(self.clusters * shape[1] + codes, score, np.prod(shape))
            scatter = np.square(sums.reshape(shape)).sum(axis=0)
        return np.maximum(assumed * scatter.sum() / assumed.sum(), scatter)


def _largest(gaps: Iterable[Gap | None]) -> Gap | None:
    return max(filter(None, gaps), key=lambda gap: gap.gain, default=None)
