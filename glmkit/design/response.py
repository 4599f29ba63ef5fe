"""The response: what it is, and its values as the engine takes them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from glmkit.data.cells import Cells
from glmkit.design.levels import Matcher
from glmkit.design.roles import BINOMIAL, COUNTS
from glmkit.engine.arrays import Floats
from glmkit.families import Family, family_named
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
    family: str
    link: str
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
        return self.classes[-1] if self.classes and self.family in BINOMIAL else None

    @property
    def is_quasi(self) -> bool:
        return self.family.startswith("quasi-")

    @property
    def has_likelihood(self) -> bool:
        """Not under a quasi family, nor for counts that are not whole."""
        return not self.is_quasi and (self.whole or self.family not in COUNTS)

    @property
    def suits_firth(self) -> bool:
        return (self.family, self.link) in (("binomial", "logit"), ("poisson", "log"))

    def engine_family(self, theta: float | None = None) -> Family:
        return family_named(self.family, self.link, len(self.classes or ()), theta)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.classes or ())

    def values(self, calculator: Calculator, cells: Cells, trials: Floats | None) -> Floats:
        node = outcome_of(self.expression)
        if self.classes:
            codes = self.matcher.known_codes(calculator.labels(node, cells), self.name, cells)
            return codes.astype(np.float64)
        y = np.asarray(calculator.numbers(node, cells), dtype=np.float64)
        if self.family in COUNTS:
            rule = f"The {self.family} family takes no negative count. Correct it, or use gaussian."
            cells.require(y >= 0, y, node.label, rule)
        elif self.family == "gamma":
            rule = "The gamma family takes only positive values. Try quasi-poisson or gaussian."
            cells.require(y > 0, y, node.label, rule)
        elif self.successes and trials is not None:
            rule = "Successes must be from 0 to the number of trials. Correct it."
            cells.require((y >= 0) & (y <= trials), y, node.label, rule)
            if self.family == "binomial":
                rule = "Successes must be whole numbers. Correct it, or use quasi-binomial."
                cells.require(_is_whole(y), y, node.label, rule)
            y = y / trials
        elif self.family in BINOMIAL:
            rule = (
                "A binomial response is two values, a proportion from 0 to 1, or whole numbers "
                "of successes with trials=. Correct it, or choose another family."
            )
            cells.require((y >= 0) & (y <= 1), y, node.label, rule)
        if trials is not None and self.family == "binomial":
            rule = "Trials must be whole numbers. Correct it, or use quasi-binomial."
            cells.require(_is_whole(trials), trials, "trials", rule)
        return y


def outcome_of(response: Expression) -> Expression:
    """The successes of cbind(successes, failures), and otherwise the response itself."""
    return response.parts[0] if response.calls("cbind") else response


def _is_whole(values: Floats) -> np.ndarray:
    return np.abs(values - np.rint(values)) <= 1e-9 * np.maximum(values, 1)
