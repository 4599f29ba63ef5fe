"""Average marginal effects: change one column, whatever terms read it, and predict."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from glmkit.design import Variable
from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.formula.expressions import COMPARISONS, Expression
from glmkit.inference.averages import Average, Population
from glmkit.inference.choices import Inference
from glmkit.inference.estimates import Estimates
from glmkit.inference.settings import readers_of, subjects
from glmkit.inference.tidy import figure_columns
from glmkit.labels import spelling
from glmkit.messages import say

_STEP = 1e-5
_JUMPS = {*COMPARISONS, "%", "%%", "//", "%/%", "round", "floor", "ceil", "sign"}


def effect_frame(record: Record, asked: Inference) -> pd.DataFrame:
    """The effect of each column that a model's terms read."""
    purpose, response = say("{marginal_effects()}"), record.recipe.response
    population = Population.of(record, purpose)
    coefficients = Estimates.of(record, asked, to_combine=purpose)
    outcomes = response.classes if record.family.for_classes else (response.name,)
    names: list[tuple[str, str, object]] = []
    values, gradients = [np.zeros(0)], [np.zeros((0, len(coefficients.values)))]
    for variable in subjects(population):
        known = np.nan if population.separates(variable) else 1.0
        for contrast, effect in (_of_factor if variable.levels else _of_number)(
            population.having(variable.expression.needs), variable
        ):
            names += [(variable.name, contrast, outcome) for outcome in outcomes or ()]
            values.append(known * effect.values)
            gradients.append(effect.gradients)
    effects = coefficients.combined(np.concatenate(values), np.concatenate(gradients), names)
    frame = pd.DataFrame(names, columns=["term", "contrast", "outcome"])
    outcome = frame.pop("outcome")
    return frame.assign(**figure_columns(effects, effects.tests(asked.level)), outcome=outcome)


def _of_factor(population: Population, factor: Variable) -> Iterator[tuple[str, Average]]:
    reference, *others = (population.average(changes) for changes in population.at_levels(factor))
    for level, other in zip((factor.levels or ())[1:], others, strict=True):
        contrast = f"{spelling(level)} vs {spelling(factor.reference)}"
        yield contrast, population.weighed([other, reference], [1, -1])


def _of_number(population: Population, variable: Variable) -> Iterator[tuple[str, Average]]:
    recipe, name = population.record.recipe, variable.expression.value
    x = recipe.calculator.numbers(variable.expression, population.cells).astype(np.float64)
    for contrast, before, after in _moves(population, name, x):
        # A move fails where it takes a row out of a term's domain, as below 0 for sqrt.
        with suppress(GlmkitError):
            ends = [
                population.average({name: end}, 1 / (after - before)) for end in (after, before)
            ]
            yield contrast, population.weighed(ends, [1, -1])
            return
    yield "+1", population.weighed([population.average({})], [np.nan])


def _moves(population: Population, name: str, x: Floats) -> Iterator[tuple[str, Floats, Floats]]:
    """The ways to change a number, the most natural first."""
    if np.isin(x, (0, 1)).all():
        yield "1 vs 0", np.zeros(len(x)), np.ones(len(x))
    readers = [node for node in readers_of(population, name) if not node.core.calls("is.na")]
    parts = [part for node in readers for part in node.walk() if name in part.inputs]
    in_factor = any(
        v.levels and v.expression in readers for v in population.record.recipe.variables
    )
    if not (in_factor or any(map(_jumps, parts))):
        step = np.full(len(x), _STEP * (x.std() or 1.0))
        if x.min() > 0 and any(node.kind != "column" for node in readers):
            step = np.minimum(step, 1e-4 * x)  # to stay where a logarithm is defined
        yield "slope", x - step, x + step
    yield "+1", x, x + 1


def _jumps(node: Expression) -> bool:
    operators = node.value if node.kind == "chain" else [node.value] * (node.kind == "call")
    return not _JUMPS.isdisjoint(operators)
