"""The functions that a formula may call, and their arguments."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from glmkit.errors import GlmkitError
from glmkit.formula.expressions import Expression
from glmkit.messages import say
from glmkit.wording import closest, listed, shown

ONE_NUMBER = (
    *("log", "log2", "log10", "log1p", "exp", "expm1", "sqrt", "cbrt", "square", "abs", "sign"),
    *("floor", "ceil", "sin", "cos", "tan", "asin", "acos", "atan", "tanh", "asinh"),
)
_SPLINE = {"df": int, "knots": list}
_BOUNDS = {"Boundary.knots": list, "lower_bound": float, "upper_bound": float}
# How many columns or expressions each function takes, then its options in order.
SIGNATURES: dict[str, tuple[int, dict[str, type]]] = {
    **{name: (1, {}) for name in (*ONE_NUMBER, "I", "offset", "center", "minmax", "is.na")},
    **{name: (2, {}) for name in ("pmin", "pmax", "power", "cbind")},
    "ifelse": (3, {}),
    "log": (1, {"base": float}),
    "round": (1, {"digits": int}),
    "scale": (1, {"center": bool, "scale": bool}),
    "C": (1, {"ref": object, "levels": tuple}),
    "lump": (1, {"min": float}),
    "cut": (1, {"breaks": set, "labels": tuple, "include.lowest": bool, "right": bool}),
    "poly": (1, {"degree": int, "raw": bool}),
    "bs": (1, {**_SPLINE, "degree": int, "intercept": bool, **_BOUNDS}),
    "ns": (1, {**_SPLINE, "intercept": bool, **_BOUNDS}),
    "cr": (1, {**_SPLINE, "lower_bound": float, "upper_bound": float, "constraints": str}),
}
_KEYWORDS = {"reference": "ref", "include_intercept": "intercept", "decimals": "digits"}
# What to write, and the functions of other packages that it stands for.
_COUNTERPARTS = {
    "ns(x, df=4)": "rcs s te ti pspline spline lo nsk cc",
    "bs(x, knots=c(30, 50), degree=1)": "lsp lspline",
    "poly(x, 2)": "pol polym",
    "C(x)": "ordered as.ordered as.character catg strat strata fct_relevel",
    "cut(x, c(-Inf, 30, 50, Inf))": "pd.cut pd.qcut qcut cut2 ntile findInterval digitize",
    "lump(x, min=10)": "fct_lump fct_lump_min fct_lump_n fct_lump_prop fct_other",
    "is.na(x)": "isna isnull pd.isna pd.isnull is.null is.nan missing complete.cases",
    'I(x %in% c("a", "b"))': "isin is.element match",
    "ifelse(test, a, b)": "if_else fifelse case_when",
    "pmin(a, b) or pmax(a, b)": "min max clip",
    "I(x)": "as.numeric as.double",
    "log(x)": "ln",
}
_WANTED = {
    int: "a whole number",
    float: "a number",
    bool: "TRUE or FALSE",
    str: "text in quotes",
    list: "a list of numbers, such as c(1, 2)",
    set: "a list of numbers, such as c(-Inf, 30, Inf)",
    tuple: 'a list, such as c("a", "b")',
    object: 'a level, such as "a" or 2',
}


class Arguments(NamedTuple):
    operands: tuple[Expression, ...]
    options: dict[str, Any]


def arguments(call: Expression) -> Arguments:
    if call.calls("Surv"):
        raise GlmkitError(
            "Survival times are not supported. For a constant rate, model the event",
            say("with the time as {exposure=}."),
        )
    if call.value not in SIGNATURES:
        for ours, theirs in _COUNTERPARTS.items():
            if call.value in theirs.split():
                raise GlmkitError(f"A formula cannot call {shown(call.value)}. Use {ours}.")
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
    if call.calls("is.na") and unnamed[0].kind != "column":
        raise GlmkitError(f"{shown(call.text)} must test a column, as in is.na(age).")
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
    return Arguments(tuple(unnamed[:count]), options)


def choices(node: Expression) -> list[Any]:
    """What stands to the right of %in%."""
    found = _checked(_constant(node.parts[-1]), tuple)
    if len(node.parts) > 2 or not found:
        raise GlmkitError(
            f"{shown(node.text)} needs one value on the left and a list on the right, as in "
            '(a %% 7) %in% c(0, 6) or ward %in% c("east", "west").'
        )
    return found


def label_test(node: Expression) -> tuple[Expression, list[Any]] | None:
    """The subject and the labels of a test such as `ward == "east"`, or else None."""
    if node.kind == "chain" and "%in%" in node.value:
        labels = choices(node)
        return (node.parts[0], labels) if any(isinstance(x, str) for x in labels) else None
    if node.kind == "chain" and node.value in (("==",), ("!=",)):
        for subject, label in (node.parts, node.parts[::-1]):
            if label.kind == "constant" and isinstance(label.value, str):
                return subject, [label.value]
    return None


def operands(node: Expression) -> tuple[Expression, ...]:
    return arguments(node).operands if node.kind == "call" else node.parts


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
    if wanted is set:  # of breaks, which may be infinite
        items = value if isinstance(value, list) else [value]
        return items if all(isinstance(item, float) for item in items) else None
    if wanted in (list, tuple):
        each = float if wanted is list else object
        items = [_checked(item, each) for item in (value if isinstance(value, list) else [value])]
        return None if None in items else items
    if isinstance(value, list) or (isinstance(value, float) and not np.isfinite(value)):
        return None
    if wanted is int:
        return int(value) if isinstance(value, float) and value.is_integer() else None
    return value if isinstance(value, wanted) else None
