"""Which other estimates would have led a search to the same model.

A term is in the model because it cleared some hurdles. Near the fit the deviance is a quadratic, so
each hurdle is a quadratic condition on the coefficients, and needs no rows.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from glmkit.engine.arrays import Floats


@dataclass(frozen=True, eq=False)
class Hurdle:
    """A term's gain in deviance had to exceed that of each rival for its place, by a margin.

    A gain is the sum of squares of some `roots`. To drop the term is a rival with no gain.
    """

    roots: Floats  # (the term's coefficients,)
    slopes: Floats  # of the roots: (roots, the model's coefficients)
    margins: Floats  # (rivals,)
    rival_roots: Floats  # (rivals, the widest one's coefficients)
    overlaps: Floats  # the slopes of the rivals' roots in the term's: (rivals, their roots, roots)

    def lead(self, lines: Floats) -> Floats:
        """The a, b and c in a u² + b u + c, the lead over each rival after a step u along a line.

        The shape is (3, lines, rivals). The hurdle is cleared where every lead is positive.
        """
        own = lines @ self.slopes.T
        theirs = np.tensordot(own, self.overlaps, (1, 2))
        a = (own**2).sum(axis=1)[:, None] - (theirs**2).sum(axis=2)
        b = 2 * ((own @ self.roots)[:, None] - (theirs * self.rival_roots).sum(axis=2))
        c = self.roots @ self.roots - (self.rival_roots**2).sum(axis=1) - self.margins
        return np.array(np.broadcast_arrays(a, b, c))


@dataclass(frozen=True, eq=False)
class SelectionEvent:
    """The hurdles that a model's terms cleared, and how many coefficients were on offer."""

    hurdles: tuple[Hurdle, ...]
    candidates: int
    found: int = 0  # those of them that stand out however they were chosen

    @property
    def tests(self) -> float:
        """The factor by which Benjamini and Hochberg multiply the p-value of one more finding."""
        return max(self.candidates / (self.found + 1), 1.0)

    def along(self, root: Floats) -> SelectionEvent:
        """The same event in new coordinates, each of which moves the coefficients by a column."""
        hurdles = (replace(hurdle, slopes=hurdle.slopes @ root) for hurdle in self.hurdles)
        return replace(self, hurdles=tuple(hurdles))

    def stretches(self, lines: Floats, reach: float) -> tuple[Floats, Floats]:
        """The steps along each line at which every hurdle is still cleared. They include 0.

        Gives their starts and ends, up to `reach`, as (lines, stretches). Some are empty.
        """
        leads = np.concatenate([hurdle.lead(lines) for hurdle in self.hurdles], axis=2)
        opens, closes = _negative_parts(leads, reach)
        order = opens.argsort(axis=1)
        opens, closes = (np.take_along_axis(each, order, axis=1) for each in (opens, closes))
        edge = np.full((len(lines), 1), reach)
        starts = np.hstack([-edge, np.maximum.accumulate(closes, axis=1)])
        ends = np.maximum(np.hstack([opens, edge]), starts)
        empty = starts == ends
        kept = empty.argsort(axis=1, kind="stable")[:, : (~empty).sum(axis=1).max(initial=0)]
        return np.take_along_axis(starts, kept, axis=1), np.take_along_axis(ends, kept, axis=1)


@np.errstate(all="ignore")
def _negative_parts(leads: Floats, reach: float) -> tuple[Floats, Floats]:
    """Where a u² + b u + c is negative, given c > 0: a gap on each side of 0, perhaps empty."""
    a, b, c = leads
    # As reciprocals the roots stay finite when a is 0, and the nearer root is the larger.
    spread = np.sqrt(b * b - 4 * a * c)
    upper, lower = (spread - b) / (2 * c), (-spread - b) / (2 * c)

    def step(reciprocal: Floats) -> Floats:
        return np.where(reciprocal > 1 / reach, 1 / reciprocal, reach)

    return np.hstack([-step(-upper), step(upper)]), np.hstack([-step(-lower), step(lower)])
