"""From a planned search to the record of the model that it selects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from glmkit.engine.blas import serial_blas
from glmkit.engine.fit import fit_columns
from glmkit.fitting.estimation import fit_design
from glmkit.fitting.history import PathStep, RankedModel, SearchHistory
from glmkit.fitting.plan import Search, SearchPlan
from glmkit.fitting.record import Origin, Record
from glmkit.progress import progress_bar
from glmkit.search.fitter import Fitted
from glmkit.search.space import Move
from glmkit.search.stepwise import ByTests, Step


@serial_blas()
def select(plan: SearchPlan, origin: Origin, progress: bool | None) -> Record:
    search = plan.on(plan.own_rows())
    labels = [term.label for term in plan.scope.design.recipe.terms]
    steps = []
    with progress_bar(progress, "Stepwise search", "steps") as tick:
        for step in search.steps():
            steps.append(step)
            tick()
    end, ranked, proven = steps[-1].fitted, [], None
    if plan.top:
        with progress_bar(progress, "Best subset", "models") as tick:
            shortlist, proven = search.shortlist(end, tick)
        for value, model in shortlist.models:
            names = tuple(labels[term] for term in model.terms)
            ranked.append(
                RankedModel(names, _df(search, model), search.fitter.deviance(model), value)
            )
        best = shortlist.models[0][1]
        steps += _steps_between(search, end, best)
        end = replace(best, terms=steps[-1].fitted.terms)
    history = SearchHistory(
        plan.criterion_name,
        plan.direction,
        len(labels),
        tuple(_path(search, steps, labels)),
        tuple(ranked),
        proven,
        plan=plan,
        end=end,
    )
    return replace(_final_fit(search, end, origin), search_history=history)


def _steps_between(search: Search, current: Fitted, best: Fitted) -> Iterator[Step]:
    """The legal moves that lead on from the stepwise model to the best one."""
    fitter, space = search.fitter, search.plan.space
    changes = [(term, False) for term in reversed(current.terms) if term not in best.terms]
    changes += [(term, True) for term in best.terms if term not in current.terms]
    for term, adds in changes:
        move = Move(term, adds, 0, None)
        current = fitter.problem.rows.run(fitter.fit(space.after(current.terms, move)))
        yield Step(move, current)


def _df(search: Search, model: Fitted) -> int:
    return len(model.basis) * search.problem.family.predictors


def _path(search: Search, steps: Sequence[Step], labels: Sequence[str]) -> Iterator[PathStep]:
    rule, before = search.rule, steps[0].fitted
    for move, model in steps:
        with np.errstate(all="ignore"):
            if not isinstance(rule, ByTests):
                value = rule.criterion(model.misfit, len(model.basis))
            elif move and move.change:
                value = np.exp(rule.log_p(before, model.misfit, move.change))
            else:
                value = np.nan
        if move is None:
            action, term = "start", " + ".join(labels[term] for term in model.terms)
            df = _df(search, model)
        else:
            action, term = "add" if move.adds else "drop", labels[move.term]
            df = abs(_df(search, model) - _df(search, before))
        yield PathStep(action, term, df, search.fitter.deviance(model), float(value))
        before = model


def _final_fit(search: Search, end: Fitted, origin: Origin) -> Record:
    design, columns = search.plan.scope.design.restrict(end.terms)
    if columns is None:
        # The same model, but a formula of these terms alone codes some factor differently.
        return fit_design(design, origin)
    fit = fit_columns(search.problem, columns, intercept=design.recipe.intercept, guess=end.guess)
    return Record(design.recipe, fit, design.counts, design.notes, origin, design=design)
