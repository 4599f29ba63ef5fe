"""Choosing among donors by the outcome's own likelihood (Bartlett and others, 2015).

A linear model of each predictor cannot express a curve or an interaction, nor that a large count
says more of its predictors than a small one does.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from glmkit.engine.arrays import Arrays, Floats, Indices, Part
from glmkit.engine.blocks import Block, Layout
from glmkit.engine.fit import fit_rows
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.positions import by_predictor
from glmkit.engine.rows import LocalRows, for_each_row
from glmkit.imputation.encoding import Singles, Target


@dataclass(frozen=True)
class Derived:
    """The `columns` of curves and interactions, by number, and a way to `compute` them.

    That takes some rows and, by a field's position, the rows whose values those are to hold.
    """

    columns: Indices
    compute: Callable[[Indices, dict[int, Indices]], list[Part]]


@dataclass(frozen=True)
class Outcome:
    """`arrays` weighs single observations. The last `fields` of the fields are made from it.

    By a field's position, `moved_by` has the part of `derived` that depends on that field.
    """

    family: Likelihood
    arrays: Arrays
    fields: int
    dispersed: bool  # false for classes, whose probabilities settle their variance
    derived: Derived | None = None
    moved_by: dict[int, Derived | None] = field(default_factory=dict)


class OutcomeModel:
    """The outcome's regression on a copy. `design` and `taken` change as the copy does."""

    def __init__(
        self, outcome: Outcome, design: Singles, taken: dict[int, Indices], bootstrap: Floats
    ) -> None:
        self.outcome, self.design, self.taken = outcome, design, taken
        family, rows = outcome.family, np.arange(len(design))
        parts = [design[:, 0] * family.intercept_column, *design.T[1:]]
        parts += outcome.derived.compute(rows, taken) if outcome.derived else []
        arrays = replace(outcome.arrays, parts=tuple(parts)).repeated(bootstrap)
        fit = fit_rows(LocalRows(arrays, packed=True), family, intercept=True)
        self.family = replace(family, extras=fit.extras)
        # These have a column, and then a row, for each linear predictor.
        self.beta = by_predictor(fit.coefficients, family)
        self.eta = _times(parts, self.beta, rows) + (0 if arrays.offset is None else arrays.offset)
        # Even for Poisson, or the gaps would be made to explain all that the model leaves out.
        spread = fit.pearson / (bootstrap.sum() - 2 * fit.df)
        self.dispersion = spread if outcome.dispersed else 1.0

    def choose(self, target: Target, offers: Indices, rng: np.random.Generator) -> Indices:
        """Draw a donor from each column of `offers`, whose first row has the present ones."""
        rows, donors = np.tile(target.gaps, len(offers)), offers.ravel()
        effects = (self.design[donors, target.block] @ self.beta[target.block]).T
        if derived := self.outcome.moved_by.get(target.position):
            taken = {position: own[rows] for position, own in self.taken.items()}
            parts = derived.compute(rows, taken | {target.position: donors})
            effects += _times(parts, self.beta[self.design.shape[1] + derived.columns], rows)
        effects = effects.reshape(-1, *offers.shape)
        eta = self.eta[:, None, target.gaps] + effects - effects[:, :1]
        flat = eta.reshape(len(eta), -1) if self.family.several_equations else eta.ravel()
        block = Block(self.outcome.arrays[rows], Layout.of((), 0), packed=False)
        with np.errstate(all="ignore"):
            loss = np.nan_to_num(self.family.local(flat, block).loss, nan=np.inf)
        merit = self.dispersion * rng.gumbel(size=offers.shape) - loss.reshape(offers.shape)
        best = merit.argmax(axis=0), np.arange(len(target.gaps))
        self.eta[:, target.gaps] = eta[:, *best]
        return offers[best]


def _times(parts: Sequence[Part], beta: Floats, rows: Indices) -> Floats:
    arrays = Arrays(tuple(parts), np.zeros(len(rows)))
    return for_each_row(arrays, lambda matrix, block: matrix.times(beta.T))
