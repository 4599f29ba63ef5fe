"""Finding the best of some moves, with as few refits as proof allows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.jobs import Job, T, together
from glmkit.search.bounds import FAR
from glmkit.search.fitter import Fitted, Fitter
from glmkit.search.neighbours import Neighbours
from glmkit.search.space import Move

# From misfits and the changes in rank that go with them. Lower is better, and it rises with misfit.
Score: TypeAlias = Callable[[Any, Any], Any]
Choice: TypeAlias = tuple[Move, Fitted]

# Refits that share a pass keep this many Hessian entries between them.
_SHARED_ENTRIES = 2_000_000


class _Lesson(NamedTuple):
    """What a losing refit showed about adding a term. It guides later work, and proves nothing."""

    step: Floats  # from the current fit
    correction: Floats  # to the Newton step
    gain: float
    statistic: float


@dataclass
class MoveChooser:
    fitter: Fitter
    _lessons: dict[int, _Lesson] = field(default_factory=dict)
    # The score statistic of each add at the time when no bound could be found for it.
    _unbounded: dict[int, float] = field(default_factory=dict)

    def best(
        self, current: Fitted, moves: Sequence[Move], score: Score, to_beat: float
    ) -> Job[Choice | None]:
        """The move that refitting all of them would choose, if any beats `to_beat`."""
        if not moves:
            return None
        tie = self.fitter.tie
        neighbours = yield from Neighbours.of(self.fitter, current, moves)
        changes, bounds, estimates = (
            neighbours.changes,
            neighbours.bounds,
            self._estimates(neighbours),
        )
        promise = score(estimates, changes)
        lengths = _lengths(changes, score(current.misfit, changes), promise, to_beat)
        if not self.fitter.reads_cheaply:
            neighbours.bound_freely(lengths)
        bar = to_beat
        fits: dict[int, Fitted] = {}

        def refit(number: int) -> Job[None]:
            def beaten(low: float, high: float) -> bool:
                nonlocal bar
                bar = min(bar, score(high, move.change))
                return bool(score(low - tie(low), move.change) > bar)

            move, steps = moves[number], neighbours.steps(number)
            newton = steps[0]
            if move.adds and (lesson := self._lessons.get(move.term)):
                steps = [newton + lesson.correction, *steps]
            fitted = yield from self.fitter.refit(current, move, steps, estimates[number], beaten)
            bounds[number] = np.inf
            if not fitted.abandoned:
                fits[number] = fitted
            if move.adds and (statistic := neighbours.statistics[number]) > 0:
                step = fitted.guess.coefficients - current.guess.coefficients
                gain = current.misfit - fitted.misfit
                self._lessons[move.term] = _Lesson(step, step - newton, gain, statistic)

        def contenders() -> Indices:
            return (score(bounds - tie(current.misfit), changes) <= bar).nonzero()[0]

        if promise.min() < to_beat:
            yield from refit(int(promise.argmin()))
        if (left := contenders()).size:
            yield from self._tighten(neighbours, left, lengths)
            left = contenders()
        if escapes := self._escapes(neighbours, left[promise[left] > bar]):
            yield from neighbours.bound_without(escapes)
            left = contenders()
        if left.size:
            yield from in_batches(refit, sorted(left.tolist(), key=promise.__getitem__), neighbours)

        def scored(number: int, benefit: int) -> float:
            misfit = fits[number].misfit
            return score(misfit - benefit * tie(misfit), moves[number].change)

        if all(scored(number, -1) >= to_beat for number in fits):
            return None
        winner = min(fits)
        if len(fits) > 1:
            lowest = min(scored(number, 0) for number in fits)
            winner = min(number for number in fits if scored(number, 1) <= lowest)
        return moves[winner], fits[winner]

    def _estimates(self, neighbours: Neighbours) -> Floats:
        """Score statistics, corrected by how far off they proved to be before."""
        estimates = neighbours.estimates
        if self._lessons:
            for number, move in enumerate(neighbours.moves):
                if move.adds and (lesson := self._lessons.get(move.term)):
                    gain = lesson.gain * neighbours.statistics[number] / lesson.statistic
                    estimates[number] = max(neighbours.current.misfit - gain, 0)
        return estimates

    def _escapes(self, neighbours: Neighbours, chosen: Indices) -> dict[int, Floats]:
        """The earlier steps of those chosen adds that proved to separate the rows of a level."""
        fitter, family, escapes = self.fitter, self.fitter.problem.family, {}
        if fitter.ranges and family.bounded and family.can_separate and not fitter.reads_cheaply:
            for number in chosen.tolist():
                move = neighbours.moves[number]
                lesson = self._lessons.get(move.term) if move.adds else None
                if lesson and (abs(lesson.step[fitter.ranges.indicators]) > FAR).any():
                    escapes[number] = lesson.step
        return escapes

    def _tighten(self, neighbours: Neighbours, chosen: Indices, lengths: Floats) -> Job[None]:
        """Seek bounds from the rows, but not where that failed and little has changed since."""
        moves, statistics = neighbours.moves, neighbours.statistics
        if self._unbounded:
            failed_at = np.array([self._unbounded.get(moves[n].term, np.inf) for n in chosen])
            chosen = chosen[
                (neighbours.changes[chosen] < 0) | (statistics[chosen] < 0.7 * failed_at)
            ]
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
