"""Names, values and expressions as R spells them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from typing import Any

from glmkit.design.levels import OTHER
from glmkit.design.terms import Term, Variable
from glmkit.formula import splines
from glmkit.formula.arguments import arguments, choices
from glmkit.formula.calculator import Calculator, unwrapped
from glmkit.formula.cuts import Cut
from glmkit.formula.expressions import Expression, quoted
from glmkit.labels import spelling

_RESERVED = re.compile(
    "if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA|NA_[a-z]+_"
)
_OPERATORS = {"%": "%%", "//": "%/%"}
_FUNCTIONS = {
    "ceil": "ceiling({0})",
    "square": "({0})^2",
    "power": "({0})^({1})",
    "cbrt": "sign({0}) * abs({0})^(1/3)",
    "center": "scale({0}, scale = FALSE)",
}
_ARITHMETIC = ("square", "power", "cbrt", "minmax")


class NotInRError(Exception):
    """Says why R cannot fit the same model."""


def name(column: str) -> str:
    if not column or not column.isprintable() or re.fullmatch(r"\.|\.\.\.|\.\.\d+", column):
        raise NotInRError(f"an R formula cannot name the column {column!r}")
    bare = re.fullmatch("[A-Za-z][A-Za-z0-9._]*", column) and not _RESERVED.fullmatch(column)
    return column if bare else quoted(column)


def value(item: Any) -> str:
    if isinstance(item, list | tuple):
        return f"c({', '.join(map(value, item))})"
    if isinstance(item, str):
        text = quoted(item, '"')
        return "".join(c if c.isprintable() else f"\\U{{{ord(c):x}}}" for c in text)
    return str(item).upper() if isinstance(item, bool) else spelling(item).replace("inf", "Inf")


def products(terms: Sequence[Term]) -> list[tuple[Variable, ...]]:
    """The terms that give R the same model: these, with their margins if R would lose columns.

    R drops a factor's first level if an earlier term merely names the rest of its term. So in
    `g:x + g:b` it codes `b` as if `g` were in the model.
    """
    found = {term.key: term.variables for term in terms}
    if any(_is_miscoded(term, terms[:place]) for place, term in enumerate(terms)):
        for term in terms:
            choices = [(True, False) if v.levels else (True,) for v in term.variables]
            for chosen in itertools.product(*choices):
                if margin := tuple(itertools.compress(term.variables, chosen)):
                    found.setdefault(frozenset(v.expression.key for v in margin), margin)
    return sorted(found.values(), key=len)


def _is_miscoded(term: Term, earlier: Sequence[Term]) -> bool:
    whole = (v for v in term.variables if v.levels and v not in term.references)
    margins = [term.key - {v.expression.key} for v in whole]
    return any(margin and margin <= other.key for margin in margins for other in earlier)


def variable(item: Variable, calculator: Calculator, *, converted: bool = False) -> str:
    """`converted` says that the variable is a column that has been made a factor beforehand."""
    node = item.expression
    if item.levels is None:
        text = operand(node, calculator)
        # Of two truth values these give a truth value, which R would take for a factor.
        chooses = node.core.calls("pmin", "pmax", "ifelse")
        return f"as.numeric({text})" if chooses and not _has_number(node.core.parts[-2:]) else text
    if len(item.levels) == 1:
        raise NotInRError(f"R cannot code {item.name!r}, a factor with one level")
    if converted or node.is_logical or node.core.calls("cut"):
        return operand(node, calculator)
    inner = expression(unwrapped(node), calculator)
    if item.is_lumped and (other := item.matcher.find(OTHER) + 1):
        codes = f"match({inner}, {value(item.levels)}, nomatch = {other})"
        if not all(isinstance(level, str) for level in item.levels):
            codes = f"match({inner}, {_with_gap(item.levels, other - 1)}, nomatch = {other})"
        return f"factor({codes}, labels = {value(item.levels)})"
    numeric = not any(isinstance(level, str) for level in item.levels)
    if numeric and list(item.levels) == sorted(item.levels):
        return f"factor({inner})"
    return f"factor({inner}, levels = {value(item.levels)})"


def _with_gap(levels: Sequence[Any], place: int) -> str:
    """Text among numbers would have R compare them all as text."""
    return f"c({', '.join('NA' if at == place else value(x) for at, x in enumerate(levels))})"


def operand(node: Expression, calculator: Calculator) -> str:
    """Safe in a formula, where operators have other meanings."""
    core = node.core
    text = expression(core, calculator)
    is_plain = core.kind == "column" or (core.kind == "call" and not core.calls(*_ARITHMETIC))
    return text if is_plain else f"I({text})"


def expression(node: Expression, calculator: Calculator) -> str:
    if node.kind == "column":
        return name(node.value)
    if node.kind == "constant":
        return value(node.value)
    if node.kind == "call":
        return _call(node, calculator)
    if node.kind == "chain" and "%in%" in node.value:
        subject = expression(node.parts[0], calculator)
        subject = f"({subject})" if node.parts[0].calls(*_ARITHMETIC) else subject
        return f"{subject} %in% {value(choices(node))}"
    parts = [expression(part, calculator) for part in node.parts]
    parts = [
        f"({text})" if part.calls(*_ARITHMETIC) else text
        for part, text in zip(node.parts, parts, strict=True)
    ]
    if node.kind == "group":
        return f"({parts[0]})"
    if node.kind == "prefix":
        return node.value + parts[0]
    # A product of R's integers is NA beyond about two billion.
    may_overflow = node.value[0] == "*" and not _has_number(node.parts[:2])
    text = f"as.numeric({parts[0]})" if may_overflow else parts[0]
    for symbol, part in zip(node.value, parts[1:], strict=True):
        if symbol in _OPERATORS:  # R's forms bind more tightly than Python's
            text = f"({text}) {_OPERATORS[symbol]} ({part})"
        else:
            text += f"^{part}" if symbol == "^" else f" {symbol} {part}"
    return text


def _has_number(nodes: Sequence[Expression]) -> bool:
    return any(node.kind == "constant" and isinstance(node.value, float) for node in nodes)


def _call(node: Expression, calculator: Calculator) -> str:
    function, (nodes, options) = node.value, arguments(node)
    operands = [expression(part, calculator) for part in nodes]
    if function == "cr":
        raise NotInRError("R's own spline bases do not include cr()")
    if function in _FUNCTIONS:
        return _FUNCTIONS[function].format(*operands)
    if function == "minmax":
        low, span = calculator.states[node.key]
        return f"(({operands[0]}) - {value(low)}) / {value(span)}"
    if function == "cut":
        options["labels"] = Cut.of(node).labels
    if function in ("bs", "ns"):
        function = f"splines::{function}"
        lost_knots = splines.width(node, calculator.states[node.key]) < splines.width(node)
        if lost_knots or options.keys() & {"lower_bound", "upper_bound"}:
            low, *knots, high = calculator.states[node.key]
            options = {k: x for k, x in options.items() if k in ("degree", "intercept")}
            options |= {"knots": knots, "Boundary.knots": [low, high]}
    keywords = [f"{keyword} = {value(item)}" for keyword, item in options.items()]
    return f"{function}({', '.join(operands + keywords)})"
