"""Comparisons between the values of a column: on the link's scale, or of standardised means."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from glmkit import limits
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.inference.averages import Average, Population, link, mean_in_range
from glmkit.inference.choices import Inference
from glmkit.inference.coefficients import as_ratio, ratio_of
from glmkit.inference.estimates import Estimates, Tests
from glmkit.inference.means import Grid, classes_of, estimates_of
from glmkit.messages import say


@dataclass(frozen=True)
class Comparison:
    """The options of `Model.contrast` that say what is compared, and how."""

    pairs: bool = False
    measure: str = "link"
    adjust: str | None = None

    def __post_init__(self) -> None:
        if self.pairs not in (True, False):
            raise GlmkitError(f"pairs is {self.pairs!r}. Give True or False.")
        if self.measure not in ("link", "difference", "ratio"):
            raise GlmkitError(f"measure is {self.measure!r}. Give 'link', 'difference' or 'ratio'.")
        if self.adjust not in (None, "tukey", "holm"):
            raise GlmkitError(
                f"adjust is {self.adjust!r}. Give 'tukey' or 'holm', or leave it out."
            )
        if self.adjust == "tukey" and not self.pairs:
            raise GlmkitError(
                say("Tukey's adjustment is for all pairs. Give {pairs=True}, or {adjust='holm'}.")
            )


def contrast_frame(
    record: Record, column: str, by: str | None, values: Any, how: Comparison, asked: Inference
) -> pd.DataFrame:
    """Each value of a column against the first, or against every earlier one."""
    grid = Grid.of(Population.of(record, say("{contrast()}")), column, by, values, (0.25, 0.75))
    texts, on_link = grid.column.texts, how.measure == "link"
    pairs = _pairs(grid, how)
    cells = grid.averages(link if on_link else mean_in_range)
    if how.measure == "ratio":
        cells = [[_logged(cell) for cell in group] for group in cells]
    found = [grid.population.weighed([x[j], x[i]], [1, -1]) for x in cells for i, j in pairs]
    joined = Average(*(np.concatenate(each) for each in zip(*found, strict=True)))
    estimates = estimates_of(record, joined, asked)
    places = np.arange(len(joined.values)).reshape(len(cells), len(pairs), -1)
    tests = _adjusted(estimates, places, len(texts), how.adjust, asked.level)

    is_ratio = how.measure == "ratio" or (on_link and ratio_of(record) is not None)
    shown = as_ratio if is_ratio else np.asarray
    figures: dict[str, Any] = {"estimate": shown(estimates.values), "std_error": estimates.errors}
    figures |= {
        "p_value": tests.p_value,
        "conf_low": shown(tests.low),
        "conf_high": shown(tests.high),
    }
    if grid.by:
        leading = places[:, : len(texts) - 1].reshape(len(cells), -1)
        figures["p_interaction"] = _same_in_all(estimates, leading) if _interact(grid) else np.nan
    names = [f"{texts[j]} vs {texts[i]}" for i, j in pairs]
    return grid.frame(
        "contrast", names, record.equations if on_link else classes_of(record), figures
    )


def _pairs(grid: Grid, how: Comparison) -> list[tuple[int, int]]:
    name, count = grid.column.variable.name, len(grid.column.values)
    if count < 2:
        raise GlmkitError(say("A contrast needs two values of {}. Give {values=}.", repr(name)))
    if grid.by and how.measure == "link" and not _interact(grid):
        raise GlmkitError(
            f"No term holds both {name!r} and {grid.by.variable.name!r}, so the model takes this "
            "contrast to be the same in every subgroup.",
            say("Add their interaction, or leave out {by=}."),
        )
    pairs = list(combinations(range(count), 2))[: None if how.pairs else count - 1]
    if (total := len(pairs) * len(grid.groups)) > limits.MEANS:
        raise limits.LimitError(
            f"That is {total:,} contrasts, and the limit is {limits.MEANS:,}.",
            say("Choose some levels with {values=}."),
        )
    return pairs


def _interact(grid: Grid) -> bool:
    """Whether some term reads both of a grid's columns."""
    terms = grid.population.record.recipe.terms
    reads = [{name for v in term.variables for name in v.expression.inputs} for term in terms]
    first, second = (set(x.variable.expression.inputs) for x in (grid.column, grid.by) if x)
    return any(names & first and names & second for names in reads)


def _logged(cell: Average) -> Average:
    if (cell.values <= 0).any():
        raise GlmkitError(
            say("A ratio needs means above zero, and one is not. Use {measure='difference'}.")
        )
    return Average(np.log(cell.values), cell.gradients / cell.values[:, None])


def _adjusted(
    estimates: Estimates, places: Any, means: int, adjust: str | None, level: float
) -> Tests:
    """`places` is by group, contrast and outcome. Each group and outcome is a family of tests."""
    count = places.shape[1]
    if adjust is None or count == 1:
        return estimates.tests(level)
    if adjust == "tukey":
        return _tukey(estimates, means, level)
    # Holm's steps give no intervals, so those are Bonferroni's.
    tests = estimates.tests(1 - (1 - level) / count)
    ranked = np.take_along_axis(places, tests.p_value[places].argsort(axis=1), axis=1)
    stepped = tests.p_value[ranked] * np.arange(count, 0, -1)[:, None]
    tests.p_value[ranked] = np.maximum.accumulate(stepped, axis=1).clip(max=1)
    return tests


def _tukey(estimates: Estimates, means: int, level: float) -> Tests:
    from scipy.stats import studentized_range

    if estimates.event is not None:
        raise GlmkitError(
            say("Tukey's adjustment cannot allow for a search. Use {adjust='holm'}, which does.")
        )
    statistic, df = estimates.values / estimates.errors, estimates.least_df
    p_value = studentized_range.sf(np.abs(statistic) * np.sqrt(2), means, df)
    reach = estimates.errors * studentized_range.ppf(level, means, df) / np.sqrt(2)
    return Tests(statistic, p_value, estimates.values - reach, estimates.values + reach)


def _same_in_all(estimates: Estimates, places: Any) -> float:
    """The p-value for contrasts that are equal in every group. `places` has a row for each."""
    unit = np.eye(len(estimates.values))
    weights = np.concatenate([unit[:0], *(unit[row] - unit[places[0]] for row in places[1:])])
    if not (len(weights) and np.isfinite(estimates.errors).all()):
        return np.nan
    # Some differences may follow from the others, as along a straight line. Those add nothing.
    sizes = (np.abs(weights) @ estimates.errors).clip(1e-300)[:, None]
    triangle, order = linalg.qr((weights @ estimates.root / sizes).T, mode="r", pivoting=True)
    weights = weights[order[: np.count_nonzero(np.abs(triangle.diagonal()) > 1e-6)]]
    return estimates.combined(weights @ estimates.values, weights).joint_test()[1]
