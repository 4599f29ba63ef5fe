"""Where the probability of the event reaches a threshold."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from glmkit.data.summaries import Spread
from glmkit.design import Recipe
from glmkit.engine.arrays import Floats
from glmkit.engine.links import LINKS
from glmkit.errors import GlmkitError
from glmkit.fitting.classes import is_two_class
from glmkit.fitting.prediction import linear_predictor
from glmkit.fitting.record import Record
from glmkit.formula.arguments import arguments, columns_read
from glmkit.formula.calculator import unwrapped
from glmkit.formula.expressions import Expression
from glmkit.formula.transforms import SCALINGS
from glmkit.messages import say
from glmkit.wording import listed

# A step this long measures a slope to full precision, wherever the column is centred.
_FAR = 2.0**100
_SEARCHED_POINTS = 4_097


@dataclass(frozen=True)
class Line:
    """A straight decision boundary: column `y` is `intercept` + `slope` × column `x`.

    `Model.decision_boundary` returns one. Call it on values of x for those of y.
    """

    x: str
    y: str
    intercept: float
    slope: float
    event_above: bool  # whether the event is predicted where y is larger

    def __call__(self, x: ArrayLike) -> Floats:
        """The boundary's height.

        Args:
            x: One or more values of column `x`.

        Returns:
            The values of column `y`, in the shape of `x`.
        """
        return np.multiply(x, self.slope) + self.intercept

    def __str__(self) -> str:
        sign = "-" if self.slope < 0 else "+"
        return f"{self.y} = {self.intercept:.6g} {sign} {abs(self.slope):.6g} × {self.x}"


def decision_boundary(record: Record, threshold: float = 0.5) -> float | Line:
    """A value of the one predictor, or the line in the plane of two, in the columns' own units."""
    _check(record)
    level, names = boundary_level(record, threshold), record.recipe.predictors

    def excess(points: Floats) -> Floats:
        frame = pd.DataFrame(points.reshape(len(points), -1), columns=list(names))
        return linear_predictor(record, record.recipe.encode(frame, response=False)[0]) - level

    if not _is_straight(record.recipe):
        return _only_crossing(record, excess, threshold)
    origin, *ends = excess(np.vstack([np.zeros(len(names)), _FAR * np.eye(len(names))]))
    slopes = [float(end - origin) / _FAR for end in ends]
    if slopes[-1] == 0:
        raise GlmkitError(
            f"{names[-1]!r} has no effect of its own in this model, so no value of it is a "
            "boundary. Leave it out of the formula."
        )
    value = float(-origin / slopes[-1])
    if len(names) == 1:
        return value
    return Line(names[0], names[1], value, -slopes[0] / slopes[1], slopes[1] > 0)


def boundary_level(record: Record, threshold: float) -> float:
    """The linear predictor at which the mean is `threshold`."""
    if not (isinstance(threshold, Real) and 0 < threshold < 1):
        raise GlmkitError(
            say("{threshold} is {}. Give a probability between 0 and 1.", repr(threshold))
        )
    return float(LINKS[record.family.link].predictor(np.array(float(threshold))))


def numeric_predictors(recipe: Recipe) -> list[str]:
    """The columns that may take values between those seen."""
    factors = (v.expression for v in recipe.variables if v.levels)
    labels = {name for x in factors if not unwrapped(x).is_logical for name in columns_read(x)}
    return [name for name in recipe.predictors if name not in labels]


def crossings(function: Callable[[Floats], Floats], low: float, high: float) -> Floats:
    """Where a function changes sign between two values."""
    grid = np.linspace(low, high, _SEARCHED_POINTS)
    above = function(grid) >= 0
    places = np.flatnonzero(above[1:] != above[:-1])
    left, right = grid[places], grid[places + 1]
    for _ in range(53 if len(places) else 0):
        middle = (left + right) / 2
        same = (function(middle) >= 0) == above[places]
        left, right = np.where(same, middle, left), np.where(same, right, middle)
    return right


def _check(record: Record) -> None:
    record.require_one_model("A decision boundary")
    recipe = record.recipe
    if record.family.for_classes:
        raise GlmkitError(
            say("Several classes have no one boundary. See {plots.decision_regions()}.")
        )
    if not is_two_class(record):
        raise GlmkitError(
            f"A decision boundary needs an outcome of two classes, and this is a "
            f"{record.family.name} model of {recipe.response.name!r}. Fit a binomial model."
        )
    names = recipe.predictors
    if not 1 <= len(names) <= 2:
        raise GlmkitError(
            f"A decision boundary needs one or two predictors, and this model has {len(names)}.",
            say("Use {classify()}, or fit a model of one or two."),
        )
    numeric = set(numeric_predictors(recipe)) - set(recipe.calculator.dates)
    if others := [name for name in names if name not in numeric]:
        raise GlmkitError(
            f"A decision boundary needs numeric predictors, not {listed(others)}.",
            say("Use {classify()}."),
        )
    if record.fit.separated:
        raise GlmkitError(
            "The classes are separated, so the data does not fix one boundary.",
            say("Fit with {penalty=Firth()} or {penalty=Ridge(1.0)}."),
        )


def _only_crossing(record: Record, excess: Callable[[Floats], Floats], threshold: float) -> float:
    name, *others = record.recipe.predictors
    if others:
        raise GlmkitError(
            "This model's boundary is not a straight line.",
            say("Draw it with {plots.decision_regions()}."),
        )
    design = record.rows_for("The boundary of a curved model")
    spread = design.scan(lambda cells, _: Spread.of(cells.numbers(name).astype(np.float64)))
    assert spread is not None
    found = crossings(excess, spread.low, spread.high)
    if len(found) != 1:
        values = listed(float(f"{value:.6g}") for value in found)
        what = (
            f"crosses {threshold:g} at {values}" if len(found) else f"never crosses {threshold:g}"
        )
        raise GlmkitError(
            f"For {name!r} from {spread.low:g} to {spread.high:g} the probability {what}, so there "
            "is no one boundary.",
            say("See {plots.fitted_curve()}."),
        )
    return float(found[0])


def _is_straight(recipe: Recipe) -> bool:
    products = [[v.expression for v in term.variables] for term in recipe.terms]
    products += [[node] for node in recipe.all_offsets]
    return all(sum(map(_degree, product)) <= 1 for product in products)


def _degree(node: Expression) -> float:
    """As a polynomial in the columns; infinite for any other function of them."""
    node = node.core
    if not node.inputs or node.kind == "column":
        return len(node.inputs)
    if node.calls(*SCALINGS):
        return _degree(arguments(node).operands[0])
    if node.kind not in ("prefix", "chain"):
        return math.inf
    degrees, operators = [_degree(part) for part in node.parts], set(node.value)
    if operators <= {"+", "-"}:
        return max(degrees)
    divisors = [d for symbol, d in zip(node.value, degrees[1:], strict=False) if symbol == "/"]
    return sum(degrees) if operators <= {"*", "/"} and not any(divisors) else math.inf
