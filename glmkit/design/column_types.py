"""The first pass over the rows: what kind of thing each column holds."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from glmkit import limits
from glmkit.data.cells import Cells
from glmkit.data.columns import ColumnValues
from glmkit.data.dataset import Dataset
from glmkit.data.summaries import Tally, label_counts, two_values
from glmkit.design.identifiers import Serials
from glmkit.design.sentinels import Extremes
from glmkit.errors import GlmkitError
from glmkit.labels import MARKERS, Level, as_number, content
from glmkit.messages import Message
from glmkit.notes import Note
from glmkit.wording import listed

FEW_STRAYS = 10
# Text is a set of codes, whatever they look like, if it has so few values in so many rows each.
_FEW_VALUES = 30
_ROWS_A_VALUE = 3
_TIMES = ("date", "duration")


@dataclass(frozen=True)
class Contents:
    """`cells` counts the cells that are present, by their storage or, for text, their content."""

    rows: int
    cells: dict[str, int]
    markers: frozenset[str] = frozenset()  # those that stand in some cell for a gap
    values: frozenset[float] = frozenset()  # only one for a constant, and none for labels
    serials: Serials | None = None
    extremes: Extremes | None = None
    tally: Tally | None = None
    texts: int = 0  # the cells that are stored as text or objects
    words: frozenset[Level] = frozenset()  # text that is no number or date, until more than a few
    first_words: list[Message] = field(default_factory=list)  # one quoted from each partition

    @property
    def present(self) -> int:
        return sum(self.cells.values())

    @property
    def kind(self) -> str:
        """One of number, date, duration, factor and other. The first two may have stray cells."""
        cells = self.cells
        if not self.texts and len(cells) == 1:
            (storage,) = cells
            return "factor" if storage in ("boolean", "category") else storage
        if "other" in cells:
            return "other"
        if 2 * (cells.get("date", 0) + cells.get("written_date", 0)) > self.present:
            return "date"
        if "code" in cells or "number" not in cells or self._few_codes():
            return "factor"
        return "number" if self.is_mostly_numbers or self._many_numbers() else "factor"

    @property
    def sentinels(self) -> list[float]:
        found = self.extremes.sentinels() if self.extremes else []
        return found if found and self.kind == "number" else []

    @property
    def is_mostly_numbers(self) -> bool:
        return 2 * self.cells.get("number", 0) > self.present

    def _few_codes(self) -> bool:
        """Numbers that are text only because a marker is among them are no codes."""
        labels = self.tally and self.tally.counts
        if not labels or len(labels) > min(_FEW_VALUES, self.present / _ROWS_A_VALUE):
            return False
        if sum(labels.values()) < self.present:
            return False  # Other partitions store numbers, which are not tallied.
        as_text = set(self.cells) == {"number"} and all(isinstance(x, str) for x in labels)
        return 0 < len(self.words) <= FEW_STRAYS or (as_text and not self.markers)

    def _many_numbers(self) -> bool:
        """Whether these are measurements, although most cells hold some mark for a gap."""
        labels = (self.tally and self.tally.counts) or {}
        numbers = sum(content(label) == "number" for label in labels)
        return numbers > 10 * (len(labels) - numbers) or not labels


def survey(dataset: Dataset, names: Iterable[str]) -> dict[str, Contents]:
    wanted = list(dict.fromkeys(names))
    surveyed = dataset.narrowed(wanted).read(lambda cells: {n: _contents(cells, n) for n in wanted})
    if not surveyed[wanted[0]].rows:
        raise GlmkitError("The data has no rows. Check the file or the filter that made it.")
    return surveyed


def reading_notes(
    surveyed: dict[str, Contents], numbers: Iterable[str], factors: Iterable[str]
) -> list[Note]:
    """What to say of these columns, where they are not read as they are stored."""
    notes = [
        Note.of("markers", marker=marker, columns=listed(names))
        for marker in MARKERS
        if (names := [name for name in surveyed if marker in surveyed[name].markers])
    ]
    kinds = {name: surveyed[name].kind for name in numbers}
    if texts := [name for name in kinds if kinds[name] == "number" and surveyed[name].texts]:
        notes.append(Note.of("text numbers", columns=listed(texts)))
    notes += [Note.of(kinds[name], column=name) for name in kinds if kinds[name] in _TIMES]
    for name in factors:
        if surveyed[name].words and surveyed[name].is_mostly_numbers:
            notes.append(Note.of("rare word", column=name, cells=surveyed[name].first_words[0]))
    return notes


def _contents(cells: Cells, name: str) -> Contents:
    column = cells.column(name)
    values = column.values if column.missing is None else column.values[~column.missing]
    rows, counts, markers = len(cells), {column.storage: len(values)}, _markers(column)
    if not len(values):
        return Contents(rows, {}, markers)
    if column.storage == "number":
        serials = Serials.of(values, cells.index)
        return Contents(rows, counts, markers, two_values(values), serials, Extremes.of(values))
    if not column.is_coded:
        return Contents(rows, counts, markers, two_values(values))
    tally = cells.remember(("tally", name), lambda: Tally.of(column))
    if column.storage == "category":
        return Contents(rows, counts, markers, tally=tally)
    counts, words = _count_contents(column, len(values))
    serials = extremes = None
    if counts == {"number": rows} and all(str(x).strip().isdigit() for x in column.labels):
        serials = Serials.of(cells.numbers(name), cells.index)
    if "number" in counts and len(words) <= FEW_STRAYS:
        numbers = np.array([as_number(label) for label in column.labels])[values]
        extremes = Extremes.of(numbers[~np.isnan(numbers)])
    few = frozenset(column.labels[code] for code in words[: FEW_STRAYS + 1])
    first = [cells.quote(column, (column.values == code).argmax()) for code in words[:1]]
    return Contents(
        rows, counts, markers, frozenset(), serials, extremes, tally, len(values), few, first
    )


def _count_contents(column: ColumnValues, present: int) -> tuple[dict[str, int], list[int]]:
    """The text cells of each content, and the codes of the labels that are words."""
    counts, words = dict[str, int](), list[int]()
    for code, count in enumerate(label_counts(column).tolist()):
        if len(words) > limits.LABELS:
            # No model can use this column, whatever the rest of it holds.
            counts["word"] += present - sum(counts.values())
            break
        if count:
            if (found := content(column.labels[code])) == "word":
                words.append(code)
            counts[found] = counts.get(found, 0) + count
    return counts, words


def _markers(column: ColumnValues) -> frozenset[str]:
    if column.missing is None or not column.is_coded:
        return frozenset()
    codes = np.unique(column.values[column.missing]).tolist()
    return frozenset(str(column.labels[code]).strip() for code in codes if code >= 0) - {""}
