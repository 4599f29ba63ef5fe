"""What a table says of the rows themselves: quartiles and counts. Imputed cells play no part."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from glmkit.data.cells import Cells
from glmkit.data.dataset import Dataset
from glmkit.design import Recipe, Variable
from glmkit.design.row_rule import RowRule
from glmkit.engine.arrays import Arrays, Floats
from glmkit.fitting.record import Record
from glmkit.formula.arguments import arguments
from glmkit.formula.expressions import Expression, column
from glmkit.formula.transforms import BASES
from glmkit.messages import say

# By the key of a curve's subject, its distinct quartiles in order.
Points = Mapping[str, Sequence[float]]

_QUARTILE = "quartile {} of {}"
_MOST_MERGED = 10_000
_Summarise = Callable[[Recipe, Variable, Cells, Arrays], Any]


def is_curve(variable: Variable) -> bool:
    """Whether it is a spline or a polynomial."""
    return variable.expression.calls(*BASES)


def subject_of(curve: Variable) -> Expression:
    """The one column that a curve reads, or else the expression that it bends."""
    inputs = curve.expression.inputs
    return column(inputs[0]) if len(inputs) == 1 else arguments(curve.expression)[0][0]


def quartiles(record: Record) -> Points:
    """The values at which curves are compared. A saved model has them among its `evidence`."""
    curves = list(filter(is_curve, record.recipe.variables))
    if record.design is not None and curves:
        found = _read(record, curves, _distribution)
        return {subject_of(curve).key: its.quartiles() for curve, its in found.items()}
    known, keys = record.evidence, [subject_of(curve).key for curve in curves]
    names = {key: [_QUARTILE.format(k, key) for k in (1, 2, 3)] for key in keys}
    return {key: [known[name] for name in its if name in known] for key, its in names.items()}


def quartile_evidence(record: Record) -> dict[str, float]:
    """The `quartiles`, as a saved model holds them."""
    found = quartiles(record).items()
    return {_QUARTILE.format(k, key): x for key, its in found for k, x in enumerate(its, 1)}


def level_counts(record: Record) -> dict[Variable, Floats]:
    """For each factor and 0/1 column, the events and the observations: (2, levels).

    Frequency weights and trials count. Other weights do not.
    """
    variables = [variable for variable in record.recipe.variables if not is_curve(variable)]
    found = _read(record, variables, _counts)
    return {variable: its[:, :-1] for variable, its in found.items() if not its[1, -1]}


def _read(record: Record, variables: list[Variable], summarise: _Summarise) -> dict[Variable, Any]:
    design = record.rows_for(say("{counts=True}"))
    dataset = Dataset(design.copies.frame) if design.copies else design.dataset
    if dataset.in_memory and not design.copies:
        dataset = Dataset(design.frame)
    rule = None if dataset.in_memory else design.rule
    return dataset.read(partial(_summaries, record.recipe, rule, variables, summarise))


def _summaries(
    recipe: Recipe,
    rule: RowRule | None,
    variables: Iterable[Variable],
    summarise: _Summarise,
    cells: Cells,
) -> dict[Variable, Any]:
    cells = rule.apply(recipe.calculator, cells)[0] if rule else cells
    outcomes, found = replace(recipe, terms=()).arrays(cells), {}
    for variable in variables:
        seen = cells.complete(variable.expression.inputs)
        rows = outcomes if seen is None else outcomes[seen]
        found[variable] = summarise(recipe, variable, cells.where(seen), rows)
    return found


def _counts(recipe: Recipe, variable: Variable, cells: Cells, rows: Arrays) -> Floats:
    """With a last column for numbers that are neither 0 nor 1."""
    if variable.levels:
        codes = variable.matcher.codes(recipe.calculator.labels(variable.expression, cells))
    else:
        values = recipe.calculator.numbers(variable.expression, cells)
        codes = np.select([values == 0, values == 1], [0, 1], 2)
    sizes = np.ones(len(rows))
    for factor in (rows.repeats, rows.trials):
        sizes = sizes if factor is None else sizes * factor
    width = len(variable.levels or (0, 1)) + 1
    return np.array([np.bincount(codes, each, width) for each in (rows.y * sizes, sizes)])


def _distribution(recipe: Recipe, curve: Variable, cells: Cells, rows: Arrays) -> _Distribution:
    return _Distribution.of(recipe.calculator.numbers(subject_of(curve), cells), rows.row_weights)


@dataclass(frozen=True)
class _Distribution:
    """Distinct values in order, with their weights. Merging thins them, to bound the memory."""

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> _Distribution:
        distinct, places = np.unique(values.astype(np.float64), return_inverse=True)
        return cls(distinct, np.bincount(places, weights).astype(np.float64))

    def merge(self, other: _Distribution) -> _Distribution:
        both = self.of(np.r_[self.values, other.values], np.r_[self.weights, other.weights])
        if len(both.values) <= _MOST_MERGED:
            return both
        shares = (np.arange(_MOST_MERGED) + 0.5) / _MOST_MERGED
        return self.of(both.at(shares), np.full(_MOST_MERGED, both.weights.sum() / _MOST_MERGED))

    def at(self, shares: Any) -> Floats:
        return np.quantile(self.values, shares, weights=self.weights, method="inverted_cdf")

    def quartiles(self) -> list[float]:
        """Rounded, so that a table can print the very values that it compares."""
        points = np.unique(self.at([0.25, 0.5, 0.75]))
        if len(points) == 1:
            points = np.unique(np.quantile(self.values, [0.25, 0.5, 0.75], method="nearest"))
        # Keep every whole number, and three figures of each value and of each gap between them.
        least = np.abs([*points[points != 0], *np.diff(points), 100]).min()
        return [round(point, 2 - int(np.floor(np.log10(least)))) for point in points.tolist()]
