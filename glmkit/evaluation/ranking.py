"""How well scores tell events from the rest: the ROC curve, its area and the calibration line.

Scores are log odds. `y` is each row's share of events, and `weights` include its trials.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logit

from glmkit.engine.arrays import Arrays, Floats, Indices, weighted_sum
from glmkit.engine.gram_factor import GramFactor
from glmkit.engine.problem import Problem
from glmkit.engine.rows import LocalRows
from glmkit.engine.submodel import ConvergenceError, Guess, Submodel
from glmkit.evaluation.metrics import ratio
from glmkit.families import family_named

MOST_BINS = 8_192
# A matrix product can round equal rows differently, and that must not break their tie.
_TIE = 2.0**-36
_WIDTHS = [2.0**power for power in range(-36, 1024)]


def log_odds(mean: Floats) -> Floats:
    """Finite even where a probability has rounded to 0 or 1."""
    return logit(np.clip(mean, np.finfo(float).tiny, 1 - np.finfo(float).epsneg))


@dataclass(frozen=True)
class Ranking:
    """The weights of `events` and `others` at each distinct score, from the lowest up.

    With a `width`, each score is the mean of a bin that wide. Widths are powers of two, so the
    bins of any two rankings nest.
    """

    scores: Floats
    events: Floats
    others: Floats
    width: float = 0.0

    @classmethod
    def of(cls, y: Floats, scores: Floats, weights: Floats | None = None) -> Ranking:
        order = np.argsort(scores)
        y, weights = y[order], None if weights is None else weights[order]
        events, others = (y, 1 - y) if weights is None else (y * weights, (1 - y) * weights)
        return cls(scores[order], events, others)._untied()

    def merge(self, other: Ranking) -> Ranking:
        scores = np.r_[self.scores, other.scores]
        order = np.argsort(scores)
        both = Ranking(
            scores[order],
            np.r_[self.events, other.events][order],
            np.r_[self.others, other.others][order],
            max(self.width, other.width),
        )
        return both._untied().binned()

    def binned(self) -> Ranking:
        """At most MOST_BINS scores, in the narrowest bins that allow it."""

        def few_enough(width: float) -> bool:
            return int(_firsts(np.floor(self.scores / width)).sum()) <= MOST_BINS

        if not self.width and len(self.scores) <= MOST_BINS:
            return self
        narrowest = bisect_left(_WIDTHS, self.width)
        width = _WIDTHS[bisect_left(_WIDTHS, True, lo=narrowest, key=few_enough)]
        starts = np.flatnonzero(_firsts(np.floor(self.scores / width)))
        return replace(self._pooled(starts), width=width)

    def _pooled(self, starts: np.ndarray) -> Ranking:
        sizes = self.sizes
        sums, events, others = (
            np.add.reduceat(x, starts) for x in (self.scores * sizes, self.events, self.others)
        )
        # Rounding must not carry a mean out of its bin.
        ends = np.r_[starts[1:], len(sizes)] - 1
        centres = np.clip(sums / (events + others), self.scores[starts], self.scores[ends])
        return Ranking(centres, events, others)

    @property
    def auc(self) -> float:
        """The chance that an event outscores another outcome, with ties as a half."""
        below = np.cumsum(self.others) - self.others / 2
        return min(ratio(weighted_sum(below, self.events), self._pairs), 1.0)

    @property
    def auc_error(self) -> float:
        """The most by which binning can have moved `auc`: pairs in one bin count as ties."""
        return ratio(weighted_sum(self.others, self.events) / 2, self._pairs) if self.width else 0.0

    @property
    def curve(self) -> tuple[Floats, Floats]:
        """The false and the true positive rate, as the threshold falls past each score."""
        false, true = (np.r_[0, np.cumsum(x[::-1])] for x in (self.others, self.events))
        return false / false[-1], true / true[-1]

    @property
    def sizes(self) -> Floats:
        return self.events + self.others

    def net_benefit(self, thresholds: Floats) -> Floats:
        """Of acting on each score whose probability reaches a threshold, for each row."""
        true, false = (np.r_[np.cumsum(x[::-1])[::-1], 0] for x in (self.events, self.others))
        first = np.searchsorted(self.scores, logit(thresholds))
        return (true[first] - false[first] * thresholds / (1 - thresholds)) / self.sizes.sum()

    def places(self, scores: Floats) -> Indices:
        """Where some of the scores that were ranked lie in `self.scores`."""
        own, given = (np.floor(x / self.width) if self.width else x for x in (self.scores, scores))
        return np.searchsorted(own, given + _TIE / 2, side="right").clip(1) - 1

    @cached_property
    def calibration_line(self) -> Floats:
        """The intercept and slope of a logistic regression of the outcome on the scores."""
        events, others = np.flatnonzero(self.events > 0), np.flatnonzero(self.others > 0)
        # Without overlap there is no maximum.
        if len(events) and len(others) and events[0] < others[-1] and others[0] < events[-1]:
            with suppress(ConvergenceError):
                return self._regression(slope=True)[0].coefficients
        return np.full(2, np.nan)

    @property
    def calibration_slope(self) -> float:
        return float(self.calibration_line[1])

    @cached_property
    def calibration_intercept(self) -> float:
        """What must be added to every score for as many events to be expected as were seen."""
        if self._pairs:
            with suppress(ConvergenceError):
                return float(self._regression(slope=False)[0].coefficients[0])
        return math.nan

    def _regression(self, *, slope: bool) -> tuple[Guess, GramFactor]:
        """Among many scores, the fit to runs of neighbours leaves only a last step to take."""
        sizes, guesses, gram = self.sizes, [], None
        if len(sizes) > 4 * MOST_BINS:
            with suppress(ConvergenceError):
                guess, gram = self._pooled(np.arange(0, len(sizes), 64))._regression(slope=slope)
                guesses.append(guess)
        parts = (np.broadcast_to(1.0, len(sizes)), self.scores)[: 1 + slope]
        arrays = Arrays(parts, self.events / sizes, sizes, None if slope else self.scores)
        problem = Problem.of(LocalRows(arrays, packed=False), family_named("binomial"), gram=gram)
        if len(basis := problem.gram.basis(np.arange(len(parts)))) < len(parts):
            raise ConvergenceError("The scores do not vary.")
        model = Submodel.of(problem, basis)
        end = problem.rows.run(model.solve(problem.accuracy(exact=False), guesses))
        return model.guess_of(end.point.beta + end.step), problem.gram

    @property
    def _pairs(self) -> float:
        return float(self.events.sum() * self.others.sum())

    def _untied(self) -> Ranking:
        """Scores that are in order, with the equal ones joined."""
        first = _firsts(self.scores, _TIE)
        if first.all():
            return self
        tied = np.flatnonzero(~first)
        events, others, runs = (
            self.events[first],
            self.others[first],
            tied - np.arange(len(tied)) - 1,
        )
        np.add.at(events, runs, self.events[tied])
        np.add.at(others, runs, self.others[tied])
        return replace(self, scores=self.scores[first], events=events, others=others)


def _firsts(ordered: Floats, tolerance: float = 0.0) -> np.ndarray:
    """Whether each value begins a run of equal ones."""
    return np.concatenate([[True], ordered[1:] - ordered[:-1] > tolerance])
