"""Standardised means at each value of one column, or of two."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from glmkit import limits
from glmkit.engine.arrays import Floats
from glmkit.engine.links import LINKS
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.inference.averages import Average, Population, Prediction, link, mean_in_range
from glmkit.inference.choices import Inference, why_no_errors
from glmkit.inference.estimates import Estimates
from glmkit.inference.settings import QUARTILES, Settings
from glmkit.messages import say
from glmkit.wording import listed

# By the range of a mean, the scale on which its interval stays in that range.
_SCALES: dict[tuple[float, float], str] = {(0, 1): "logit", (0, np.inf): "log"}


@dataclass(frozen=True)
class Grid:
    """Each value of a column, at each value of any second column."""

    population: Population
    column: Settings
    by: Settings | None

    @classmethod
    def of(
        cls,
        population: Population,
        column: str,
        by: str | None,
        values: Any,
        shares: Sequence[float] = QUARTILES,
    ) -> Grid:
        """The grid that a user asks for."""
        given = values if isinstance(values, Mapping) else {column: values}
        if others := [name for name in given if name not in (column, by)]:
            raise GlmkitError(say("{values} names {}, which is not being set.", listed(others)))
        first = Settings.of(population, column, given.get(column), shares)
        second = None if by is None else Settings.of(population, by, given.get(by))
        if second and first.changes[0].keys() & second.changes[0].keys():
            raise GlmkitError(say("{by} must be another column than {}.", repr(column)))
        grid = cls(population, first, second)
        if (count := len(first.values) * len(grid.groups)) > limits.MEANS:
            raise limits.LimitError(
                f"That is {count:,} means, and the limit is {limits.MEANS:,}.",
                say("Choose some with {values=}."),
            )
        return grid

    @property
    def groups(self) -> list[dict[str, Any]]:
        """The changes that make each value of `by`."""
        return self.by.changes if self.by else [{}]

    def averages(self, prediction: Prediction = mean_in_range) -> list[list[Average]]:
        """For each group, the average at each value. With an exposure, means are rates."""
        population, exposure = self.population, self.population.record.recipe.exposure
        scale = 1.0
        if exposure is not None and prediction is mean_in_range:
            scale /= population.cells.numbers(exposure) @ population.shares
        separated = any(population.separates(x.variable) for x in (self.column, self.by) if x)

        def average(changes: dict[str, Any]) -> Average:
            # Under separation, only a setting that needs none of the lost coefficients has a mean.
            lost = population.record.fit.undetermined
            unknown = separated and population.average(changes, 1.0, link).gradients[:, lost].any()
            return population.average(changes, np.nan if unknown else scale, prediction)

        return [[average(x | group) for x in self.column.changes] for group in self.groups]

    def means(self, asked: Inference) -> dict[str, Floats]:
        """The figures of `Model.means`, by group, then by value, and then by outcome."""
        record = self.population.record
        cells = [self.population.weighed([x], [1]) for each in self.averages() for x in each]
        values, gradients = (np.concatenate(each) for each in zip(*cells, strict=True))
        scale = LINKS[_SCALES.get(record.family.mean_range, "identity")]
        with np.errstate(all="ignore"):
            centre = scale.predictor(values)
            slope = scale.derivative(centre)
            found = estimates_of(record, Average(centre, gradients / slope[:, None]), asked)
            tests = found.tests(asked.level)
            ends = {"conf_low": scale.mean(tests.low), "conf_high": scale.mean(tests.high)}
        return {"estimate": values, "std_error": found.errors * slope, **ends}

    def frame(
        self, name: str, rows: Sequence[Any], outcomes: Sequence[Any], figures: dict[str, Any]
    ) -> pd.DataFrame:
        """Figures in the order of `means`, with what they are for."""
        keys = product(self.by.values if self.by else [None], rows, outcomes or [None])
        groups, firsts, classes = zip(*keys, strict=True)
        figures = figures | ({"outcome": classes} if outcomes else {})
        leading: dict[str, Any] = {}
        for title, cells in [
            (name, firsts),
            *([(self.by.variable.name, groups)] if self.by else []),
        ]:
            leading[title + "_" * (title in figures or title in leading)] = cells
        return pd.DataFrame(leading | figures)


def mean_frame(
    record: Record, column: str, by: str | None, values: Any, asked: Inference
) -> pd.DataFrame:
    """Standardised means."""
    grid = Grid.of(Population.of(record, say("{means()}")), column, by, values)
    name, values = grid.column.variable.name, grid.column.values
    return grid.frame(name, values, classes_of(record), grid.means(asked))


def classes_of(record: Record) -> Sequence[Any]:
    """The classes that each have a mean. Empty where there is one mean."""
    return (record.family.for_classes and record.recipe.response.classes) or ()


def has_joint_errors(record: Record) -> bool:
    """Whether a function of several coefficients has an interval."""
    return record.family.is_joint and not (record.mixture or why_no_errors(record))


def estimates_of(record: Record, found: Average, asked: Inference) -> Estimates:
    """With delta-method errors, or with NaN for them where the model has none and none is asked."""
    if has_joint_errors(record) or asked != Inference(asked.level):
        coefficients = Estimates.of(record, asked, to_combine="An interval for a mean or contrast")
        return coefficients.combined(*found)
    unknown = found.values * np.nan
    return Estimates(range(len(unknown)), found.values, unknown, unknown[:, None])
