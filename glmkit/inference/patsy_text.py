"""A design as plain patsy text and a frame, for the tools that build the columns again.

Those tools run the text afresh on each set of rows, with only `np` and patsy's own functions at
hand. So whatever a transform learnt is written out in numbers. Users' names and labels enter the
text only as identifiers and string literals.
"""

from __future__ import annotations

import keyword
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np
import pandas as pd
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from glmkit.design import Design, Recipe, Variable
from glmkit.design.response import outcome_of
from glmkit.design.terms import INTERCEPT
from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.formula import splines, transforms
from glmkit.formula.arguments import ONE_NUMBER, arguments, choices, label_test
from glmkit.formula.calculator import matches_exactly, unwrapped
from glmkit.formula.cuts import Cut
from glmkit.formula.expressions import Expression, column
from glmkit.messages import say

_OPERATORS = {"^": "**", "%%": "%", "%/%": "//"}
_CONNECTIVES = {"&": "np.logical_and({}, {})", "|": "np.logical_or({}, {})"}
_FUNCTIONS = {"pmin": "minimum", "pmax": "maximum", "ifelse": "where"} | {
    name: name for name in (*ONE_NUMBER, "power", "round")
}


def name(label: str) -> str:
    """A column as patsy code."""
    bare = label.isidentifier() and unicodedata.is_normalized("NFKC", label)
    reserved = keyword.iskeyword(label) or label in (INTERCEPT, "__debug__")
    return label if bare and not reserved else f"Q({_literal(label)})"


def _literal(value: object) -> str:
    # Tools split a formula at its tilde, even inside quotes.
    return repr(value).replace("~", r"\x7e")


def _check_writable(recipe: Recipe) -> None:
    trees = [recipe.response.expression, *(v.expression for v in recipe.variables), *recipe.offsets]
    readers = Counter(name for tree in trees for name in tree.inputs)
    # The frame holds a lumped column with its rare levels pooled, which suits no other reader.
    lumped = [v.expression for v in recipe.variables if v.is_lumped]
    shared = [x for x in lumped if unwrapped(x).kind != "column" or readers[x.inputs[0]] > 1]
    if unwritable := [tree for tree in trees if tree.gap_tests] + shared:
        raise GlmkitError(
            f"patsy has no form of {unwritable[0].text} for this model.",
            say("To have {.statsmodels}, compute it as a column."),
        )


@dataclass(frozen=True)
class PatsyText:
    """Writes the parts of a design's formula. The text is right for rows typed as in `frame`."""

    design: Design

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The rows used, with factors as categoricals in the model's order."""
        recipe, cells = self.design.recipe, self.design.cells
        frame = self.design.frame.set_axis(list(map(str, self.design.dataset.frame)), axis=1)
        outcome = Variable(outcome_of(recipe.response.expression), recipe.response.classes)
        factors = {unwrapped(v.expression): v for v in (outcome, *recipe.variables) if v.levels}
        nodes = [n for v in (outcome, *recipe.variables) for n in v.expression.walk()]
        compared = {unwrapped(found[0]) for node in nodes if (found := label_test(node))}
        _check_writable(recipe)
        for node in {part for part in nodes if part.kind == "column"}:
            storage = cells.column(node.value).storage
            if node in factors or node in compared:
                frame[node.value] = self._levels(node, factors.get(node))
            elif storage == "duration" or node.value in recipe.calculator.dates:
                microseconds = np.rint(recipe.calculator.numbers(node, cells) * 86_400e6)
                frame[node.value] = microseconds.astype(
                    "m8[us]" if storage == "duration" else "M8[us]"
                )
            else:
                numbers = recipe.calculator.numbers(node, cells)
                frame[node.value] = numbers.astype(float) if numbers.dtype.kind == "f" else numbers
        return frame

    def _levels(self, node: Expression, factor: Variable | None) -> pd.Categorical | np.ndarray:
        """Text as a categorical. Tools lose the categories of numbers, so those stay numbers."""
        found = self.design.recipe.calculator.labels(node, self.design.cells)
        levels = list(factor.levels or ()) if factor else found.labels
        codes = factor.matcher.codes(found) if factor else found.values
        values = pd.Categorical.from_codes(codes, levels)
        return values if any(isinstance(level, str) for level in levels) else np.asarray(values)

    def response(self) -> str:
        """The event as 0 or 1, successes and failures as two terms, or else the numbers."""
        recipe, response = self.design.recipe, self.design.recipe.response
        node = response.expression
        if node.calls("cbind"):
            return " + ".join(_term(self._numbers(part)) for part in node.parts)
        as_it_is = response.classes in (None, (0, 1)) and recipe.trials is None
        if as_it_is and self._type(node).kind in "iuf":
            return self._labels(node)
        if response.classes:
            outcome = f"(1.0 * ({self._labels(node)} == {_literal(response.event)}))"
        else:
            outcome = self._numbers(node)
        if recipe.trials is None:
            return _term(outcome)
        trials = self._numbers(column(recipe.trials))
        if response.classes or not response.successes:
            outcome = f"({outcome} * {trials})"
        return f"{_term(outcome)} + I({trials} - {outcome})"

    def variable(self, variable: Variable) -> str:
        """One factor of a term, in patsy's sense."""
        node, levels = variable.expression, variable.levels
        if node.calls(*transforms.BASES):
            return self._basis(node)
        code, held = self._labels(node), self._type(node)
        if not levels:
            return code if held.kind in "iuf" else _term(self._numbers(node))
        is_boolean = held.kind == "b" or unwrapped(node).is_logical
        own = (False, True) if is_boolean else tuple(getattr(held, "categories", ()))
        return _term(code) if levels == own else f"C({code}, levels={_literal(list(levels))})"

    def _type(self, node: Expression) -> np.dtype | pd.CategoricalDtype:
        node = unwrapped(node)
        return self.frame[node.value].dtype if node.kind == "column" else np.dtype(object)

    def _labels(self, node: Expression) -> str:
        node = unwrapped(node)
        if node.kind == "column" and self._type(node).kind not in "Mm":
            return name(node.value)
        if node.calls("cut"):
            cut, x = Cut.of(node), self._numbers(arguments(node)[0][0])
            codes = f"np.searchsorted({_floats(cut.breaks[1:-1])}, {x}, {cut.side!r})"
            return f"np.take({_literal(cut.labels)}, {codes})"
        return self._truth(node) if node.is_logical else self._numbers(node)

    def _numbers(self, node: Expression) -> str:
        """Code for floats. It is in brackets unless it is a name, a number or a call."""
        node = node.core
        if node.kind == "column":
            code, held = name(node.value), self._type(node)
            if held.kind in "Mm":
                length = f"({code} - np.datetime64(0, 'D'))" if held.kind == "M" else code
                return f"({length} / np.timedelta64(1, 'D'))"
            return code if held == np.float64 else f"np.float64({code})"
        if node.kind == "constant":
            return _floats(node.value)
        if node.is_logical:
            return f"(1.0 * {self._truth(node)})"
        if node.kind == "call":
            return self._call(node)
        return self._arithmetic(node)

    def _arithmetic(self, node: Expression) -> str:
        first, *rest = map(self._numbers, node.parts)
        if node.kind == "prefix":
            return f"({node.value}{first})"
        steps = (
            f" {_OPERATORS.get(s, s)} {part}" for s, part in zip(node.value, rest, strict=True)
        )
        return f"({first}{''.join(steps)})"

    def _truth(self, node: Expression) -> str:
        if node.kind == "prefix":
            return f"({self._numbers(node.parts[0])} == 0)"
        if connective := _CONNECTIVES.get(node.value[0]):
            return reduce(connective.format, map(self._numbers, node.parts))
        if not (found := label_test(node)):
            if "%in%" in node.value:
                return f"np.isin({self._numbers(node.parts[0])}, {_floats(choices(node))})"
            return self._arithmetic(node)
        if not matches_exactly(node, self.design.recipe.calculator, self.design.cells):
            raise GlmkitError(
                say("For {.statsmodels}, the label in {} must be spelt exactly", node.text),
                "as in the rows. Correct the label or the rows.",
            )
        subject, labels = self._labels(found[0]), found[1]
        if "%in%" in node.value:
            return f"np.isin({subject}, np.array({_literal(labels)}, 'O'))"
        return f"({subject} {node.value[0]} {_literal(labels[0])})"

    def _call(self, node: Expression) -> str:
        nodes, options = arguments(node)
        operands = list(map(self._numbers, nodes))
        if node.calls(*transforms.SCALINGS):
            centre, scale = self.design.recipe.calculator.states[node.key]
            return f"(({operands[0]} - {float(centre)}) / {float(scale)})"
        if "base" in options:
            return f"(np.log({operands[0]}) / np.log({options['base']}))"
        return f"np.{_FUNCTIONS[node.value]}({', '.join([*operands, *map(str, options.values())])})"

    def _basis(self, node: Expression) -> str:
        calculator, ((operand,), options) = self.design.recipe.calculator, arguments(node)
        x, width = self._numbers(operand), transforms.width(node)
        if not transforms.is_learnt(node):
            return f"np.column_stack([{', '.join(f'{x} ** {k + 1}' for k in range(width))}])"
        state = calculator.states[node.key]
        if node.calls("poly"):
            values = calculator.numbers(operand, self.design.cells)
            ends = np.array([values.min(), values.max()], dtype=np.float64)
            curves = partial(transforms.orthogonal_polynomials, state=state)
            return _piecewise(x, curves, ends, width)
        degree = options.get("degree", 3)
        knots, repeats = np.unique(splines.knots_of(node, state), return_counts=True)
        if repeats.max() > degree:
            raise GlmkitError(
                f"{node.text} has so many tied knots that its curve can jump.",
                say("To have {.statsmodels}, lower df or give the knots."),
            )
        # A natural spline changes its form at the bounds too.
        edges = np.r_[knots[0] - np.ptp(knots), knots, knots[-1] + np.ptp(knots)]
        return _piecewise(x, partial(splines.basis, node, state=state), edges, degree)


def _piecewise(x: str, curves: Callable[[Floats], list[Floats]], edges: Floats, degree: int) -> str:
    """Code for continuous curves that are polynomials between the edges, and go on past the ends.

    patsy's own splines will not serve: they refuse values past their bounds, and marginaleffects
    does not find the variable in them.
    """
    middles, halves = (edges[1:] + edges[:-1]) / 2, np.diff(edges) / 2
    # Each piece runs from -1 to 1, and is flat outside its own stretch.
    lows, highs = np.full(len(halves), -1.0), np.ones(len(halves))
    lows[0], highs[-1] = -np.inf, np.inf
    points = (middles + halves * chebyshev.chebpts1(degree + 1)[:, None]).ravel()
    pieces = chebyshev.chebvander(
        np.clip((points[:, None] - middles) / halves, lows, highs), degree
    )
    weights = np.linalg.lstsq(pieces.reshape(len(points), -1), np.column_stack(curves(points)))[0]
    places = f"(np.c_[{x}] - {_floats(middles)}) / {_floats(halves)}"
    places = f"np.clip({places}, {_floats(lows)}, {_floats(highs)})"
    weights = weights.reshape(len(halves), degree + 1, -1)
    return (
        f"np.tensordot(np.polynomial.chebyshev.chebvander({places}, {degree}), {_floats(weights)})"
    )


def _floats(values: ArrayLike) -> str:
    return repr(np.asarray(values, dtype=np.float64).tolist()).replace("inf", "np.inf")


def _term(code: str) -> str:
    return f"I{code}" if code.startswith("(") else code
