"""Pieces of messages."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


def shown(value: object) -> str:
    text = repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= 80 else text[:77] + "..."


def listed(values: Iterable[object], most: int = 8) -> str:
    items = list(values)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(shown(item) for item in items[:most]) + rest


def joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, or else lists them."""
    names = list(known)
    folded = {other.casefold()[:100]: other for other in names}
    close = difflib.get_close_matches(name.casefold()[:100], folded, n=1, cutoff=0.5)
    return f"Did you mean {folded[close[0]]!r}?" if close else f"Choose from {listed(names, 12)}."
