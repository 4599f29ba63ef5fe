"""A recipe, with the rows that it was learnt from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells
from glmkit.data.checksum import checksum
from glmkit.data.dataset import Dataset
from glmkit.design.recipe import Recipe
from glmkit.design.row_rule import Counts, RowRule
from glmkit.design.terms import Term, contrasts_in_model, lay_out
from glmkit.engine.arrays import Arrays, Indices, Part, width_of
from glmkit.errors import GlmkitError
from glmkit.messages import Remedy, say
from glmkit.notes import Note


@dataclass(frozen=True)
class Encoder:
    """From a partition to the arrays of the rows that its design uses."""

    recipe: Recipe
    rule: RowRule

    def __call__(self, frame: pd.DataFrame) -> Arrays:
        return self.recipe.arrays(self._used(Cells(frame)))

    def with_checksum(self, frame: pd.DataFrame) -> tuple[Arrays, int]:
        cells = Cells(frame)
        return self.recipe.arrays(self._used(cells)), checksum(cells, self.rule.inputs)

    def rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        positions = self._used(Cells(frame)).positions
        return frame if positions is None else frame.take(positions)

    def _used(self, cells: Cells) -> Cells:
        return self.rule.apply(self.recipe.calculator, cells)[0]


@dataclass(frozen=True, eq=False)
class Design:
    """`dataset` has all the rows given. `arrays` is None for Dask: apply `encoder` to partitions.

    `chosen` are the positions of the rows used, where those are in memory and are not all.
    `checksum` is that of a Dask frame's rows, when the recipe was learnt from them.
    """

    recipe: Recipe
    dataset: Dataset
    rule: RowRule
    counts: Counts
    notes: tuple[Note, ...]
    arrays: Arrays | None
    chosen: Indices | None
    checksum: int | None

    @property
    def encoder(self) -> Encoder:
        return Encoder(self.recipe, self.rule)

    @property
    def held(self) -> Arrays:
        """The `arrays`, for work that cannot be done a partition at a time."""
        if self.arrays is None:
            raise GlmkitError(say("This needs the rows in memory. {}.", Remedy.INTO_MEMORY))
        return self.arrays

    @property
    def cells(self) -> Cells:
        """Of the rows used, if they are in memory."""
        return Cells(self.dataset.frame).at(self.chosen)

    @property
    def index(self) -> pd.Index:
        """The labels of the rows used, if they are in memory."""
        index = self.dataset.frame.index
        return index if self.chosen is None else index[self.chosen]

    @property
    def frame(self) -> pd.DataFrame:
        """The rows used, with their own index; lazy for Dask."""
        if not self.dataset.in_memory:
            return self.dataset.map(self.encoder.rows)
        frame = self.dataset.frame
        return frame.copy(deep=False) if self.chosen is None else frame.take(self.chosen)

    def clusters(self, name: str) -> Indices:
        """The cluster of each row used, numbered from 0."""
        cells = self.cells
        column = cells.column(name)
        if column.storage == "other":
            fault: str = (
                "holds neither numbers nor labels. Give each row its cluster's name or number"
            )
        elif column.missing is not None:
            row = cells.row(column.missing.argmax())
            fault = say("is missing in row {}. Fill it in, or fit the model without such rows", row)
        elif (codes := pd.factorize(column.values)[0]).any():
            return codes
        else:
            fault = "has one value in the rows used. Name a column with many"
        raise GlmkitError(f"The cluster column {name!r}", fault + ".")

    def restrict(self, term_numbers: Iterable[int]) -> tuple[Design, Indices | None]:
        """The design of some of the terms, on the same rows, and its columns' positions in this.

        There are no positions when the smaller model codes some factor differently.
        """
        whole, intercept = self.recipe.terms, self.recipe.intercept
        old = sorted((whole[i] for i in term_numbers), key=lambda term: len(term.variables))
        products = [term.variables for term in old]
        contrasts = contrasts_in_model(products, intercept)
        if contrasts != [term.contrasts for term in old]:
            pairs = zip(lay_out(products, contrasts, intercept), old, strict=True)
            terms = [replace(new, label=term.label) for new, term in pairs]
            recipe = replace(self.recipe, terms=tuple(terms))
            arrays = None
            if self.arrays is not None:
                arrays = recipe.arrays(self.cells)
            return replace(self, recipe=recipe, arrays=arrays), None
        terms, columns = [], [0] * intercept
        for t in old:
            span = range(len(columns), len(columns) + len(t.columns))
            terms.append(Term(t.label, t.variables, t.contrasts, span, t.labels, t.levels))
            columns += t.columns
        recipe = replace(self.recipe, terms=tuple(terms))
        arrays = None if self.arrays is None else _with_columns(self.arrays, columns)
        return replace(self, recipe=recipe, arrays=arrays), np.array(columns, dtype=np.intp)


def _with_columns(arrays: Arrays, columns: list[int]) -> Arrays:
    starts: dict[int, Part] = {}
    start = 0
    for part in arrays.parts:
        starts[start] = part
        start += width_of(part)
    return replace(arrays, parts=tuple(starts[j] for j in columns if j in starts))
