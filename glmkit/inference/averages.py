"""Standardised means: change some columns, predict every row, and average.

Marginal effects and contrasts are differences of these, with errors by the delta method.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells, places_of
from glmkit.design import Variable
from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import read
from glmkit.engine.objective import predictor
from glmkit.engine.rows import LocalRows
from glmkit.fitting.aliases import alias_relations
from glmkit.fitting.record import Record
from glmkit.inference.information import in_slices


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
        """A model's own rows, which must be in memory.

        Args:
            record: The model.
            purpose: The call that needs the rows, for an error.

        Returns:
            Those rows.
        """
        design, recipe = record.rows_for(purpose, in_memory=True), record.recipe
        # A term may also read a flag for gaps, which the data did not come with.
        read_by_terms = [name for v in recipe.variables for name in v.expression.inputs]
        names = list(dict.fromkeys([*recipe.predictors, *read_by_terms]))
        frame, weights = design.frame, design.held.row_weights
        places = places_of(frame)
        frame = frame.iloc[:, [places[name] for name in names]].set_axis(names, axis=1)
        return cls(record, frame, weights / weights.sum())

    @cached_property
    def cells(self) -> Cells:
        """The unchanged columns."""
        return Cells(self.frame)

    def at_levels(self, factor: Variable) -> list[dict[str, Any]]:
        """The changes that put every row at each level of a factor.

        Args:
            factor: A factor of the model's columns.

        Returns:
            For each level, the factor's columns as they are in a row of that level.
        """
        labels = self.record.recipe.calculator.labels(factor.expression, self.cells)
        codes, names = factor.matcher.codes(labels), factor.expression.inputs
        rows = [(codes == code).argmax() for code in range(len(factor.levels or ()))]
        return [
            {name: self.frame[name].array.take([row]).repeat(len(codes)) for name in names}
            for row in rows
        ]

    def average(self, changes: Mapping[str, Any], scale: float | Floats = 1.0) -> Average:
        """The mean prediction, were some columns different.

        Args:
            changes: New values by column, one for all rows or one for each. A date may be given
                as days since 1970.
            scale: A factor for each row's prediction.

        Returns:
            The mean for each outcome.

        Raises:
            GlmkitError: If the model cannot predict the changed rows.
        """
        recipe, frame = self.record.recipe, self.frame.copy(deep=False)
        for name, values in changes.items():
            frame[name] = values
        dates = [name for name in recipe.calculator.dates if name in frame]
        dates = [name for name in dates if frame[name].dtype.kind != "f"]
        recipe = replace(recipe, calculator=replace(recipe.calculator, dates=tuple(dates)))
        arrays = replace(recipe.arrays(Cells(frame), response=False), weights=self.shares * scale)
        sums = []
        for part in in_slices(arrays, self.record.family.predictors**2):
            rows = LocalRows(part, packed=False)
            columns = rows.layout.choose(np.arange(rows.layout.width))
            sums.append(rows.run(read(partial(_sums, self.record, columns))))
        return Average(*(np.sum(each, axis=0) for each in zip(*sums, strict=True)))

    def weighed(self, averages: Sequence[Average], weights: Sequence[float]) -> Average:
        """A weighted sum of averages, such as a difference.

        Args:
            averages: From `average`.
            weights: One for each.

        Returns:
            The sum. It is NaN where it depends on how aliased columns share their effect.
        """
        values, gradients = (np.array(each) for each in zip(*averages, strict=True))
        total = np.tensordot(weights, gradients, 1)
        sizes = np.tensordot(np.abs(weights), np.abs(gradients), 1)
        relations = np.kron(alias_relations(self.record), np.eye(self.record.family.predictors))
        loose = np.abs(total @ relations.T) > 1e-10 * sizes @ np.abs(relations.T)
        return Average(np.where(loose.any(axis=1), np.nan, np.dot(weights, values)), total)


def _sums(record: Record, columns: Columns, block: Block) -> tuple[Floats, Floats]:
    family, matrix = record.family, columns.of(block)
    eta = predictor(family, matrix, record.fit.coefficients, block)
    assert block.weights is not None
    slopes = matrix.transposed_times(family.jacobian(eta) * block.weights).swapaxes(1, 2)
    return np.atleast_2d(family.mean(eta)) @ block.weights, slopes.reshape(len(slopes), -1)
