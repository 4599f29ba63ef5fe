"""The intervals of cut()."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.formula.arguments import arguments
from glmkit.formula.expressions import Expression
from glmkit.labels import Level, spelling


@dataclass(frozen=True)
class Cut:
    """`side` is that of `np.searchsorted`. `closed` says that both outer breaks are included."""

    breaks: list[float]
    labels: list[Level]
    side: Literal["left", "right"]
    closed: bool

    @classmethod
    def of(cls, call: Expression) -> Cut:
        options = arguments(call).options
        breaks = sorted(options.get("breaks", ()))
        if not 2 <= len(breaks) == len(set(breaks)):
            raise GlmkitError(
                f"{call.text} needs two or more different breaks, with both ends among them, "
                "as in cut(age, c(-Inf, 30, 50, Inf))."
            )
        right, closed = options.get("right", True), options.get("include.lowest", False)
        texts = [spelling(each).replace("inf", "Inf") for each in breaks]
        names = [f"({a},{b}]" if right else f"[{a},{b})" for a, b in pairwise(texts)]
        if closed:
            names[0] = "[" + names[0][1:]
            names[-1] = names[-1][:-1] + "]"
        labels: list[Level] = [spelling(label) for label in options.get("labels", names)]
        if not len(names) == len(labels) == len(set(labels)):
            raise GlmkitError(f"{call.text} needs {len(names)} different labels, one an interval.")
        return cls(breaks, labels, "left" if right else "right", closed)

    def covers(self, values: Floats) -> NDArray[np.bool_]:
        low, high = self.breaks[0], self.breaks[-1]
        is_open_end = values == (low if self.side == "left" else high)
        return (values >= low) & (values <= high) & (self.closed | ~is_open_end)

    def codes(self, values: Floats) -> NDArray[np.intp]:
        return np.searchsorted(self.breaks[1:-1], values, self.side)
