"""The functions that make models."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Any

from glmkit.api.model import Model
from glmkit.api.selection import Selection
from glmkit.design import Roles, model_design, search_scope
from glmkit.design.missing import checked_missing
from glmkit.diagnostics.checks import examined
from glmkit.engine.descent import GradientDescent
from glmkit.engine.penalty import Penalty
from glmkit.fitting.estimation import fit_design
from glmkit.fitting.plan import SearchPlan
from glmkit.fitting.record import Origin, Record
from glmkit.fitting.selecting import select
from glmkit.imputation.options import Impute
from glmkit.inference.concluding import concluded
from glmkit.inference.design_effects import charged, check_precisions
from glmkit.resampling.splitting import split_of
from glmkit.search.criteria import PValues
from glmkit.search.selector import Selector
from glmkit.selectors import Average, BestSubset, Lasso, Stepwise

Terms = str | Iterable[str]


def glm(
    formula: str,
    data: Any,
    *,
    family: Any = None,
    link: str | None = None,
    event: Any = None,
    weights: str | None = None,
    trials: str | None = None,
    offset: str | None = None,
    exposure: str | None = None,
    weight_type: str | None = None,
    cluster: str | None = None,
    missing: str | Impute = "drop",
    penalty: Penalty | None = None,
    solver: GradientDescent | None = None,
) -> Model:
    """Fit a generalized linear model.

    Args:
        formula: As in R, such as `"low ~ age + C(race) + smoke"`. It never runs code.
        data: A pandas, Polars, Arrow or Dask table.
        family: A name such as "poisson", or a statsmodels family. By default it is inferred from
            the response.
        link: A name such as "probit". By default, the family's usual one.
        event: The outcome whose probability a binomial model gives.
        weights: A column of weights.
        trials: A column with the number of trials behind each binomial response.
        offset: A column that is added to the linear predictor.
        exposure: A column with the time or population behind each count.
        weight_type: What the weights mean: "precision", "frequency" or "sampling". By default,
            the only reading that makes sense, or an error that asks.
        cluster: A column of clusters, which every error, test and resample then respects.
        missing: What to do with rows that lack a predictor. "drop" leaves them out, "impute" or
            `Impute(copies, seed)` pools multiple imputations, and "indicator" keeps gaps as a
            level or a flag.
        penalty: `Ridge(strength)` or `Firth()`.
        solver: `GradientDescent()`, in place of the exact solver.

    Returns:
        The fitted `Model`.

    Example:
        >>> model = glmkit.glm("low ~ lwt + smoke", glmkit.datasets.load("birthwt"))
        >>> model.family, round(model.aic, 2)
        ('binomial', 230.34)
    """
    roles = Roles(family, link, event, weights, trials, offset, exposure, weight_type, cluster)
    design = model_design(formula, data, roles, checked_missing(missing))
    options = {"missing": missing, "penalty": penalty, "solver": solver}
    origin = _origin(glm, formula, data, roles, options)
    return Model(examined(concluded(check_precisions(fit_design(design, origin, penalty, solver)))))


def stepwise(
    data: Any,
    response: str,
    *,
    candidates: Terms | None = None,
    exclude: Terms = (),
    keep: Terms = (),
    intercept: bool = True,
    start: Terms | None = None,
    direction: str = "both",
    criterion: str | float | PValues = "aic",
    progress: bool | None = None,
    family: Any = None,
    link: str | None = None,
    event: Any = None,
    weights: str | None = None,
    trials: str | None = None,
    offset: str | None = None,
    exposure: str | None = None,
    weight_type: str | None = None,
    cluster: str | None = None,
    missing: str | Impute = "auto",
) -> Selection:
    """Add and drop whole terms while that lowers the criterion, by the rules of R's `step`.

    Args:
        data: A pandas, Polars, Arrow or Dask table.
        response: A column, or a formula for the largest model.
        candidates: The terms to try. By default, every other usable column.
        exclude: Columns or terms never to try.
        keep: Terms that are in every model.
        intercept: Whether every model has one.
        start: "null", "full" or a list of terms. By default "null", or "full" going backward.
        direction: "both", "forward" or "backward".
        criterion: "aic", "aicc", "bic", "ebic", "qaic", "qaicc", a penalty k for each parameter,
            or `PValues(enter, remove)`.
        progress: Whether to show a bar. By default, for long work on a terminal.
        family, link, event, weights, trials, offset, exposure, weight_type, cluster: As in `glm`.
        missing: As in `glm`. "auto" uses the complete rows if they are at least 95% of those with
            an outcome, and otherwise imputes.

    Returns:
        A `Selection`: the chosen `Model`, with its `path`.

    Example:
        >>> births = glmkit.datasets.load("birthwt")
        >>> glmkit.stepwise(births, "low", exclude="bwt").terms
        ['ptl', 'lwt', 'ht', 'race', 'smoke', 'ui']
    """
    roles = Roles(family, link, event, weights, trials, offset, exposure, weight_type, cluster)
    terms = _scope_options(candidates=candidates, exclude=exclude, keep=keep, start=start)
    selector = Stepwise(criterion, direction)
    options = terms | {"intercept": intercept, "missing": missing}
    record = _select(stepwise, selector, data, response, roles, options, progress)
    return Selection(examined(record))


def best_subset(
    data: Any,
    response: str,
    *,
    candidates: Terms | None = None,
    exclude: Terms = (),
    keep: Terms = (),
    intercept: bool = True,
    criterion: str | float = "aic",
    top: int = 5,
    time_limit: float | None = None,
    progress: bool | None = None,
    family: Any = None,
    link: str | None = None,
    event: Any = None,
    weights: str | None = None,
    trials: str | None = None,
    offset: str | None = None,
    exposure: str | None = None,
    weight_type: str | None = None,
    cluster: str | None = None,
    missing: str | Impute = "auto",
) -> Selection:
    """Find the model with the provably lowest criterion, by branch and bound.

    Args:
        data, response, candidates, exclude, keep, intercept, criterion: As in `stepwise`.
        progress, missing: As in `stepwise`.
        top: How many of the best models to list.
        time_limit: Seconds after which the best model so far is returned as unproven. Ctrl-C does
            the same.
        family, link, event, weights, trials, offset, exposure, weight_type, cluster: As in `glm`.

    Returns:
        A `Selection`, whose `models` lists the best few.

    Example:
        >>> births = glmkit.datasets.load("birthwt")
        >>> best = glmkit.best_subset(births, "low", exclude="bwt", criterion="bic")
        >>> sorted(best.terms), best.proven
        (['ht', 'lwt'], True)
    """
    selector = BestSubset(criterion, top, time_limit)
    roles = Roles(family, link, event, weights, trials, offset, exposure, weight_type, cluster)
    terms = _scope_options(candidates=candidates, exclude=exclude, keep=keep)
    options = terms | {"intercept": intercept, "missing": missing}
    record = _select(best_subset, selector, data, response, roles, options, progress)
    return Selection(examined(record))


def average(
    data: Any,
    response: str,
    *,
    candidates: Terms | None = None,
    exclude: Terms = (),
    keep: Terms = (),
    intercept: bool = True,
    criterion: str | float = "aic",
    within: float | None = None,
    top: int = 5_000,
    time_limit: float | None = None,
    progress: bool | None = None,
    family: Any = None,
    link: str | None = None,
    event: Any = None,
    weights: str | None = None,
    trials: str | None = None,
    offset: str | None = None,
    exposure: str | None = None,
    weight_type: str | None = None,
    cluster: str | None = None,
    missing: str | Impute = "auto",
) -> Selection:
    """Average all the legal models by their Akaike weights.

    Args:
        data, response, candidates, exclude, keep, intercept, criterion: As in `stepwise`.
        progress, missing, time_limit: As in `best_subset`.
        within: Average only the models whose criterion is this near to the best. By default,
            those left out have under a millionth of the weight between them.
        top: The most models to average. If more are near enough, the printout says so.
        family, link, event, weights, trials, offset, exposure, weight_type, cluster: As in `glm`.

    Returns:
        A `Selection` with averaged `params`, unconditional `bse`, `importance` and `models`. Its
        predictions are the average of the models' means.

    Example:
        >>> births = glmkit.datasets.load("birthwt")
        >>> glmkit.average(births, "low", exclude="bwt").importance.head(2).round(2).to_dict()
        {'ht': 0.92, 'lwt': 0.88}
    """
    selector = Average(criterion, top, time_limit, within)
    roles = Roles(family, link, event, weights, trials, offset, exposure, weight_type, cluster)
    terms = _scope_options(candidates=candidates, exclude=exclude, keep=keep)
    options = terms | {"intercept": intercept, "missing": missing}
    record = _select(average, selector, data, response, roles, options, progress)
    return Selection(examined(record))


def lasso(
    data: Any,
    response: str,
    *,
    strength: str | float = "cv",
    l1_ratio: float = 1.0,
    folds: int = 10,
    seed: int = 0,
    candidates: Terms | None = None,
    exclude: Terms = (),
    keep: Terms = (),
    progress: bool | None = None,
    family: Any = None,
    link: str | None = None,
    event: Any = None,
    weights: str | None = None,
    trials: str | None = None,
    offset: str | None = None,
    exposure: str | None = None,
    weight_type: str | None = None,
    cluster: str | None = None,
    missing: str | Impute = "auto",
) -> Selection:
    """Choose whole terms and shrink their coefficients, by the lasso or the elastic net.

    Args:
        data, response, candidates, exclude, progress, missing: As in `stepwise`.
        strength: "cv" for the lowest cross-validated deviance, "1se" for the strongest penalty
            within one standard error of that, or a number on the scale of glmnet's lambda.
        l1_ratio: The lasso's share of the penalty, with a ridge for the rest: glmnet's alpha.
        folds: How many parts cross-validation cuts the rows into.
        seed: Fixes those parts.
        keep: Terms that are in the model, and have no penalty.
        family, link, event, weights, trials, offset, exposure, weight_type, cluster: As in `glm`.

    Returns:
        A `Selection`. Its estimates are biased on purpose, so they have no errors or p-values.

    Example:
        >>> births = glmkit.datasets.load("birthwt")
        >>> glmkit.lasso(births, "low", exclude="bwt", strength=0.06).terms
        ['ptl', 'lwt', 'ht', 'ui', 'smoke']
    """
    selector = Lasso(strength, l1_ratio, folds, seed)
    roles = Roles(family, link, event, weights, trials, offset, exposure, weight_type, cluster)
    terms = _scope_options(candidates=candidates, exclude=exclude, keep=keep)
    record = _select(lasso, selector, data, response, roles, terms | {"missing": missing}, progress)
    return Selection(examined(record))


def load(path: str | os.PathLike[str]) -> Model:
    """Read a saved model.

    Args:
        path: A file that `Model.save` wrote, in this release or any earlier one.

    Returns:
        A `Model` or a `Selection`, without its training rows.
    """
    from glmkit.saving import load_record

    record: Record = load_record(path)
    return Model(record) if record.search_history is None else Selection(record)


def _select(
    verb: Callable[..., Selection],
    selector: Selector,
    data: Any,
    response: str,
    roles: Roles,
    options: dict[str, Any],
    progress: bool | None,
) -> Record:
    """`options` are those of the scope."""
    settled: dict[str, Any] = options | {"missing": checked_missing(options["missing"])}
    if settled.get("start") is None:
        settled["start"] = "null" if selector.adds else "full"
    plan = SearchPlan(search_scope(data, response, roles, progress=progress, **settled), selector)
    origin = _origin(verb, response, data, roles, options | vars(selector))
    return concluded(check_precisions(select(charged(plan), origin, progress)))


def _scope_options(**options: Any) -> dict[str, Any]:
    """Lists of terms as tuples of text, since both the search and its record read them."""

    def settled(terms: Any) -> Any:
        if isinstance(terms, str) or not isinstance(terms, Iterable):
            return terms
        items = sorted(terms, key=str) if isinstance(terms, set | frozenset) else terms
        return tuple(str(item) if isinstance(item, tuple) else item for item in items)

    return {name: settled(terms) for name, terms in options.items()}


def _origin(
    verb: Callable[..., Model], subject: Any, data: Any, roles: Roles, options: dict[str, Any]
) -> Origin:
    defaults, roles = verb.__kwdefaults__ or {}, roles.resolved()
    options = options | vars(roles) | {"family": roles.family and roles.family.name}
    given = {
        name: value
        for name, value in options.items()
        if value is not None and value != defaults[name]
    }
    attrs = getattr(data, "attrs", None)
    kinds = {"source": str, "simulated": bool}
    marks: dict[str, Any] = attrs if isinstance(attrs, dict) else {}
    known = {key: marks[key] for key, kind in kinds.items() if isinstance(marks.get(key), kind)}
    labels = marks["labels"] if isinstance(marks.get("labels"), dict) else {}
    known["labels"] = {str(name): str(text) for name, text in labels.items() if text}
    return Origin(verb.__name__, str(subject), given, split=split_of(data), **known)
