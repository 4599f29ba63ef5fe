"""The greedy search: take the best move until none is worth taking."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from glmkit.search.best_move import MoveChooser
from glmkit.search.fitter import Fitted, Fitter
from glmkit.search.rules import Rule
from glmkit.search.space import Move, Terms


class Step(NamedTuple):
    move: Move | None  # None at the start
    fitted: Fitted


def walk(fitter: Fitter, rule: Rule, start: Terms, *, adds: bool, drops: bool) -> Iterator[Step]:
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
        if idle := [move for move in moves if not move.change]:
            chosen = idle[-1], rows.run(fitter.fit(space.after(current.terms, idle[-1])))
        else:
            fresh = [move for move in moves if move.term not in behind]
            if (chosen := rows.run(rule.choose(chooser, current, fresh))) is None:  # type: ignore[assignment]
                if current.failure:
                    raise current.failure
                return
        yield Step(*chosen)
        current = chosen[1]
