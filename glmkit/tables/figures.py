"""The figures that a table or a plot shows on each line."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import nan
from typing import Literal, NamedTuple

import numpy as np

from glmkit.fitting.record import Record
from glmkit.inference.choices import Inference, why_no_errors
from glmkit.inference.coefficients import Coefficients, as_ratio, infer
from glmkit.inference.estimates import Estimates
from glmkit.inference.tallies import is_curve
from glmkit.tables.lines import Group, Line
from glmkit.tables.rounding import Cell, Interval, Number, absent, coefficient, estimate


class LineFigures(NamedTuple):
    """On the link's scale. `words` stand in for an estimate that there is not."""

    value: float = nan
    low: float = nan
    high: float = nan
    error: float = nan
    p_value: float = nan
    words: str = ""

    def cells(self, *, ratio: bool, digits: int) -> tuple[Number, Cell, Interval | Literal[""]]:
        """The estimate, its error and its interval."""
        if self.words in ("Reference", "aliased"):
            return absent(self.words), "", ""
        value, error, limits = coefficient(self.value, self.error, self.low, self.high, digits)
        if ratio:
            value, limits = estimate(*as_ratio(self[:3]), digits=digits, ratio=True)
        return absent(self.words) if self.words else value, error, limits


@dataclass(frozen=True)
class Figures:
    """A model and its coefficients, read line by line."""

    record: Record
    found: Coefficients

    @classmethod
    def of_model(cls, record: Record, asked: Inference) -> Figures:
        """As a table for a paper has them."""
        return cls(record, infer(record, asked, may_profile=True))

    @cached_property
    def combinable(self) -> Estimates:
        """The estimates, with the digits that a sum over a curve's basis needs."""
        record, asked = self.record, self.found.asked
        has_curves = any(map(is_curve, record.recipe.variables))
        if not (has_curves and record.family.is_joint) or record.mixture or why_no_errors(record):
            return self.found.estimates
        asked = replace(asked, interval="wald") if self.found.method == "profile" else asked
        return Estimates.of(record, asked, to_combine="A curve's contrast")

    def of(self, line: Line, position: int = 0) -> LineFigures:
        """The figures of a line, for the class at that `position`."""
        record, estimates, tests = self.record, self.found.estimates, self.found.tests
        if not line.columns:
            return LineFigures(words="Reference")
        own = np.array(line.columns) * record.family.per_column + position
        if record.aliased[own].any():
            return LineFigures(words="aliased")
        at, words = own[0], "not estimable" * bool(record.fit.undetermined[own].any())
        if line.weights:
            value = estimates.values[own] @ line.weights
            # The interval of an average must hold the largest model's, which no sum can give.
            if words or record.mixture or np.isnan(estimates.errors[own]).any():
                return LineFigures(value, words=words)
            gradient = np.zeros((1, len(estimates.values)))
            gradient[0, own] = line.weights
            estimates = self.combinable.combined(np.array([value]), gradient)
            at, tests = 0, estimates.tests(self.found.asked.level)
        arrays = estimates.values, tests.low, tests.high, estimates.errors, tests.p_value
        return LineFigures._make([*(float(each[at]) for each in arrays), words])

    def curve_note(self, shown: Sequence[Group]) -> list[str]:
        """What the lines of any splines and polynomials are."""
        if any(not group.every_line for group in shown):
            return ["This model was saved without the quartiles at which to compare its curves."]
        if not any(line.weights for group in shown for line in group.lines):
            return []
        wald = ", with Wald intervals" * (self.found.method == "profile")
        return [f"Curves are compared at the quartiles of their columns{wald}."]
