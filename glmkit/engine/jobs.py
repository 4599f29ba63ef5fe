"""Work that reads the rows, written so that many pieces of it can share each reading.

A *pass* is a function of one block. It returns a tuple of small values that merge by addition.
A *job* is a generator: it yields the passes that it needs next, receives their merged results,
and at last returns its answer. Jobs never touch rows, so they run on any source of blocks.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias, TypeVar

import numpy as np

from glmkit.engine import linalg
from glmkit.engine.arrays import Floats
from glmkit.engine.blocks import Block

T = TypeVar("T")
Pass: TypeAlias = Callable[[Block], tuple[Any, ...]]
Sums: TypeAlias = list[tuple[Any, ...]]
Job: TypeAlias = Generator[list[Pass], Sums, T]


@dataclass(frozen=True, slots=True)
class Largest:
    """A result that merges by taking the maximum."""

    value: Any

    def __add__(self, other: Largest) -> Largest:
        return Largest(np.maximum(self.value, other.value))


@dataclass(frozen=True, slots=True)
class Triangle:
    """Rows, cut down to their QR factor where they outnumber the columns. Two merge into one."""

    factor: Floats

    @classmethod
    def of(cls, rows: Floats) -> Triangle:
        return cls(linalg.triangle(rows) if len(rows) > rows.shape[1] else rows)

    def __add__(self, other: Triangle) -> Triangle:
        return Triangle.of(np.vstack([self.factor, other.factor]))


def read(function: Pass) -> Job[Any]:
    """One pass over all the rows."""
    (result,) = yield [function]
    return result


def together(jobs: Sequence[Job[T]]) -> Job[list[T]]:
    """Run jobs side by side, sharing each pass."""
    if len(jobs) == 1:
        return [(yield from jobs[0])]
    answers: list[Any] = [None] * len(jobs)
    inbox: dict[int, Any] = dict.fromkeys(range(len(jobs)))
    while True:
        wanted = {}
        for number, results in inbox.items():
            try:
                wanted[number] = jobs[number].send(results)
            except StopIteration as finished:
                answers[number] = finished.value
        if not wanted:
            return answers
        merged = iter((yield [function for passes in wanted.values() for function in passes]))
        inbox = {number: [next(merged) for _ in passes] for number, passes in wanted.items()}


def sum_over(blocks: Iterable[Block], passes: Sequence[Pass]) -> Sums:
    # A trial step may leave a family's range. It then gives NaN or inf, and is turned down.
    with np.errstate(all="ignore"):
        return merge([function(block) for function in passes] for block in blocks)


def merge(results: Iterable[Sums]) -> Sums:
    """Add up results in order. A source without rows contributes an empty list."""
    return reduce(_add, results, [])


def _add(first: Sums, second: Sums) -> Sums:
    if not first or not second:
        return first or second
    return [
        tuple([None if a is None else a + b for a, b in zip(one, other, strict=True)])
        for one, other in zip(first, second, strict=True)
    ]
