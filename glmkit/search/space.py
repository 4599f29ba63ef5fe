"""The models that a search may visit, and the legal moves between them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats, Indices
from glmkit.search.aliasing import Aliasing

Terms: TypeAlias = tuple[int, ...]


class Move(NamedTuple):
    term: int
    adds: bool
    change: int  # in the rank
    # The columns that enter or leave the basis. Where a drop frees aliased columns of other
    # terms, only those that nothing can stand in for.
    columns: Indices = np.zeros(0, dtype=np.intp)


@dataclass(frozen=True)
class Space:
    columns: Sequence[Indices]  # of each term
    degrees: Sequence[int]  # the number of variables in each term
    contains: Sequence[frozenset[int]]  # the other terms that lie within each
    keep: frozenset[int]
    intercept: bool
    # For each term, a positive factor on the penalty for its coefficients. Empty if all are 1.
    charges: Sequence[float] = ()

    @property
    def mean_charge(self) -> float:
        """How many times over the likelihood counts a difference between models."""
        return float(np.mean(self.charges)) if len(self.charges) else 1.0

    def charge(self, term: int) -> float:
        return float(self.charges[term]) if len(self.charges) else 1.0

    @cached_property
    def surcharges(self) -> Floats:
        """For each column, how far its charge is above 1. The intercept's is 0."""
        return np.array([0.0 if term < 0 else self.charge(term) - 1 for term in self.owners])

    def surcharge(self, aliasing: Aliasing, terms: Terms) -> float:
        """How many columns a model is charged for beyond its rank.

        Of aliased columns the dearest count, so the sum does not depend on the order of terms.
        """
        if not len(self.charges):
            return 0.0
        dearest_first = sorted(terms, key=self.charge, reverse=True)
        return float(self.surcharges[aliasing.basis(self.columns_of(dearest_first))].sum())

    @cached_property
    def firsts(self) -> Indices:
        """The first column of each term."""
        return np.array([columns[0] for columns in self.columns], dtype=np.intp)

    @cached_property
    def widths(self) -> Indices:
        return np.array([len(columns) for columns in self.columns], dtype=np.intp)

    @cached_property
    def owners(self) -> Indices:
        """The term of each column, or -1 for the intercept."""
        return np.arange(-1, len(self.columns)).repeat([self.intercept, *self.widths])

    @cached_property
    def _nesting(self) -> Indices:
        pairs = [(term, part) for term, parts in enumerate(self.contains) for part in parts]
        return np.array(pairs, dtype=np.intp).reshape(-1, 2).T

    def by_column(self, values: NDArray[Any]) -> NDArray[Any]:
        """From a value for each term, along the second axis, to one for each column."""
        spread = np.zeros((len(values), len(self.owners)), values.dtype)
        spread[:, int(self.intercept) :] = values[:, self.owners[int(self.intercept) :]]
        return spread

    def passed_down(self, own: NDArray[Any], given: NDArray[Any], join: np.ufunc) -> NDArray[Any]:
        """Each term's `own` value, joined with those `given` by the terms that contain it."""
        wholes, parts = self._nesting
        if len(parts):
            own = own.copy()
            join.at(own.T, parts, given.T[wholes])
        return own

    def columns_of(self, terms: Iterable[int]) -> Indices:
        first = np.arange(int(self.intercept))
        return np.concatenate([first, *map(self.columns.__getitem__, terms)])

    def in_order(self, terms: Iterable[int]) -> Terms:
        return tuple(sorted(terms, key=self.degrees.__getitem__))

    def after(self, terms: Terms, move: Move) -> Terms:
        if move.adds:
            return self.in_order((*terms, move.term))
        return tuple([term for term in terms if term != move.term])

    def addable(self, terms: Terms) -> list[int]:
        present = set(terms)
        return [
            term
            for term, within in enumerate(self.contains)
            if term not in present and within <= present
        ]

    def droppable(self, terms: Terms) -> list[int]:
        held = self.keep.union(*(self.contains[term] for term in terms))
        return [term for term in terms if term not in held]

    def adds(self, aliasing: Aliasing, basis: Indices, terms: Terms) -> list[Move]:
        """A move for each term that may enter, with those of its columns that would add rank."""
        candidates = self.addable(terms)
        entering = aliasing.entering(basis, [self.columns[term] for term in candidates])
        return [
            Move(term, True, len(its), its) for term, its in zip(candidates, entering, strict=True)
        ]

    def drops(self, aliasing: Aliasing, basis: Indices, terms: Terms) -> list[Move]:
        moves = [
            Move(t, False, -len(self.columns[t]), self.columns[t]) for t in self.droppable(terms)
        ]
        if aliasing.is_clear or len(columns := self.columns_of(terms)) == len(basis):
            return moves
        owners, entangled = self.owners[columns], aliasing.entangled
        for number, (term, _, _, own) in enumerate(moves):
            if entangled[own].any():
                leaving = basis[self.owners[basis] == term]
                change = len(aliasing.basis(columns[owners != term])) - len(basis)
                if change != -len(leaving):
                    leaving = own[~entangled[own]]
                moves[number] = Move(term, False, change, leaving)
        return moves
