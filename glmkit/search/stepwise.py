"""The greedy search: take the best move until none is worth taking."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from glmkit.engine.jobs import Job
from glmkit.search.best_move import Choice, MoveChooser
from glmkit.search.criteria import Criterion, PValues, log_p_value
from glmkit.search.fitter import Fitted, Fitter
from glmkit.search.space import Move, Terms


class Step(NamedTuple):
    move: Move | None  # None at the start
    fitted: Fitted


class Rule(Protocol):
    def choose(
        self, chooser: MoveChooser, current: Fitted, moves: list[Move]
    ) -> Job[Choice | None]: ...


@dataclass(frozen=True)
class ByCriterion:
    criterion: Criterion

    def choose(
        self, chooser: MoveChooser, current: Fitted, moves: list[Move]
    ) -> Job[Choice | None]:
        rank = len(current.basis)

        def score(misfit: Any, change: Any) -> Any:
            return self.criterion(misfit, rank + change)

        return chooser.best(current, moves, score, score(current.misfit, 0))


@dataclass(frozen=True)
class ByTests:
    levels: PValues
    rows: int | None  # given where the dispersion is estimated, and the tests are F tests
    predictors: int

    def log_p(self, current: Fitted, misfit: Any, change: Any) -> Any:
        adds = np.asarray(change) > 0
        residual_df = self.rows and self.rows - len(current.basis) - np.maximum(change, 0)
        smaller, larger = (
            np.where(adds, current.misfit, misfit),
            np.where(adds, misfit, current.misfit),
        )
        return log_p_value(smaller, larger, np.abs(change) * self.predictors, residual_df)

    def choose(
        self, chooser: MoveChooser, current: Fitted, moves: list[Move]
    ) -> Job[Choice | None]:
        def score(sign: int) -> Callable[[Any, Any], Any]:
            return lambda misfit, change: sign * self.log_p(current, misfit, change)

        drops, adds = [m for m in moves if not m.adds], [m for m in moves if m.adds]
        chosen = yield from chooser.best(current, drops, score(-1), -np.log(self.levels.remove))
        return chosen or (
            yield from chooser.best(current, adds, score(1), np.log(self.levels.enter))
        )


def walk(fitter: Fitter, rule: Rule, start: Terms, *, adds: bool, drops: bool) -> Iterator[Step]:
    """Each step in turn. No model is visited twice, so the walk always ends."""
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
                return
        yield Step(*chosen)
        current = chosen[1]
