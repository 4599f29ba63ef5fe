"""The best models of all, by branch and bound.

A branch is a model together with terms that all models below it must hold. No model below fits
better than the branch's own, so most branches are ruled out whole.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.jobs import Job
from glmkit.search.criteria import Criterion
from glmkit.search.fitter import Fitted, Fitter
from glmkit.search.neighbours import Neighbours
from glmkit.search.nodes import Mask, Nodes, first_node
from glmkit.search.space import Space


@dataclass
class Shortlist:
    """The best models so far, best first. Of two that tie, the one found first stays ahead."""

    fitter: Fitter
    criterion: Criterion
    size: int
    distance: float = np.inf  # from the best, past which a model is not listed
    models: list[tuple[float, Fitted]] = field(default_factory=list)
    floor: float = -np.inf  # no model that is yet to be seen has a lower criterion
    seen: set[frozenset[int]] = field(default_factory=set)

    @property
    def bar(self) -> float:
        """What a model must beat to be listed."""
        last = self.models[-1][0] if len(self.models) == self.size else np.inf
        return min(last, self.models[0][0] + self.distance) if self.models else last

    def offer_neighbours(self, fitted: Fitted) -> Job[None]:
        """The likeliest models one move from a good one, which set the bar early."""
        moves = [move for move in self.fitter.moves(fitted, adds=True, drops=True) if move.change]
        if moves and self.size > 1:
            neighbours = yield from Neighbours.of(self.fitter, fitted, moves)
            ranks = len(fitted.basis) + neighbours.changes
            surcharges = self.fitter.surcharges(fitted, moves)
            promise = self.criterion(neighbours.estimates, ranks, surcharges)
            for number in np.argsort(promise, kind="stable")[: self.size - 1].tolist():
                self.offer((yield from neighbours.refit(number)))

    def offer(self, fitted: Fitted) -> None:
        fitter, rank, terms = self.fitter, len(fitted.basis), frozenset(fitted.terms)
        doubted = self.criterion(fitted.misfit + fitter.tie(fitted.misfit), rank, fitted.surcharge)
        if doubted >= self.bar or rank >= fitter.problem.totals.rows:
            return
        # A term that adds no rank would only list the same model twice.
        drops = [] if fitter.aliasing.is_clear else fitter.moves(fitted, adds=False, drops=True)
        if all(move.change for move in drops) and terms not in self.seen:
            self.seen.add(terms)
            value = float(self.criterion(fitted.misfit, rank, fitted.surcharge))
            self.models.insert(self._place(doubted), (value, fitted))
            del self.models[min(self.size, self._place(self.models[0][0] + self.distance)) :]

    def _place(self, value: float) -> int:
        return bisect_right(self.models, value, key=itemgetter(0))


class _Branches(NamedTuple):
    """Each is the model in a row of `parents` less a term, with the terms that it must hold."""

    parents: Nodes
    rows: Indices
    terms: Indices
    held: Mask
    bounds: Floats  # on the criterion of every model in the branch

    def at(self, chosen: Indices) -> _Branches:
        parents, rows, terms, held, bounds = self
        return _Branches(parents, rows[chosen], terms[chosen], held[chosen], bounds[chosen])


def explore(shortlist: Shortlist) -> Iterator[int]:
    """Improve the shortlist, giving the size of each batch. Once this ends, it is proven."""
    space, nodes = shortlist.fitter.space, first_node(shortlist.fitter)
    held = np.isin(np.arange(len(space.columns)), list(space.keep))[None]
    # Each entry has the least bound of all the entries beneath it.
    waiting = [(_visit(shortlist, nodes, held), np.inf)]
    while waiting:
        branches, beneath = waiting.pop()
        order = np.argsort(branches.bounds, kind="stable")
        order, size = order[branches.bounds[order] < shortlist.bar], branches.parents.batch
        if not len(order):
            continue
        shortlist.floor = float(min(beneath, branches.bounds[order[0]]))
        if len(order) > size:
            waiting.append((branches.at(order[size:]), beneath))
            beneath = min(beneath, branches.bounds[order[size]])
        parents, rows, terms, held, _ = branches.at(order[:size])
        yield len(rows)
        waiting.append((_visit(shortlist, parents.without(rows, terms), held), beneath))


@np.errstate(all="ignore")
def _visit(shortlist: Shortlist, nodes: Nodes, held: Mask) -> _Branches:
    """Offer the models, and split those below each by the first droppable term that they lack.

    The most important term comes first, so the largest branch is the one that fits worst.
    """
    space, surcharges = shortlist.fitter.space, _surcharges(shortlist.fitter, nodes)
    values = shortlist.criterion(nodes.misfits, nodes.ranks, surcharges)
    for row in np.argsort(values, kind="stable").tolist():
        if values[row] >= shortlist.bar:
            break
        shortlist.offer(nodes.fitted(row))

    free = nodes.present & ~held
    free_columns = space.by_column(free)
    best_case = np.where(free_columns, nodes.misfits[:, None], np.inf)
    cheapest = _least_surcharges(space, nodes, surcharges, slice(None), free_columns)
    least = _least(shortlist, nodes.ranks, cheapest, nodes.misfits, np.sort(best_case))
    is_open = least < shortlist.bar
    covered = space.passed_down(np.zeros_like(free), nodes.present, np.logical_or)
    movable = free & ~covered & is_open[:, None]
    floors, statistics, shares = nodes.costs(movable, free_columns)

    # Dropping a term means dropping its interactions. Holding an interaction holds its parts.
    floors = np.where(movable, floors, 0)
    floors = space.passed_down(np.maximum(floors, nodes.misfits[:, None]), floors, np.maximum)
    turns = np.argsort(np.where(movable, -statistics, np.inf), kind="stable").argsort()
    turns = np.where(movable, turns, len(space.columns))
    turns = space.passed_down(turns, turns, np.minimum)
    rows, terms = movable.nonzero()
    held = held[rows] | (turns[rows] < turns[rows, terms, None])

    own = space.owners == terms[:, None]
    others = space.by_column(free[rows] & ~held) & ~own
    floor, shares = floors[rows, terms], shares[rows]
    unused = np.where(others | own, 0, np.inf)
    singly = np.sort(space.by_column(floors)[rows] * others + unused)
    jointly = np.sort(shares * others + unused).cumsum(axis=1)
    jointly += (nodes.misfits[rows] + (shares * own).sum(axis=1))[:, None]
    cheapest = _least_surcharges(space, nodes, surcharges, rows, others | own)
    bounds = _least(shortlist, nodes.ranks[rows], cheapest, floor, np.maximum(singly, jointly))
    return _Branches(nodes, rows, terms, held, bounds)


def _surcharges(fitter: Fitter, nodes: Nodes) -> Floats:
    space, aliasing = fitter.space, fitter.aliasing
    if aliasing.is_clear or not len(space.charges):
        return space.by_column(nodes.present) @ space.surcharges
    return np.array(
        [space.surcharge(aliasing, tuple(np.flatnonzero(row))) for row in nodes.present]
    )


def _least_surcharges(
    space: Space, nodes: Nodes, surcharges: Floats, rows: Indices | slice, free: Mask
) -> Floats | float:
    """For these rows, the least surcharge once 0, 1, 2, ... of the `free` columns are gone."""
    if not len(space.charges):
        return 0.0
    dearest = -np.sort(-np.where(free, space.surcharges, space.surcharges.min()))
    # A dropped column may also be replaced by a cheaper one that was aliased with it.
    aliased = nodes.present @ space.widths + space.intercept - nodes.ranks
    now = (surcharges - aliased * np.ptp(space.surcharges))[rows, None]
    return np.hstack([now, now - dearest.cumsum(axis=1)])


def _least(
    shortlist: Shortlist, ranks: Indices, surcharges: Floats | float, floor: Floats, floors: Floats
) -> Floats:
    """For each row, a bound on the criterion of models that lack some of a model's columns.

    Their misfit is at least `floor`, and with k columns gone it is at least the k-th of `floors`.
    """
    fitter = shortlist.fitter
    misfits = np.maximum(np.column_stack([floor, floors]), floor[:, None])
    left = np.maximum(ranks[:, None] - np.arange(misfits.shape[1]), int(fitter.space.intercept))
    criteria = shortlist.criterion(misfits - fitter.tie(floor)[:, None], left, surcharges)
    return np.fmin.reduce(criteria, axis=1)
