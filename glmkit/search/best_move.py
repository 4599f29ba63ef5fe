"""Finding the best of some moves, with as few refits as proof allows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.jobs import Job, T, together
from glmkit.search.current_fit import FAR
from glmkit.search.fitter import Fitted, Fitter
from glmkit.search.neighbours import Neighbours
from glmkit.search.space import Move

# From misfits and the numbers of their moves to a criterion, which rises with the misfit.
Judge: TypeAlias = Callable[[Any, Any], Any]
Choice: TypeAlias = tuple[Move, Fitted]

# Refits that share a pass keep this many Hessian entries between them.
_SHARED_ENTRIES = 2_000_000


class _EarlierRefit(NamedTuple):
    """What a losing refit showed about a move. It guides later work, and proves nothing."""

    step: Floats  # from the current fit
    correction: Floats  # to the Newton step
    gain: float  # negative for a drop
    statistic: float
    separates: bool  # whether it separated the rows of a level


@dataclass
class MoveChooser:
    fitter: Fitter
    _earlier: dict[int, _EarlierRefit] = field(default_factory=dict)
    # The score statistic of each add at the time when no bound could be found for it.
    _unbounded: dict[int, float] = field(default_factory=dict)

    def best(
        self, current: Fitted, moves: Sequence[Move], judge: Judge, to_beat: float
    ) -> Job[Choice | None]:
        """The move that refitting all of them would choose, if any is under `to_beat`."""
        if not moves:
            return None
        tie, every = self.fitter.tie, slice(None)
        separating = self._separating_steps(current, moves)
        neighbours = yield from Neighbours.of(self.fitter, current, moves, separating)
        bounds, estimates = neighbours.bounds, self._estimates(neighbours, separating)
        promise = judge(estimates, every)
        lengths = _lengths(neighbours.changes, judge(current.misfit, every), promise, to_beat)
        if not self.fitter.reads_cheaply:
            neighbours.bound_freely(lengths)
        # The bar is the best criterion that any move is known to reach. The leader set it.
        bar, leader = to_beat, None
        fits: dict[int, Fitted] = {}
        waiting = np.ones(len(moves), dtype=bool)

        def refit(number: int) -> Job[None]:
            def beaten(low: float, high: float) -> bool:
                nonlocal bar, leader
                if (reached := judge(high, number)) < bar:
                    bar, leader = reached, number
                # The leader is exempt, or rounding could make it lose to its own earlier figure.
                return number != leader and bool(judge(low - tie(low), number) > bar)

            move, steps = moves[number], neighbours.steps(number)
            newton = steps[0]
            if earlier := self._earlier.get(move.term):
                # Where rows are left out, the Newton step knows nothing of them.
                likeliest = earlier.step if number in separating else newton + earlier.correction
                steps = [likeliest, *steps]
            fitted = yield from self.fitter.refit(current, move, steps, estimates[number], beaten)
            waiting[number] = False
            if fitted.failure:
                return
            if not fitted.abandoned:
                fits[number] = fitted
            if not current.failure:
                step = fitted.guess.coefficients - current.guess.coefficients
                gain, statistic = current.misfit - fitted.misfit, neighbours.statistics[number]
                separates = move.adds and self._separates(step)
                self._earlier[move.term] = _EarlierRefit(
                    step, step - newton, gain, statistic, separates
                )

        def contenders() -> Indices:
            doubt = 0 if current.failure else tie(current.misfit)
            return (waiting & (judge(bounds - doubt, every) <= bar)).nonzero()[0]

        if promise.min() < to_beat:
            yield from refit(int(promise.argmin()))
        if (left := contenders()).size:
            yield from self._tighten(neighbours, left, lengths, separating)
            left = contenders()
        if left.size:
            yield from in_batches(refit, sorted(left.tolist(), key=promise.__getitem__), neighbours)
        if leader is not None and leader not in fits:
            # Its fit failed after it had set the bar, so the other moves must be judged again.
            return (yield from self.best(current, moves, judge, to_beat))

        def criterion(number: int, ties: int) -> float:
            misfit = fits[number].misfit
            return judge(misfit + ties * tie(misfit), number)

        if all(criterion(number, 1) >= to_beat for number in fits):
            return None
        winner = min(fits)
        if len(fits) > 1:
            lowest = min(criterion(number, 0) for number in fits)
            winner = min(number for number in fits if criterion(number, -1) <= lowest)
        self._earlier.pop(moves[winner].term, None)
        return moves[winner], fits[winner]

    def _estimates(self, neighbours: Neighbours, separating: dict[int, Floats]) -> Floats:
        """From the statistics, corrected by how far off they proved to be before."""
        estimates = neighbours.estimates
        for number, move in enumerate(neighbours.moves if self._earlier else ()):
            if number not in separating and (earlier := self._earlier.get(move.term)):
                # Under separation, the statistic of a drop says little.
                scales = move.adds and earlier.statistic > 0
                growth = neighbours.statistics[number] / earlier.statistic if scales else 1
                estimates[number] = max(neighbours.current.misfit - earlier.gain * growth, 0)
        return estimates

    def _separates(self, step: Floats) -> bool:
        """Whether a refit has separated a level's rows, which a bound can then leave out."""
        ranges, family = self.fitter.ranges, self.fitter.problem.family
        if not (ranges and family.bounded and family.can_separate) or self.fitter.reads_cheaply:
            return False
        return bool((abs(step[ranges.indicators]) > FAR).any())

    def _separating_steps(self, current: Fitted, moves: Sequence[Move]) -> dict[int, Floats]:
        """The earlier steps of those adds that proved to separate the rows of a level."""
        known = {term: each.step for term, each in self._earlier.items() if each.separates}
        is_conditioned = self.fitter.aliasing.is_conditioned
        return {
            number: known[move.term]
            for number, move in enumerate(moves if known else ())
            if move.adds and move.term in known and is_conditioned(current.basis_with([move]))
        }

    def _tighten(
        self,
        neighbours: Neighbours,
        chosen: Indices,
        lengths: Floats,
        separating: dict[int, Floats],
    ) -> Job[None]:
        """Seek bounds from the rows, but not where that failed and little has changed since."""
        moves, statistics = neighbours.moves, neighbours.statistics

        def is_hopeless(n: int) -> bool:
            failed_at = self._unbounded.get(moves[n].term, np.inf)
            return moves[n].adds and n not in separating and statistics[n] >= 0.7 * failed_at

        if self._unbounded:
            chosen = chosen[[not is_hopeless(number) for number in chosen.tolist()]]
        yield from neighbours.bound_tightly(chosen, lengths)
        for number in chosen[neighbours.bounds[chosen] == 0].tolist():
            self._unbounded[moves[number].term] = statistics[number]


def in_batches(
    refit: Callable[[int], Job[T]], numbers: Sequence[int], neighbours: Neighbours
) -> Job[list[T]]:
    """Refit moves side by side, as many at once as memory allows."""
    size = (
        1
        + _SHARED_ENTRIES // int(len(neighbours.current.basis) + abs(neighbours.changes).max()) ** 2
    )
    answers: list[T] = []
    for first in range(0, len(numbers), size):
        answers += yield from together([refit(number) for number in numbers[first : first + size]])
    return answers


def _lengths(changes: Indices, now: Floats, promise: Floats, to_beat: float) -> Floats:
    """The share of its step that each move takes. A drop takes just enough to be ruled out."""
    needed = (to_beat - now) / (promise - now)
    return np.where(changes > 0, 1, np.fmax(np.fmin(1.5 * needed + 1e-3, 1), 1e-3))
