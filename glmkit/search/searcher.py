"""Finding the best of some moves, with as few refits as proof allows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.families import LeastSquares, NegativeBinomial
from glmkit.engine.families.base import slack
from glmkit.engine.jobs import Job, together
from glmkit.engine.newton import Iterate
from glmkit.engine.objective import coefficient_numbers
from glmkit.engine.problem import Guess, Problem
from glmkit.search.bounds import Extent, Site, Survey, measure_extent, survey
from glmkit.search.space import Move, Space, Terms

# From misfits and the changes in rank that go with them. Lower is better, and it rises with misfit.
Score: TypeAlias = Callable[[Any, Any], Any]

# A survey's Gram matrix holds the model's columns and at most this many more.
_SURVEY_COLUMNS = 192
# Refits that share a pass keep this many Hessian entries between them.
_RACE_ENTRIES = 2_000_000


@dataclass(frozen=True)
class Fitted:
    terms: Terms
    basis: Indices
    guess: Guess
    deviance: float
    misfit: float  # the deviance, plus the part of the likelihood that varies with theta


class Outlook(NamedTuple):
    """What is known of some moves before any is refitted."""

    estimates: Floats
    bounds: Floats
    surveys: list[tuple[Survey, Indices]]  # each with the numbers of its moves
    lengths: Floats


class Searcher:
    def __init__(self, problem: Problem, space: Space) -> None:
        exact = isinstance(problem.family, LeastSquares)
        self.problem = problem = problem.compressed() if exact else problem
        self.space = space
        self.accuracy = problem.accuracy(exact=False)
        self.refits = 0
        self._extent: Extent | None = None
        if not exact:
            layout = problem.rows.layout
            self._extent = problem.rows.run(measure_extent(layout.choose(np.arange(layout.width))))

    def tie(self, misfit: Any) -> Any:
        """Differences in misfit up to this size are rounding."""
        return 100 * self.accuracy.negligible(misfit)

    def fit(self, terms: Terms, guesses: Sequence[Guess] = ()) -> Job[Fitted]:
        basis = np.sort(self.problem.root.basis(self.space.columns_of(terms)))
        fitted = yield from self._solve(terms, basis, guesses, np.inf, lambda low, high: False)
        assert fitted is not None
        return fitted

    def moves(self, current: Fitted, *, adds: bool, drops: bool) -> list[Move]:
        """The legal moves in the order that settles ties. None leads to a saturated model."""
        space, root, basis = self.space, self.problem.root, current.basis
        moves = space.drops(root, basis, current.terms) if drops else []
        if adds:
            room = self.problem.totals.rows - len(basis)
            candidates = space.adds(root, basis, space.addable(current.terms))
            moves += [move for move in candidates if 0 < move.change < room]
        return moves

    def best(
        self, current: Fitted, moves: Sequence[Move], score: Score, to_beat: float
    ) -> Job[tuple[Move, Fitted] | None]:
        """The move that refitting all of them would choose, if any beats `to_beat`."""
        if not moves:
            return None
        changes = np.array([move.change for move in moves])
        outlook = yield from self.outlook(current, moves, score, to_beat)
        bounds = outlook.bounds
        bar = to_beat
        fits: dict[int, Fitted] = {}

        def refit(number: int) -> Job[None]:
            def beaten(low: float, high: float) -> bool:
                nonlocal bar
                bar = min(bar, score(high, changes[number]))
                return bool(score(low - self.tie(low), changes[number]) > bar)

            if fitted := (yield from self.refit(current, moves, number, outlook, beaten)):
                fits[number] = fitted
            bounds[number] = np.inf

        def contenders() -> Indices:
            return np.flatnonzero(score(bounds - self.tie(current.misfit), changes) <= bar)

        promise = score(np.maximum(outlook.estimates, bounds), changes)
        if promise.min() < to_beat:
            yield from refit(int(promise.argmin()))
        if (left := contenders()).size:
            yield from self.tighten(outlook, left)
        left = contenders()
        left = left[np.argsort(promise[left], kind="stable")]
        batch = max(1, _RACE_ENTRIES // (len(current.basis) + changes.max()).clip(1) ** 2)
        for first in range(0, len(left), batch):
            yield from together([refit(number) for number in left[first : first + batch].tolist()])

        numbers = sorted(fits)
        misfits = np.array([fits[number].misfit for number in numbers])
        ties = self.tie(misfits)
        if not numbers or score(misfits + ties, changes[numbers]).min() >= to_beat:
            return None
        lowest = score(misfits, changes[numbers]).min()
        winner = numbers[int(np.argmax(score(misfits - ties, changes[numbers]) <= lowest))]
        return moves[winner], fits[winner]

    def outlook(
        self, current: Fitted, moves: Sequence[Move], score: Score | None = None, to_beat: float = 0
    ) -> Job[Outlook]:
        """Estimate and bound every move, in one pass. A drop's bound need only reach `to_beat`."""
        changes = np.array([move.change for move in moves])
        adds = changes > 0
        groups = list(_groups(moves))
        found = yield from together([self._survey(current, [moves[n] for n in g]) for g in groups])
        surveys = list(zip(found, groups, strict=True))
        statistics = np.zeros(len(moves))
        for each, numbers in surveys:
            statistics[numbers] = each.statistics
        estimates = np.maximum(current.misfit + np.where(adds, -statistics, statistics), 0)
        lengths = np.ones(len(moves))
        if score is not None and self._extent is not None:
            now = score(current.misfit, changes)
            needed = (to_beat - now) / (score(estimates, changes) - now)
            lengths = np.where(adds, 1, np.fmax(np.fmin(1.5 * needed + 1e-3, 1), 1e-3))
        # A model never fits better than one that contains it.
        bounds = np.where(adds, 0, current.misfit - self.tie(current.misfit))
        if self._can_bound(current):
            for each, numbers in surveys:
                free = each.free_bounds(self._extent, lengths[numbers])
                bounds[numbers] = np.maximum(bounds[numbers], free)
        else:
            lengths[:] = np.nan
        return Outlook(estimates, bounds, surveys, lengths)

    def tighten(self, outlook: Outlook, chosen: Indices) -> Job[None]:
        """Raise the chosen moves' bounds by reading the rows."""
        if self._extent is None or not self.problem.family.bounded:
            return
        wanted = np.zeros(len(outlook.bounds), dtype=bool)
        wanted[chosen] = np.isfinite(outlook.lengths[chosen])
        jobs, targets = [], []
        for each, numbers in outlook.surveys:
            if (own := np.flatnonzero(wanted[numbers] & each.trusted)).size:
                jobs.append(each.tight_bounds(own, outlook.lengths[numbers[own]]))
                targets.append(numbers[own])
        for numbers, tight in zip(targets, (yield from together(jobs)), strict=True):
            outlook.bounds[numbers] = np.maximum(outlook.bounds[numbers], tight)

    def refit(
        self,
        current: Fitted,
        moves: Sequence[Move],
        number: int,
        outlook: Outlook,
        beaten: Callable[[float, float], bool] = lambda low, high: False,
    ) -> Job[Fitted | None]:
        """Fit a move's model from its Newton step, unless limits on its misfit show it `beaten`."""
        move = moves[number]
        terms = self.space.after(current.terms, move)
        if move.columns is None:
            basis = np.sort(self.problem.root.basis(self.space.columns_of(terms)))
        elif move.adds:
            basis = np.sort(np.concatenate([current.basis, move.columns]))
        else:
            basis = np.delete(current.basis, current.basis.searchsorted(move.columns))
        guesses = [current.guess]
        for each, numbers in outlook.surveys:
            if (at := np.flatnonzero(numbers == number)).size:
                step = np.zeros(self.problem.size)
                where = coefficient_numbers(each.site.columns.numbers, self.problem.family)
                step[where] = each.step(at[0])
                start = current.guess.coefficients
                shares = (1, 0.3, 0) if move.adds else (1, 0)
                guesses = [Guess(start + share * step, current.guess.theta) for share in shares]
        # From a start far worse than expected, starting afresh is quicker and safer.
        expected = max(outlook.estimates[number] - current.misfit, 0)
        ceiling = current.misfit * (1 + 1e-9 + (not move.adds) / 2) + 4 * expected
        return (yield from self._solve(terms, basis, guesses, ceiling, beaten))

    def _solve(
        self,
        terms: Terms,
        basis: Indices,
        guesses: Sequence[Guess],
        ceiling: float,
        beaten: Callable[[float, float], bool],
    ) -> Job[Fitted | None]:
        self.refits += 1
        model = self.problem.model(basis)
        steepness = self.problem.family.steepness if model.columns.whitener is None else np.inf
        lost = False

        def enough(end: Iterate) -> bool:
            nonlocal lost
            value = end.point.value
            reach = steepness
            if self._extent is not None and steepness < np.inf:
                reach *= self._extent.reach(basis, end.step[:, None])[0]
            spare = float(slack(reach)) * end.gain if reach <= 1 else value
            lost = beaten(value - spare, value)
            return lost or spare - end.gain <= self.accuracy.negligible(value) > end.gain * 1e-7

        end = yield from model.solve(self.accuracy, guesses, ceiling=ceiling, enough=enough)
        misfit = max(end.point.value - end.gain, 0.0)
        if lost or beaten(misfit, misfit):
            return None
        deviance = end.point.deviance if model.estimates_theta else misfit
        return Fitted(terms, basis, model.guess_of(end.point.beta + end.step), deviance, misfit)

    def _survey(self, current: Fitted, moves: Sequence[Move]) -> Job[Survey]:
        family = self.problem.family
        if isinstance(family, NegativeBinomial):
            family = replace(family, theta=current.guess.theta or 1.0)
        entering = [move.columns for move in moves if move.adds]
        numbers = np.sort(np.concatenate([current.basis, *entering]))  # type: ignore[list-item]
        beta = current.guess.coefficients[coefficient_numbers(numbers, family)]
        site = Site(
            family, self.problem.rows.layout.choose(numbers), beta, self.tie(current.misfit)
        )
        return survey(site, current.basis, moves)

    def _can_bound(self, current: Fitted) -> bool:
        """Whether a Gram matrix of the current columns keeps enough digits for a proof."""
        root = self.problem.root
        return root.plain or linalg.well_conditioned(
            linalg.triangle(root.factor[:, current.basis]), most_inflation=1e10
        )


def _groups(moves: Sequence[Move]) -> Iterator[Indices]:
    """The numbers of the moves that have a Newton step, in groups that share a Gram matrix."""
    group: list[int] = []
    entering = 0
    for number, move in enumerate(moves):
        if move.columns is None or not move.change:
            continue
        if entering >= _SURVEY_COLUMNS:
            yield np.array(group)
            group, entering = [], 0
        group.append(number)
        entering += max(move.change, 0)
    if group:
        yield np.array(group)
