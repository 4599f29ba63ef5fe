"""Table 1: the columns of a frame, overall and by group."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from glmkit.data.cells import Cells
from glmkit.data.columns import as_dates
from glmkit.data.summaries import Tally
from glmkit.design.levels import Matcher, find_levels
from glmkit.engine.arrays import Floats
from glmkit.formula.calculator import Calculator
from glmkit.formula.expressions import column
from glmkit.labels import Level, spelling
from glmkit.tables.grid import Column, Row
from glmkit.tables.rounding import Cell, Interval, Statistic, absent, count, number, percent
from glmkit.tables.table import Table

_MOST_SKEW = 1.0


def description_table(
    cells: Cells,
    ways: Mapping[str, str],
    by: str | None,
    labels: Mapping[str, str],
    title: str,
    notes: Sequence[str] = (),
) -> Table:
    """`ways` has, for each column, counts, mean, median, date, or number to let its values say."""
    headings, groups, notes = ["Overall"], [np.arange(len(cells))], list(notes)
    if by is not None:
        levels, codes = levels_of(cells, by)
        for code, level in enumerate(levels):
            text = labels.get(f"{by}[{spelling(level)}]", spelling(level))
            headings.append(f"{labels.get(by, by)}: {text}")
            groups.append(np.flatnonzero(codes == code))
        if gaps := np.count_nonzero(np.isnan(codes)):
            notes.append(f"Rows without {labels.get(by, by)} ({gaps:,}) count only in Overall.")
    rows = [Row(["Rows", *(count(len(each)) for each in groups)])]
    for name, way in ways.items():
        rows += _rows(cells, name, way, groups, labels)
    columns = [Column("Characteristic"), *map(Column, headings)]
    if not cells.complete(ways).all():
        notes.append("Figures are of the rows that have a value; gaps are a share of all rows.")
    if len(groups) > 2:
        columns.append(Column("SMD"))
        pairs = ", averaged over all pairs of groups" * (len(groups) > 3)
        notes.append(f"SMD: absolute standardised mean difference{pairs}.")
    return Table(columns, rows, title, notes)


def levels_of(cells: Cells, name: str) -> tuple[list[Level], Floats]:
    """A factor's levels, as a model has them, and each row's position among them or NaN."""
    known, codes = cells.complete([name]), np.full(len(cells), np.nan)
    if not known.any():
        return [], codes
    values = Calculator((), {}).labels(column(name), cells.where(known))
    levels = find_levels(name, Tally.of(values), [])
    codes[known] = Matcher(levels).codes(values)
    return levels, codes


def _rows(
    cells: Cells, name: str, way: str, groups: list[np.ndarray], labels: Mapping[str, str]
) -> Iterator[Row]:
    known, heading = cells.complete([name]), labels.get(name, name)
    if way != "counts":
        values = np.full(len(cells), np.nan)
        values[known] = cells.where(known).numbers(name, date=way == "date")
        way = _suited(values[known]) if way == "number" else way
    if way == "counts":
        levels, values = levels_of(cells, name)
    samples = [values[rows[known[rows]]] for rows in groups]
    if way == "counts":
        tallies = [np.bincount(each.astype(np.intp), minlength=len(levels)) for each in samples]
        smd = _averaged([_between_shares(a, b) for a, b in combinations(tallies[1:], 2)])
        lines = [[_share(t[at], t.sum()) for t in tallies] for at in range(len(levels))]
        if levels == [0, 1] and not any(f"{name}[{spelling(x)}]" in labels for x in levels):
            yield Row([f"{heading}, n (%)", *lines[1], *smd])
        else:
            yield Row([f"{heading}, n (%)", *[""] * len(groups), *smd])
            for level, line in zip(map(spelling, levels), lines, strict=True):
                yield Row([labels.get(f"{name}[{level}]", level), *line], indent=True)
    else:
        smd = _averaged([_between_means(a, b) for a, b in combinations(samples[1:], 2)])
        digits = _digits(samples[0], way)
        figures = [_figures(each, way, digits) for each in samples]
        yield Row(
            [f"{heading}, {'mean (SD)' if way == 'mean' else 'median (Q1, Q3)'}", *figures, *smd]
        )
    if not known.all():
        gaps = [_share(np.count_nonzero(~known[rows]), len(rows)) for rows in groups]
        yield Row(["(missing)", *gaps], indent=True)


def _suited(values: Floats) -> str:
    if np.isin(values, (0, 1)).all():
        return "counts"
    centred = values - values.mean()
    return "median" if abs(np.mean(centred**3)) > _MOST_SKEW * centred.std() ** 3 else "mean"


def _digits(values: Floats, way: str) -> int:
    """Enough decimals for two figures of the spread, and at least one below 100."""
    spread = float(values.std()) if len(values) and np.ptp(values) else 1.0
    if way == "median" and not (values % 1).any():
        return int(spread < 10)  # Whole numbers have quartiles that need fewer.
    return 0 if spread >= 100 else min(max(1, 1 - math.floor(math.log10(spread))), 15)


def _figures(values: Floats, way: str, digits: int) -> Cell:
    if not len(values):
        return absent()
    if way == "mean":
        spread = values.std(ddof=1) if len(values) > 1 else None
        return Statistic.of(number(values.mean(), digits=digits), number(spread, digits=digits))
    quartiles = np.quantile(values, [0.25, 0.5, 0.75])
    if way == "date":
        low, middle, high = np.datetime_as_string(as_dates(quartiles), "D").tolist()
        return f"{middle} ({low}, {high})"
    low, middle, high = (number(each, digits=digits) for each in quartiles)
    return Statistic.of(middle, Interval(low, high))


def _share(part: int | np.integer, whole: int) -> Cell:
    return Statistic.of(count(int(part)), percent(int(part) / whole if whole else None))


def _averaged(differences: list[float]) -> list[Cell]:
    return [number(float(np.mean(differences)))] if differences else []


def _between_means(first: Floats, second: Floats) -> float:
    if min(len(first), len(second)) < 2:
        return math.nan
    if not (np.ptp(first) or np.ptp(second)):
        return 0.0 if first[0] == second[0] else math.inf
    variance = (first.var(ddof=1) + second.var(ddof=1)) / 2
    return float(abs(first.mean() - second.mean()) / np.sqrt(variance))


def _between_shares(first: np.ndarray, second: np.ndarray) -> float:
    """Yang and Dalton's Mahalanobis distance, in a closed form that needs no matrix."""
    if not (first.any() and second.any()):
        return math.nan
    if not (first * second).any():
        return math.inf
    present = first + second > 0
    p, q = first[present] / first.sum(), second[present] / second.sum()
    return math.sqrt(np.sum((p - q) ** 2 / (p + q)) / np.sum(p * q / (p + q)))
