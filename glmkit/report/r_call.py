"""The R that fits the same model, and that makes the same search where `step` can."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from glmkit.design import Recipe
from glmkit.design.response import outcome_of
from glmkit.design.terms import Term, Variable
from glmkit.fitting.plan import SearchPlan
from glmkit.fitting.record import Record
from glmkit.formula.calculator import unwrapped
from glmkit.report import r_formula as r
from glmkit.report.python_call import call
from glmkit.report.r_formula import NotInRError


def r_call(record: Record) -> str:
    """Code that leaves the model in `model`, given the table in `data`. Raises `NotInRError`."""
    _check(record)
    recipe, plan = record.recipe, _plan_for_step(record)
    widest = plan.scope.design.recipe if plan else recipe
    lines = list(dict.fromkeys(_conversions(widest, recipe)))
    lines.append(_fit(record, "model", recipe.terms))
    if plan:
        lines += ["", "# The search that arrives at it", *_search(record, plan)]
    return "\n".join(lines)


def _check(record: Record) -> None:
    recipe, notes = record.recipe, {note.kind for note in record.notes}
    if record.penalty and record.penalty.r_arguments is None:
        raise NotInRError(f"R's glm has no {record.penalty.kind} penalty")
    if not record.fit.at_optimum:
        raise NotInRError("the descent stopped short of the optimum that R's glm would find")
    if record.family.in_r() is None:
        raise NotInRError(f"R has no one call for the {record.family.name} family")
    if "merged spellings" in notes:
        raise NotInRError("R would keep apart the spellings that were merged into one level")
    if "duration" in notes:
        raise NotInRError("a column of durations has no one form in R")
    if _has_gaps_in_poly(record, recipe):
        raise NotInRError("R's poly() refuses a column with missing values")


def _has_gaps_in_poly(record: Record, recipe: Recipe) -> bool:
    nodes = (node for variable in recipe.variables for node in variable.expression.walk())
    return any(node.calls("poly") and record.counts.lost.keys() & node.inputs for node in nodes)


def _plan_for_step(record: Record) -> SearchPlan | None:
    """`step` only approximates the criterion in other families, and has no other criteria."""
    plan = record.search_history and record.search_history.plan
    twin = record.family.in_r()
    if not (plan and plan.selector.r_direction and twin) or twin.needs_start:
        return None
    criterion, exact = plan.selector.criterion, twin.exact_step
    by_k = criterion in ("aic", "bic") or isinstance(criterion, int | float)
    widest = plan.scope.design.recipe
    has_cr = any(variable.expression.calls("cr") for variable in widest.variables)
    return plan if by_k and exact and not (has_cr or _has_gaps_in_poly(record, widest)) else None


def _conversions(recipe: Recipe, final: Recipe) -> Iterator[str]:
    """R makes factors of text by itself, and only the `final` model needs our reference levels."""
    for column in recipe.calculator.dates:
        if column in recipe.inputs:
            cells = f"data${r.name(column)}"
            yield f'{cells} <- as.numeric(as.POSIXct({cells}, tz = "UTC")) / 86400'
    outcome = Variable(recipe.response.expression, recipe.response.classes)
    for variable in (outcome, *recipe.variables):
        node, levels = unwrapped(variable.expression), variable.levels
        if not levels or node.kind != "column":
            continue
        cells = f"data${r.name(node.value)}"
        if isinstance(levels[0], bool):  # read.csv leaves Python's True and False as text
            yield f"{cells} <- as.logical({cells})"
        needed = variable in final.variables or not isinstance(levels[0], str | bool)
        if needed and variable is not outcome and variable.expression.kind == "column":
            yield f"{cells} <- factor({cells}, levels = {r.value(levels)})"


def _fit(record: Record, target: str, terms: Iterable[Term]) -> str:
    recipe = record.recipe
    family, twin = record.family, record.family.in_r()
    assert twin is not None
    formula = f"{_response(recipe)} ~ {_right(recipe, terms)}"
    function, arguments = twin.function, [formula, *twin.arguments, "data = data"]
    proportions = recipe.trials is not None and not _counts_successes(recipe)
    weights = [r.name(x) for x in (recipe.weights, recipe.trials if proportions else None) if x]
    if weights:
        arguments.append(f"weights = {' * '.join(weights)}")
    if conditions := list(_row_conditions(record)):
        arguments.append(f"subset = {' & '.join(conditions)}")
    if family.several_equations:
        most = max(1000, 2 * record.fit.coefficients.size + 4 * len(recipe.labels) + 100)
        arguments += ["maxit = 1000", "reltol = 1e-12", *[f"MaxNWts = {most}"] * (most > 1000)]
    elif twin.needs_start and recipe.intercept:
        totals = record.fit.totals
        start = family.predictor(totals.response / totals.weight)
        arguments += [f"start = c({start:.4g}, rep(0, {len(recipe.labels) - 1}))", "maxit = 500"]
    arguments += (record.penalty and record.penalty.r_arguments) or ()
    return call(f"{target} <- {function}", arguments)


def _counts_successes(recipe: Recipe) -> bool:
    return recipe.response.successes and not recipe.response.classes


def _response(recipe: Recipe) -> str:
    response, calculator = recipe.response, recipe.calculator
    node = response.expression
    if response.classes:
        outcome = r.operand(unwrapped(outcome_of(node)), calculator)
        if response.family.for_classes:
            return f"factor({outcome}, levels = {r.value(response.classes)})"
        return (
            outcome if response.classes == (0, 1) else f"({outcome} == {r.value(response.event)})"
        )
    outcome = r.operand(node, calculator)
    if recipe.trials is not None and _counts_successes(recipe):
        return f"cbind({outcome}, {r.name(recipe.trials)} - {outcome})"
    return outcome


def _right(recipe: Recipe, terms: Iterable[Term], *, offsets: bool = True) -> str:
    calculator = recipe.calculator
    parts = [":".join(r.variable(v, calculator) for v in term.variables) for term in terms]
    if offsets:
        parts += [f"offset({r.expression(node, calculator)})" for node in recipe.all_offsets]
        if recipe.exposure is not None:
            parts.append(f"offset(log({r.name(recipe.exposure)}))")
    return " + ".join((parts or ["1"]) if recipe.intercept else ["0", *parts])


def _row_conditions(record: Record) -> Iterator[str]:
    """As `subset`, which R applies after its splines and scalings have seen every row."""
    recipe, counts = record.recipe, record.counts
    if counts.lost:
        yield f"complete.cases({', '.join(map(r.name, counts.lost))})"
    if counts.zero:
        yield from (f"{r.name(x)} > 0" for x in (recipe.weights, recipe.trials) if x is not None)
        if recipe.response.expression.calls("cbind"):
            yield f"rowSums({r.expression(recipe.response.expression, recipe.calculator)}) > 0"


def _search(record: Record, plan: SearchPlan) -> Iterator[str]:
    scope, widest = plan.scope, plan.scope.design.recipe
    lower = _right(widest, [widest.terms[term] for term in scope.keep], offsets=False)
    upper = _right(widest, widest.terms, offsets=False)
    k = {"aic": "2", "bic": "log(nobs(first))"}.get(
        str(plan.selector.criterion), plan.selector.criterion
    )
    yield _fit(record, "first", [widest.terms[term] for term in scope.start])
    limits = f"scope = list(lower = ~ {lower}, upper = ~ {upper})"
    yield call(
        "chosen <- step",
        ["first", limits, f'direction = "{plan.selector.r_direction}"', f"k = {k}"],
    )
