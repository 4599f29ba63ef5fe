"""From what was typed to the file's own column names."""

import re
from collections.abc import Iterable

from glmkit.formula.expressions import CONSTANTS, NAME, column
from glmkit.labels import speller

_TEXT = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
# Text, numbers, %in%, functions and keywords are matched only so that they are passed over.
_COLUMN = re.compile(
    rf"{_TEXT}|%in%|\.?[0-9][0-9.]*(?:[eE][-+]?[0-9]+)?|`(?P<quoted>[^`\\]*)`|`(?:[^`\\]|\\.)*+`"
    rf"|(?>{NAME})\s*(?:\(|=(?!=))|(?P<bare>{NAME})"
)


class Names:
    """A name in another letter case stands for a column, if it fits only one."""

    def __init__(self, columns: Iterable[object]) -> None:
        self.exact = set(map(str, columns))
        self.column = speller(self.exact)
        self._most_commas = max((name.count(",") for name in self.exact), default=0)

    def term(self, typed: str) -> str:
        """A column, an interaction of columns, or any part or the whole of a formula."""
        for pieces in ([typed], typed.split(":")):
            if self.exact.issuperset(names := [self.column(piece) for piece in pieces]):
                return ":".join(names)
        return _COLUMN.sub(self._respelt, typed)

    def terms(self, typed: Iterable[str]) -> list[str]:
        return [self.term(item) for text in typed for item in self.items(text)]

    def items(self, text: str) -> list[str]:
        """Parted at commas, but not those in a column's name, in brackets or in backticks."""
        pieces, items, start = text.split(","), [], 0
        while start < len(pieces):
            stop = self._end_of_item(pieces, start)
            item = ",".join(pieces[start:stop])
            items.append(item if item in self.exact else item.strip())
            start = stop
        return [item for item in items if item]

    def _end_of_item(self, pieces: list[str], start: int) -> int:
        for stop in range(min(start + self._most_commas + 1, len(pieces)), start, -1):
            if self.column(",".join(pieces[start:stop])) in self.exact:
                return stop
        depth = ticks = 0
        for stop in range(start + 1, len(pieces) + 1):
            piece = pieces[stop - 1]
            depth += sum(map(piece.count, "([")) - sum(map(piece.count, ")]"))
            ticks += piece.count("`")
            if depth <= 0 and ticks % 2 == 0:
                break
        return stop

    def _respelt(self, found: re.Match[str]) -> str:
        typed = found["quoted"] or found["bare"]
        if not typed or found[0] in (".", *CONSTANTS) or (name := self.column(typed)) == typed:
            return found[0]
        return column(name).text
