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
from glmkit.search.selector import Search, Selected, Trace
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
        tuple(_path(search, found, labels)),
        tuple(ranked(*each) for each in found.ranking),
        found.proven,
        found.floor,
        plan.space.mean_charge,
        plan=plan,
        steps=tuple(found.steps),
        trace=_labelled(found.trace, labels) if found.trace else None,
    )
    record = _final_fit(plan, search, found, origin)
    if found.mixture is not None:
        columns = plan.scope.design.restrict(found.end.terms)[1]
        if columns is None:
            raise GlmkitError(
                "The models to be averaged code some factor in different ways. Give them an "
                "intercept, and every interaction its lower terms."
            )
        record = replace(record, mixture=found.mixture.of_columns(columns))
    notes = (*record.notes, *(() if found.penalty else _passed_over(search, labels)))
    return replace(record, notes=notes, search_history=history)


def _labelled(trace: Trace[int], labels: Sequence[str]) -> Trace[str]:
    terms = tuple(labels[term] for term in trace.terms)
    return Trace(trace.strengths, trace.chosen, terms, trace.sizes, trace.curve)


def _passed_over(search: Search, labels: Sequence[str]) -> Iterator[Note]:
    failed = sorted((model.terms for model in search.fitter.failed.values()), key=len)
    if failed:
        models = [" + ".join(labels[term] for term in terms) or "no terms" for terms in failed]
        yield Note.of("passed over", models=listed(models, 3))


def _df(search: Search, model: Fitted) -> int:
    return search.problem.family.coefficient_count(len(model.basis))


def _path(search: Search, found: Selected, labels: Sequence[str]) -> Iterator[PathStep]:
    before = found.steps[0].fitted
    for number, (move, model) in enumerate(found.steps):
        if found.penalty:
            deviance, value = model.misfit, found.strengths[number]
        else:
            deviance = search.fitter.deviance(model)
            with np.errstate(all="ignore"):
                value = search.rule.figure(before, move, model)
        if move is None:
            action, term = "start", " + ".join(labels[term] for term in model.terms)
            df = _df(search, model)
        else:
            action, term = "add" if move.adds else "drop", labels[move.term]
            df = abs(_df(search, model) - _df(search, before))
        yield PathStep(action, term, df, deviance, value)
        before = model


def _final_fit(plan: SearchPlan, search: Search, found: Selected, origin: Origin) -> Record:
    end, penalty = found.end, found.penalty
    design, columns = plan.scope.design.restrict(end.terms)
    if columns is None and penalty:
        raise GlmkitError(
            "A factor is coded differently in the chosen terms than among all the candidates.",
            "Offer each interaction with its main effects, as a*b does.",
        )
    if columns is None:
        # The same model, but a formula of these terms alone codes some factor differently.
        return fit_design(design, origin)
    fit = fit_columns(
        search.problem, columns, intercept=design.recipe.intercept, guess=end.guess, penalty=penalty
    )
    return Record(design.recipe, fit, design.counts, design.notes, origin, penalty, design=design)
