"""Functions that learn from the training rows. What they learn is a tuple of numbers."""

from __future__ import annotations

import math
from collections.abc import Container
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from glmkit import limits
from glmkit.data.summaries import Spread
from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.formula import splines
from glmkit.formula.arguments import arguments
from glmkit.formula.expressions import Expression

State: TypeAlias = tuple[float, ...]
SCALINGS = ("center", "scale", "minmax")
BASES = ("poly", "bs", "ns", "cr")


@dataclass(frozen=True)
class Quadrature:
    """At most `size` weighted points with the same low moments as the rows: a Gauss rule.

    Orthogonal polynomials depend on those moments alone, so one pass finds them.
    """

    points: Floats
    weights: Floats
    size: int

    def recurrence(self) -> tuple[Floats, Floats]:
        """The centres and norms of the three-term recurrence, by Stieltjes' procedure."""
        middle = np.average(self.points, weights=self.weights)
        points = self.points - middle
        centres, norms = [], [math.sqrt(self.weights.sum())]
        before, now = np.zeros(len(points)), np.sqrt(self.weights) / norms[0]
        while True:
            centres.append((points * now * now).sum())
            if len(centres) == min(self.size, len(points)):
                return np.array(centres) + middle, np.array(norms)
            after = (points - centres[-1]) * now - norms[-1] * before
            norms.append(math.sqrt(np.square(after).sum()))
            before, now = now, after / norms[-1]

    @classmethod
    def of(cls, points: Floats, weights: Floats, size: int) -> Quadrature:
        distinct, places = np.unique(points, return_inverse=True)
        rule = cls(distinct, np.bincount(places, weights).astype(float, copy=False), size)
        if len(distinct) <= size:
            return rule
        centres, norms = rule.recurrence()
        nodes, vectors = np.linalg.eigh(np.diag(centres - centres[0]) + np.diag(norms[1:], -1))
        return cls(nodes + centres[0], (vectors[0] * norms[0]) ** 2, size)

    def merge(self, other: Quadrature) -> Quadrature:
        points, weights = np.r_[self.points, other.points], np.r_[self.weights, other.weights]
        return Quadrature.of(points, weights, self.size)


def is_learnt(node: Expression) -> bool:
    return node.calls(*SCALINGS, *BASES) and not arguments(node).options.get("raw")


def width(call: Expression, state: State | None = None) -> int:
    """The columns that a variable of numbers takes. Tied rows can leave a spline with fewer."""
    if not call.calls(*BASES):
        return 1
    options = arguments(call).options
    if not 1 <= options.get("degree", 1) <= limits.DEGREE:
        raise GlmkitError(f"The degree in {call.text} must be from 1 to {limits.DEGREE}.")
    return options.get("degree", 1) if call.calls("poly") else splines.width(call, state)


def summarise(call: Expression, values: Floats, repeats: Floats | None) -> Any:
    """What one partition's finite values add to the state of `call`."""
    if not len(values):
        return None
    if call.calls("poly"):
        weights = np.ones(len(values)) if repeats is None else repeats
        return Quadrature.of(values, weights, width(call) + 1)
    if call.calls(*SCALINGS):
        return Spread.of(values, repeats)
    return splines.summarise(call, values, repeats)


def learn(call: Expression, summary: Any) -> State:
    if summary is None:
        raise GlmkitError(f"{call.text} has no values to learn from. Check its column.")
    if call.calls("poly"):
        if len(summary.points) < summary.size:
            raise GlmkitError(
                f"{call.text} needs {summary.size} distinct values, and there are "
                f"{len(summary.points)}. Lower the degree."
            )
        return tuple(np.concatenate(summary.recurrence()).tolist())
    if not call.calls(*SCALINGS):
        return splines.learn(call, summary)
    # A constant column is left unscaled, to be dropped like any other.
    if call.calls("minmax"):
        return summary.low, summary.high - summary.low or 1.0
    options = arguments(call).options
    mean = summary.mean if summary.low < summary.high else summary.low
    centre = mean if options.get("center", True) else 0.0
    if call.calls("center") or not options.get("scale", True) or summary.low == summary.high:
        return centre, 1.0
    squares = summary.squares + summary.count * (mean - centre) ** 2
    return centre, math.sqrt(squares / (summary.count - 1))


def state_sizes(call: Expression) -> Container[int]:
    if call.calls(*SCALINGS):
        return [2]
    return [2 * width(call) + 2] if call.calls("poly") else splines.state_sizes(call)


def orthogonal_polynomials(values: Floats, state: State) -> list[Floats]:
    degree = len(state) // 2 - 1
    centres, norms = state[: degree + 1], state[degree + 1 :]
    basis = [np.zeros(len(values)), np.full(len(values), 1 / norms[0])]
    for k in range(degree):
        basis.append(((values - centres[k]) * basis[-1] - norms[k] * basis[-2]) / norms[k + 1])
    return basis[2:]
