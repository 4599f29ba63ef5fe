"""The first pass over the rows: what kind of thing each column holds."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glmkit import limits
from glmkit.data.cells import Cells
from glmkit.data.columns import ColumnValues
from glmkit.data.dataset import Dataset, merge
from glmkit.data.summaries import Tally, Variety, label_counts
from glmkit.design.sentinels import Extremes
from glmkit.errors import GlmkitError
from glmkit.labels import Level, as_number, content

FEW_STRAYS = 10
# Text is a set of codes, whatever they look like, if it has so few values in so many rows each.
_FEW_VALUES = 30
_ROWS_A_VALUE = 3


@dataclass(frozen=True, slots=True)
class Run:
    """Enough about whole numbers to tell whether they count the rows, in any order."""

    low: float
    high: float
    total: float
    squares: float
    follows_index: bool

    def merge(self, other: Run) -> Run:
        return Run(
            min(self.low, other.low),
            max(self.high, other.high),
            self.total + other.total,
            self.squares + other.squares,
            self.follows_index and other.follows_index,
        )


@dataclass(frozen=True, slots=True)
class Contents:
    """`cells` counts the cells that are present, by their storage or, for text, their content.

    `examples` has the first text cell of each content, with its row. `words` has the different
    pieces of text that are no number or date, until they are more than a few. `markers` are those
    that stand in some cell for a gap.
    """

    rows: int
    cells: dict[str, int]
    variety: Variety | None = None
    run: Run | None = None
    tally: Tally | None = None
    examples: dict[str, tuple[Level, str]] | None = None
    words: frozenset[Level] = frozenset()
    markers: frozenset[str] = frozenset()
    extremes: Extremes | None = None

    def merge(self, other: Contents) -> Contents:
        runs = all(part.run or not part.cells for part in (self, other))
        return Contents(
            self.rows + other.rows,
            merge(self.cells, other.cells),
            merge(self.variety, other.variety),
            merge(self.run, other.run) if runs else None,
            merge(self.tally, other.tally),
            (other.examples or {}) | (self.examples or {}) or None,
            self.words | other.words if len(self.words) <= FEW_STRAYS else self.words,
            self.markers | other.markers,
            merge(self.extremes, other.extremes),
        )

    @property
    def present(self) -> int:
        return sum(self.cells.values())

    @property
    def kind(self) -> str:
        """One of number, date, duration, factor and other. The first two may have stray cells."""
        cells = self.cells
        if self.examples is None and len(cells) == 1:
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


def _contents(cells: Cells, name: str) -> Contents:
    column = cells.column(name)
    rows = len(column.values)
    values = column.values if column.missing is None else column.values[~column.missing]
    markers = _markers(column)
    if not len(values):
        return Contents(rows, {}, markers=markers)
    if not column.is_coded:
        counts, variety = {column.storage: len(values)}, Variety.of(values)
        if column.storage != "number":
            return Contents(rows, counts, variety)
        return Contents(rows, counts, variety, _run(values, cells), extremes=Extremes.of(values))
    tally = cells.remember(("tally", name), lambda: Tally.of(column))
    if column.storage == "category":
        return Contents(rows, {"category": len(values)}, tally=tally, markers=markers)
    counts = {}
    examples: dict[str, tuple[Level, str]] = {}
    words: list[Level] = []
    for code, count in enumerate(label_counts(column).tolist()):
        if len(words) > limits.LABELS:
            # No model can use this column, whatever the rest of it holds.
            counts["word"] += len(values) - sum(counts.values())
            break
        if count:
            if (found := content(column.labels[code])) == "word":
                words.append(column.labels[code])
            if found not in counts:
                examples[found] = column.labels[code], cells.row((column.values == code).argmax())
            counts[found] = counts.get(found, 0) + count
    run = _run(cells.numbers(name), cells) if _may_count(counts, rows, column.labels) else None
    few = frozenset(words[: FEW_STRAYS + 1])
    extremes = None
    if "number" in counts and len(words) <= FEW_STRAYS:
        numbers = np.array([as_number(label) for label in column.labels])[values]
        extremes = Extremes.of(numbers[~np.isnan(numbers)])
    return Contents(rows, counts, None, run, tally, examples, few, markers, extremes)


def _markers(column: ColumnValues) -> frozenset[str]:
    if column.missing is None or not column.is_coded:
        return frozenset()
    codes = np.unique(column.values[column.missing]).tolist()
    return frozenset(str(column.labels[code]).strip() for code in codes if code >= 0) - {""}


def _may_count(counts: dict[str, int], rows: int, labels: list[Level]) -> bool:
    return counts == {"number": rows} and all(str(label).strip().isdigit() for label in labels)


def _run(values: NDArray[Any], cells: Cells) -> Run | None:
    if not float(values[0]).is_integer():
        return None
    head = values[:32].tolist()
    if len(set(head)) < len(head):
        return None
    numbers = values.astype(np.float64)
    low, high = float(numbers.min()), float(numbers.max())
    if low < 0 or high > 2**53 or (numbers != np.rint(numbers)).any():
        return None
    # Rows that were sampled or filtered keep their index, which gives a counter away.
    index = cells.frame.index
    comparable = index.dtype.kind in "iu" and index.name is None and len(index) == len(numbers)
    lags = numbers - index.to_numpy() if comparable else None
    follows = lags is not None and bool(-100 < lags[0] <= 1 and (lags == lags[0]).all())
    return Run(low, high, float(numbers.sum()), float(np.square(numbers).sum()), follows)
