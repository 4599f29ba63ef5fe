"""Choosing among donors by the outcome's own likelihood (Bartlett and others, 2015).

A large count says more of its predictors than a small one does, which no linear model can express.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from glmkit.engine.arrays import Arrays, Floats, Indices
from glmkit.engine.blocks import Block, Layout
from glmkit.engine.fit import fit_rows
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.rows import LocalRows
from glmkit.imputation.encoding import Singles, Target


@dataclass(frozen=True)
class Outcome:
    """`arrays` weighs single observations. The last `fields` of the fields are made from it."""

    family: Likelihood
    arrays: Arrays
    fields: int

    def __getitem__(self, rows: Indices) -> Outcome:
        return replace(self, arrays=self.arrays[rows])


class OutcomeModel:
    """The outcome's regression on `design`, which is a view of a copy as it stands."""

    def __init__(self, outcome: Outcome, design: Singles, bootstrap: Floats) -> None:
        self.arrays, self.design = outcome.arrays, design
        arrays = replace(self.arrays, parts=tuple(design.T)).repeated(bootstrap)
        fit = fit_rows(LocalRows(arrays, packed=True), outcome.family, intercept=True)
        self.family, self.beta = replace(outcome.family, extras=fit.extras), fit.coefficients
        # Even for Poisson, or the gaps would be made to explain all that the model leaves out.
        self.dispersion = fit.pearson / (bootstrap.sum() - 2 * fit.df)

    def choose(self, target: Target, donors: Indices, rng: np.random.Generator) -> Indices:
        """One for each gap, in proportion to its likelihood. `donors` cycles through the gaps."""
        rows, block = self.design[target.gaps], target.block
        donors = donors.reshape(-1, len(rows))
        effects = self.design[:, block] @ self.beta[block]
        eta = rows @ self.beta + effects[donors] - effects[target.gaps]
        arrays = self.arrays[np.tile(target.gaps, len(donors))]
        eta = eta.ravel() + (0 if arrays.offset is None else arrays.offset)
        with np.errstate(all="ignore"):
            loss = self.family.local(eta, Block(arrays, Layout.of((), 0), packed=False)).loss
        merit = self.dispersion * rng.gumbel(size=len(loss)) - np.nan_to_num(loss, nan=np.inf)
        return donors[merit.reshape(donors.shape).argmax(axis=0), np.arange(len(rows))]
