"""Average marginal effects, with errors by the delta method."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glmkit.data.cells import Cells, places_of
from glmkit.data.columns import Column, read_column
from glmkit.design import Variable
from glmkit.design.parts import term_parts
from glmkit.engine.arrays import Arrays, Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import read
from glmkit.engine.objective import predictor
from glmkit.engine.rows import LocalRows
from glmkit.errors import GlmkitError
from glmkit.fitting.aliases import alias_relations
from glmkit.fitting.record import Record
from glmkit.formula.calculator import Calculator
from glmkit.formula.expressions import COMPARISONS, Expression, column
from glmkit.inference.choices import Inference
from glmkit.inference.coefficients import wald
from glmkit.inference.sandwich import mean_root
from glmkit.labels import spelling

_STEP = 1e-5
_JUMPS = {*COMPARISONS, "%", "%%", "//", "%/%", "round", "floor", "ceil", "sign"}


@dataclass(frozen=True)
class _Supposing(Calculator):
    """Terms as they would be with one column's numbers, or one factor's level, changed."""

    numbers_of: dict[str, Floats] = field(default_factory=dict)
    level_of: dict[str, Any] = field(default_factory=dict)

    def basis(self, node: Expression, cells: Cells) -> list[NDArray[Any]]:
        plain = Calculator(self.dates, self.states)
        if self.numbers_of.keys().isdisjoint(node.inputs):
            return plain.basis(node, cells)
        places = places_of(cells.frame)
        names = list(dict.fromkeys(node.inputs))
        frame = cells.frame.iloc[:, [places[name] for name in names]].set_axis(names, axis=1)
        frame = frame if cells.positions is None else frame.take(cells.positions)
        dates = tuple(name for name in self.dates if name not in self.numbers_of)
        for name, values in self.numbers_of.items():
            frame[name] = values
        return Calculator(dates, self.states).basis(node, Cells(frame))

    def labels(self, node: Expression, cells: Cells) -> Column:
        if node.key not in self.level_of:
            return super().labels(node, cells)
        level = pd.Categorical.from_codes(np.zeros(len(cells), np.int8), [self.level_of[node.key]])
        return read_column(level)


class _Change(NamedTuple):
    name: str
    contrast: str
    before: dict[str, Any]
    after: dict[str, Any]
    size: Any  # what each row's difference is divided by


def effect_frame(record: Record, asked: Inference) -> pd.DataFrame:
    """Each row keeps its own exposure and offset, and counts by its weight and trials."""
    design = record.rows_for("marginal_effects()", in_memory=True)
    root = mean_root(record, asked, "marginal_effects()")
    cells, relations = design.cells, alias_relations(record)
    outcomes = (
        record.recipe.response.classes
        if record.family.for_classes
        else (record.recipe.response.name,)
    )
    weights = design.held.row_weights
    rows, estimates, errors = [], [], []
    for change, settled in _changes(record, cells):
        total = partial(_total, record, cells, weights / weights.sum() / change.size)
        (low, low_slopes), (high, high_slopes) = total(change.before), total(change.after)
        gradient = high_slopes - low_slopes
        # An effect has an estimate only if it does not depend on how aliased columns share theirs.
        sizes = np.abs(high_slopes) + np.abs(low_slopes)
        loose = np.abs(gradient @ relations.T) > 1e-10 * sizes @ np.abs(relations.T)
        known = np.where(settled and not loose.any(), 1.0, np.nan)
        rows += [(change.name, change.contrast, outcome) for outcome in outcomes or ()]
        estimates += list(known * (high - low))
        errors += list(
            known
            * np.linalg.norm(gradient.swapaxes(1, 2).reshape(len(gradient), -1) @ root, axis=1)
        )
    frame = pd.DataFrame(rows, columns=["term", "contrast", "outcome"])
    estimate, error = np.array(estimates), np.array(errors)
    figures = estimate, error, *wald(record, estimate, error, asked.level)
    names = ["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]
    frame = frame.assign(**dict(zip(names, figures, strict=True)))
    return frame[["term", "contrast", *names, "outcome"]]


def _changes(record: Record, cells: Cells) -> Iterator[tuple[_Change, bool]]:
    """Each change, and whether all the coefficients that it moves exist."""
    recipe, seen = record.recipe, set()
    unsettled = [variable for term in record.separated_terms for variable in term.variables]
    for variable in recipe.variables:
        if variable.levels:
            yield from ((change, variable not in unsettled) for change in _of_factor(variable))
            continue
        for name in variable.expression.inputs:
            if name not in seen:
                seen.add(name)
                settled = not any(name in other.expression.inputs for other in unsettled)
                yield _of_number(record, name, cells), settled


def _of_factor(variable: Variable) -> Iterator[_Change]:
    reference, *others = variable.levels or ()
    for level in others:
        old, new = ({"level_of": {variable.expression.key: each}} for each in (reference, level))
        yield _Change(variable.name, f"{spelling(level)} vs {spelling(reference)}", old, new, 1.0)


def _of_number(record: Record, name: str, cells: Cells) -> _Change:
    try:
        x = record.recipe.calculator.numbers(column(name), cells).astype(np.float64)
    except GlmkitError as error:
        raise GlmkitError(
            f"{name!r} holds labels and is used inside a numeric term, so it has no slope. "
            "Write that term as an interaction with ':'."
        ) from error
    users = [v.expression for v in record.recipe.variables if not v.levels]
    users = [node for node in users if name in node.inputs]
    if np.isin(x, (0, 1)).all():
        contrast, before, after = "1 vs 0", np.zeros(len(x)), np.ones(len(x))
    else:
        step = np.full(len(x), _STEP * (x.std() or 1.0))
        if x.min() > 0 and any(node.kind != "column" for node in users):
            step = np.minimum(step, 1e-4 * x)  # to stay where a logarithm is defined
        contrast, before, after = "slope", x - step, x + step
        if not all(_has_slope(record, node, cells, {name: before}) for node in users):
            contrast, before, after = "+1", x, x + 1
    old, new = ({"numbers_of": {name: values}} for values in (before, after))
    return _Change(name, contrast, old, new, after - before)


def _has_slope(record: Record, node: Expression, cells: Cells, below: dict[str, Floats]) -> bool:
    """Not if it has steps, nor if some row is at the end of its domain, as 0 is for sqrt."""
    if node.kind == "column":
        return True
    if any(_jumps(part) for part in node.walk() if not below.keys().isdisjoint(part.inputs)):
        return False
    calculator = record.recipe.calculator
    try:
        _Supposing(calculator.dates, calculator.states, below).basis(node, cells)
    except GlmkitError:
        return False
    return True


def _jumps(node: Expression) -> bool:
    operators = node.value if node.kind == "chain" else [node.value] * (node.kind == "call")
    return not _JUMPS.isdisjoint(operators)


def _total(
    record: Record, cells: Cells, weights: Floats, supposed: dict[str, Any]
) -> tuple[Floats, Floats]:
    """The weighted sum of the means, and its derivatives: (outcomes, predictors, columns)."""
    recipe, used = record.recipe, record.rows_for("marginal_effects()").held
    calculator = _Supposing(recipe.calculator.dates, recipe.calculator.states, **supposed)
    parts = [part for found in term_parts(recipe.terms, calculator, cells) for part in found]
    arrays = Arrays((*used.parts[: recipe.intercept], *parts), used.y, weights, used.offset)
    rows = LocalRows(arrays, packed=False)
    columns = rows.layout.choose(np.arange(rows.layout.width))
    return rows.run(read(partial(_sums, record, columns)))


def _sums(record: Record, columns: Columns, block: Block) -> tuple[Floats, Floats]:
    family, matrix = record.family, columns.of(block)
    eta = predictor(family, matrix, record.fit.coefficients, block)
    mean = np.atleast_2d(family.mean(eta))
    slopes = family.jacobian(eta)
    assert block.weights is not None
    return mean @ block.weights, matrix.transposed_times(slopes * block.weights)
