"""Outcomes beside their predictions, for the rows of a frame that have both."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells, check_names, places_of
from glmkit.data.dataset import merge
from glmkit.design import Dataset, Encoder
from glmkit.engine.arrays import Arrays, Floats
from glmkit.engine.objective import predictor
from glmkit.engine.rows import for_each_row
from glmkit.errors import GlmkitError
from glmkit.evaluation.ranking import Ranking, log_odds
from glmkit.fitting.record import Record
from glmkit.partitions import require_same_rows
from glmkit.wording import shown

T = TypeVar("T")


@dataclass(frozen=True)
class Coverage:
    """Of the rows `given`, those `scored`, and why the rest were not. Causes may overlap."""

    given: int
    scored: int
    causes: dict[str, int]

    def merge(self, other: Coverage) -> Coverage:
        causes = merge(self.causes, other.causes)
        return Coverage(self.given + other.given, self.scored + other.scored, causes)

    @property
    def explanation(self) -> str:
        """A sentence on the rows that were left out, if any were."""
        if self.given == self.scored:
            return ""
        causes = "; ".join(f"{cause} in {rows:,}" for cause, rows in self.causes.items())
        return f"{self.given - self.scored:,} of {self.given:,} rows could not be scored: {causes}."


@dataclass(frozen=True)
class Scored:
    """With several classes, `mean` and `eta` have a row for each. `losses` are half deviances."""

    arrays: Arrays
    mean: Floats
    eta: Floats
    losses: Floats

    def by_class(self) -> list[tuple[Floats, Floats]]:
        """Outcomes and predictions: one pair, or one for each class against the rest."""
        y = self.arrays.y
        if self.mean.ndim == 1:
            return [(y, self.mean)]
        return [((y == k).astype(np.float64), chances) for k, chances in enumerate(self.mean)]

    def rankings(self, record: Record, *, binned: bool) -> tuple[Ranking, ...]:
        # Where the predictor is the log odds, it keeps digits that a probability near 1 has lost.
        direct = not record.family.for_classes and record.family.link == "logit"
        found = (
            Ranking.of(y, self.eta if direct else log_odds(mean), self.arrays.weights)
            for y, mean in self.by_class()
        )
        return tuple(ranking.binned() if binned else ranking for ranking in found)


def dataset_for(record: Record, data: Any, purpose: str) -> Dataset:
    """The columns that scoring reads, of `data` or else of the training rows."""
    if data is None:
        return record.rows_for(purpose).dataset
    dataset, inputs = Dataset.of(data), record.recipe.inputs
    check_names(inputs, places_of(dataset.frame), besides=inputs)
    return dataset.narrowed(inputs)


def summarise(
    record: Record, data: Any, purpose: str, function: Callable[[Scored], T]
) -> tuple[T, Coverage]:
    """`function` of the scored rows of `data`, or of the rows used. For Dask its results merge."""
    dataset, light = dataset_for(record, data, purpose), record.without_rows()
    if data is not None:
        result, coverage = dataset.scan(partial(_of_new_rows, light, function))
    elif (design := record.rows_for(purpose)).arrays is not None:
        result, coverage = _of_arrays(record, function, design.arrays)
    else:
        scan = partial(_of_partition, light, function, design.encoder)
        (result, coverage), checksum = dataset.scan(scan)
        require_same_rows(checksum, design.checksum)
    if result is None:
        problem = coverage.explanation or "The data has no rows."
        raise GlmkitError(f"{problem} {purpose} needs a row with its outcome and its predictors.")
    return result, coverage


def _of_partition(
    record: Record, function: Callable[[Scored], T], encoder: Encoder, frame: pd.DataFrame
) -> tuple[tuple[T | None, Coverage], int]:
    arrays, checksum = encoder.with_checksum(frame)
    return _of_arrays(record, function, arrays), checksum


def score(record: Record, arrays: Arrays) -> Scored:
    family, beta = record.family, record.fit.coefficients

    def stacked(matrix: Any, block: Any) -> Floats:
        eta = predictor(family, matrix, beta, block)
        return np.vstack([family.local(eta, block).loss, eta, family.mean(eta)])

    rows, split = for_each_row(arrays, stacked), 1 + family.predictors
    if record.family.for_classes:
        return Scored(arrays, rows[split:], rows[1:split], rows[0])
    return Scored(arrays, rows[2], rows[1], rows[0])


def _of_arrays(
    record: Record, function: Callable[[Scored], T], arrays: Arrays
) -> tuple[T | None, Coverage]:
    if not len(arrays):
        return None, Coverage(0, 0, {})
    scored = score(record, arrays)
    finite = np.isfinite(np.atleast_2d(scored.mean)).all(axis=0)
    if finite.all():
        return function(scored), Coverage(len(arrays), len(arrays), {})
    result, coverage = _of_arrays(record, function, arrays[np.flatnonzero(finite)])
    lost = int(np.count_nonzero(~finite))
    return result, coverage.merge(Coverage(lost, 0, {"the prediction is not finite": lost}))


def _of_new_rows(
    record: Record, function: Callable[[Scored], T], frame: pd.DataFrame
) -> tuple[T | None, Coverage]:
    recipe = record.recipe
    cells, counts = recipe.rule.apply(recipe.calculator, Cells(frame))
    causes = {f"{name!r} is missing": rows for name, rows in counts.lost.items()}
    if counts.zero:
        causes["the weight or the number of trials is zero"] = counts.zero
    cells, unseen = recipe.without_unseen(cells, response=True)
    causes |= {f"{shown(name)} has a level unseen in the fit": n for name, n in unseen.items()}
    result, coverage = _of_arrays(record, function, recipe.arrays(cells))
    return result, replace(coverage, given=len(frame), causes=causes | coverage.causes)
