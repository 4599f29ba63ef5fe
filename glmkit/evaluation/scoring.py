"""Outcomes beside their predictions, for the rows of a frame that have both."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glmkit.data.cells import Cells, check_names, places_of
from glmkit.data.dataset import merge
from glmkit.design import Dataset
from glmkit.engine.arrays import Arrays, Floats
from glmkit.engine.mixture import predictor_of
from glmkit.engine.rows import for_each_row
from glmkit.errors import GlmkitError
from glmkit.evaluation.overlap import Overlap, overlap_by_rows, overlap_by_totals
from glmkit.evaluation.ranking import Ranking, log_odds
from glmkit.families import Family
from glmkit.fitting.record import Record
from glmkit.messages import Code, say
from glmkit.wording import counted, shown

T = TypeVar("T")


@dataclass(frozen=True)
class Coverage:
    """Of the rows `given`, those `scored`, and why the rest were not. Causes may overlap."""

    given: int
    scored: int
    causes: dict[str, int]
    observations: int = 0  # the scored rows, each counted by any frequency weight
    deviance: float = 0.0
    overlap: Overlap = "training"  # with the rows that the model was fitted on

    def merge(self, other: Coverage) -> Coverage:
        return Coverage(
            self.given + other.given,
            self.scored + other.scored,
            merge(self.causes, other.causes),
            self.observations + other.observations,
            self.deviance + other.deviance,
        )

    def rows(self, *, simulated: bool = False) -> str:
        """Such as "57 training rows"."""
        kind = "simulated " * simulated + "training " * (self.overlap == "training")
        noun = "row" if self.observations == self.scored else "observation"
        return counted(self.observations, kind + noun)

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
    cells: Cells | None = None  # the rows' other columns, where they were read from a frame

    def by_class(self) -> list[tuple[Floats, Floats]]:
        """Outcomes and predictions: one pair, or one for each class against the rest."""
        y = self.arrays.y
        if self.mean.ndim == 1:
            return [(y, self.mean)]
        return [((y == k).astype(np.float64), chances) for k, chances in enumerate(self.mean)]

    def log_odds(self, family: Family) -> Floats:
        """A row for each pair of `by_class`."""
        # Where the predictor is the log odds, it keeps digits that a probability near 1 has lost.
        direct = not family.for_classes and family.link == "logit"
        return np.atleast_2d(self.eta if direct else log_odds(self.mean))

    def rankings(self, record: Record, *, binned: bool) -> tuple[Ranking, ...]:
        pairs = zip(self.by_class(), self.log_odds(record.family), strict=True)
        found = (Ranking.of(y, odds, self.arrays.weights) for (y, _), odds in pairs)
        return tuple(ranking.binned() if binned else ranking for ranking in found)


def are_predictions(family: Family, mean: Floats) -> NDArray[np.bool_]:
    """Which rows have means that the family's distribution can have."""
    return np.logical_and.reduce(np.atleast_2d(np.isfinite(mean) & family.in_range(mean)))


def dataset_for(record: Record, data: Any, purpose: str) -> Dataset:
    """The columns that scoring reads, of `data` or else of the training rows."""
    if data is None:
        return record.rows_for(say("{}", Code(purpose))).dataset
    dataset, inputs = Dataset.of(data), record.recipe.inputs
    check_names(inputs, places_of(dataset.frame), besides=inputs)
    return dataset.narrowed(inputs)


def summarise(
    record: Record, data: Any, purpose: str, function: Callable[[Scored], T]
) -> tuple[T, Coverage]:
    """`function` of the scored rows of `data`, or of the rows used. For Dask its results merge."""
    dataset, light = dataset_for(record, data, purpose), record.without_rows()
    design = record.design
    if data is None:
        assert design is not None
        result, coverage = design.scan(partial(_of_rows, light, function))
    else:
        comparable = dataset.in_memory and design is not None and design.arrays is not None
        scan = partial(of_frame, record if comparable else light, function)
        result, coverage = dataset.scan(scan)
        if not comparable:
            overlap = overlap_by_totals(record, coverage.scored, coverage.deviance)
            coverage = replace(coverage, overlap=overlap)
    if result is None:
        raise GlmkitError(
            coverage.explanation or "The data has no rows.",
            say("{} needs a row with its outcome and its predictors.", Code(purpose)),
        )
    return result, coverage


def score(record: Record, arrays: Arrays) -> Scored:
    family, beta = record.family, record.predicting

    def stacked(matrix: Any, block: Any) -> Floats:
        eta = predictor_of(family, matrix, beta, block)
        return np.vstack([family.local(eta, block).loss, eta, family.mean(eta)])

    rows, split = for_each_row(arrays, stacked), 1 + family.predictors
    if record.family.for_classes:
        return Scored(arrays, rows[split:], rows[1:split], rows[0])
    return Scored(arrays, rows[2], rows[1], rows[0])


def of_frame(
    record: Record, function: Callable[[Scored], T], frame: pd.DataFrame
) -> tuple[T | None, Coverage]:
    """`function` of one partition's scored rows. A record that has its rows finds the overlap."""
    recipe = record.recipe
    cells = Cells(recipe.filled(frame), recipe.calculator.markers)
    cells, counts = recipe.rule.apply(recipe.calculator, cells)
    causes = {f"{name!r} is missing": rows for name, rows in counts.lost.items()}
    if counts.zero:
        causes["the weight or the number of trials is zero"] = counts.zero
    cells, unseen = recipe.without_unseen(cells, response=True)
    causes |= {f"{shown(name)} has a level unseen in the fit": n for name, n in unseen.items()}
    arrays = recipe.arrays(cells)
    result, coverage = _of_rows(record, function, cells, arrays)
    overlap = "unknown" if record.design is None else overlap_by_rows(record, arrays, cells.index)
    causes |= coverage.causes
    return result, replace(coverage, given=len(frame), causes=causes, overlap=overlap)


def _of_rows(
    record: Record, function: Callable[[Scored], T], cells: Cells, arrays: Arrays
) -> tuple[T | None, Coverage]:
    if not (rows := len(arrays)):
        return None, Coverage(0, 0, {})
    scored = replace(score(record, arrays), cells=cells)
    valid = are_predictions(record.family, scored.mean)
    if valid.all():
        observations = rows if arrays.repeats is None else round(arrays.repeats.sum())
        return function(scored), Coverage(rows, rows, {}, observations, 2 * scored.losses.sum())
    result, coverage = _of_rows(record, function, cells.where(valid), arrays[np.flatnonzero(valid)])
    lost = {"the prediction is outside the family's range": int(np.count_nonzero(~valid))}
    return result, replace(coverage, given=rows, causes=lost)
