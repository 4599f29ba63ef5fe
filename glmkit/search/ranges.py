"""How far a step can move any row's predictor, judged from the columns' ranges alone."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blocks import Block, Columns, Layout
from glmkit.engine.jobs import Job, Largest, read
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.positions import by_predictor


@dataclass(frozen=True)
class Ranges:
    highs: Floats
    lows: Floats
    parts: Indices  # of each column; a row uses at most one column of a part

    @classmethod
    def of(cls, layout: Layout) -> Job[Ranges]:
        (limits,) = yield from read(partial(_extremes, layout.choose(np.arange(layout.width))))
        return cls(limits.value[0, :, None], -limits.value[1, :, None], layout.parts)

    @cached_property
    def indicators(self) -> Indices:
        """The columns that run from 0 to 1."""
        return np.flatnonzero((self.lows == 0) & (self.highs == 1))

    def strain(
        self, family: Likelihood, steepness: float, columns: Indices, beta: Floats, steps: Floats
    ) -> Floats:
        """For each column of `steps` from `beta`, a limit on the share of its room that it uses."""
        reach = self.reach(columns, by_predictor(steps, family))
        return np.maximum(steepness * reach, family.own_strain(beta, steps))

    def reach(self, columns: Indices, steps: Floats) -> Floats:
        """A limit for each column of `steps`, whose rows are the given columns' coefficients."""
        count = steps.shape[-1]
        if not len(columns):
            return np.zeros(count)
        steps = steps.reshape(len(columns), -1)
        ends = steps * self.highs[columns], steps * self.lows[columns]
        up, down = np.maximum(*ends), np.minimum(*ends)
        if self.parts[-1] + 1 < len(self.parts):
            parts = self.parts[columns]
            firsts = np.flatnonzero(np.concatenate([[True], parts[1:] != parts[:-1]]))
            up, down = np.maximum.reduceat(up, firsts), np.minimum.reduceat(down, firsts)
        return np.maximum(up.sum(axis=0), -down.sum(axis=0)).reshape(-1, count).max(axis=0)


def _extremes(columns: Columns, block: Block) -> tuple[Largest]:
    return (Largest(columns.of(block).extremes()),)
