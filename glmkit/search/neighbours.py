"""What is known of some moves before any is refitted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.jobs import Job, together
from glmkit.engine.positions import coefficient_numbers
from glmkit.search.bounds import NewtonSteps, newton_steps
from glmkit.search.fitter import Fitted, Fitter
from glmkit.search.space import Move

# A group's Gram matrix holds the model's columns and about as many more, or at least this many.
_GROUP_COLUMNS = 96
# The step of a wider move costs the cube of its width, which is more than its refit does.
_WIDEST_MOVE = 250


@dataclass
class Neighbours:
    """Arrays have an entry for each move. `bounds` on the misfit only ever rise."""

    fitter: Fitter
    current: Fitted
    moves: Sequence[Move]
    changes: Indices
    statistics: Floats  # score statistics for adds, and Wald statistics for drops
    bounds: Floats
    groups: list[tuple[NewtonSteps, Indices]]  # each with the numbers of its moves

    @classmethod
    def of(
        cls,
        fitter: Fitter,
        current: Fitted,
        moves: Sequence[Move],
        separating: dict[int, Floats] | None = None,
    ) -> Job[Neighbours]:
        """Find every move's Newton step in one pass.

        `separating` has earlier steps of some adds. Their bounds leave out the rows that those
        steps all but separated.
        """

        def group_of(numbers: list[int]) -> Job[tuple[NewtonSteps, Indices]]:
            some = [moves[number] for number in numbers]
            columns = current.basis_with(some)
            fit = fitter.on_columns(current, columns)
            if numbers[0] in apart:
                fit = replace(fit, separating=np.array([apart[n][columns] for n in numbers]))
            return (yield from newton_steps(fit, current.basis, some)), np.array(numbers)

        apart = separating or {}
        usual = [number for number in range(len(moves)) if number not in apart]
        numbered = _groups(current, moves, usual) + _groups(current, moves, list(apart))
        groups = [] if current.failure else (yield from together(list(map(group_of, numbered))))
        changes = np.array([move.change for move in moves])
        statistics = np.zeros(len(moves))
        for each, numbers in groups:
            statistics[numbers] = each.statistics
        bounds = np.zeros(len(moves))
        if fitter.problem.family.convex and not current.failure:
            # A model never fits better than the true maximum of one that contains it.
            bounds[changes <= 0] = current.misfit - fitter.tie(current.misfit)
        return cls(fitter, current, moves, changes, statistics, bounds, groups)

    @property
    def estimates(self) -> Floats:
        return np.maximum(self.current.misfit - np.sign(self.changes) * self.statistics, 0)

    def bound_freely(self, lengths: Floats) -> None:
        """Raise the bounds without reading a row. A drop takes only its `length` of its step."""
        if self._provable:
            for each, numbers in self.groups:
                self._lift(numbers, each.free_bounds(self.fitter.ranges, lengths[numbers]))

    def bound_tightly(self, chosen: Indices, lengths: Floats) -> Job[None]:
        """Raise the chosen moves' bounds by reading the rows."""
        if not (chosen.size and self._reads_bounds):
            return
        wanted = np.zeros(len(self.moves), dtype=bool)
        wanted[chosen] = True
        jobs, targets = [], []
        for each, numbers in self.groups:
            if (own := np.flatnonzero(wanted[numbers] & each.trusted)).size:
                jobs.append(each.tight_bounds(own, lengths[numbers[own]]))
                targets.append(numbers[own])
        for numbers, bounds in zip(targets, (yield from together(jobs)), strict=True):
            self._lift(numbers, bounds)

    def refit(self, number: int) -> Job[Fitted]:
        steps, estimate = self.steps(number), self.estimates[number]
        return self.fitter.refit(self.current, self.moves[number], steps, estimate)

    def steps(self, number: int) -> list[Floats]:
        """Changes to the coefficients from which a move's refit may start, the likeliest first."""
        problem = self.fitter.problem
        step = np.zeros(problem.size)
        for each, numbers in self.groups:
            at = int(numbers.searchsorted(number))
            if at < len(numbers) and numbers[at] == number:
                step[coefficient_numbers(each.fit.columns.numbers, problem.family)] = each.step(at)
                return [step, 0.3 * step, 0 * step] if self.moves[number].adds else [step, 0 * step]
        return [step]

    def _lift(self, numbers: Indices, bounds: Floats) -> None:
        self.bounds[numbers] = np.maximum(self.bounds[numbers], bounds)

    @property
    def _reads_bounds(self) -> bool:
        """Whether a pass over the rows can raise a bound."""
        return bool(self.fitter.ranges) and self.fitter.problem.family.bounded and self._provable

    @cached_property
    def _provable(self) -> bool:
        return self.fitter.aliasing.is_conditioned(self.current.basis)


def _groups(current: Fitted, moves: Sequence[Move], numbers: list[int]) -> list[list[int]]:
    """Those of the numbered moves that have a Newton step, in groups that share a Gram matrix."""
    stepped = {n: moves[n] for n in numbers if 0 < len(moves[n].columns) <= _WIDEST_MOVE}
    entering = sum([move.change for move in stepped.values() if move.adds])
    count = max(round(entering / max(len(current.basis), _GROUP_COLUMNS)), 1)
    groups: list[list[int]] = [[] for _ in range(count)]
    before = 0
    for number, move in stepped.items():
        groups[before * count // (entering + 1)].append(number)
        before += move.adds * move.change
    return [group for group in groups if group]
