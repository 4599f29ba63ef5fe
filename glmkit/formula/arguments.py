"""The functions that a formula may call, and their arguments."""

from __future__ import annotations

from typing import Any

import numpy as np

from glmkit.errors import GlmkitError
from glmkit.formula.expressions import Expression
from glmkit.wording import closest, listed, shown

ONE_NUMBER = (
    *("log", "log2", "log10", "log1p", "exp", "expm1", "sqrt", "cbrt", "square", "abs", "sign"),
    *("floor", "ceil", "sin", "cos", "tan", "asin", "acos", "atan", "tanh", "asinh"),
)
_SPLINE = {"df": int, "knots": list}
_BOUNDS = {"Boundary.knots": list, "lower_bound": float, "upper_bound": float}
# How many columns or expressions each function takes, then its options in order.
SIGNATURES: dict[str, tuple[int, dict[str, type]]] = {
    **{name: (1, {}) for name in (*ONE_NUMBER, "I", "offset", "center", "minmax")},
    **{name: (2, {}) for name in ("pmin", "pmax", "power", "cbind")},
    "ifelse": (3, {}),
    "log": (1, {"base": float}),
    "round": (1, {"digits": int}),
    "scale": (1, {"center": bool, "scale": bool}),
    "C": (1, {"ref": object, "levels": tuple}),
    "poly": (1, {"degree": int, "raw": bool}),
    "bs": (1, {**_SPLINE, "degree": int, "intercept": bool, **_BOUNDS}),
    "ns": (1, {**_SPLINE, "intercept": bool, **_BOUNDS}),
    "cr": (1, {**_SPLINE, "lower_bound": float, "upper_bound": float, "constraints": str}),
}
_KEYWORDS = {"reference": "ref", "include_intercept": "intercept", "decimals": "digits"}
_WANTED = {
    int: "a whole number",
    float: "a number",
    bool: "TRUE or FALSE",
    str: "text in quotes",
    list: "a list of numbers, such as c(1, 2)",
    tuple: 'a list, such as c("a", "b")',
    object: 'a level, such as "a" or 2',
}


def arguments(call: Expression) -> tuple[tuple[Expression, ...], dict[str, Any]]:
    """The operands of a call, and the values of its options."""
    if call.value not in SIGNATURES:
        close = closest(call.value, SIGNATURES, likeness=0.7)
        hint = f" Did you mean {close!r}?" if close else ""
        raise GlmkitError(
            f"A formula cannot call {shown(call.value)}. Compute it as a column, or use center(), "
            f"scale() or minmax(), which keep their training values.{hint}"
        )
    count, types = SIGNATURES[call.value]
    unnamed = [part for part in call.parts if part.kind != "option"]
    if not count <= len(unnamed) <= count + len(types):
        raise GlmkitError(f"{shown(call.text)} has the wrong number of arguments: give {count}.")
    given = list(zip(types, unnamed[count:], strict=False))
    given += [(part.value, part.parts[0]) for part in call.parts if part.kind == "option"]
    options = {}
    for keyword, node in given:
        name = _KEYWORDS.get(keyword, keyword)
        if name not in types or name in options:
            known = f"It takes {listed(types)}, each once." if types else "It takes no options."
            raise GlmkitError(f"{shown(call.text)} cannot take {keyword!r}. {known}")
        options[name] = _checked(_constant(node), types[name])
        if options[name] is None:
            raise GlmkitError(f"In {shown(call.text)}, {name} must be {_WANTED[types[name]]}.")
    return tuple(unnamed[:count]), options


def operands(node: Expression) -> tuple[Expression, ...]:
    return arguments(node)[0] if node.kind == "call" else node.parts


def columns_read(node: Expression) -> list[str]:
    """The columns in `node`, once all its calls have been found valid."""
    if node.kind == "column":
        return [node.value]
    return [name for part in operands(node) for name in columns_read(part)]


def _constant(node: Expression) -> Any:
    if node.kind == "list":
        return [_constant(part) for part in node.parts]
    if node.calls("Treatment") and len(node.parts) == 1:
        return _constant(node.parts[0])
    if node.kind == "option" and node.value == "reference":
        return _constant(node.parts[0])
    if node.kind == "prefix" and node.value == "-":
        value = _constant(node.parts[0])
        return -value if isinstance(value, float) else None
    return node.value if node.kind == "constant" else None


def _checked(value: Any, wanted: type) -> Any:
    if wanted in (list, tuple):
        each = float if wanted is list else object
        items = [_checked(item, each) for item in (value if isinstance(value, list) else [value])]
        return None if None in items else items
    if isinstance(value, list) or (isinstance(value, float) and not np.isfinite(value)):
        return None
    if wanted is int:
        return int(value) if isinstance(value, float) and value.is_integer() else None
    return value if isinstance(value, wanted) else None
