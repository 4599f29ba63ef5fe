"""The deviance at many points at once, for solvers that run side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block, Columns
from glmkit.engine.jobs import Job, together
from glmkit.engine.likelihood import Likelihood
from glmkit.engine.objective import Deviance, Point
from glmkit.engine.positions import by_predictor, gathered

T = TypeVar("T")
_AT_ONCE = 32


@dataclass(frozen=True)
class SharedDeviance:
    """The deviance, for jobs run by `in_batches`: one matrix product serves all of a batch."""

    family: Likelihood
    columns: Columns

    def __call__(self, beta: Floats, hessian: bool) -> Job[Point]:
        if hessian:
            return (yield from Deviance(self.family, self.columns)(beta, True))
        request: Any = _Request(beta)
        ((loss, gradient),) = yield [request]
        deviance = max(2 * loss, 0.0) if loss == loss else np.inf
        return Point(beta, deviance, gradient, None, deviance)

    def in_batches(self, jobs: Sequence[Job[T]]) -> Iterator[Job[list[T]]]:
        """Every job holds a few Hessians, so only so many run at once."""
        for start in range(0, len(jobs), _AT_ONCE):
            yield self._sharing(together(jobs[start : start + _AT_ONCE]))

    def _sharing(self, job: Job[T]) -> Job[T]:
        results: Any = None
        while True:
            try:
                wanted: list[Any] = job.send(results)
            except StopIteration as finished:
                return finished.value
            betas = [each.beta for each in wanted if isinstance(each, _Request)]
            passes = [each for each in wanted if not isinstance(each, _Request)]
            if betas:
                passes.append(partial(_measure_many, self.family, self.columns, np.array(betas)))
            sums = yield passes
            own, shared = iter(sums), zip(*sums[-1], strict=True) if betas else iter(())
            results = [next(shared if isinstance(each, _Request) else own) for each in wanted]


class _Request(NamedTuple):
    beta: Floats


def _measure_many(
    family: Likelihood, columns: Columns, betas: Floats, block: Block
) -> tuple[Floats, Floats]:
    matrix, count = columns.of(block), len(betas)
    work = matrix.times(by_predictor(betas.T, family).T.reshape(-1, matrix.width))
    losses = np.empty(count)
    # Each linear predictor is overwritten by its scores.
    for number, eta in enumerate(
        work.reshape(count, -1, len(block)) if family.several_equations else work
    ):
        local = family.local(eta if block.offset is None else eta + block.offset, block)
        losses[number], eta[:] = local.loss.sum(), local.score
    gradients = matrix.transposed_times(work).reshape(count, family.predictors, -1)
    return losses, gathered(gradients, family)
