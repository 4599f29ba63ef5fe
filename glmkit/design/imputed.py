"""The completed copies of a design's rows."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells, places_of
from glmkit.design.gaps import Regressions, Source
from glmkit.design.recipe import Recipe
from glmkit.engine.arrays import Arrays, Floats, Indices
from glmkit.imputation.chains import impute
from glmkit.imputation.field import Field
from glmkit.imputation.filling import Filler
from glmkit.imputation.options import Impute


@dataclass(frozen=True, eq=False)
class Copies:
    """`frame` has the rows used, with their gaps. In each copy, a gap takes a donor row's cell.

    `fields` has one for each source, and then the outcome and whatever else informs the draws.
    """

    options: Impute
    frame: pd.DataFrame
    sources: tuple[Source, ...]
    fields: Sequence[Field]
    repeats: Floats | None
    donors: Sequence[Indices | None] = ()

    def drawn(self, progress: bool | None = False) -> Copies:
        donors = impute(self.fields, self.options, repeats=self.repeats, progress=progress)
        return replace(self, donors=donors[: len(self.sources)])

    def redrawn(self, rows: Indices, repeats: Floats, options: Impute) -> Copies:
        """Of some rows alone, so that nothing is learnt from the others."""
        fields = [replace(field, values=field.values[rows]) for field in self.fields]
        return Copies(options, self.frame.take(rows), self.sources, fields, repeats).drawn()

    @property
    def regressions(self) -> Regressions:
        """For new rows, which have no outcome."""
        fields = self.fields[: len(self.sources)]
        return Regressions(self.sources, Filler.of(fields, self.donors, self.repeats))

    def gaps_in(self, names: Collection[str]) -> dict[str, int]:
        found = zip(self.sources, self.donors, strict=True)
        return {s.name: its.shape[1] for s, its in found if its is not None and s.name in names}

    def copy(self, number: int, names: Collection[str]) -> pd.DataFrame:
        rows = np.arange(len(self.frame))
        return self._completed(rows, np.full(len(rows), number), names)

    def stacked(
        self, recipe: Recipe, units: Indices | None, counts: Floats | None = None
    ) -> Arrays:
        """All the copies as one set of rows. A complete row stands once, and the others share."""
        incomplete = ~Cells(self.frame).complete(recipe.predictors)
        times = np.where(incomplete, self.options.copies, 1)
        rows = np.arange(len(times)).repeat(times)
        numbers = np.arange(len(rows)) - (times.cumsum() - times)[rows]
        arrays = recipe.arrays(Cells(self._completed(rows, numbers, recipe.inputs)))
        arrays = replace(arrays, units=rows if units is None else units[rows])
        return arrays.repeated(((1 if counts is None else counts) / times)[rows])

    def _completed(self, rows: Indices, numbers: Indices, names: Collection[str]) -> pd.DataFrame:
        """Each of `rows` as it is in the copy of that number."""
        places, columns = places_of(self.frame), {}
        sources = [source.name for source in self.sources]
        for name in names:
            donors, taken = self.donors[sources.index(name)] if name in sources else None, rows
            if donors is not None:
                is_gap = self.fields[sources.index(name)].is_gap
                gaps, taken = is_gap[rows], rows.copy()
                taken[gaps] = donors[numbers[gaps], (is_gap.cumsum() - 1)[rows[gaps]]]
            columns[name] = self.frame.iloc[:, places[name]].array.take(taken)
        return pd.DataFrame(columns, index=self.frame.index[rows], copy=False)
