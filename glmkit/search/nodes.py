"""The models at some nodes of a branch and bound, and what dropping their terms must cost.

Arrays have a row for each model, and a column for each term or for each column of the design.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.jobs import Job, together
from glmkit.search.fitter import Fitted, Fitter
from glmkit.search.neighbours import Neighbours

Mask: TypeAlias = NDArray[np.bool_]

_MOST_ENTRIES = 250_000  # of the matrices in one batch


class Costs(NamedTuple):
    floors: Floats  # on the misfit without each term
    statistics: Floats  # of each term, which order the branches
    shares: Floats  # of each column; dropping several free ones costs at least the sum of theirs


class Nodes(Protocol):
    present: Mask
    misfits: Floats
    ranks: Indices
    batch: int  # how many nodes below these to work on at once

    def fitted(self, row: int) -> Fitted: ...

    def costs(self, movable: Mask, free_columns: Mask) -> Costs: ...

    def without(self, rows: Indices, terms: Indices) -> Nodes:
        """The models that lack a term of these, whose `costs` have been found."""


def first_node(fitter: Fitter) -> Nodes:
    """The model with every term."""
    space, problem = fitter.space, fitter.problem
    full = problem.rows.run(fitter.fit(space.in_order(range(len(space.columns)))))
    if problem.family.quadratic and problem.gram.plain:
        return Swept.of(fitter, full)
    return Refitted(fitter, [full], np.zeros(1))


class Refitted:
    """Each model is fitted from its parent's Newton step, and its drops are bounded by duality.

    One that cannot be fitted takes its parent's misfit, which still bounds the models below it.
    """

    def __init__(self, fitter: Fitter, fits: Sequence[Fitted], parents: Floats) -> None:
        self._fitter, self._fits = fitter, fits
        self._neighbours: dict[int, Neighbours] = {}
        self.present = np.zeros((len(fits), len(fitter.space.columns)), dtype=bool)
        for row, fit in zip(self.present, fits, strict=True):
            row[list(fit.terms)] = True
        misfits = np.array([fit.misfit for fit in fits])
        self.misfits = np.where(misfits < np.inf, misfits, parents)
        self.ranks = np.array([len(fit.basis) for fit in fits])
        problem = fitter.problem
        self.batch = int(np.clip(1e7 // (problem.rows.count * problem.size**2 + 1), 1, 16))

    def fitted(self, row: int) -> Fitted:
        return self._fits[row]

    def costs(self, movable: Mask, free_columns: Mask) -> Costs:
        rows = np.flatnonzero(movable.any(axis=1)).tolist()
        jobs = [self._look(self._fits[row], movable[row]) for row in rows]
        self._neighbours = dict(
            zip(rows, self._fitter.problem.rows.run(together(jobs)), strict=True)
        )
        costs = Costs(
            np.zeros(movable.shape), np.zeros(movable.shape), np.zeros(free_columns.shape)
        )
        for row, neighbours in self._neighbours.items():
            terms = [move.term for move in neighbours.moves]
            costs.floors[row, terms] = neighbours.bounds
            costs.statistics[row, terms] = neighbours.statistics
        return costs

    def without(self, rows: Indices, terms: Indices) -> Refitted:
        def refit(neighbours: Neighbours, term: int) -> Job[Fitted]:
            return neighbours.refit([move.term for move in neighbours.moves].index(term))

        jobs = [refit(self._neighbours[row], term) for row, term in zip(rows, terms, strict=True)]
        fits = self._fitter.problem.rows.run(together(jobs))
        return Refitted(self._fitter, fits, self.misfits[rows])

    def _look(self, fit: Fitted, movable: Mask) -> Job[Neighbours]:
        fitter = self._fitter
        moves = [move for move in fitter.moves(fit, adds=False, drops=True) if movable[move.term]]
        neighbours = yield from Neighbours.of(fitter, fit, moves)
        # A drop that costs far more than any penalty need not take its whole step.
        enough = 30 * np.abs(neighbours.changes) if fitter.problem.family.can_separate else np.inf
        lengths = np.fmin(1, enough / neighbours.statistics)
        neighbours.bound_freely(lengths)
        loose = neighbours.bounds - fit.misfit < 0.9 * lengths * neighbours.statistics
        yield from neighbours.bound_tightly(np.flatnonzero(loose), lengths)
        return neighbours


class Swept:
    """Least squares on well-conditioned columns, where a drop is an exact update.

    Each matrix is the inverse of a model's Gram matrix, with zeros for the columns that it lacks,
    bordered by its coefficients and minus its misfit.
    """

    def __init__(self, fitter: Fitter, present: Mask, matrices: Floats) -> None:
        self._fitter, self._matrices, self.present = fitter, matrices, present
        # These misfits serve only as bounds, so they are lowered to cover the updates' rounding.
        self.misfits = -matrices[:, -1, -1] * (1 - 1e-8)
        self.ranks = present @ fitter.space.widths + fitter.space.intercept
        self.batch = 1 + _MOST_ENTRIES // matrices[0].size

    @classmethod
    def of(cls, fitter: Fitter, full: Fitted) -> Swept:
        inverse = linalg.inverse(fitter.problem.gram.factor[:-1, :-1])
        beta = full.guess.coefficients
        matrix = np.block([[inverse, beta[:, None]], [beta, -full.misfit]])
        return cls(fitter, np.ones((1, len(full.terms)), dtype=bool), matrix[None])

    def fitted(self, row: int) -> Fitted:
        fitter, terms = self._fitter, np.flatnonzero(self.present[row]).tolist()
        return fitter.problem.rows.run(fitter.fit(fitter.space.in_order(terms)))

    def costs(self, movable: Mask, free_columns: Mask) -> Costs:
        space = self._fitter.space
        inverses, betas = self._matrices[:, :-1, :-1], self._matrices[:, -1, :-1]
        units = np.where(free_columns, inverses.diagonal(axis1=1, axis2=2), np.inf) ** -0.5
        squares = (betas * units) ** 2
        statistics = squares[:, space.firsts]
        for term in np.flatnonzero((space.widths > 1) & movable.any(axis=0)).tolist():
            rows, own = np.flatnonzero(movable[:, term])[:, None], space.columns[term]
            beta = betas[rows, own][..., None]
            solved = np.linalg.solve(inverses[rows[..., None], own[:, None], own], beta)
            statistics[rows[:, 0], term] = (beta * solved).sum(axis=(1, 2))
        # A correlation matrix is at most the diagonal one of its rows' absolute sums.
        overlaps = (np.abs(inverses) @ units[..., None])[..., 0] * units
        floors = self.misfits[:, None] + statistics * (1 - 1e-8)
        return Costs(floors, statistics, squares / np.maximum(overlaps, 1) * (1 - 1e-8))

    def without(self, rows: Indices, terms: Indices) -> Swept:
        space = self._fitter.space
        present, matrices, widths = self.present[rows], self._matrices[rows], space.widths[terms]
        present[np.arange(len(rows)), terms] = False
        for place in range(widths.max()):
            some = np.flatnonzero(widths > place)
            columns = space.firsts[terms[some]] + place
            edges = matrices[some, columns]
            pivots = edges[np.arange(len(some)), columns]
            every = some if place else slice(None)
            matrices[every] -= edges[:, :, None] * (edges / pivots[:, None])[:, None]
        return Swept(self._fitter, present, matrices)
