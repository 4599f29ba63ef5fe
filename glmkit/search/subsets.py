"""The best models of all, by branch and bound.

A branch is a model together with terms that all models below it must hold. No model below fits
better than the branch's own, so most branches are ruled out whole.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from glmkit.engine.jobs import Job
from glmkit.search.criteria import Criterion
from glmkit.search.fitter import Fitted, Fitter
from glmkit.search.outlook import Outlook


@dataclass
class Shortlist:
    """The best models so far, best first. Of two that tie, the one found first stays ahead."""

    fitter: Fitter
    criterion: Criterion
    size: int
    models: list[tuple[float, Fitted]] = field(default_factory=list)

    @property
    def bar(self) -> float:
        """What a model must beat to be listed."""
        return self.models[-1][0] if len(self.models) == self.size else np.inf

    def offer(self, fitted: Fitted) -> None:
        fitter, rank, terms = self.fitter, len(fitted.basis), set(fitted.terms)
        doubted = self.criterion(fitted.misfit + fitter.tie(fitted.misfit), rank)
        if doubted >= self.bar or rank >= fitter.problem.totals.rows:
            return
        # A term that adds no rank would only list the same model twice.
        idle = any(not move.change for move in fitter.moves(fitted, adds=False, drops=True))
        if not idle and all(set(other.terms) != terms for _, other in self.models):
            place = sum(value <= doubted for value, _ in self.models)
            self.models.insert(place, (float(self.criterion(fitted.misfit, rank)), fitted))
            del self.models[self.size :]


class _Branch(NamedTuple):
    bound: float  # on the criterion of every model in the branch
    held: frozenset[int]
    fit: Callable[[], Job[Fitted]]


def explore(shortlist: Shortlist) -> Iterator[None]:
    """Improve the shortlist, pausing after each model. Once this ends, it is proven."""
    fitter = shortlist.fitter
    space, rows = fitter.space, fitter.problem.rows
    everything = space.in_order(range(len(space.columns)))
    waiting = [_Branch(-np.inf, space.keep, partial(fitter.fit, everything))]
    while waiting:
        branch = waiting.pop()
        if branch.bound < shortlist.bar:
            yield
            fitted = rows.run(branch.fit())
            shortlist.offer(fitted)
            waiting += rows.run(_branches(shortlist, fitted, branch.held))


def _branches(shortlist: Shortlist, parent: Fitted, held: frozenset[int]) -> Job[list[_Branch]]:
    """Split the models below `parent` by the first of its droppable terms that they lack.

    The most important term comes first, so the largest branch is the one that fits worst.
    """
    fitter, space = shortlist.fitter, shortlist.fitter.space
    moves = [move for move in fitter.moves(parent, adds=False, drops=True) if move.term not in held]
    floors = {term: parent.misfit for term in parent.terms if term not in held}
    if not moves or _least(shortlist, parent, floors, parent.misfit) >= shortlist.bar:
        return []
    outlook = yield from Outlook.of(fitter, parent, moves)
    # A drop that costs far more than any penalty need not take its whole step.
    enough = 30 * np.abs(outlook.changes) if fitter.problem.family.can_separate else np.inf
    lengths = np.fmin(1, enough / outlook.statistics)
    outlook.bound_freely(lengths)
    loose = outlook.bounds - parent.misfit < 0.9 * lengths * outlook.statistics
    yield from outlook.bound_tightly(np.flatnonzero(loose), lengths)
    for move, bound in zip(moves, outlook.bounds.tolist(), strict=True):
        # A model that lacks a term also lacks those that contain it.
        for term in floors.keys() & {move.term, *space.contains[move.term]}:
            floors[term] = max(floors[term], bound)

    branches, estimates = [], outlook.estimates
    for number in np.argsort(-outlook.statistics, kind="stable").tolist():
        move = moves[number]
        bound = _least(shortlist, parent, floors, floors[move.term])
        if bound < shortlist.bar:
            fit = partial(fitter.refit, parent, move, outlook.steps(number), estimates[number])
            branches.append(_Branch(bound, held, fit))
        held = held | {move.term} | space.contains[move.term]
        floors = {term: floor for term, floor in floors.items() if term not in held}
    return branches


def _least(shortlist: Shortlist, parent: Fitted, floors: dict[int, float], floor: float) -> float:
    """A bound on the criterion of models that lack some of the terms in `floors`.

    Such a model's misfit is at least `floor`, and at least the floor of each term that it lacks.
    """
    fitter, rank = shortlist.fitter, len(parent.basis)
    order = sorted(floors, key=floors.__getitem__)
    misfits = np.maximum([floors[term] for term in order], floor) - fitter.tie(parent.misfit)
    lost = np.cumsum([len(fitter.space.columns[term]) for term in order])
    ranks = np.maximum(rank - lost, int(fitter.space.intercept))
    # The extended BIC's penalty is concave, so either end of a range of ranks may be the lowest.
    return min(shortlist.criterion(misfits, ranks).min(), shortlist.criterion(misfits[0], rank))
