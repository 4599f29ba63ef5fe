"""Numeric terms of the wrong shape, and fitted means that are not the observed ones."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from glmkit.design import Design
from glmkit.diagnostics.grouped import Misfit, Residuals
from glmkit.diagnostics.results import Finding, having
from glmkit.engine.arrays import Floats
from glmkit.fitting.record import Record
from glmkit.formula import transforms
from glmkit.formula.arguments import operands
from glmkit.formula.expressions import Expression, column
from glmkit.messages import say

_MOST_NAMED = 3
# The chance of a false alarm, for all the terms together, and for the fitted mean.
_TERMS_LEVEL, _MEAN_LEVEL = 0.03, 0.01


@np.errstate(all="ignore")
def misfits(record: Record, design: Design) -> list[Finding]:
    """The worst few terms, and the calibration if no term accounts for it."""
    residuals = Residuals.of(record, design)
    overall = residuals.along_fitted(_MEAN_LEVEL)
    # Shrinkage leaves a trend along every term, on purpose.
    values = {} if record.shrunk else dict(_numeric_variables(record, design))
    level = _TERMS_LEVEL / max(len(values), 1)
    by_term = {node: misfit for node, x in values.items() if (misfit := residuals.along(x, level))}
    found: list[Finding] = []
    for node, misfit in sorted(by_term.items(), key=lambda item: -item[1].gain):
        # A term is named only if most of its misfit outlasts the mending of worse ones.
        left = residuals.along(values[node], level) if len(found) < _MOST_NAMED else None
        if left and left.gain > misfit.gain / 2:
            found.append(_misfitted(residuals, node, values[node], misfit))
            residuals.mend(misfit.groups)
    if overall and all(overall.gain > 1.5 * misfit.gain for misfit in by_term.values()):
        found.append(_miscalibrated(residuals, overall))
    return found


def _numeric_variables(record: Record, design: Design) -> Iterator[tuple[Expression, Floats]]:
    """Each once, however many powers, splines and interactions it is in."""
    cells, seen = design.cells, set()
    for variable in record.recipe.variables:
        node = variable.expression
        if variable.levels or node.inputs in seen:
            continue
        seen.add(node.inputs)
        if (
            len(node.inputs) == 1
            and not node.gap_tests
            and not cells.column(node.inputs[0]).is_coded
        ):
            node = column(node.inputs[0])
        elif node.calls(*transforms.BASES):
            node = operands(node)[0]
        yield node, np.asarray(record.recipe.calculator.numbers(node, cells), dtype=np.float64)


def _misfitted(residuals: Residuals, node: Expression, values: Floats, misfit: Misfit) -> Finding:
    record, there = residuals.record, values[misfit.groups == misfit.worst]
    ends = [float(there.min()), float(there.max())]
    if node.label in record.recipe.calculator.dates:
        low, high = (str(np.datetime64(int(end), "D")) for end in ends)
    else:
        low, high = _apart(*ends)
    distinct = len(np.unique(values))
    curved = any(
        v.width > 1 and v.expression.inputs == node.inputs for v in record.recipe.variables
    )
    if distinct <= 5 or distinct <= min(31, record.nobs / 100):
        remedy = say("Try C({}) in its place, which gives each value its own effect.", node.text)
    elif curved:
        remedy = say("Try a spline with more degrees of freedom, or an interaction.")
    else:
        remedy = say("Try a spline in its place, such as ns({}, df=4).", node.text)
    return Finding(
        "misfitted term",
        f"the effect of {node.label!r} has another shape than the model gives it. Where it is "
        f"{low if low == high else f'{low} to {high}'}, {_comparison(residuals, misfit)}.",
        remedy,
        serious=False,
    )


def _miscalibrated(residuals: Residuals, misfit: Misfit) -> Finding:
    record, ideas = residuals.record, ["an interaction"]
    if record.shrunk:
        ideas.insert(0, "a weaker penalty")
    if record.recipe.exposure is not None:
        ideas.append(f"log({column(record.recipe.exposure).text}) as a term")
    if record.family.normal_errors:
        ideas.append("a transformation of the response")
    if len(record.family.links) > 1:
        ideas.append("another link")
    return Finding(
        "poor calibration",
        f"in one band of the predictions, {_comparison(residuals, misfit)}.",
        say("Try {}.", ", or ".join(ideas)),
        serious=False,
    )


def _comparison(residuals: Residuals, misfit: Misfit) -> str:
    response, what = residuals.record.recipe.response, "mean"
    if response.classes:
        label = response.classes[misfit.outcome if residuals.record.family.for_classes else -1]
        what = f"share with {having(response.name, label)}"
    observed, fitted = _apart(*residuals.means(misfit))
    return f"the {what} is {observed}, against a fitted {fitted}"


def _apart(first: float, second: float) -> tuple[str, str]:
    """Two numbers, with enough digits to show their difference."""
    size, gap = max(abs(first), abs(second)), abs(first - second)
    digits = 6 if not gap else max(3, int(np.log10(size)) + 1, int(np.log10(size / gap)) + 2)
    return f"{first:.{digits}g}", f"{second:.{digits}g}"
