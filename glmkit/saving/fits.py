"""A fit, and any covariance that stands in for its own, in a file."""

from __future__ import annotations

from typing import Any, get_args

import numpy as np

from glmkit.design import Recipe
from glmkit.engine.descent import DescentHistory, StoppingRule
from glmkit.engine.fit import Fit
from glmkit.engine.likelihood import Totals
from glmkit.fitting.robust import RobustCovariance
from glmkit.saving.fields import NULL, Fields, picked

_FIGURES = ("deviance", "null_deviance", "minus_two_loglik", "pearson", "sandwich_ratio")
_SUMS = ("weight", "response", "squares", "constant")
_FLAGS = ("at_optimum", "on_edge", "perfect")


def write_fit(fit: Fit) -> dict[str, Any]:
    history = fit.history
    return {
        **picked(fit, "coefficients", "covariance", "null_intercepts", "extras", "df"),
        **picked(fit, *_FIGURES, *_FLAGS, "iterations"),
        "aliases": [
            {"column": column, "partners": list(partners), "multiples": list(partners.values())}
            for column, partners in fit.aliases.items()
        ],
        "undetermined": np.flatnonzero(fit.undetermined),
        "sums": {"observations": round(fit.totals.rows), **picked(fit.totals, *_SUMS)},
        "history": history
        and picked(history, "steps", "costs", "gradient_norms", "stopped_by")
        | {"coefficients": history.betas},
    }


def read_fit(saved: Fields, recipe: Recipe) -> Fit:
    family, columns, sums = recipe.response.family, len(recipe.labels), saved.part("sums")
    size = family.coefficient_count(columns)
    extras = tuple(saved.array("extras", len(family.extra_names)).tolist())
    saved.require(family.allows(extras), "extras")
    aliases = {}
    for alias in saved.parts("aliases"):
        partners = alias.positions("partners", columns)
        multiples = alias.array("multiples", len(partners)).tolist()
        aliases[alias.whole("column", below=columns)] = dict(zip(partners, multiples, strict=True))
    scalars: dict[str, Any] = {name: saved.number(name) for name in _FIGURES}
    scalars |= {name: saved.flag(name) for name in _FLAGS}
    return Fit(
        coefficients=saved.array("coefficients", size, finite=True),
        covariance=saved.array("covariance", size, size),
        aliases=aliases,
        undetermined=np.isin(np.arange(size), saved.positions("undetermined", size)),
        df=saved.get("df", int, float),
        null_intercepts=saved.array("null_intercepts", family.predictors * recipe.intercept),
        totals=Totals(sums.whole("observations", least=1), *map(sums.number, _SUMS)),
        extras=extras,
        iterations=saved.whole("iterations"),
        history=saved.optional("history", _descent, size),
        **scalars,
    )


def _descent(saved: Fields, size: int) -> DescentHistory:
    steps = np.array(saved.positions("steps", 2**63), dtype=np.intp)
    costs, norms = saved.array("costs", len(steps)), saved.array("gradient_norms", len(steps))
    rule: Any = saved.text("stopped_by", get_args(StoppingRule))
    return DescentHistory(steps, costs, norms, saved.array("coefficients", len(steps), size), rule)


def write_robust(robust: RobustCovariance) -> dict[str, Any]:
    df = np.array(robust.df, dtype=np.float64, ndmin=1)
    return picked(robust, "root", "kind", "cluster", "clusters") | {"df": df}


def read_robust(saved: Fields, size: int) -> RobustCovariance:
    df, root = saved.array("df", None), saved.array("root", size, None, finite=True)
    saved.require(len(df) in (1, size) and bool((df > 0).all()), "df")
    kind, cluster = saved.get("kind", str, NULL), saved.get("cluster", str, NULL)
    clusters = None if cluster is None else saved.whole("clusters", least=2)
    return RobustCovariance(root, df if len(df) > 1 else df.item(), kind, cluster, clusters)
