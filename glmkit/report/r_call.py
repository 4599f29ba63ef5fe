"""The R that fits the same model, and that makes the same search where `step` can."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from glmkit.design import Recipe
from glmkit.design.response import outcome_of
from glmkit.design.terms import Term, Variable, contrasts_in_model, lay_out
from glmkit.fitting.plan import SearchPlan
from glmkit.fitting.record import Record
from glmkit.formula.arguments import label_test
from glmkit.formula.calculator import matches_exactly, unwrapped
from glmkit.formula.expressions import Expression
from glmkit.formula.transforms import is_learnt
from glmkit.report import r_formula as r
from glmkit.report.python_call import call
from glmkit.report.r_formula import NotInRError


def r_call(record: Record) -> str:
    """Code that leaves the model in `model`, given the table in `data`. Raises `NotInRError`."""
    _check(record)
    recipe, plan = record.recipe, _plan_for_step(record)
    widest = plan.scope.design.recipe if plan else recipe
    lines = list(dict.fromkeys(_conversions(record, widest)))
    if len(r.products(recipe.terms)) > len(recipe.terms):
        lines.append("# R needs the lower terms too: the fit is the same, with other coefficients")
    if record.robust:
        lines.append("# For the robust standard errors, use the package sandwich or survey")
    if record.rescued:
        lines.append("# This is the unpenalised fit, whose separated estimates do not exist")
    lines.append(_fit(record, "model", recipe.terms, widest))
    if plan:
        lines += ["", "# The search that arrives at it", *_search(record, plan)]
    return "\n".join(lines)


def _check(record: Record) -> None:
    recipe, notes = record.recipe, {note.kind for note in record.notes}
    if record.mixture is not None:
        raise NotInRError("R averages models with a package, such as MuMIn")
    if record.penalty and not record.rescued and record.penalty.in_r(record.family) is None:
        raise NotInRError(f"R's glm cannot make this {record.penalty.kind} fit")
    if not record.fit.at_optimum:
        raise NotInRError("the descent stopped short of the optimum that R's glm would find")
    if (twin := record.family.in_r()) is None:
        raise NotInRError(f"R has no one call for the {record.family.name} family")
    if record.fit.on_edge:
        raise NotInRError("R does not find a maximum on the edge of the link's range")
    has_levels = any(all(v.levels for v in term.variables) for term in recipe.terms)
    if not recipe.intercept and (twin.needs_start or not (twin.exact_step or has_levels)):
        raise NotInRError("R's solver often fails on such a model without an intercept")
    if "merged spellings" in notes:
        raise NotInRError("R would keep apart the spellings that were merged into one level")
    if notes & {"imputed", "stacked", "flagged"}:
        raise NotInRError("R would leave out the rows with gaps, which this fit kept")
    if recipe.weight_type == "frequency" and any(map(is_learnt, _nodes(recipe))):
        raise NotInRError("R's splines, polynomials and scalings ignore how often a row occurred")
    if "duration" in notes:
        raise NotInRError("a column of durations has no one form in R")
    if _has_gaps_in_poly(record, recipe):
        raise NotInRError("R's poly() refuses a column with missing values")
    if not _labels_are_exact(record, recipe):
        raise NotInRError("R compares labels exactly, and the rows may spell them in other ways")


def _nodes(recipe: Recipe) -> Iterator[Expression]:
    trees = [recipe.response.expression, *(v.expression for v in recipe.variables), *recipe.offsets]
    return (node for tree in trees for node in tree.walk())


def _labels_are_exact(record: Record, recipe: Recipe) -> bool:
    tests, design = list(filter(label_test, _nodes(recipe))), record.design
    if design is None or design.arrays is None:
        return not tests
    return all(matches_exactly(node, recipe.calculator, design.cells) for node in tests)


def _has_gaps_in_poly(record: Record, recipe: Recipe) -> bool:
    gaps = record.counts.lost.keys()
    return any(node.calls("poly") and gaps & node.inputs for node in _nodes(recipe))


def _plan_for_step(record: Record) -> SearchPlan | None:
    """`step` only approximates the criterion in other families, and has no other criteria."""
    plan = record.search_history and record.search_history.plan
    recipe, twin = record.recipe, record.family.in_r()
    if not (plan and plan.selector.r_direction and twin) or twin.needs_start:
        return None
    if recipe.design_based or recipe.weight_type == "frequency":  # `step` knows neither
        return None
    criterion, exact = plan.selector.criterion, twin.exact_step
    by_k = criterion in ("aic", "bic") or isinstance(criterion, int | float)
    widest = plan.scope.design.recipe
    has_cr = any(node.calls("cr") for node in _nodes(widest))
    readable = _labels_are_exact(record, widest) and not _has_gaps_in_poly(record, widest)
    return plan if by_k and exact and readable and not has_cr and _is_hierarchical(widest) else None


def _is_hierarchical(recipe: Recipe) -> bool:
    """Without every margin, `step` scores a move by columns that the refit would not have."""
    keys = {frozenset(), *(term.key for term in recipe.terms)}
    return recipe.intercept and all(key - {each} in keys for key in keys for each in key)


def _conversions(record: Record, recipe: Recipe) -> Iterator[str]:
    """R makes factors of text by itself, and only the final model needs our reference levels."""
    for column in recipe.calculator.dates:
        if column in recipe.inputs:
            cells = f"data${r.name(column)}"
            yield f'{cells} <- as.numeric(as.POSIXct({cells}, tz = "UTC")) / 86400'
    for column in _truth_columns(record, recipe):  # read.csv leaves Python's True as text
        yield f"data${r.name(column)} <- as.logical(data${r.name(column)})"
    for variable in _converted(recipe):
        node, levels = variable.expression, variable.levels or ()
        unordered = isinstance(levels[0], str) and variable not in record.recipe.variables
        is_logical = type(levels[0]) is bool and not levels[0]
        if not (unordered or is_logical):
            cells = f"data${r.name(node.value)}"
            yield f"{cells} <- factor({cells}, levels = {r.value(levels)})"


def _truth_columns(record: Record, recipe: Recipe) -> list[str]:
    outcome = Variable(recipe.response.expression, recipe.response.classes)
    factors = (v for v in (outcome, *recipe.variables) if v.levels and type(v.reference) is bool)
    nodes = (unwrapped(variable.expression) for variable in factors)
    found = {node.value for node in nodes if node.kind == "column"}
    if record.design is not None:
        types = record.design.dataset.frame.dtypes
        found |= {str(label) for label, dtype in types.items() if dtype.kind == "b"}
    return [column for column in recipe.inputs if column in found]


def _converted(recipe: Recipe) -> list[Variable]:
    """The factors that are columns, unless some expression needs the column as it is."""
    sums = (node for node in _nodes(recipe) if not label_test(node))
    read = {part for node in sums for part in node.parts}
    columns = (v for v in recipe.variables if v.levels and v.expression.kind == "column")
    return [variable for variable in columns if variable.expression not in read]


def _fit(record: Record, target: str, terms: Sequence[Term], widest: Recipe) -> str:
    recipe = record.recipe
    family, twin = record.family, record.family.in_r()
    assert twin is not None
    formula = f"{_response(recipe)} ~ {_right(widest, terms)}"
    arguments = [formula, *twin.arguments, "data = data"]
    proportions = recipe.trials is not None and not _counts_successes(recipe)
    weights = [r.name(x) for x in (recipe.weights, recipe.trials if proportions else None) if x]
    if weights:
        unit = f" / {recipe.weight_unit:.10g}" * (recipe.weight_unit != 1)
        arguments.append(f"weights = {' * '.join(weights)}{unit}")
    if conditions := list(_row_conditions(record)):
        arguments.append(f"subset = {' & '.join(conditions)}")
    if record.equations:
        most = max(1000, 2 * record.fit.coefficients.size + 4 * len(recipe.labels) + 100)
        arguments += ["maxit = 1000", "reltol = 1e-12", *[f"MaxNWts = {most}"] * (most > 1000)]
    elif twin.needs_start:
        totals = record.fit.totals
        start = family.predictor(totals.response / totals.weight)
        products = r.products(terms)
        coded = lay_out(products, contrasts_in_model(products, True), True)
        slopes = sum(len(term.columns) for term in coded)
        arguments += [f"start = c({start:.4g}, rep(0, {slopes}))", "maxit = 500"]
    if record.penalty and not record.rescued:
        arguments += record.penalty.in_r(record.family) or ()
    return call(f"{target} <- {twin.function}", arguments)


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


def _right(recipe: Recipe, terms: Sequence[Term], *, offsets: bool = True) -> str:
    calculator, converted = recipe.calculator, _converted(recipe)
    codes: dict[Variable, str] = {}
    for variable in {v: None for term in terms for v in term.variables}:
        code = r.variable(variable, calculator, converted=variable in converted)
        while code in codes.values():  # R would merge two variables with the same code
            code = f"I({code})"
        codes[variable] = code
    parts = [":".join(codes[variable] for variable in product) for product in r.products(terms)]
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
    criterion, direction = plan.selector.criterion, plan.selector.r_direction
    k = {"aic": "2", "bic": "log(nobs(first))"}.get(str(criterion), criterion)
    yield _fit(record, "first", [widest.terms[term] for term in scope.start], widest)
    limits = f"scope = list(lower = ~ {lower}, upper = ~ {upper})"
    yield call("chosen <- step", ["first", limits, f'direction = "{direction}"', f"k = {k}"])
