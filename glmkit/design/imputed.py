"""The completed copies of a design's rows."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells, places_of
from glmkit.data.gap_marks import with_marks
from glmkit.design.gaps import Regressions, Source
from glmkit.design.recipe import Recipe
from glmkit.engine.arrays import Arrays, Floats, Indices
from glmkit.imputation.chains import impute
from glmkit.imputation.field import Field
from glmkit.imputation.filling import Filler
from glmkit.imputation.options import Impute
from glmkit.imputation.outcome import Outcome


@dataclass(frozen=True, eq=False)
class Copies:
    """`frame` has the rows used, with their gaps. In each copy, a gap takes a donor row's cell.

    `fields` has one for each source, and then whatever else informs the draws. In a copy, a row
    with gaps is written out as often as it repeats, since each observation needs its own donors.
    """

    options: Impute
    frame: pd.DataFrame
    sources: tuple[Source, ...]
    fields: Sequence[Field]
    repeats: Floats | None
    outcome: Outcome | None
    donors: Sequence[Indices | None] = ()

    @cached_property
    def pieces(self) -> Indices:
        """How many rows of a copy each row of `frame` makes."""
        incomplete = np.any([field.is_gap for field in self.fields], axis=0)
        return np.where(incomplete, 1 if self.repeats is None else self.repeats, 1).astype(np.intp)

    @cached_property
    def origins(self) -> Indices:
        """For each row of a copy, its position in `frame`."""
        return np.arange(len(self.frame)).repeat(self.pieces)

    def drawn(self, progress: bool | None = False) -> Copies:
        fields, repeats = self._split(self.fields)
        outcome = self.outcome and self.outcome[self.origins]
        donors = impute(fields, self.options, repeats=repeats, outcome=outcome, progress=progress)
        return replace(self, donors=donors[: len(self.sources)])

    def redrawn(self, rows: Indices, repeats: Floats, options: Impute) -> Copies:
        """Of some rows alone, so that nothing is learnt from the others."""
        fields, outcome = (
            [field[rows] for field in self.fields],
            self.outcome and self.outcome[rows],
        )
        return Copies(
            options, self.frame.take(rows), self.sources, fields, repeats, outcome
        ).drawn()

    @property
    def regressions(self) -> Regressions:
        """For new rows, which have no outcome."""
        fields, repeats = self._split(self.fields[: len(self.sources)])
        return Regressions(self.sources, Filler.of(fields, self.donors, repeats))

    def gaps_in(self, names: Collection[str]) -> dict[str, int]:
        found = zip(self.sources, self.donors, strict=True)
        return {s.name: its.shape[1] for s, its in found if its is not None and s.name in names}

    def copy(self, number: int, names: Collection[str]) -> pd.DataFrame:
        rows = np.arange(len(self.origins))
        return self._completed(rows, np.full(len(rows), number), names)

    def shared(self, arrays: Arrays) -> Arrays:
        """A copy's arrays, with each row's frequency shared among its pieces."""
        return arrays if self.repeats is None else arrays.repeated(1 / self.pieces[self.origins])

    def stacked(
        self, recipe: Recipe, units: Indices | None, counts: Floats | None = None
    ) -> Arrays:
        """All the copies as one set of rows. A complete row stands once, and the others share."""
        incomplete = ~Cells(self.frame).complete(recipe.predictors)
        times = np.where(incomplete, self.options.copies, 1)
        shares = ((1 if counts is None else counts) / times / self.pieces)[self.origins]
        times = times[self.origins]
        rows = np.arange(len(times)).repeat(times)
        numbers = np.arange(len(rows)) - (times.cumsum() - times)[rows]
        arrays = recipe.arrays(Cells(self._completed(rows, numbers, recipe.inputs)))
        places = self.origins[rows]
        arrays = replace(arrays, units=places if units is None else units[places])
        return arrays.repeated(shares[rows])

    def _split(self, fields: Sequence[Field]) -> tuple[list[Field], Floats | None]:
        repeats = None if self.repeats is None else (self.repeats / self.pieces)[self.origins]
        return [field[self.origins] for field in fields], repeats

    def _completed(self, rows: Indices, numbers: Indices, names: Collection[str]) -> pd.DataFrame:
        """Each of `rows` as it is in the copy of that number."""
        places, columns = places_of(self.frame), {}
        sources = [source.name for source in self.sources]
        for name in with_marks(names, places):
            donors, taken = self.donors[sources.index(name)] if name in sources else None, rows
            if donors is not None:
                is_gap = self.fields[sources.index(name)].is_gap[self.origins]
                gaps, taken = is_gap[rows], rows.copy()
                taken[gaps] = donors[numbers[gaps], (is_gap.cumsum() - 1)[rows[gaps]]]
            columns[name] = self.frame.iloc[:, places[name]].array.take(self.origins[taken])
        return pd.DataFrame(columns, index=self.frame.index[self.origins[rows]], copy=False)
