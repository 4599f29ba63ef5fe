"""From a planned search to the record of the model that it selects."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from glmkit.engine.blas import serial_blas
from glmkit.engine.fit import fit_columns
from glmkit.errors import GlmkitError
from glmkit.fitting.estimation import fit_design
from glmkit.fitting.history import PathStep, RankedModel, SearchHistory
from glmkit.fitting.plan import SearchPlan
from glmkit.fitting.record import Origin, Record
from glmkit.notes import Note
from glmkit.search.fitter import Fitted
from glmkit.search.selector import Search
from glmkit.search.walk import Step
from glmkit.wording import listed


@serial_blas()
def select(plan: SearchPlan, origin: Origin, progress: bool | None) -> Record:
    search = plan.on(plan.own_rows())
    found = plan.selector.run(search, resample=False, progress=progress)
    labels = [term.label for term in plan.scope.design.recipe.terms]

    def ranked(value: float, model: Fitted) -> RankedModel:
        terms = tuple(labels[term] for term in model.terms)
        return RankedModel(terms, _df(search, model), search.fitter.deviance(model), value)

    history = SearchHistory(
        plan.selector,
        plan.criterion_name,
        len(labels),
        tuple(_path(search, found.steps, labels)),
        tuple(ranked(*each) for each in found.ranking),
        found.proven,
        found.floor,
        plan.space.mean_charge,
        plan=plan,
        steps=tuple(found.steps),
    )
    record = _final_fit(plan, search, found.end, origin)
    if found.mixture is not None:
        columns = plan.scope.design.restrict(found.end.terms)[1]
        if columns is None:
            raise GlmkitError(
                "The models to be averaged code some factor in different ways. Give them an "
                "intercept, and every interaction its lower terms."
            )
        record = replace(record, mixture=found.mixture.of_columns(columns))
    notes = (*record.notes, *_passed_over(search, labels))
    return replace(record, notes=notes, search_history=history)


def _passed_over(search: Search, labels: Sequence[str]) -> Iterator[Note]:
    failed = sorted((model.terms for model in search.fitter.failed.values()), key=len)
    if failed:
        models = [" + ".join(labels[term] for term in terms) or "no terms" for terms in failed]
        yield Note.of("passed over", models=listed(models, 3))


def _df(search: Search, model: Fitted) -> int:
    return len(model.basis) * search.problem.family.predictors


def _path(search: Search, steps: Sequence[Step], labels: Sequence[str]) -> Iterator[PathStep]:
    before = steps[0].fitted
    for move, model in steps:
        with np.errstate(all="ignore"):
            value = search.rule.figure(before, move, model)
        if move is None:
            action, term = "start", " + ".join(labels[term] for term in model.terms)
            df = _df(search, model)
        else:
            action, term = "add" if move.adds else "drop", labels[move.term]
            df = abs(_df(search, model) - _df(search, before))
        yield PathStep(action, term, df, search.fitter.deviance(model), value)
        before = model


def _final_fit(plan: SearchPlan, search: Search, end: Fitted, origin: Origin) -> Record:
    design, columns = plan.scope.design.restrict(end.terms)
    if columns is None:
        # The same model, but a formula of these terms alone codes some factor differently.
        return fit_design(design, origin)
    fit = fit_columns(search.problem, columns, intercept=design.recipe.intercept, guess=end.guess)
    return Record(design.recipe, fit, design.counts, design.notes, origin, design=design)
