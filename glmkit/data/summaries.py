"""Small records of a partition's values, which merge into those of the whole table."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glmkit import limits
from glmkit.data.columns import ColumnValues
from glmkit.data.dataset import merge
from glmkit.labels import Level, folded, in_order, plain, sort_key

_HETEROZYGOTE = re.compile(r"([A-Z])/?(?=[a-z])(?i:\1)")


@dataclass(frozen=True)
class Tally:
    """Rows for each label, or None past the limit. `declared` are a categorical's categories."""

    counts: dict[Level, int] | None
    declared: tuple[Level, ...] | None = None
    ordered: bool = False

    @classmethod
    def of(cls, column: ColumnValues, repeats: NDArray[Any] | None = None) -> Tally:
        """The tally of a column from `coded`. `repeats` count the rows, which then have no gap."""
        counts = label_counts(column, repeats)
        present = np.flatnonzero(counts).tolist()
        if len(present) > limits.LABELS:
            return cls(None)
        found: dict[Level, int] = {}
        for code in present:
            found[column.labels[code]] = found.get(column.labels[code], 0) + int(counts[code])
        if column.storage != "category":
            return cls(found)
        declared = tuple(column.labels if len(counts) <= limits.LABELS else found)
        return cls(found, declared, column.ordered)

    def merge(self, other: Tally) -> Tally:
        if self.counts is None or other.counts is None:
            return Tally(None)
        counts = merge(self.counts, other.counts)
        if len(counts) > limits.LABELS:
            return Tally(None)
        if not self.declared or not other.declared or self.declared == other.declared:
            return Tally(counts, self.declared or other.declared, self.ordered or other.ordered)
        # Partitions that found their own categories have no order in common.
        return Tally(counts, tuple(in_order({*self.declared, *other.declared})))

    @cached_property
    def alike(self) -> list[list[Level]]:
        """Sets of labels that differ only in spaces, case or Unicode form, the commonest first."""
        counts, groups = self.counts or {}, dict[str, list[Level]]()
        for label in sorted(counts, key=lambda label: (-counts[label], sort_key(label))):
            groups.setdefault(folded(label), []).append(label)
        return list(groups.values())

    def keeps_apart(self, alike: list[Level]) -> bool:
        """Categories are different on purpose, and in genotypes such as Aa, case is the meaning."""
        return len(alike) > 1 and (bool(self.declared) or any(map(_is_genotype, alike)))

    @cached_property
    def sizes(self) -> dict[Level, int]:
        """The rows of each level, under its commonest spelling."""
        counts, sizes = self.counts or {}, {}
        for alike in self.alike:
            for spellings in [[label] for label in alike] if self.keeps_apart(alike) else [alike]:
                sizes[spellings[0]] = sum(map(counts.__getitem__, spellings))
        return sizes


def _is_genotype(label: Level) -> bool:
    text = str(label).strip()
    return bool(re.fullmatch(r"(?i)(?:([a-z])/?\1)+", text) and _HETEROZYGOTE.search(text))


def coded(column: ColumnValues) -> ColumnValues:
    """Any column as positions among labels."""
    if column.is_coded:
        return column
    if column.storage == "boolean":
        return ColumnValues("text", column.values.view(np.int8), column.missing, [False, True])
    codes, values = _factorized(column.values)
    if column.storage == "date":
        moments = np.round(values * 86_400).astype("datetime64[s]")
        values = np.datetime_as_string(moments, unit="auto")
    short = values.dtype in (np.float16, np.float32)
    return ColumnValues(
        "text", codes, column.missing, list(map(plain, values)) if short else values.tolist()
    )


def _factorized(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Small counts are their own codes, which spares the hashing. Some may then have no row."""
    with np.errstate(invalid="ignore"):
        codes = values.astype(np.int8)
    if codes.min(initial=0) >= 0 and np.array_equal(codes, values):
        return codes, np.arange(int(codes.max(initial=0)) + 1).astype(values.dtype)
    return pd.factorize(values)


def label_counts(column: ColumnValues, repeats: NDArray[Any] | None = None) -> NDArray[Any]:
    codes = column.values if column.missing is None else column.values[~column.missing]
    return np.bincount(codes, repeats, len(column.labels))


def two_values(values: NDArray[Any]) -> frozenset[float]:
    """Two that differ, if there are so many: enough to tell a constant, however rows are split."""
    if not len(values):
        return frozenset()
    other = -1 if values[0] != values[-1] else (values != values[0]).argmax()
    return frozenset([values[0].item(), values[other].item()])


@dataclass(frozen=True, slots=True)
class Spread:
    """`squares` is about the mean; `between` says that some value is neither `low` nor `high`."""

    count: int
    mean: float
    squares: float
    low: float
    high: float
    between: bool
    whole: bool

    @classmethod
    def of(cls, values: NDArray[Any], repeats: NDArray[Any] | None = None) -> Spread | None:
        if not len(values):
            return None
        low, high = cast(tuple[float, float], (plain(values.min()), plain(values.max())))
        with np.errstate(over="ignore", invalid="ignore"):
            count = len(values) if repeats is None else int(repeats.sum())
            mean = _total(values, repeats) / count
            centred = np.subtract(values, mean, dtype=np.float64)
            squares = _total(np.square(centred, out=centred), repeats)
        between = bool(np.count_nonzero((values != low) & (values != high)))
        whole = values.dtype.kind != "f" or not np.count_nonzero(values != np.rint(values))
        return cls(count, mean, squares, low, high, between, whole)

    def merge(self, other: Spread) -> Spread:
        count, gap = self.count + other.count, other.mean - self.mean
        ends = {self.low, self.high, other.low, other.high}
        return Spread(
            count,
            self.mean + gap * other.count / count,
            self.squares + other.squares + gap * gap * self.count * other.count / count,
            min(ends),
            max(ends),
            self.between or other.between or len(ends) > 2,
            self.whole and other.whole,
        )


def _total(values: NDArray[Any], repeats: NDArray[Any] | None) -> float:
    return float((values if repeats is None else values * repeats).sum(dtype=np.float64))


def quantiles(values: NDArray[Any], shares: NDArray[Any], repeats: NDArray[Any] | None) -> Any:
    """R's default quantiles, as if each value were written out so many times."""
    if repeats is None:
        return np.quantile(values, shares)
    order = np.argsort(values)
    ends = repeats[order].cumsum()
    ranks = shares * (ends[-1] - 1)
    low, high = values[order][np.searchsorted(ends, [np.floor(ranks), np.ceil(ranks)], "right")]
    return low + (high - low) * (ranks % 1)
