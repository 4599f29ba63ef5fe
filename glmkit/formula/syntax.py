"""From text to a tree. Nothing here, or later, hands the text to Python."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NoReturn

from glmkit import limits
from glmkit.errors import GlmkitError
from glmkit.formula.expressions import (
    COMPARISONS,
    CONSTANTS,
    NAME,
    Expression,
    column,
    quoted,
)
from glmkit.wording import shown

_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<name>{NAME})"
    r"|(?P<quoted>`(?:[^`\\]|\\.)*+`)"
    r"""|(?P<text>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
    # An unclosed quote takes the rest of the text, which is then searched only once.
    r"""|(?P<symbol>[`"'].*|\*\*|%in%|%%|%/%|//|[=!<>]=|\S)""",
    re.DOTALL,
)
# From the loosest to the tightest, as in R.
_LEVELS = (
    ("|",),
    ("&",),
    COMPARISONS,
    ("+", "-"),
    ("*", "/", "%", "//"),
    ("%in%", "%%", "%/%"),
    (":",),
)
_LEVEL_OF = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols}
_SYNONYMS = {
    "factor": "C",
    "as.factor": "C",
    "relevel": "C",
    "standardize": "scale",
    "absolute": "abs",
    "fabs": "abs",
    "ceiling": "ceil",
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
    "arcsinh": "asinh",
    "where": "ifelse",
    "minimum": "pmin",
    "maximum": "pmax",
    "isnan": "is.na",
}
_QUOTE = "Put a name that holds spaces or punctuation in backticks, as in `unit price`."


def parse_formula(text: str) -> tuple[Expression, Expression]:
    """The two sides of `response ~ terms`."""
    parser = _Parser(text)
    if parser.next == "~" or "~" not in text:
        raise GlmkitError(f"The formula {shown(text)} has no response. Write it as 'y ~ a + b'.")
    left = parser.expression()
    parser.expect("~")
    right = parser.expression()
    parser.expect("")
    return left, right


def parse(text: str) -> Expression:
    parser = _Parser(text)
    tree = parser.expression()
    parser.expect("")
    return tree


class _Parser:
    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise GlmkitError(f"A formula is text such as 'y ~ a + b', not {type(text).__name__}.")
        if len(text) > limits.FORMULA_LENGTH:
            raise limits.LimitError(
                f"The formula has {len(text):,} characters, and the limit is "
                f"{limits.FORMULA_LENGTH:,}. Write '.' for all the other columns."
            )
        self.text = text
        self.tokens = [(m.lastgroup, m.group(), m.start()) for m in _TOKEN.finditer(text)]
        self.tokens.append(("end", "", len(text)))
        self.position = 0
        self.depth = 0

    @property
    def next(self) -> str:
        return self.tokens[self.position][1]

    def take(self) -> str:
        self.position += 1
        return self.tokens[self.position - 1][1]

    def expect(self, symbol: str) -> None:
        if self.next != symbol:
            self.fail(f"{symbol!r}" if symbol else "an operator")
        self.position += 1

    def fail(self, wanted: str) -> NoReturn:
        _, token, start = self.tokens[self.position]
        found = shown(token) if token else "the end"
        near = self.text[max(0, start - 30) : start + 20]
        raise GlmkitError(
            f"Cannot read the formula at character {start + 1}, near {near!r}: "
            f"expected {wanted} and found {found}. {_QUOTE}"
        )

    def nested(self, read: Callable[[], Expression]) -> Expression:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise limits.LimitError(
                f"The formula is nested past the limit of {limits.NESTING} levels. "
                "Compute the inner part as a column."
            )
        tree = read()
        self.depth -= 1
        return tree

    def expression(self, loosest: int = 0) -> Expression:
        # Operators of one level share a node, so a long sum makes a wide tree and not a deep one.
        tree = self.operand()
        while (level := _LEVEL_OF.get(self.next, -1)) >= loosest:
            symbols, parts = [], [tree]
            while self.next in _LEVELS[level]:
                symbols.append(self.take())
                parts.append(self.expression(level + 1))
            tree = _chain(symbols, parts)
        return tree

    def operand(self) -> Expression:
        if self.next in ("-", "+", "!"):
            sign = self.take()
            negated = _LEVELS.index(COMPARISONS)
            part = self.nested((lambda: self.expression(negated)) if sign == "!" else self.operand)
            return Expression(sign + part.key, sign + part.text, "prefix", sign, (part,))
        base = self.atom()
        if self.next not in ("^", "**"):
            return base
        symbol, power = self.take(), self.nested(self.operand)
        text = base.text + symbol + power.text
        return Expression(f"{base.key}^{power.key}", text, "chain", ("^",), (base, power))

    def atom(self) -> Expression:
        kind = self.tokens[self.position][0]
        if kind in ("symbol", "end") and self.next not in ("(", "["):
            self.fail("a column, a number or a bracket")
        token = self.take()
        if kind == "number":
            return Expression(repr(float(token)), token, "constant", float(token))
        if kind == "text":
            text = quoted(_unquoted(token), '"')
            return Expression(text, text, "constant", _unquoted(token))
        if kind == "quoted":
            return column(_unquoted(token))
        if token == "(":
            part = self.nested(self.expression)
            self.expect(")")
            return Expression(f"({part.key})", f"({part.text})", "group", None, (part,))
        if token == "[":
            return _bracketed("list", None, "[", self.arguments("]"), "]")
        if self.next == "(":
            self.take()
            return _call(token, self.arguments(")"))
        if token in CONSTANTS:
            return Expression(str(CONSTANTS[token]), token, "constant", CONSTANTS[token])
        return Expression(".", ".", "dot") if token == "." else column(token)

    def arguments(self, closing: str) -> list[Expression]:
        parts: list[Expression] = []
        while self.next != closing:
            if parts:
                if self.next != ",":
                    self.fail(repr(closing))
                self.take()
            parts.append(self.nested(self.argument))
        self.take()
        return parts

    def argument(self) -> Expression:
        if self.tokens[self.position][0] != "name" or self.tokens[self.position + 1][1] != "=":
            return self.expression()
        name, _, part = self.take(), self.take(), self.expression()
        return Expression(f"{name}={part.key}", f"{name}={part.text}", "option", name, (part,))


def _unquoted(token: str) -> str:
    return re.sub(r"""\\([\\`"'])""", r"\1", token[1:-1])


def _chain(symbols: list[str], parts: list[Expression]) -> Expression:
    joints = ["", *(symbol if symbol in ("/", ":") else f" {symbol} " for symbol in symbols)]
    key = "".join(joint + part.key for joint, part in zip(joints, parts, strict=True))
    text = "".join(joint + part.text for joint, part in zip(joints, parts, strict=True))
    return Expression(key, text, "chain", tuple(symbols), tuple(parts))


def _call(spelling: str, parts: list[Expression]) -> Expression:
    name = re.sub(r"^(np|numpy)\.", "", spelling)
    if name == "c":
        return _bracketed("list", None, "c(", parts, ")")
    if name != "Q":
        return _bracketed("call", _SYNONYMS.get(name, name), spelling + "(", parts, ")")
    if len(parts) != 1 or parts[0].kind != "constant":
        raise GlmkitError('Q() takes one column name in quotes, as in Q("unit price").')
    return column(parts[0].value if isinstance(parts[0].value, str) else parts[0].text)


def _infinite(item: Expression) -> Expression:
    """Inf is a number only in a list, since elsewhere it may name a column."""
    if match := re.fullmatch(r"([-+]?)(?:Inf|(?:np\.)?inf)", item.text):
        return Expression(f"{match[1]}Inf", item.text, "constant", float(f"{match[1]}inf"))
    return item


def _bracketed(
    kind: str, name: str | None, opening: str, parts: list[Expression], closing: str
) -> Expression:
    if kind == "list":
        parts = [_infinite(part) for part in parts]
    key = f"{name or 'c'}({', '.join(part.key for part in parts)})"
    text = opening + ", ".join(part.text for part in parts) + closing
    return Expression(key, text, kind, name, tuple(parts))
