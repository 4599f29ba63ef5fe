"""A case's results: a row for each peer and each memory target."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.case import Answer, Case, UnavailableError
from benchmarks.measure import FailedError, Measurement, measure


@dataclass(frozen=True)
class Side:
    """What is kept of one contender's measurement."""

    value: float
    memory: float | None = None
    threads: int | None = None
    calls: int | None = None
    first: float | None = None

    @classmethod
    def of(cls, timing: Measurement) -> "Side":
        return cls(
            timing.seconds, timing.memory, timing.threads, timing.calls, timing.first_seconds
        )


@dataclass(frozen=True)
class Row:
    case: str
    title: str
    peer: str = ""
    unit: str = "seconds"  # or "bytes"
    ours: Side | None = None
    theirs: Side | None = None
    target: float | None = None
    remark: str = ""  # whether the answers agree, or why there is no figure

    @property
    def ratio(self) -> float | None:
        """The peer's time or memory over glmkit's, so more is better."""
        if self.ours is None or self.theirs is None or not self.ours.value:
            return None
        return self.theirs.value / self.ours.value

    @property
    def met(self) -> bool | None:
        return None if self.ratio is None or self.target is None else self.ratio >= self.target

    @property
    def against_itself(self) -> bool:
        return self.peer.startswith("itself")

    @property
    def differs(self) -> bool:
        return self.remark.startswith("DIFFER")

    @property
    def failed(self) -> bool:
        return self.remark.startswith("failed")


def rows_of(case: Case, folder: Path, smoke: bool, peers: bool) -> Iterator[Row]:
    row = Row(case.name, case.title)
    try:
        ours = measure(case, 0, folder, smoke)
    except (UnavailableError, FailedError) as error:
        yield replace(row, remark=excuse(error))
        return
    row = replace(row, ours=Side.of(ours))
    if not (peers and case.peers):
        yield row
    rivals: dict[str, Measurement] = {}
    for number, peer in enumerate(case.peers if peers else (), start=1):
        try:
            theirs = rivals[peer.name] = measure(case, number, folder, smoke)
        except (UnavailableError, FailedError) as error:
            yield replace(row, peer=peer.name, remark=excuse(error))
            continue
        target = peer.target(theirs.seconds) if callable(peer.target) else peer.target
        remark = agreement(ours.answer, theirs.answer, case.tolerance)
        yield replace(row, peer=peer.name, theirs=Side.of(theirs), target=target, remark=remark)

    limits: list[tuple[str, float | None]] = []
    if case.lean and rivals:
        fastest = min(rivals, key=lambda name: rivals[name].seconds)
        limits.append((f"{fastest}, the fastest peer", rivals[fastest].memory))
    if case.memory_limit:
        limits.append(case.memory_limit(pd.read_pickle(folder / "frame.pickle")))
    for name, limit in limits:
        if ours.memory is not None and limit is not None:
            title = f"{case.title}: peak memory"
            yield Row(case.name, title, name, "bytes", Side(ours.memory), Side(limit), target=1)


def excuse(error: Exception) -> str:
    return f"{'skipped' if isinstance(error, UnavailableError) else 'failed'}: {error}"


def agreement(ours: Answer, theirs: Answer, tolerance: float) -> str:
    shared = [key for key in ours if key in theirs]
    if not shared:
        return "not compared"
    differences = [
        f"{key} {difference}"
        for key in shared
        if (difference := _difference(ours[key], theirs[key], tolerance))
    ]
    if differences:
        return f"DIFFER: {'; '.join(differences)}"
    keys = ", ".join(shared)
    return f"same {keys}" if tolerance <= 1e-3 else f"{keys} within {tolerance:.0%}"


def _difference(ours: Any, theirs: Any, tolerance: float) -> str:
    """Empty if texts are equal, or numbers are within `tolerance` of the largest."""
    a, b = np.ravel(ours), np.ravel(theirs)
    if "U" in (a.dtype.kind, b.dtype.kind):
        for place, (x, y) in enumerate(zip_longest(a, b, fillvalue="nothing"), start=1):
            if x != y:
                return f"at {place} ({x} against {y})"
        return ""
    if a.size != b.size:
        return f"({a.size} values against {b.size})"
    a, b = a.astype(float), b.astype(float)
    gaps = np.abs(a - b)
    if np.isfinite(gaps).all() and (gaps <= tolerance * np.abs(b).max(initial=0)).all():
        return ""
    worst = gaps.argmax()
    return f"{a[worst]:.8g} against {b[worst]:.8g}"
