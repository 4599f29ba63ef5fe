"""Rows with a family, and what is learnt of them once for all their models."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from glmkit.engine.arrays import Arrays, weighted_sum
from glmkit.engine.blocks import Block
from glmkit.engine.gram_factor import GramFactor, factor_gram
from glmkit.engine.jobs import Job, read, together
from glmkit.engine.likelihood import Likelihood, Totals
from glmkit.engine.newton import Accuracy
from glmkit.engine.rows import LocalRows, Rows


@dataclass(frozen=True)
class Problem:
    rows: Rows
    family: Likelihood
    totals: Totals
    gram: GramFactor

    @classmethod
    def of(cls, rows: Rows, family: Likelihood, *, gram: GramFactor | None = None) -> Problem:
        jobs: list[Job] = [read(partial(_totals, family))]
        if gram is None:
            jobs.append(factor_gram(rows.layout, rows.count, with_response=family.quadratic))
        found = rows.run(together(jobs))
        totals = Totals(*found[0])
        family = family.given(totals)
        problem = cls(rows, family, totals._replace(rows=round(totals.rows)), gram or found[-1])
        if family.one_sided:
            side = -1 if problem.null_predictor < 0 else 1
            return replace(problem, family=replace(family, side=side))
        return problem

    def compressed(self) -> Problem:
        """For least squares: a few rows that give every model the same fit as all the rows do."""
        rows, layout = self.rows, self.rows.layout
        cells = rows.count * (len(layout.dense_columns) + len(layout.coded))
        if isinstance(rows, LocalRows) and any(
            len(its) ** 2 > 4 * cells for _, its in layout.coded
        ):
            return self  # A wide factor's codes are smaller than its part of the Gram matrix.
        *parts, response = self.gram.factor.T
        return replace(self, rows=LocalRows(Arrays(tuple(parts), response.copy()), packed=True))

    @property
    def size(self) -> int:
        """The number of coefficients of the whole design."""
        return self.family.coefficient_count(self.rows.layout.width)

    @cached_property
    def typical_mean(self) -> float:
        """The average response, or its root mean square if the link cannot give that average."""
        totals = self.totals
        average = totals.response / totals.weight
        possible = average > 0 or np.isfinite(self._link_of(average))
        return average if possible else float(np.sqrt(totals.squares / totals.weight))

    @cached_property
    def null_predictor(self) -> float:
        return self._link_of(self.typical_mean)

    def _link_of(self, mean: float) -> float:
        with np.errstate(all="ignore"):
            return float(self.family.predictor(mean))

    @cached_property
    def perfect_fit(self) -> float:
        """A deviance up to this is rounding."""
        return 1e3 * self.family.resolution(self.totals) * self.family.loss_scale

    def accuracy(self, *, exact: bool) -> Accuracy:
        return Accuracy(self.family.resolution(self.totals), exact)


def _totals(family: Likelihood, block: Block) -> Totals:
    y, weights = block.y, block.weights
    return Totals(
        rows=len(block) if block.repeats is None else float(block.repeats.sum()),
        weight=float(len(block) if weights is None else weights.sum()),
        response=weighted_sum(y, weights),
        squares=weighted_sum(y * y, weights),
        constant=family.constant(block),
    )
