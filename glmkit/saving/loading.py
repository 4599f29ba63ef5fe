"""A record from the sections of a file of format version 1."""

from __future__ import annotations

from typing import Any, get_args

import numpy as np

from glmkit.design import Counts, Recipe
from glmkit.engine.descent import DescentHistory, StoppingRule
from glmkit.engine.fit import Fit
from glmkit.families import Totals
from glmkit.fitting.history import PathStep, RankedModel, SearchHistory
from glmkit.fitting.record import Origin, Record
from glmkit.saving.fields import SETTINGS, Fields
from glmkit.saving.recipes import read_recipe
from glmkit.tables import Table

_NULL = type(None)
_SCALARS = (str, int, float, bool, _NULL)


def record(file: Fields) -> Record:
    recipe, rows = read_recipe(file.part("recipe")), file.part("rows")
    lost = {gap.text("column"): gap.whole("rows") for gap in rows.parts("missing")}
    used = rows.whole("used", least=1)
    return Record(
        recipe=recipe,
        fit=_fit(file.part("fit"), recipe, used),
        counts=Counts(rows.whole("given", least=used), used, lost, rows.whole("weightless")),
        notes=file.items("notes", str),
        origin=_origin(file.part("origin")),
        penalty=_setting(file, "penalty", "ridge", "firth"),
        solver=_setting(file, "solver", "gradient-descent"),
        search_history=None if file.is_null("search") else _search_history(file.part("search")),
        summary=Table.from_dict(file.get("table", dict)).to_dict(),
        fingerprint=rows.get("fingerprint", str, _NULL),
    )


def _origin(origin: Fields) -> Origin:
    options = origin.part("options")
    origin.require(all(name.isidentifier() for name in options.values), "options")
    return Origin(
        verb=origin.text("function", ("glm", "stepwise", "best_subset")),
        subject=origin.text("subject"),
        options={name: _option(options, name) for name in options.values},
        source=origin.get("source", str, _NULL),
        simulated=origin.flag("simulated"),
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
    fields = owner.part(name)
    setting, names = SETTINGS[fields.text("kind", kinds)]
    return setting(**{name: fields.get(name, int, float, bool, _NULL) for name in names})


def _fit(fit: Fields, recipe: Recipe, rows: int) -> Fit:
    columns, predictors = len(recipe.labels), recipe.response.engine_family().predictors
    size = columns * predictors
    coefficients = fit.vector("coefficients", size)
    fit.require(bool(np.isfinite(coefficients).all()), "coefficients")
    theta = None if fit.is_null("theta") else fit.number("theta")
    has_theta = recipe.response.family == "negative-binomial"
    fit.require(not has_theta if theta is None else has_theta and theta > 0, "theta")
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
        totals=Totals(rows, *sums),
        theta=theta,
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


def _search_history(search: Fields) -> SearchHistory:
    def scores(model: Fields) -> tuple[int, float, float]:
        return model.whole("df"), model.number("deviance"), model.number("criterion")

    path = tuple(
        PathStep(step.text("action", ("start", "add", "drop")), step.text("term"), *scores(step))
        for step in search.parts("path")
    )
    search.require(bool(path), "path")
    ranking = search.parts("ranking")
    return SearchHistory(
        criterion=search.text("criterion"),
        direction=search.text("direction", ("both", "forward", "backward")),
        candidates=search.whole("candidates"),
        path=path,
        ranking=tuple(RankedModel(model.items("terms", str), *scores(model)) for model in ranking),
        proven=search.get("proven", bool, _NULL),
        reasons={out.text("term"): out.text("reason") for out in search.parts("excluded")},
    )
