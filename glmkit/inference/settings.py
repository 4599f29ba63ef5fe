"""What in a model's rows can be changed, and the values to set it to."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells
from glmkit.data.columns import as_dates
from glmkit.data.gap_marks import mark_of
from glmkit.design import Variable
from glmkit.design.roles import column_name
from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.formula.calculator import unwrapped
from glmkit.formula.expressions import Expression, column
from glmkit.inference.averages import Population
from glmkit.labels import plain, spelling
from glmkit.messages import say
from glmkit.wording import listed, nearest, shown

QUARTILES = (0.25, 0.5, 0.75)


class Settings(NamedTuple):
    """Some values of a variable, each with the changes that give it to every row."""

    variable: Variable
    values: list[Any]
    changes: list[dict[str, Any]]

    @classmethod
    def of(
        cls, population: Population, name: str, values: Any, shares: Sequence[float] = QUARTILES
    ) -> Settings:
        """Without `values`: every level, or a number's quantiles at `shares`."""
        variable = _named(population, column_name(name, "A comparison"), values is not None)
        if values is not None:
            values = list(values) if pd.api.types.is_list_like(values) else [values]
            if not values or not all(map(pd.api.types.is_scalar, values)) or pd.isna(values).any():
                raise GlmkitError(say("{values} takes a list of levels or numbers, with no gaps."))
        if variable.levels:
            every, find = population.at_levels(variable), variable.matcher.chosen
            codes = [find(x, "One value", variable.name) for x in values or variable.levels]
            found = cls(variable, [variable.levels[k] for k in codes], [every[k] for k in codes])
        else:
            found = _of_number(population, variable, values, shares)
        if len(set(found.values)) < len(found.values):
            raise GlmkitError(say("{values} holds a value twice. Give each once."))
        # A row that is given a value no longer has a gap there.
        gaps, inputs = population.record.recipe.gaps, variable.expression.inputs
        flags = {k: np.zeros(1) for k, x in (gaps.flags if gaps else {}).items() if x in inputs}
        marks = (mark_of(x) for x in variable.expression.needs)
        flags |= {mark: np.zeros(1) for mark in marks if mark in population.frame}
        return found._replace(changes=[changes | flags for changes in found.changes])

    @property
    def numbers(self) -> Floats:
        """The values of a number, or of a date in days."""
        return np.concatenate([each[self.variable.expression.value] for each in self.changes])

    @property
    def texts(self) -> list[str]:
        """The values as they are written."""
        return [
            str(x).removesuffix(" 00:00:00") if isinstance(x, pd.Timestamp) else spelling(x)
            for x in self.values
        ]


def subjects(population: Population) -> list[Variable]:
    """What to change in turn: a column, or a factor like `I(age > 30)` that alone reads its own."""
    recipe, found = population.record.recipe, {}
    for name in dict.fromkeys(x for v in recipe.variables for x in v.expression.inputs):
        factors = [v for v in recipe.variables if v.levels and name in v.expression.inputs]
        whole = [v for v in factors if unwrapped(v.expression).kind == "column"]
        alone = [
            v
            for v in factors
            if all(len(readers_of(population, x)) == 1 for x in v.expression.inputs)
        ]
        subject = (whole or alone or [_as_variable(population, name)])[0]
        found[subject.expression.key] = subject
        if mark_of(name) in population.frame:
            found |= {v.expression.key: v for v in factors if v.expression.calls("is.na")}
    return list(found.values())


def readers_of(population: Population, name: str) -> list[Expression]:
    """The variables, offsets and exposure that read a column."""
    recipe = population.record.recipe
    nodes = [*(variable.expression for variable in recipe.variables), *recipe.all_offsets]
    nodes += [column(recipe.exposure)] if recipe.exposure else []
    return [node for node in nodes if name in node.inputs]


def _as_variable(population: Population, name: str) -> Variable:
    """A number, or a factor if the column holds labels."""
    population = population.having([name])
    held = population.cells.column(name)
    with suppress(GlmkitError):
        if held.storage != "category":
            population.record.recipe.calculator.numbers(column(name), population.cells)
            return Variable(column(name))
    levels = [held.labels[code] for code in np.unique(held.values)]
    return Variable(
        column(name), tuple(levels if held.storage == "category" else sorted(levels, key=spelling))
    )


def _named(population: Population, name: str, has_values: bool) -> Variable:
    recipe, every = population.record.recipe, subjects(population)
    known = {variable.name: variable for variable in every}
    readers = [variable for variable in every if name in variable.expression.inputs]
    if name == recipe.exposure:
        raise GlmkitError(f"{name!r} is the exposure, and means are for one unit of it.")
    if name in known:
        return known[name]
    if not readers:
        searched = say("To hold it in a search, give {keep=}.") * bool(
            population.record.search_history
        )
        raise GlmkitError(
            f"No term of the model reads {shown(name)}.",
            nearest(name, known) * bool(known),
            searched,
        )
    # A column that is only read as `cut(age, ...)` takes that factor's levels by default.
    if not has_values and readers[0].expression.inputs == (name,):
        return readers[0]
    return _as_variable(population, name)


def _of_number(
    population: Population, variable: Variable, values: list[Any] | None, shares: Sequence[float]
) -> Settings:
    calculator, name = population.record.recipe.calculator, variable.expression.value
    if values is None:
        points = _quantiles(population, variable, shares)
    else:
        try:
            points = calculator.numbers(column(name), Cells(pd.DataFrame({name: values})))
        except GlmkitError:
            kind = "dates" if name in calculator.dates else "finite numbers"
            given = listed(map(plain, values))
            raise GlmkitError(f"The values of {name!r} must be {kind}, not {given}.") from None
    changes = [{name: np.array([x], dtype=np.float64)} for x in points]
    if name in calculator.dates:
        return Settings(variable, list(pd.DatetimeIndex(as_dates(points)).round("ms")), changes)
    return Settings(variable, [plain(x) for x in points], changes)


def _quantiles(population: Population, variable: Variable, shares: Sequence[float]) -> Floats:
    """Values that occur, by weight. Where they all tie, the least and the greatest."""
    population = population.having(variable.expression.needs)
    x = population.record.recipe.calculator.numbers(variable.expression, population.cells)
    # The nudge keeps rounding in the sums of weights from deciding a tie.
    nudged = np.clip(np.subtract(shares, 1e-9), 0, 1)
    found = np.unique(np.quantile(x, nudged, weights=population.shares, method="inverted_cdf"))
    return found if len(found) > 1 else np.unique([x.min(), x.max()])
