"""Plain gradient descent, on the same loss and gradient as the exact solver."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar, Literal

import numpy as np

from glmkit.engine.arrays import Floats, Indices
from glmkit.engine.blas import serial_blas
from glmkit.engine.objective import Objective, Point
from glmkit.engine.rows import LocalRows
from glmkit.errors import GlmkitError
from glmkit.messages import say

StoppingRule = Literal["steps", "cost_change", "gradient_norm"]


@dataclass(frozen=True, kw_only=True)
class GradientDescent:
    """Descend the cost, which is the deviance over twice the observations, from zero.

    Args:
        rate: Each step is this times the cost's gradient.
        steps: Stop after this many steps.
        batch_size: The rows for each step, or None for all.
        cost_change: Stop sooner if the cost changes by less between two checks.
        gradient_norm: Stop sooner if the gradient's norm is below this.
        seed: Shuffles the rows before each round of batches.
    """

    kind: ClassVar[str] = "gradient-descent"

    rate: float = 0.1
    steps: int = 1_000
    batch_size: int | None = None
    cost_change: float | None = None
    gradient_norm: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("rate", "steps", "batch_size", "cost_change", "gradient_norm"):
            value = getattr(self, name)
            if value is None and name not in ("rate", "steps"):
                continue
            whole = name in ("steps", "batch_size")
            if not (isinstance(value, Integral if whole else Real) and 0 < value < np.inf):  # type: ignore[operator]
                kind = "a whole number" if whole else "a number"
                raise GlmkitError(f"GradientDescent's {name} is {value!r}. Give {kind} above 0.")
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise GlmkitError(
                f"GradientDescent's seed is {self.seed!r}. Give a whole number from 0."
            )


@dataclass(frozen=True)
class DescentHistory:
    """The state on all the rows at each check. `betas` has a row for each."""

    steps: Indices
    costs: Floats
    gradient_norms: Floats
    betas: Floats
    stopped_by: StoppingRule


def descend(
    options: GradientDescent, rows: LocalRows, count: float, objective: Objective, start: Point
) -> tuple[Point, DescentHistory]:
    """The last point, and the way there. The rows stand for `count` observations."""
    size = min(options.batch_size or rows.count, rows.count)
    batches = _batches(rows, size, options.seed)
    # A check reads all the rows, so make one for each round of batches, but enough to draw a curve.
    interval = max(1, min(rows.count // size, options.steps // 100))
    point, beta = start, start.beta
    checks = [(0, start)]
    rule: StoppingRule = "steps"
    with serial_blas(), np.errstate(all="ignore"):
        for step in range(1, options.steps + 1):
            seen = point if size == rows.count else next(batches).run(objective(beta, False))
            beta = beta + options.rate / count * seen.gradient
            if step % interval and step < options.steps:
                continue
            before, point = point, rows.run(objective(beta, False))
            checks.append((step, point))
            if not np.isfinite(point.value):
                break
            if abs(point.value - before.value) < 2 * count * (options.cost_change or 0):
                rule = "cost_change"
                break
            if np.linalg.norm(point.gradient) < count * (options.gradient_norm or 0):
                rule = "gradient_norm"
                break
    if not point.value <= start.value * (1 + 1e-9):
        raise GlmkitError(
            f"Gradient descent diverged: the cost rose from {start.value / 2 / count:.6g} to "
            f"{point.value / 2 / count:.6g} by step {step:,}. Lower the rate from "
            f"{options.rate:g},",
            say("or put the columns on one scale with {scale()} in the formula."),
        )
    return point, DescentHistory(
        np.array([step for step, _ in checks]),
        np.array([each.value for _, each in checks]) / (2 * count),
        np.linalg.norm([each.gradient for _, each in checks], axis=1) / count,
        np.array([each.beta for _, each in checks]),
        rule,
    )


def _batches(rows: LocalRows, size: int, seed: int) -> Iterator[LocalRows]:
    """Batches for ever, weighted to stand for all the rows."""
    generator = np.random.default_rng(seed)
    waiting = np.empty(0, dtype=np.intp)
    while True:
        if len(waiting) < size:
            waiting = np.concatenate([waiting, generator.permutation(rows.count)])
        yield rows.standing_for_all(waiting[:size])
        waiting = waiting[size:]
