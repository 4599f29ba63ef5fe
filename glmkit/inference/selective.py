"""Tests and intervals that allow for a search: the hybrid method of McCloskey (2024).

Given the selected model, an estimate is a normal variable cut down to the values at which the
search would have ended there. Intervals from that alone can be endless, so a little of the error
rate buys a band around the truth for all candidates at once, and the variable is cut to that too.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from glmkit.engine.arrays import Floats
from glmkit.fitting.selection_event import SelectionEvent

_BAND_ERROR = 0.005
# Away from zero, a limit lies at least this share of the ordinary distance from the estimate.
_LEAST_REACH = 0.5
_HALVINGS = 32
_LINES_AT_ONCE = 1024


def selective(
    event: SelectionEvent, lines: Floats, z: Floats, level: float
) -> tuple[Floats, Floats, Floats]:
    """P-values, and the distances in normal deviates to the lower and the upper limits.

    `z` is each estimate over its error. Its row of `lines` says how the event's coordinates move
    when it rises by one error.
    """
    figures = np.full((3, len(z)), np.nan)
    known = np.flatnonzero(np.isfinite(lines).all(axis=1) & ~np.isnan(z))
    band = _bonferroni(_BAND_ERROR, event.candidates)
    ordinary = -special.ndtri((1 - level) / 2)
    widest = max(band, _bonferroni(1 - level, event.candidates))
    for start in range(0, len(known), _LINES_AT_ONCE):
        at = known[start : start + _LINES_AT_ONCE]
        # Turn each line so that zero lies behind its estimate.
        size, below = np.abs(z[at]), z[at] < 0
        starts, ends = event.stretches(np.where(below[:, None], -lines[at], lines[at]), 2 * band)
        inward = _Test(starts, ends, band, event.candidates)
        outward = _Test(-ends, -starts, band, event.candidates)
        p = np.maximum(inward.p_value(size), 2 * special.ndtr(-size))
        # The search for a limit starts on the side of zero that the p-value says, so they agree.
        inside, outside = np.where(p < 1 - level, [np.zeros(len(at)), size], [size, size + widest])
        near = np.maximum(inward.distance(level, inside, outside.clip(max=widest)), ordinary)
        far = outward.distance(level, np.zeros(len(at)), np.full(len(at), widest))
        far = np.maximum(far, _LEAST_REACH * ordinary)
        figures[:, at] = p, *np.where(below, [far, near], [near, far])
    return figures[0], figures[1], figures[2]


@dataclass(frozen=True)
class _Test:
    """Of a truth below each estimate. Stretches are in standard errors from the estimate."""

    starts: Floats
    ends: Floats
    band: float
    candidates: int

    def p_value(self, distance: Floats) -> Floats:
        """Two-sided. It falls steadily with the distance, and beyond the band is Bonferroni's."""
        seen = special.ndtr(-distance)
        starts, ends = (
            special.ndtr(-(each + distance[:, None]).clip(-self.band, self.band))
            for each in (self.starts, self.ends)
        )
        beyond = np.minimum(starts, seen[:, None]) - np.minimum(ends, seen[:, None])
        tail = beyond.sum(axis=1) / (starts - ends).sum(axis=1).clip(1e-300)
        within = _BAND_ERROR + (1 - _BAND_ERROR) * np.minimum(2 * tail, 1)
        return np.where(distance < self.band, within, 2 * self.candidates * seen)

    def distance(self, level: float, inside: Floats, outside: Floats) -> Floats:
        """Where the p-value is 1 - level, between two distances."""
        for _ in range(_HALVINGS):
            middle = (inside + outside) / 2
            holds = self.p_value(middle) >= 1 - level
            inside, outside = np.where(holds, middle, inside), np.where(holds, outside, middle)
        return (inside + outside) / 2


def _bonferroni(error: float, tests: int) -> float:
    return float(-special.ndtri(error / 2 / tests))
