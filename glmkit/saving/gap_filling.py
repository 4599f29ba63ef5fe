"""The way that a model fills gaps, as JSON values."""

from __future__ import annotations

from typing import Any

import numpy as np

from glmkit.design.gaps import Gaps, Indicator, Regressions, Source
from glmkit.imputation.filling import Filler
from glmkit.saving.fields import Fields, picked

_MOMENTS = ("lows", "highs", "means", "scales")


def write_gaps(gaps: Gaps) -> dict[str, Any]:
    sources = [{"column": x.name, "levels": x.levels, "date": x.is_date} for x in gaps.sources]
    saved = {"kind": gaps.kind, "sources": sources}
    if isinstance(gaps, Indicator):
        return saved | {"stand_ins": [*map(float, gaps.stand_ins)], "flagged": gaps.flagged}
    assert isinstance(gaps, Regressions)
    return saved | picked(gaps.filler, "owners", "codes", "count", *_MOMENTS, "correlations")


def read_gaps(saved: Fields) -> Gaps:
    sources = tuple(
        Source(each.text("column"), each.levels("levels"), each.flag("date"))
        for each in saved.parts("sources")
    )
    if saved.text("kind", (Indicator.kind, Regressions.kind)) == Indicator.kind:
        stand_ins = saved.array("stand_ins", len(sources)).tolist()
        saved.require(all(map(_suits, sources, stand_ins)), "stand_ins")
        return Indicator(sources, tuple(stand_ins), saved.items("flagged", str))
    owners = saved.positions("owners", len(sources))
    saved.require(len(set(owners)) == len(sources), "owners")
    size, codes = len(owners), saved.array("codes", len(owners))
    saved.require(all(map(_suits, (sources[owner] for owner in owners), codes)), "codes")
    lows, highs, means, scales = (saved.array(name, size, finite=True) for name in _MOMENTS)
    correlations, count = (
        saved.array("correlations", size, size, finite=True),
        saved.number("count"),
    )
    saved.require(0 < count < np.inf and bool((scales > 0).all()), "moments")
    places = np.array(owners, dtype=np.intp), codes.astype(np.intp)
    return Regressions(sources, Filler(*places, lows, highs, means, scales, correlations, count))


def _suits(source: Source, value: float) -> bool:
    """Whether it is a finite number or, for a factor, the position of a level."""
    return value in range(len(source.levels)) if source.levels else bool(np.isfinite(value))
