"""Resamples of rows with gaps. Each imputes its own, so that no outcome leaks into a test row."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from glmkit.data.cells import Cells
from glmkit.design.imputed import Copies
from glmkit.engine.arrays import Arrays, Indices
from glmkit.resampling.replicates import Encode, Replicator

# A resample needs its estimates alone, and not their errors, which take more copies to settle.
_MOST_COPIES = 5


@dataclass(frozen=True, eq=False)
class ImputingReplicator(Replicator):
    copies: Copies

    def _rows(self, chosen: Indices, counts: Indices) -> tuple[Arrays, Encode]:
        recipe, copies = self.recipe, self.copies
        options = replace(copies.options, copies=min(copies.options.copies, _MOST_COPIES))
        own = copies.redrawn(chosen, counts.astype(float), options)

        def encode(terms: Iterable[int]) -> Arrays:
            """Filled as new rows are: from the model's own columns, and without the outcome."""
            regressions = own.regressions
            read = recipe.with_terms(recipe.terms[term] for term in terms).predictors
            filled = regressions.narrowed(read).fill(copies.frame)
            # The other columns have no coefficients, but the largest model must encode them.
            return recipe.arrays(Cells(regressions.fill(filled)), response=False)

        frequencies = 1.0 if copies.repeats is None else copies.repeats[chosen]
        units = None if self.arrays.units is None else self.arrays.units[chosen]
        return own.stacked(recipe, units, counts / frequencies), encode
