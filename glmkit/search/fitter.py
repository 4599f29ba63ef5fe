"""Fitting the models of a search, only as far as comparing them needs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.jobs import Job
from glmkit.engine.likelihood import slack
from glmkit.engine.newton import Iterate
from glmkit.engine.positions import coefficient_numbers
from glmkit.engine.problem import Problem
from glmkit.engine.rows import LocalRows
from glmkit.engine.submodel import ConvergenceError, Guess, Submodel
from glmkit.search.aliasing import Aliasing
from glmkit.search.current_fit import CurrentFit
from glmkit.search.ranges import Ranges
from glmkit.search.space import Move, Space, Terms

# Told a lower and an upper limit on a model's misfit, says whether the model is out of the running.
Verdict: TypeAlias = Callable[[float, float], bool]

# The relative error of a Newton step's predicted gain, at the worst conditioning allowed.
_GAIN_ERROR = 1e-4


@dataclass(frozen=True)
class Fitted:
    terms: Terms
    basis: Indices
    guess: Guess
    misfit: float  # the deviance, plus the part of the likelihood that varies with the extras
    surcharge: float = 0.0  # see `Space.surcharge`
    abandoned: bool = False  # as out of the running, so that its figures are only estimates
    failure: ConvergenceError | None = None  # why it has no fit; its misfit is then infinite

    def basis_with(self, moves: Sequence[Move]) -> Indices:
        """The basis, and the columns that these moves would add."""
        return np.sort(np.concatenate([self.basis] + [m.columns for m in moves if m.adds]))


def _never(low: float, high: float) -> bool:
    return False


class Fitter:
    """A model that cannot be fitted raises no error. It is remembered in `failed`."""

    def __init__(self, problem: Problem, space: Space) -> None:
        quadratic = problem.family.quadratic
        self.problem = problem = problem.compressed() if quadratic else problem
        self.space, self.aliasing = space, Aliasing.of(problem.gram)
        self.failed: dict[frozenset[int], Fitted] = {}
        self.known: dict[frozenset[int], Fitted] = {}  # fitted ahead, by a rehearsal
        self._accuracy = problem.accuracy(exact=False)
        self.ranges = None if quadratic else problem.rows.run(Ranges.of(problem.rows.layout))

    @property
    def reads_cheaply(self) -> bool:
        """Whether a pass costs less than the arithmetic that might save it."""
        rows = self.problem.rows
        small = rows.count * rows.layout.width < 5_000 and isinstance(rows, LocalRows)
        return small and self.ranges is not None and self.problem.family.bounded

    def tie(self, misfit: Any) -> Any:
        """Differences in misfit up to this size are rounding."""
        return 100 * self._accuracy.negligible(misfit)

    def on_columns(self, fitted: Fitted, numbers: Indices) -> CurrentFit:
        """A fitted model on its own columns and perhaps more, with its extras held."""
        family = self.problem.family
        if family.extra_count:
            family = replace(family, extras=fitted.guess.extras)
        beta = fitted.guess.coefficients[coefficient_numbers(numbers, family)]
        columns = self.problem.rows.layout.choose(numbers)
        return CurrentFit(family, columns, beta, fitted.misfit, self.tie(fitted.misfit))

    def deviance(self, fitted: Fitted) -> float:
        if fitted.failure or not self.problem.family.extra_count:
            return float(fitted.misfit)
        # The misfit is flat in the extras at its minimum, but the deviance is not.
        polish = Submodel.of(self.problem, fitted.basis).solve(
            self.problem.accuracy(exact=True), [fitted.guess]
        )
        return self.problem.rows.run(polish).point.deviance

    def moves(self, current: Fitted, *, adds: bool, drops: bool) -> list[Move]:
        """The legal moves in the order that settles ties. None leads to a saturated model."""
        space, aliasing, basis = self.space, self.aliasing, current.basis
        moves = space.drops(aliasing, basis, current.terms) if drops else []
        if adds:
            room = self.problem.totals.rows - len(basis)
            candidates = space.adds(aliasing, basis, current.terms)
            moves += [move for move in candidates if 0 < move.change < room]
        return moves

    def surcharges(self, current: Fitted, moves: Sequence[Move]) -> Floats:
        """Of the model that each move leads to."""
        space, aliasing = self.space, self.aliasing
        if not len(space.charges):
            return np.zeros(len(moves))
        return np.array([space.surcharge(aliasing, space.after(current.terms, m)) for m in moves])

    def fit(self, terms: Terms, guesses: Sequence[Guess] = ()) -> Job[Fitted]:
        return self._solve(terms, self._basis(terms), guesses, np.inf, _never)

    def refit(
        self,
        current: Fitted,
        move: Move,
        steps: Sequence[Floats],
        estimate: float,
        beaten: Verdict = _never,
    ) -> Job[Fitted]:
        """Fit a neighbouring model, from the first of `steps` that lands near `estimate`."""
        terms = self.space.after(current.terms, move)
        if move.adds:
            basis = current.basis_with([move])
        else:
            basis = current.basis[self.space.owners[current.basis] != move.term]
        if len(basis) != len(current.basis) + move.change:
            basis = self._basis(terms)
        if current.failure:
            return self.fit(terms)
        guesses = [Guess(current.guess.coefficients + step, current.guess.extras) for step in steps]
        # From a start far worse than expected, starting afresh is quicker and safer.
        ceiling = current.misfit + self.tie(current.misfit)
        if not move.adds:
            expected = min(estimate - current.misfit, self.problem.totals.weight / 4)
            ceiling = 1.03 * ceiling + 4 * max(expected, 0)
        return self._solve(terms, basis, guesses, ceiling, beaten)

    def _basis(self, terms: Terms) -> Indices:
        return np.sort(self.aliasing.basis(self.space.columns_of(terms)))

    def _solve(
        self,
        terms: Terms,
        basis: Indices,
        guesses: Sequence[Guess],
        ceiling: float,
        beaten: Verdict,
    ) -> Job[Fitted]:
        if known := self.known.get(key := frozenset(terms)):
            return replace(known, terms=terms, abandoned=beaten(known.misfit, known.misfit))
        if key not in self.failed:
            try:
                return (yield from self._minimise(terms, basis, guesses, ceiling, beaten))
            except ConvergenceError as error:
                nothing = Guess(np.zeros(self.problem.size))
                self.failed[key] = Fitted(terms, basis, nothing, np.inf, failure=error)
        return replace(self.failed[key], terms=terms)

    def _minimise(
        self,
        terms: Terms,
        basis: Indices,
        guesses: Sequence[Guess],
        ceiling: float,
        beaten: Verdict,
    ) -> Job[Fitted]:
        # In least squares no curvature can worsen the conditioning, so whitening is seldom needed.
        as_it_is = self.problem.family.quadratic and self.aliasing.is_conditioned(basis)
        model = Submodel.of(self.problem, basis, whitened=not as_it_is)
        steepness = self.problem.family.steepness if model.columns.whitener is None else np.inf
        abandoned, safe_step = False, None

        def reach_of(end: Iterate) -> float:
            if self.ranges is None or steepness == np.inf:
                return steepness
            family, step = self.problem.family, end.step[:, None]
            return self.ranges.strain(family, steepness, basis, end.point.beta, step)[0]

        def enough(end: Iterate) -> bool:
            """Each iterate gives the bound of `bounds.py`, with its own Newton step as the move."""
            nonlocal abandoned, safe_step
            value = end.point.value
            # A model that is far from its minimum, and looks able to win, needs no bound yet.
            if end.gain > 1e-6 * value and steepness and not beaten(value - end.gain, value):
                return False
            reach = reach_of(end)
            safe_step = end.step if reach <= 1 else None
            most_gain = slack(reach) * (1 + _GAIN_ERROR) * end.gain if reach <= 1 else value
            abandoned = beaten(value - most_gain, value)
            doubt = most_gain - (1 - _GAIN_ERROR) * end.gain if reach <= 1 else value
            return abandoned or doubt <= self._accuracy.negligible(value)

        early = enough if steepness < np.inf else None
        end = yield from model.solve(self._accuracy, guesses, ceiling=ceiling, enough=early)
        misfit = max(end.point.value - end.gain, 0.0)
        # The last step is untried, and under separation it can be wild.
        safe = abandoned or end.step is safe_step or reach_of(end) <= 1
        guess = model.guess_of(end.point.beta + end.step * safe)
        surcharge = self.space.surcharge(self.aliasing, terms)
        return Fitted(terms, basis, guess, misfit, surcharge, abandoned or beaten(misfit, misfit))
