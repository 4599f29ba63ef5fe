"""Standardised means: change some columns, predict every row, and average.

Marginal effects and contrasts are differences of these, with errors by the delta method.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells, places_of
from glmkit.data.gap_marks import mark_of, with_marks
from glmkit.design import Variable
from glmkit.design.imputed import Copies
from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import read
from glmkit.engine.mixture import predictor_of
from glmkit.engine.positions import combinations, gathered
from glmkit.engine.rows import LocalRows
from glmkit.families import Family
from glmkit.fitting.aliases import alias_relations
from glmkit.fitting.record import Record
from glmkit.inference.information import in_slices

# From the linear predictors to a figure for each outcome and row, and its derivatives in them.
Prediction: TypeAlias = Callable[[Family, Floats], tuple[Floats, Floats]]


def mean(family: Family, eta: Floats) -> tuple[Floats, Floats]:
    """The `Prediction` on the response's scale."""
    return family.mean(eta), family.jacobian(eta)


def mean_in_range(family: Family, eta: Floats) -> tuple[Floats, Floats]:
    """As `mean`, with NaN where the link leaves the family's range."""
    values, jacobian = mean(family, eta)
    return np.where(family.in_range(values), values, np.nan), jacobian


def link(family: Family, eta: Floats) -> tuple[Floats, Floats]:
    """The `Prediction` on the link's scale."""
    distinct = slice(family.per_column)  # Predictors that share their slopes move as one.
    return np.atleast_2d(eta)[distinct], np.eye(family.predictors)[distinct, :, None]


class Average(NamedTuple):
    """A weighted sum of predictions for each outcome, and its derivatives in the coefficients."""

    values: Floats
    gradients: Floats


@dataclass(frozen=True, eq=False)
class Population:
    """The rows that a model used. Each counts by its weight and trials."""

    record: Record
    frame: pd.DataFrame  # the columns that a prediction reads
    shares: Floats

    @classmethod
    def of(cls, record: Record, purpose: str) -> Population:
        """A model's own rows, which must be in memory."""
        design, recipe = record.rows_for(purpose, in_memory=True), record.recipe
        # A term may also read a flag for gaps, which the data did not come with.
        read_by_terms = [name for v in recipe.variables for name in v.expression.inputs]
        names = list(dict.fromkeys([*recipe.predictors, *read_by_terms]))
        frame, weights = design.frame, design.held.row_weights
        places = places_of(frame)
        names = with_marks(names, places)
        frame = frame.iloc[:, [places[name] for name in names]].set_axis(names, axis=1)
        if design.copies is not None:
            frame, weights = _completed(design.copies, names, weights)
        return cls(record, frame, weights / weights.sum())

    @cached_property
    def cells(self) -> Cells:
        """The unchanged columns."""
        return Cells(self.frame)

    def sample(self, size: int) -> Population:
        """So many rows, drawn by weight and the same every time; or all, if there are no more."""
        if len(self.shares) <= size:
            return self
        rows = np.random.default_rng(0).choice(len(self.shares), size, p=self.shares)
        return Population(self.record, self.frame.take(rows), np.full(size, 1 / size))

    def having(self, names: Sequence[str]) -> Population:
        """The rows with no gap in some columns. A model keeps such gaps only beside is.na()."""
        known = self.cells.complete(names)
        if known.all():
            return self
        shares = self.shares[known]
        return replace(self, frame=self.frame[known], shares=shares / shares.sum())

    def at_levels(self, factor: Variable) -> list[dict[str, Any]]:
        """The changes that put every row at each level of a factor."""
        labels = self.record.recipe.calculator.labels(factor.expression, self.cells)
        codes, names = factor.matcher.codes(labels), factor.expression.inputs
        if factor.expression.calls("is.na") and mark_of(names[0]) in self.frame:
            names = ()  # The gaps are filled, so their mark can change alone.
        names = (
            *names,
            *filter(self.frame.__contains__, map(mark_of, factor.expression.gap_tests)),
        )
        rows = [(codes == code).argmax() for code in range(len(factor.levels or ()))]
        return [{name: self.frame[name].array.take([row]) for name in names} for row in rows]

    def average(
        self,
        changes: Mapping[str, Any],
        scale: float | Floats = 1.0,
        prediction: Prediction = mean,
    ) -> Average:
        """The mean prediction, were some columns different. Each row's is multiplied by `scale`.

        A change has one value for all rows or one for each. A date may be days since 1970.
        """
        recipe, frame = self.record.recipe, self.frame.copy(deep=False)
        for name, values in changes.items():
            frame[name] = values.repeat(len(frame) // len(values))
        dates = [name for name in recipe.calculator.dates if name in frame]
        dates = [name for name in dates if frame[name].dtype.kind != "f"]
        recipe = replace(recipe, calculator=replace(recipe.calculator, dates=tuple(dates)))
        arrays = replace(recipe.arrays(Cells(frame), response=False), weights=self.shares * scale)
        sums = []
        for part in in_slices(arrays, self.record.family.predictors**2):
            rows = LocalRows(part, packed=False)
            columns = rows.layout.choose(np.arange(rows.layout.width))
            sums.append(rows.run(read(partial(_sums, self.record, prediction, columns))))
        return Average(*(np.sum(each, axis=0) for each in zip(*sums, strict=True)))

    def separates(self, variable: Variable) -> bool:
        """Whether a term that has no estimate reads one of a variable's columns."""
        terms, names = self.record.separated_terms, set(variable.expression.inputs)
        return any(names & set(v.expression.inputs) for term in terms for v in term.variables)

    def weighed(self, averages: Sequence[Average], weights: Sequence[float]) -> Average:
        """A weighted sum of averages. NaN where it depends on how aliases share their effect."""
        values, gradients = (np.array(each) for each in zip(*averages, strict=True))
        total = np.tensordot(weights, gradients, 1)
        sizes = np.tensordot(np.abs(weights), np.abs(gradients), 1)
        relations = combinations(alias_relations(self.record), self.record.family)
        loose = np.abs(total @ relations.T) > 1e-10 * sizes @ np.abs(relations.T)
        return Average(np.where(loose.any(axis=1), np.nan, np.dot(weights, values)), total)


def _completed(copies: Copies, names: list[str], weights: Floats) -> tuple[pd.DataFrame, Floats]:
    """A row with gaps as it is in every copy. One best guess would hide its spread."""
    count, shares = copies.options.copies, (weights / copies.pieces)[copies.origins]
    gappy = ~Cells(copies.frame).complete(names)[copies.origins]
    parts = [copies.copy(0, names)[~gappy], *(copies.copy(k, names)[gappy] for k in range(count))]
    return pd.concat(parts), np.r_[shares[~gappy], np.tile(shares[gappy] / count, count)]


def _sums(
    record: Record, prediction: Prediction, columns: Columns, block: Block
) -> tuple[Floats, Floats]:
    family, matrix = record.family, columns.of(block)
    values, jacobian = prediction(family, predictor_of(family, matrix, record.predicting, block))
    assert block.weights is not None
    slopes = matrix.transposed_times(jacobian * block.weights)
    return np.atleast_2d(values) @ block.weights, gathered(slopes, family)
