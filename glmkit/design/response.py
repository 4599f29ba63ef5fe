"""The response: what it is, and its values as the engine takes them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmkit.data.cells import Cells
from glmkit.design.levels import Matcher
from glmkit.engine.arrays import Floats
from glmkit.families import Family
from glmkit.formula.calculator import Calculator
from glmkit.formula.expressions import Expression
from glmkit.labels import Level


@dataclass(frozen=True)
class Response:
    """`classes` are the user's own labels, with a binomial's event last, or None for numbers.

    `successes` says that the values are counts out of trials. `whole` says that the numbers are
    all integers. `mean` is unweighted: for a binomial the share of events, and None for more
    classes.
    """

    expression: Expression
    family: Family
    guessed: bool
    classes: tuple[Level, ...] | None
    successes: bool
    whole: bool
    mean: float | None

    @property
    def name(self) -> str:
        return self.expression.label

    @property
    def event(self) -> Level | None:
        return self.classes[-1] if self.classes and self.family.for_events else None

    @property
    def has_likelihood(self) -> bool:
        """Not under a quasi family, nor for counts that are not whole."""
        return not self.family.is_quasi and (self.whole or not self.family.for_counts)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.classes or ())

    def values(self, calculator: Calculator, cells: Cells, trials: Floats | None) -> Floats:
        node = outcome_of(self.expression)
        if self.classes:
            codes = self.matcher.known_codes(calculator.labels(node, cells), self.name, cells)
            return codes.astype(np.float64)
        y = np.asarray(calculator.numbers(node, cells), dtype=np.float64)
        for holds, advice, of_trials in self.family.rules(y, trials, self.successes):
            cells.require(holds, *((trials, "trials") if of_trials else (y, node.label)), advice)
        return y / trials if self.successes and trials is not None else y


def outcome_of(response: Expression) -> Expression:
    """The successes of cbind(successes, failures), and otherwise the response itself."""
    return response.parts[0] if response.calls("cbind") else response
