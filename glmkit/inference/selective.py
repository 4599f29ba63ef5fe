"""Tests and intervals that allow for a search: the hybrid method of McCloskey (2024).

Given the selected model, an estimate is a normal variable cut down to the values at which the
search would have ended there. Intervals from that alone can be endless, so a little of the error
rate buys a band around the truth that allows for any choice among the candidates, and the variable
is cut to that too.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from glmkit.engine.arrays import Floats
from glmkit.fitting.selection_event import SelectionEvent

_BAND_ERROR = 0.005
# Away from zero, a limit lies at least this share of the ordinary distance from the estimate.
_LEAST_REACH = 0.5
_HALVINGS = 32
_LINES_AT_ONCE = 1024


def with_findings(event: SelectionEvent, p_values: Floats) -> SelectionEvent:
    """Count the slopes that the rule of Benjamini and Hochberg finds, from their ordinary p-values.

    The band need only miss a small share of the intervals, so each finding lets it be narrower
    (Benjamini and Yekutieli, 2005). With none, as on noise, it is Bonferroni's.
    """
    ranks = np.arange(1, len(p_values) + 1)
    passed = np.sort(p_values) * event.candidates <= _BAND_ERROR * ranks
    return replace(event, found=int(ranks[passed].max(initial=0)))


def joint_p_value(event: SelectionEvent, line: Floats, ordinary: float, count: int) -> float:
    """For Wald's test of `count` estimates, with its chi cut down as a single estimate is.

    `line` is their direction in the event's coordinates, which is held fixed.
    """
    size, band = np.sqrt(special.chdtri(count, [ordinary, _BAND_ERROR / event.tests]))
    if size >= band:
        return event.tests * ordinary
    stretches = event.stretches(line[None] / np.linalg.norm(line), band)
    starts, ends = (special.chdtrc(count, (size + each).clip(0, band) ** 2) for each in stretches)
    beyond = (np.minimum(starts, ordinary) - np.minimum(ends, ordinary)).sum()
    return max(_BAND_ERROR + (1 - _BAND_ERROR) * beyond / (starts - ends).sum(), ordinary)


def selective(
    event: SelectionEvent, lines: Floats, z: Floats, level: float
) -> tuple[Floats, Floats, Floats]:
    """P-values, and the distances in normal deviates to the lower and the upper limits.

    `z` is each estimate over its error. Its row of `lines` says how the event's coordinates move
    when it rises by one error.
    """
    figures = np.full((3, len(z)), np.nan)
    known = np.flatnonzero(np.isfinite(lines).all(axis=1) & ~np.isnan(z))
    band = _bonferroni(_BAND_ERROR, event.tests)
    ordinary = -special.ndtri((1 - level) / 2)
    widest = max(band, _bonferroni(1 - level, event.tests))
    for start in range(0, len(known), _LINES_AT_ONCE):
        at = known[start : start + _LINES_AT_ONCE]
        # Turn each line so that zero lies behind its estimate.
        size, below = np.abs(z[at]), z[at] < 0
        starts, ends = event.stretches(np.where(below[:, None], -lines[at], lines[at]), 2 * band)
        inward = _Test(starts, ends, band, event.tests)
        outward = _Test(-ends, -starts, band, event.tests)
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
    tests: float

    def p_value(self, distance: Floats) -> Floats:
        """Two-sided. It falls steadily with the distance, and beyond the band is the band's own."""
        seen = special.ndtr(-distance)
        starts, ends = (
            special.ndtr(-(each + distance[:, None]).clip(-self.band, self.band))
            for each in (self.starts, self.ends)
        )
        beyond = np.minimum(starts, seen[:, None]) - np.minimum(ends, seen[:, None])
        tail = beyond.sum(axis=1) / (starts - ends).sum(axis=1).clip(1e-300)
        within = _BAND_ERROR + (1 - _BAND_ERROR) * np.minimum(2 * tail, 1)
        return np.where(distance < self.band, within, 2 * self.tests * seen)

    def distance(self, level: float, inside: Floats, outside: Floats) -> Floats:
        """Where the p-value is 1 - level, between two distances."""
        for _ in range(_HALVINGS):
            middle = (inside + outside) / 2
            holds = self.p_value(middle) >= 1 - level
            inside, outside = np.where(holds, middle, inside), np.where(holds, outside, middle)
        return (inside + outside) / 2


def _bonferroni(error: float, tests: float) -> float:
    return float(-special.ndtri(error / 2 / tests))
