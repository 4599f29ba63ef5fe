"""The greedy search: take the best move until none is worth taking."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from glmkit.search.best_move import Choice, MoveChooser
from glmkit.search.fitter import Fitted, Fitter
from glmkit.search.rules import Rule
from glmkit.search.space import Move, Terms

# A model, and the terms that may enter or leave it.
Question: TypeAlias = tuple[Terms, Terms]


class Step(NamedTuple):
    move: Move | None  # None at the start
    fitted: Fitted


def question(current: Fitted, moves: Sequence[Move]) -> Question:
    return current.terms, tuple([move.term for move in moves])


def walk(
    fitter: Fitter,
    rule: Rule,
    start: Terms,
    *,
    adds: bool,
    drops: bool,
    answered: Mapping[Question, Choice | None] = {},
) -> Iterator[Step]:
    """Each step in turn. No model is visited twice, so the walk always ends.

    It passes over a model that cannot be fitted, and moves on from such a start if it can.
    """
    space, rows, chooser = fitter.space, fitter.problem.rows, MoveChooser(fitter)
    current = rows.run(fitter.fit(space.in_order(start)))
    yield Step(None, current)
    visited: list[frozenset[int]] = []
    while True:
        here = frozenset(current.terms)
        behind = {min(gap) for model in visited if len(gap := model ^ here) == 1}
        visited.append(here)
        moves = fitter.moves(current, adds=adds, drops=drops)
        fresh = [move for move in moves if move.term not in behind]
        chosen: Choice | None
        if idle := [move for move in moves if not move.change]:
            # As in R, a term that adds no rank leaves first.
            chosen = idle[-1], rows.run(fitter.fit(space.after(current.terms, idle[-1])))
        elif answered and (asked := question(current, fresh)) in answered:
            chosen = answered[asked]
        else:
            chosen = rows.run(rule.choose(chooser, current, fresh))
        if chosen is None:
            if current.failure:
                raise current.failure
            return
        yield Step(*chosen)
        current = chosen[1]
