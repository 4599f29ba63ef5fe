"""The hurdles that the terms of a selected model cleared, found after the search has ended."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blas import serial_blas
from glmkit.engine.jobs import Job, together
from glmkit.engine.submodel import ConvergenceError, Submodel
from glmkit.fitting.near_fit import NearFit
from glmkit.fitting.plan import SearchPlan
from glmkit.fitting.selection_event import Hurdle, SelectionEvent
from glmkit.search.selector import Search
from glmkit.search.walk import Step

# Only the runners-up for a term's place come near enough to matter.
_MOST_RIVALS = 4
# A gain of this many times the margin is so far clear that Wald's statistic will do for it.
_FAR_CLEAR = 12
_AT_ONCE = 16
# A lead under this share of the gain is a tie, as between two spellings of one model.
_TIE = 1e-7


class _Rival(NamedTuple):
    margin: float
    adds: Floats  # an orthonormal basis of what it would add to the other terms


@serial_blas()
def selection_event(plan: SearchPlan, steps: Sequence[Step], *, greedy: bool) -> SelectionEvent:
    """What the terms of a search's last model had to do to be there.

    Each must beat its own removal, and its exchange for another term. After a `greedy` search,
    whose model depends on its steps, it must also have earned its entry. A rival that wins as
    things stand was no hurdle.
    """
    space, end = plan.space, steps[-1].fitted
    candidates = (len(space.owners) - space.intercept) * plan.family.per_column
    if space.keep.issuperset(end.terms) or not (len(steps) > 1 or plan.selector.drops):
        return SelectionEvent((), candidates)
    search = plan.on(plan.own_rows())
    problem = search.problem.compressed() if plan.family.quadratic else search.problem
    course = _Course(search, NearFit.of(problem, plan.scope.design, end))
    # A forward search never looks back, so the terms that it began with cleared nothing.
    given = () if plan.selector.drops else steps[0].fitted.terms
    free = [term for term in space.droppable(end.terms) if term not in given]
    hurdles: list[Hurdle | None] = []
    for start in range(0, len(free), _AT_ONCE):
        hurdles += problem.rows.run(together([*map(course.to_stay, free[start:][:_AT_ONCE])]))
    for before, step in pairwise(steps if greedy else ()):
        if step.move and step.move.adds and step.move.term in end.terms:
            hurdles.append(course.to_enter(step.move.term, before, step))
    return SelectionEvent(tuple(filter(None, hurdles)), candidates)


@dataclass(frozen=True, eq=False)
class _Course:
    search: Search
    near: NearFit

    def to_enter(self, term: int, before: Step, after: Step) -> Hurdle | None:
        rest, misfit = before.fitted.basis, after.fitted.misfit
        (own,) = self.near.additions(rest, [self.search.space.columns[term]])
        margin = self._price(
            misfit, rest, own.shape[1], self.search.space.charge(term), entering=True
        )
        return self._hurdle(own, before.fitted.misfit - misfit, margin, [])

    def to_stay(self, term: int) -> Job[Hurdle | None]:
        space, near, end = self.search.space, self.near, self.near.fitted
        others = tuple(other for other in end.terms if other != term)
        rest = np.sort(near.problem.gram.basis(space.columns_of(others)))
        outside = [rival for rival in space.addable(others) if rival != term]
        own, *theirs = near.additions(rest, [space.columns[t] for t in (term, *outside)])
        margin = self._price(end.misfit, rest, own.shape[1], space.charge(term), entering=False)
        gain = _gain(near.response, own)
        if gain < _FAR_CLEAR * margin and not near.problem.family.quadratic:
            gain = yield from self._exact_gain(rest, gain, 1e-4 * margin)
        price = cache(partial(self._price, end.misfit, rest, entering=True))
        entry = price(own.shape[1], space.charge(term))
        swaps = [
            _Rival(entry - price(adds.shape[1], space.charge(rival)), adds)
            for rival, adds in zip(outside, theirs, strict=True)
            if adds.size
        ]
        return self._hurdle(own, gain, margin, swaps)

    def _price(
        self, misfit: float, rest: Indices, coefficients: int, charge: float, *, entering: bool
    ) -> float:
        """The gain that the search's rule asks of so many coefficients."""
        width, rule = -(-coefficients // self.near.problem.family.per_column), self.search.rule
        return width and rule.least_fall(misfit, len(rest), width, entering=entering, charge=charge)

    def _exact_gain(self, rest: Indices, wald: float, tolerance: float) -> Job[float]:
        problem, misfit = self.near.problem, self.near.fitted.misfit
        try:
            found = yield from Submodel.of(problem, rest).solve(
                problem.accuracy(exact=False),
                [self.near.guess(rest)],
                ceiling=2 * (misfit + wald),
                enough=lambda iterate: iterate.gain < tolerance,
            )
        except ConvergenceError:
            return wald
        return found.point.value - found.gain - misfit

    def _hurdle(
        self, own: Floats, gain: float, margin: float, swaps: list[_Rival]
    ) -> Hurdle | None:
        rough = self.near.response @ own
        if not 0 < gain < np.inf or not rough.any():
            return None
        # The gain itself is the exact one, so only its changes are approximate.
        roots = rough * np.sqrt(gain) / np.linalg.norm(rough)
        response = self.near.response + own @ (roots - rough)
        leads = np.array([gain - swap.margin - _gain(response, swap.adds) for swap in swaps])
        nearest = [swaps[n] for n in leads.argsort() if leads[n] > _TIE * gain][:_MOST_RIVALS]
        rivals = [_Rival(margin, own[:, :0])] * bool(0 < margin < gain) + nearest
        if not rivals:
            return None
        adds = np.zeros((len(rivals), max(r.adds.shape[1] for r in rivals), len(response)))
        for rows, rival in zip(adds, rivals, strict=True):
            rows[: rival.adds.shape[1]] = rival.adds.T
        margins = np.array([rival.margin for rival in rivals])
        return Hurdle(roots, own.T @ self.near.selected, margins, adds @ response, adds @ own)


def _gain(response: Floats, basis: Floats) -> float:
    roots = response @ basis
    return float(roots @ roots)
