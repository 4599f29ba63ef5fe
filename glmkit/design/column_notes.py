"""What to say of columns that are not read as they are stored."""

from __future__ import annotations

from collections.abc import Iterable

from glmkit.design.column_types import Contents
from glmkit.formula.arguments import columns_read
from glmkit.formula.expressions import Expression
from glmkit.labels import MARKERS
from glmkit.messages import say
from glmkit.notes import Note
from glmkit.wording import listed, shown


def marker_notes(names: Iterable[str], surveyed: dict[str, Contents]) -> list[Note]:
    marked = [name for name in names if surveyed[name].markers]
    return [
        Note.of("markers", marker=marker, columns=listed(columns))
        for marker in MARKERS
        if (columns := [name for name in marked if marker in surveyed[name].markers])
    ]


def number_notes(nodes: Iterable[Expression], surveyed: dict[str, Contents]) -> list[Note]:
    """Of the columns that these nodes read as numbers."""
    texts, times = {}, {}
    for name in (name for node in nodes for name in columns_read(node)):
        contents = surveyed[name]
        if contents.examples is None and "number" in contents.cells:
            continue
        if contents.kind in ("date", "duration"):
            times[name] = contents.kind
        elif contents.kind == "number":
            texts[name] = contents.kind
    notes = [Note.of("text numbers", columns=listed(texts))] * bool(texts)
    return notes + [Note.of(kind, column=name) for name, kind in times.items()]


def factor_notes(nodes: Iterable[Expression], surveyed: dict[str, Contents]) -> list[Note]:
    """Of the factors among these nodes that one might have taken for numbers."""
    notes = []
    for name in (node.value for node in nodes if node.kind == "column"):
        contents = surveyed[name]
        word = (contents.examples or {}).get("word")
        if word and contents.is_mostly_numbers:
            cells = say("{} in row {}", shown(word[0]), word[1])
            notes.append(Note.of("rare word", column=name, cells=cells))
    return notes
