"""The way that a model fills gaps, as JSON values."""

from __future__ import annotations

from typing import Any

import numpy as np

from glmkit.design.gaps import Gaps, Indicator, Regressions, Source
from glmkit.imputation.filling import Filler
from glmkit.saving.fields import Fields, numbers

_MOMENTS = ("lows", "highs", "means", "scales")


def write_gaps(gaps: Gaps) -> dict[str, Any]:
    sources = [
        {"column": each.name, "levels": each.levels and list(each.levels), "date": each.is_date}
        for each in gaps.sources
    ]
    saved: dict[str, Any] = {"kind": gaps.kind, "sources": sources}
    if isinstance(gaps, Indicator):
        return saved | {"stand_ins": [*map(float, gaps.stand_ins)], "flagged": list(gaps.flagged)}
    assert isinstance(gaps, Regressions)
    filler = gaps.filler
    saved |= {
        "owners": filler.owners.tolist(),
        "codes": filler.codes.tolist(),
        "count": filler.count,
    }
    return saved | {name: numbers(getattr(filler, name)) for name in (*_MOMENTS, "correlations")}


def read_gaps(saved: Fields) -> Gaps:
    sources = tuple(
        Source(each.text("column"), each.levels("levels"), each.flag("date"))
        for each in saved.parts("sources")
    )
    if saved.text("kind", (Indicator.kind, Regressions.kind)) == Indicator.kind:
        stand_ins = saved.vector("stand_ins", len(sources)).tolist()
        saved.require(all(map(_suits, sources, stand_ins)), "stand_ins")
        return Indicator(sources, tuple(stand_ins), saved.items("flagged", str))
    owners = saved.positions("owners", len(sources))
    saved.require(len(set(owners)) == len(sources), "owners")
    size, codes = len(owners), saved.vector("codes", len(owners))
    saved.require(all(map(_suits, (sources[owner] for owner in owners), codes)), "codes")
    moments = [saved.vector(name, size) for name in _MOMENTS]
    moments.append(saved.matrix("correlations", size, size))
    count = saved.number("count")
    is_sound = all(np.isfinite(each).all() for each in moments) and 0 < count < np.inf
    saved.require(is_sound and bool((moments[3] > 0).all()), "moments")
    arrays: list[Any] = [np.array(owners, dtype=np.intp), codes.astype(np.intp), *moments, count]
    return Regressions(sources, Filler(*arrays))


def _suits(source: Source, value: float) -> bool:
    """Whether it is a finite number or, for a factor, the position of a level."""
    return value in range(len(source.levels)) if source.levels else bool(np.isfinite(value))
