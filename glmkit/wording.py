"""Pieces of messages, and users' text made safe to show."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Sequence

_BREAKS = re.compile("[\t\n\r\u2028\u2029]+")
# Controls, marks that reorder text, and code points that UTF-8 or XML cannot hold.
_HIDDEN = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Text on one line, with whatever could steer a terminal or a reader spelt out."""
    if text.isprintable():
        return text
    return _HIDDEN.sub(lambda match: ascii(match[0])[1:-1], _BREAKS.sub(" ", text))


def shown(value: object) -> str:
    text = repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= 80 else text[:77] + "..."


def some(items: Sequence[str], most: int = 6, between: str = ", ") -> str:
    """The first few, and a count of the rest if that is shorter."""
    if len(items) <= most + 1:
        return between.join(items)
    return f"{between.join(items[:most])} and {len(items) - most:,} more"


def listed(values: Iterable[object], most: int = 8) -> str:
    return some([shown(value) for value in values], most)


def counted(count: float, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def closest(name: str, known: Iterable[str], *, likeness: float = 0.5) -> str | None:
    folded = {other.casefold()[:100]: other for other in known}
    close = difflib.get_close_matches(name.casefold()[:100], folded, n=1, cutoff=likeness)
    return folded[close[0]] if close else None


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known name, or else lists them."""
    names = list(known)
    close = closest(name, names)
    return f"Choose from {listed(names, 12)}." if close is None else f"Did you mean {close!r}?"
