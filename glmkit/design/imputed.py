"""The completed copies of a design's rows."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from glmkit.data.cells import Cells
from glmkit.data.gap_marks import with_marks
from glmkit.design.gaps import Regressions, Source
from glmkit.design.parts import term_parts
from glmkit.design.recipe import Recipe
from glmkit.engine.arrays import Arrays, Floats, Indices, Part
from glmkit.formula.arguments import columns_read
from glmkit.imputation.chains import impute
from glmkit.imputation.field import Field, cluster_means
from glmkit.imputation.filling import Filler
from glmkit.imputation.options import Impute
from glmkit.imputation.outcome import Derived, Outcome


@dataclass(frozen=True, eq=False)
class Copies:
    """`frame` has the rows used, with their gaps. In each copy, a gap takes a donor row's cell.

    `fields` has one for each source, then whatever else informs the draws, and the outcome last.
    `derived` has the terms that are not plain columns. In a copy, a row with gaps is written out
    as often as it repeats, since each observation needs its own donors.
    """

    options: Impute
    frame: pd.DataFrame
    sources: tuple[Source, ...]
    fields: Sequence[Field]
    repeats: Floats | None
    clusters: Indices | None
    outcome: Outcome | None
    derived: Recipe | None = None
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
        count = len(self.sources)
        clusters = None if self.clusters is None else self.clusters[self.origins]
        if clusters is not None:
            informative = [fields[-1], *(field for field in fields if field.is_gap.any())]
            fields[count:count] = cluster_means(informative, clusters, repeats)
        outcome = self.outcome and replace(self.outcome, arrays=self.outcome.arrays[self.origins])
        if outcome and self.derived:
            moved_by = {
                at: self._derived(self.derived, s.name) for at, s in enumerate(self.sources)
            }
            outcome = replace(outcome, derived=self._derived(self.derived), moved_by=moved_by)
        donors = impute(
            fields,
            self.options,
            repeats=repeats,
            clusters=clusters,
            outcome=outcome,
            progress=progress,
        )
        return replace(self, donors=donors[:count])

    def redrawn(self, rows: Indices, repeats: Floats, options: Impute) -> Copies:
        """Of some rows alone, so that nothing is learnt from the others."""
        return replace(
            self,
            options=options,
            frame=self.frame.take(rows),
            fields=[field[rows] for field in self.fields],
            repeats=repeats,
            clusters=None if self.clusters is None else self.clusters[rows],
            outcome=self.outcome and replace(self.outcome, arrays=self.outcome.arrays[rows]),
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
        return self._assembled(rows, self._taken(rows, np.full(len(rows), number), names), names)

    def shared(self, arrays: Arrays) -> Arrays:
        """A copy's arrays, with each row's frequency shared among its pieces."""
        return arrays if self.repeats is None else arrays.repeated(1 / self.pieces[self.origins])

    def stacked(
        self, recipe: Recipe, units: Indices | None, counts: Floats | None = None
    ) -> Arrays:
        """All the copies as one set of rows. The versions of a row share its weight."""
        rows, numbers, shares = self._versions(recipe.predictors)
        taken, places = self._taken(rows, numbers, recipe.inputs), self.origins[rows]
        arrays = recipe.arrays(Cells(self._assembled(rows, taken, recipe.inputs)))
        arrays = replace(arrays, units=places if units is None else units[places])
        return arrays.repeated(shares * ((1 if counts is None else counts) / self.pieces)[places])

    def _versions(self, names: Collection[str]) -> tuple[Indices, Indices, Floats]:
        """Each version of each row: the row, a copy that has it, and the share that have it."""
        times = np.where(Cells(self.frame).complete(names), 1, self.options.copies)[self.origins]
        rows = np.arange(len(times)).repeat(times)
        numbers = np.arange(len(rows)) - (times.cumsum() - times)[rows]
        # Copies often agree on a level, and so seldom on a number that it is not worth looking.
        factors = {s.name for s in self.sources if s.levels is not None and s.name in names}
        may_agree = Cells(self.frame).complete(set(names) - factors)[self.origins[rows]]
        keys = rows * self.options.copies + np.where(may_agree, 0, numbers)
        for position, taken in self._taken(rows, numbers, factors).items():
            field = self.fields[position]
            keys = pd.factorize(keys * field.levels + field.values[self.origins[taken]])[0]
        _, first, agreeing = np.unique(keys, return_index=True, return_counts=True)
        return rows[first], numbers[first], agreeing / times[rows[first]]

    def _split(self, fields: Sequence[Field]) -> tuple[list[Field], Floats | None]:
        repeats = None if self.repeats is None else (self.repeats / self.pieces)[self.origins]
        return [field[self.origins] for field in fields], repeats

    def _taken(self, rows: Indices, numbers: Indices, names: Collection[str]) -> dict[int, Indices]:
        """By a source's position, the row whose value each row holds in the copy of its number."""
        taken = {}
        for position, donors in enumerate(self.donors):
            if donors is not None and self.sources[position].name in names:
                is_gap = self.fields[position].is_gap[self.origins]
                gaps, taken[position] = is_gap[rows], rows.copy()
                taken[position][gaps] = donors[numbers[gaps], (is_gap.cumsum() - 1)[rows[gaps]]]
        return taken

    def _derived(self, recipe: Recipe, name: str | None = None) -> Derived | None:
        """The columns of the recipe's terms, or of those that read the source of this name."""
        wanted = [
            name is None or any(name in columns_read(v.expression) for v in term.variables)
            for term in recipe.terms
        ]
        terms = list(compress(recipe.terms, wanted))
        names = recipe.with_terms(terms).predictors

        def compute(rows: Indices, taken: dict[int, Indices]) -> list[Part]:
            cells = Cells(self._assembled(rows, taken, names))
            return list(chain(*term_parts(terms, recipe.calculator, cells)))

        columns = np.flatnonzero(np.repeat(wanted, [len(term.columns) for term in recipe.terms]))
        return Derived(columns, compute) if terms else None

    def _assembled(
        self, rows: Indices, taken: dict[int, Indices], names: Collection[str]
    ) -> pd.DataFrame:
        """These rows, but with the source at each position in `taken` from the rows given there."""
        moved = {source.name: taken.get(at, rows) for at, source in enumerate(self.sources)}
        columns = {
            name: self._columns[name].take(self.origins[moved.get(name, rows)])
            for name in with_marks(names, self._columns)
        }
        return pd.DataFrame(columns, index=self.frame.index[self.origins[rows]], copy=False)

    @cached_property
    def _columns(self) -> dict[str, ExtensionArray]:
        return {str(label): column.array for label, column in self.frame.items()}
