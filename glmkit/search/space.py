"""The models that a search may visit, and the legal moves between them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.gram_factor import GramFactor

Terms: TypeAlias = tuple[int, ...]


class Move(NamedTuple):
    term: int
    adds: bool
    change: int  # in the rank
    # The columns that enter or leave the basis. None where dropping a term frees aliased columns
    # of others, so that the new basis is no part of the old.
    columns: Indices | None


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

    def surcharge(self, gram: GramFactor, terms: Terms) -> float:
        """How many columns a model is charged for beyond its rank.

        Of aliased columns the dearest count, so the sum does not depend on the order of terms.
        """
        if not len(self.charges):
            return 0.0
        dearest_first = sorted(terms, key=self.charge, reverse=True)
        return float(self.surcharges[gram.basis(self.columns_of(dearest_first))].sum())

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
        return np.concatenate([first, *(self.columns[term] for term in terms)])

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

    def adds(self, gram: GramFactor, basis: Indices, candidates: Sequence[int]) -> list[Move]:
        """A move for each candidate, with those of its columns that would add rank."""
        entering = [self.columns[term] for term in candidates]
        if not gram.plain and candidates:
            span = np.linalg.qr(gram.factor[:, basis])[0]
            left = gram.factor - span @ (span.T @ gram.factor)
            alive = linalg.column_norms(left) > linalg.RANK_TOLERANCE * gram.norms
            for number, its in enumerate(entering):
                if len(its) > 1:
                    entering[number] = its[linalg.independent(left[:, its], gram.norms[its])]
                elif not alive[its[0]]:
                    entering[number] = its[:0]
        return [
            Move(term, True, len(its), its) for term, its in zip(candidates, entering, strict=True)
        ]

    def drops(self, gram: GramFactor, basis: Indices, terms: Terms) -> list[Move]:
        candidates = self.droppable(terms)
        if gram.plain:
            return [
                Move(term, False, -len(self.columns[term]), self.columns[term])
                for term in candidates
            ]
        in_basis = np.zeros(len(gram.norms), dtype=bool)
        in_basis[basis] = True
        has_aliases = np.count_nonzero(gram.norms[self.columns_of(terms)]) > len(basis)
        moves = []
        for term in candidates:
            leaving = self.columns[term][in_basis[self.columns[term]]]
            change = -len(leaving)
            if has_aliases:
                rest = self.columns_of(other for other in terms if other != term)
                change = len(gram.basis(rest)) - len(basis)
            moves.append(Move(term, False, change, leaving if change == -len(leaving) else None))
        return moves
