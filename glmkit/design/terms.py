"""Terms and their variables, and the columns that they take."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from glmkit import limits
from glmkit.design.levels import Matcher
from glmkit.formula.calculator import unwrapped
from glmkit.formula.expressions import Expression, quoted
from glmkit.labels import Level, spelling

INTERCEPT = "Intercept"


@dataclass(frozen=True)
class Variable:
    """A factor has `levels`, the reference first. A polynomial or spline has a `width`."""

    expression: Expression
    levels: tuple[Level, ...] | None = None
    width: int = 1

    @property
    def name(self) -> str:
        """As the user wrote it, but the column's own name for C(column)."""
        node = self.expression
        return (
            unwrapped(node) if node.calls("C") and unwrapped(node).kind == "column" else node
        ).label

    @property
    def reference(self) -> Level:
        assert self.levels, "Only a factor has a reference."
        return self.levels[0]

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.levels or (), lumped=self.is_lumped)

    @property
    def is_lumped(self) -> bool:
        return any(node.calls("lump") for node in self.expression.walk())


@dataclass(frozen=True)
class Term:
    """For each variable, `contrasts` says whether it is a factor that leaves out its reference.

    For each column, `labels` has its name, and `levels` has an item for each variable: a factor's
    level, the number from 1 of a polynomial's or spline's column, or None.
    """

    label: str
    variables: tuple[Variable, ...]
    contrasts: tuple[bool, ...]
    columns: range
    labels: tuple[str, ...]
    levels: tuple[tuple[Level | None, ...], ...]

    @property
    def name(self) -> str:
        """The heading for a table: `race` for C(race)."""
        return ":".join(variable.name for variable in self.variables)

    @property
    def key(self) -> frozenset[str]:
        """The same for every spelling and order of the variables."""
        return _key(self.variables)

    @property
    def references(self) -> list[Variable]:
        """The factors whose first level has no column."""
        return list(itertools.compress(self.variables, self.contrasts))

    @property
    def text(self) -> str:
        """As it is written in a formula."""
        return ":".join(variable.expression.text for variable in self.variables)


def contrasts_in_model(
    products: Sequence[tuple[Variable, ...]], intercept: bool
) -> list[tuple[bool, ...]]:
    """A factor leaves out its reference when the earlier columns span the rest of its term."""
    # A term spans those with the same numeric variables and some of its factors.
    earlier: dict[tuple[frozenset[str], str | None], list[frozenset[str]]] = {}
    if intercept:
        earlier[frozenset(), None] = [frozenset()]
    found = []
    for product in products:
        factors = frozenset([v.expression.key for v in product if v.levels])
        numbers = frozenset([v.expression.key for v in product if not v.levels])
        flags = []
        for variable in product:
            margin = factors - {variable.expression.key}
            wider = earlier.get((numbers, min(margin, default=None)), ())
            flags.append(_has_contrasts(variable) and any(margin <= other for other in wider))
        found.append(tuple(flags))
        for key in (None, *factors):
            earlier.setdefault((numbers, key), []).append(factors)
    return found


def contrasts_in_scope(
    products: Sequence[tuple[Variable, ...]], intercept: bool
) -> list[tuple[bool, ...]]:
    """In a search only the rest of the term itself is sure to be there, by the hierarchy."""
    keys = list(map(_key, products))
    sure = {*keys, frozenset()} if intercept else set(keys)
    return [
        tuple([_has_contrasts(v) and key - {v.expression.key} in sure for v in product])
        for product, key in zip(products, keys, strict=True)
    ]


def _key(variables: Iterable[Variable]) -> frozenset[str]:
    return frozenset([variable.expression.key for variable in variables])


def _has_contrasts(variable: Variable) -> bool:
    return variable.levels is not None and len(variable.levels) > 1


def lay_out(
    products: Sequence[tuple[Variable, ...]], contrasts: Sequence[tuple[bool, ...]], intercept: bool
) -> tuple[Term, ...]:
    widths = [
        math.prod([len(v.levels) - c if v.levels else v.width for v, c in zip(p, f, strict=True)])
        for p, f in zip(products, contrasts, strict=True)
    ]
    check_width(widths, (":".join(v.expression.label for v in p) for p in products), intercept)
    terms = []
    start = int(intercept)
    term_labels: set[str] = set()
    column_labels = {INTERCEPT} if intercept else set()
    for product, flags, width in zip(products, contrasts, widths, strict=True):
        levels = _levels(product, flags)
        names = [variable.name for variable in product]
        labels = tuple([_unique(_label(names, each), column_labels) for each in levels])
        label = _unique(":".join([v.expression.label for v in product]), term_labels)
        terms.append(Term(label, product, flags, range(start, start + width), labels, levels))
        start += width
    return tuple(terms)


def check_width(widths: Sequence[int], labels: Iterable[str], intercept: bool) -> None:
    if sum(widths) + intercept > limits.COLUMNS:
        width, label = max(zip(widths, labels, strict=True))
        many = f"{width:,}" if width < 10**15 else "very many"
        raise limits.LimitError(
            f"The model passes the limit of {limits.COLUMNS:,} columns; its widest term, "
            f"{label!r}, takes {many}. Group the levels of factors, or use fewer terms."
        )


def _levels(
    product: tuple[Variable, ...], flags: tuple[bool, ...]
) -> tuple[tuple[Level | None, ...], ...]:
    choices: list[Sequence[Level | None]] = [
        v.levels[flag:] if v.levels else range(1, v.width + 1) if v.width > 1 else (None,)
        for v, flag in zip(product, flags, strict=True)
    ]
    if len(product) == 1:
        return tuple([(level,) for level in choices[0]])
    # The first factor changes fastest, as in R, and the numeric variables slowest.
    slowest_first = sorted(range(len(product)), key=lambda i: (bool(product[i].levels), -i))
    back = sorted(range(len(product)), key=slowest_first.__getitem__)
    rows = itertools.product(*(choices[i] for i in slowest_first))
    return tuple(tuple(row[i] for i in back) for row in rows)


def _label(names: list[str], levels: tuple[Level | None, ...]) -> str:
    pairs = zip(names, levels, strict=True)
    return ":".join([name if x is None else f"{name}[{spelling(x)}]" for name, x in pairs])


def _unique(label: str, taken: set[str]) -> str:
    found, copies = label, 0
    while found in taken:
        copies += 1
        found = quoted(label) + (f" ({copies})" if copies > 1 else "")
    taken.add(found)
    return found
