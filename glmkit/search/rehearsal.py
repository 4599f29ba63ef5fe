"""Working on many steps at once, where every pass must read the rows' source again.

A search of a sample forecasts the first steps. Their work is then done on all the rows, side by
side, so that it shares passes. The walk uses a result only if it comes to that very step.
"""

from __future__ import annotations

from itertools import islice

import numpy as np

from glmkit.engine.fit import rough_fit
from glmkit.engine.jobs import Job, together
from glmkit.engine.problem import Problem
from glmkit.engine.submodel import ConvergenceError, Submodel
from glmkit.search.best_move import Choice, MoveChooser
from glmkit.search.fitter import Fitted, Fitter
from glmkit.search.rules import Rule, rule_for
from glmkit.search.space import Terms
from glmkit.search.walk import Question, question, walk

_SAMPLE_ROWS, _MOST_MODELS = 50_000, 20


def rehearse(
    fitter: Fitter, rule: Rule, start: Terms, *, drops: bool
) -> dict[Question, Choice | None]:
    """The choices that the walk is likely to need. Their models stay in `fitter.known`."""
    rows = fitter.problem.rows
    if not rows.rereads or (sample := rows.sample(_SAMPLE_ROWS)) is None:
        return {}
    small = Problem.of(sample, fitter.problem.family)

    def fit(forecast: Fitted) -> Job[Fitted]:
        model = Submodel.of(small, forecast.basis)
        rough = rough_fit(model)
        guesses = [] if rough is None else [model.guess_of(rough.point.beta + rough.step)]
        return fitter.fit(forecast.terms, guesses)

    def choose(current: Fitted, before: Fitted) -> Job[tuple[Question, Choice | None]]:
        behind = set(current.terms) - set(before.terms)
        moves = fitter.moves(current, adds=True, drops=drops)
        fresh = [move for move in moves if move.change and move.term not in behind]
        chosen = yield from rule.choose(MoveChooser(fitter), current, fresh)
        return question(current, fresh), chosen

    forecast = _forecast(Fitter(small, fitter.space), start, rows.count / sample.count)
    path = rows.run(together([fit(model) for model in forecast]))
    fitter.known = {frozenset(each.terms): each for each in path}
    choices = dict(rows.run(together(list(map(choose, path, path[:1] + path)))))
    if fitter.failed:
        # The walk reports the models that it passed over, and might never have come to these.
        fitter.failed, fitter.known, choices = {}, {}, {}
    return choices


def _forecast(sample: Fitter, start: Terms, weight: float) -> list[Fitted]:
    """The models of a forward search by BIC, on rows that each stand for `weight` others."""
    penalty = weight * np.log(_SAMPLE_ROWS)
    rule = rule_for(penalty, sample.problem, sample.space, quasi=False)
    try:
        steps = list(islice(walk(sample, rule, start, adds=True, drops=False), _MOST_MODELS))
    except ConvergenceError:
        return []
    return [step.fitted for step in steps]
