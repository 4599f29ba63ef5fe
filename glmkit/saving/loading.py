"""A record from the sections of a file in the current format."""

from __future__ import annotations

from dataclasses import fields
from typing import Any, get_args

import numpy as np

from glmkit.design import Counts, Recipe
from glmkit.engine.descent import DescentHistory, StoppingRule
from glmkit.engine.fit import Fit
from glmkit.engine.likelihood import Totals
from glmkit.engine.tuning import Curve
from glmkit.fitting.history import PathStep, RankedModel, SearchHistory
from glmkit.fitting.record import Origin, Record
from glmkit.fitting.selection_event import SelectionEvent
from glmkit.notes import Note
from glmkit.penalties import PENALTIES
from glmkit.saving.fields import SETTINGS, Fields
from glmkit.saving.inference import read_event, read_mixture, read_robust
from glmkit.saving.recipes import read_recipe
from glmkit.search.selector import Trace
from glmkit.selectors import SELECTORS
from glmkit.tables import Table

_NULL = type(None)
_SCALARS = (str, int, float, bool, _NULL)


def record(file: Fields) -> Record:
    recipe, rows = read_recipe(file.part("recipe")), file.part("rows")
    lost = {gap.text("column"): gap.whole("rows") for gap in rows.parts("missing")}
    used, origin = rows.whole("used", least=1), _origin(file.part("origin"))
    evidence = file.part("evidence")
    fit, inference = _fit(file.part("fit"), recipe), file.part("inference")
    event = read_event(inference, len(fit.coefficients))
    history = (
        None if file.is_null("search") else _search_history(file.part("search"), origin, event)
    )
    return Record(
        recipe=recipe,
        fit=fit,
        counts=Counts(rows.whole("given", least=used), used, lost, rows.whole("weightless")),
        notes=tuple(map(_note, file.parts("notes"))),
        evidence={name: evidence.number(name) for name in evidence.values},
        origin=origin,
        penalty=_setting(file, "penalty", *(penalty.kind for penalty in PENALTIES)),
        solver=_setting(file, "solver", "gradient-descent"),
        search_history=history,
        mixture=read_mixture(inference, history, len(fit.coefficients)),
        summary=Table.from_dict(file.get("table", dict)).to_dict(),
        fingerprint=rows.get("fingerprint", str, _NULL),
        summary_has_wald_tests=inference.flag("wald_tests_in_table"),
        copies=inference.whole("copies"),
        robust=read_robust(inference, len(fit.coefficients)),
    )


def _note(saved: Fields) -> Note:
    given = saved.part("fields")
    note = Note(
        saved.text("kind"), {name: given.get(name, str, int, float) for name in given.values}
    )
    try:
        str(note)
    except (KeyError, ValueError):
        saved.require(False, "fields")
    return note


def _origin(origin: Fields) -> Origin:
    options, labels = origin.part("options"), origin.part("labels")
    origin.require(all(name.isidentifier() for name in options.values), "options")
    return Origin(
        verb=origin.text("function", ("glm", *SELECTORS)),
        subject=origin.text("subject"),
        options={name: _option(options, name) for name in options.values},
        source=origin.get("source", str, _NULL),
        simulated=origin.flag("simulated"),
        labels={name: labels.text(name) for name in labels.values},
        split=None if origin.is_null("split") else _split(origin.part("split")),
    )


def _split(split: Fields) -> dict[str, Any]:
    return {
        "seed": split.whole("seed"),
        "train_size": split.get("train_size", int, float),
        "stratify": split.get("stratify", *_SCALARS),
        "part": split.text("part"),
    }


def _option(options: Fields, name: str) -> Any:
    value = options.values[name]
    if isinstance(value, dict):
        return _setting(options, name, *SETTINGS)
    return options.items(name, *_SCALARS) if isinstance(value, list) else value


def _setting(owner: Fields, name: str, *kinds: str) -> Any:
    if owner.is_null(name):
        return None
    saved = owner.part(name)
    setting = SETTINGS[saved.text("kind", kinds)]
    return setting(**{f.name: _field(saved, f.name, kinds) for f in fields(setting)})


def _field(setting: Fields, name: str, kinds: tuple[str, ...]) -> Any:
    """A penalty may hold the one that came before it."""
    nested = isinstance(setting.values.get(name), dict)
    return _setting(setting, name, *kinds) if nested else setting.get(name, *_SCALARS)


def _fit(fit: Fields, recipe: Recipe) -> Fit:
    family = recipe.response.family
    columns, predictors = len(recipe.labels), family.predictors
    size = family.coefficient_count(columns)
    coefficients = fit.vector("coefficients", size)
    fit.require(bool(np.isfinite(coefficients).all()), "coefficients")
    extras = tuple(fit.vector("extras", len(family.extra_names)).tolist())
    fit.require(family.allows(extras), "extras")
    aliases = {}
    for alias in fit.parts("aliases"):
        partners = alias.positions("partners", columns)
        multiples = alias.vector("multiples", len(partners)).tolist()
        aliases[alias.whole("column", below=columns)] = dict(zip(partners, multiples, strict=True))
    sums = map(fit.part("sums").number, ("weight", "response", "squares", "constant"))
    return Fit(
        coefficients=coefficients,
        covariance=fit.matrix("covariance", size, size),
        aliases=aliases,
        undetermined=np.isin(np.arange(size), fit.positions("undetermined", size)),
        df=fit.get("df", int, float),
        deviance=fit.number("deviance"),
        null_deviance=fit.number("null_deviance"),
        null_intercepts=fit.vector("null_intercepts", predictors * recipe.intercept),
        minus_two_loglik=fit.number("minus_two_loglik"),
        pearson=fit.number("pearson"),
        sandwich_ratio=fit.number("sandwich_ratio"),
        totals=Totals(fit.part("sums").whole("observations", least=1), *sums),
        extras=extras,
        iterations=fit.whole("iterations"),
        at_optimum=fit.flag("at_optimum"),
        on_edge=fit.flag("on_edge"),
        perfect=fit.flag("perfect"),
        history=None if fit.is_null("history") else _history(fit.part("history"), size),
    )


def _history(history: Fields, size: int) -> DescentHistory:
    steps = np.array(history.positions("steps", 2**63), dtype=np.intp)
    stopped_by: Any = history.text("stopped_by", get_args(StoppingRule))
    return DescentHistory(
        steps=steps,
        costs=history.vector("costs", len(steps)),
        gradient_norms=history.vector("gradient_norms", len(steps)),
        betas=history.matrix("coefficients", len(steps), size),
        stopped_by=stopped_by,
    )


def _search_history(search: Fields, origin: Origin, event: SelectionEvent | None) -> SearchHistory:
    def scores(model: Fields) -> tuple[int, float, float]:
        return model.whole("df"), model.number("deviance"), model.number("criterion")

    path = tuple(
        PathStep(step.text("action", ("start", "add", "drop")), step.text("term"), *scores(step))
        for step in search.parts("path")
    )
    search.require(bool(path), "path")
    search.require(search.number("mean_charge") > 0, "mean_charge")
    ranking = search.parts("ranking")
    search.require(origin.verb in SELECTORS, "function")
    selector: Any = SELECTORS[origin.verb]
    names = [field.name for field in fields(selector) if field.name in origin.options]
    return SearchHistory(
        selector=selector(**{name: origin.options[name] for name in names}),
        criterion=search.text("criterion"),
        candidates=search.whole("candidates"),
        path=path,
        ranking=tuple(RankedModel(model.items("terms", str), *scores(model)) for model in ranking),
        proven=search.get("proven", bool, _NULL),
        floor=None if search.is_null("floor") else search.number("floor"),
        mean_charge=search.number("mean_charge"),
        saved_event=event,
        reasons={out.text("term"): _note(out.part("reason")) for out in search.parts("excluded")},
        trace=_trace(search.part("trace")) if "trace" in search.values else None,
    )


def _trace(trace: Fields) -> Trace[str]:
    count, terms = len(trace.get("strengths", list)), trace.items("terms", str)
    return Trace(
        strengths=trace.vector("strengths", count),
        chosen=trace.whole("chosen", below=count),
        terms=terms,
        sizes=trace.matrix("sizes", count, len(terms)),
        curve=None if trace.is_null("curve") else Curve(*trace.matrix("curve", 2, count)),
    )
