"""A recipe, with the rows that it was learnt from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells
from glmkit.data.checksum import checksum
from glmkit.data.dataset import Dataset
from glmkit.design.imputed import Copies
from glmkit.design.recipe import Recipe
from glmkit.design.row_rule import Counts, RowRule
from glmkit.design.terms import contrasts_in_model, lay_out
from glmkit.engine.arrays import Arrays, Indices, Part, width_of
from glmkit.errors import GlmkitError
from glmkit.messages import Remedy, say
from glmkit.notes import Note
from glmkit.partitions import require_same_rows

T = TypeVar("T")


@dataclass(frozen=True)
class Encoder:
    """From a partition to the arrays of the rows that its design uses."""

    recipe: Recipe
    rule: RowRule

    def __call__(self, frame: pd.DataFrame) -> Arrays:
        return self.recipe.arrays(self.used(Cells(frame)))

    def with_checksum(self, frame: pd.DataFrame) -> tuple[Arrays, int]:
        cells = Cells(frame)
        return self.recipe.arrays(self.used(cells)), checksum(cells, self.rule.inputs)

    def rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        positions = self.used(Cells(frame)).positions
        return frame if positions is None else frame.take(positions)

    def used(self, cells: Cells) -> Cells:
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
    # Under imputation, fits read these. The rows above are then filled as new rows would be.
    copies: Copies | None = None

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
        return self.cells.index

    @property
    def frame(self) -> pd.DataFrame:
        """The rows used, with their own index; lazy for Dask."""
        if not self.dataset.in_memory:
            return self.dataset.map(self.encoder.rows)
        frame = self.dataset.frame
        return frame.copy(deep=False) if self.chosen is None else frame.take(self.chosen)

    def scan(self, function: Callable[[Cells, Arrays], T]) -> T:
        """`function` of the rows used. For Dask its results on the partitions are merged."""
        if self.arrays is not None:
            return function(self.cells, self.arrays)
        encoder = self.encoder

        def of_partition(frame: pd.DataFrame) -> tuple[T, int]:
            used = encoder.used(cells := Cells(frame))
            return function(used, encoder.recipe.arrays(used)), checksum(cells, encoder.rule.inputs)

        result, found = self.dataset.narrowed(self.rule.inputs).scan(of_partition)
        require_same_rows(found, self.checksum)
        return result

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

    @property
    def units(self) -> Indices | None:
        """The cluster of each row used, if the model has clusters."""
        return None if self.recipe.cluster is None else self.clusters(self.recipe.cluster)

    def imputed(self) -> Iterator[Design]:
        """The design of each completed copy."""
        assert self.copies is not None
        recipe = replace(self.recipe, gaps=None)
        names = dict.fromkeys(filter(None, [*recipe.inputs, recipe.cluster]))
        for number in range(self.copies.options.copies):
            design = self._on(self.copies.copy(number, names), recipe)
            yield replace(design, arrays=self.copies.shared(design.held), copies=None)

    def _on(self, used: pd.DataFrame, recipe: Recipe) -> Design:
        arrays = recipe.arrays(Cells(used))
        return replace(self, recipe=recipe, dataset=Dataset(used), arrays=arrays, chosen=None)

    def restrict(self, term_numbers: Iterable[int]) -> tuple[Design, Indices | None]:
        """The design of some of the terms, on the same rows, and its columns' positions in this.

        There are no positions when the smaller model codes some factor differently.
        """
        whole, intercept = self.recipe.terms, self.recipe.intercept
        old = sorted((whole[i] for i in term_numbers), key=lambda term: len(term.variables))
        products = [term.variables for term in old]
        contrasts = contrasts_in_model(products, intercept)
        columns = [0] * intercept + [column for term in old for column in term.columns]
        recoded = contrasts != [term.contrasts for term in old]
        if recoded:
            pairs = zip(lay_out(products, contrasts, intercept), old, strict=True)
            terms = [replace(new, label=term.label) for new, term in pairs]
        else:
            terms, start = [], int(intercept)
            for term in old:
                terms.append(replace(term, columns=range(start, start + len(term.columns))))
                start += len(term.columns)
        recipe, positions = self.recipe.with_terms(terms), np.array(columns, dtype=np.intp)
        design = replace(self, recipe=recipe)
        if self.copies is not None:
            # The smaller model has fewer columns from which to fill a gap.
            design = self._on(recipe.filled(self.copies.frame), recipe)
        elif self.arrays is not None:
            arrays = recipe.arrays(self.cells) if recoded else _with_columns(self.arrays, columns)
            design = replace(design, arrays=arrays)
        return design, None if recoded else positions


def _with_columns(arrays: Arrays, columns: list[int]) -> Arrays:
    starts: dict[int, Part] = {}
    start = 0
    for part in arrays.parts:
        starts[start] = part
        start += width_of(part)
    return replace(arrays, parts=tuple(starts[j] for j in columns if j in starts))
