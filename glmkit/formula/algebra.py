"""The algebra of terms: what `+`, `-`, `*`, `:`, `/`, `^` and `.` make of the right side."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from glmkit import limits
from glmkit.errors import GlmkitError
from glmkit.formula.expressions import Expression, column
from glmkit.wording import shown

# The variables of one term, in the order in which they were written.
Product: TypeAlias = tuple[Expression, ...]
# Terms in order, under a key that ignores the order of their variables.
Products: TypeAlias = dict[frozenset[str], Product]


@dataclass(frozen=True)
class RightSide:
    """`intercept` is None where the formula does not mention it."""

    products: tuple[Product, ...]
    offsets: tuple[Expression, ...]
    intercept: bool | None


def expand(tree: Expression, others: Sequence[str]) -> RightSide:
    """The terms of `tree`, sorted by degree as in R. `others` are the columns that '.' means."""
    expander = _Expander(others)
    products = sorted(expander.terms(tree, True).values(), key=len)
    return RightSide(tuple(products), tuple(expander.offsets), expander.intercept)


def identity(product: Product) -> frozenset[str]:
    return frozenset([variable.key for variable in product])


def label_of(product: Product) -> str:
    return ":".join([variable.label for variable in product])


def check_count(terms: int) -> None:
    if terms > limits.TERMS:
        raise limits.LimitError(
            f"The model expands past the limit of {limits.TERMS:,} terms. "
            "Use fewer columns or fewer interactions."
        )


class _Expander:
    def __init__(self, others: Sequence[str]) -> None:
        self.others = others
        self.intercept: bool | None = None
        self.offsets: dict[Expression, None] = {}
        self.work = 0

    def terms(self, node: Expression, sign: bool | None) -> Products:
        """`sign` says whether `node` is added or taken away, and is None within a product."""
        if node.kind == "group":
            return self.terms(node.parts[0], sign)
        if node.kind == "dot":
            return self.collect((column(name),) for name in self.others)
        if node.kind == "constant" and node.value in (0, 1) and sign is not None:
            self.intercept = bool(node.value) == sign
            return {}
        if node.calls("offset"):
            if not sign or len(node.parts) != 1:
                raise GlmkitError(f"{node.text} can only be added, as in y ~ x + offset(log(n)).")
            self.offsets[node.parts[0]] = None
            return {}
        if node.kind in ("column", "call"):
            return {identity((node,)): (node,)}
        if node.kind == "prefix" and node.value != "!":
            return self.sum((node.value,), node.parts, sign)
        if node.kind == "chain" and node.value[0] in ("+", "-"):
            return self.sum(("+", *node.value), node.parts, sign)
        if node.kind == "chain" and node.value == ("^",):
            return self.power(node)
        if node.kind == "chain" and set(node.value) <= {"*", ":", "/", "%in%"}:
            return self.product(node)
        raise _not_a_term(node)

    def sum(
        self, symbols: Sequence[str], parts: Sequence[Expression], sign: bool | None
    ) -> Products:
        total: Products = {}
        for symbol, part in zip(symbols, parts, strict=True):
            while part.kind == "prefix" and part.value != "!":
                symbol, part = "+" if symbol == part.value else "-", part.parts[0]
            inner = sign if symbol == "+" or sign is None else not sign
            for key, product in self.terms(part, inner).items():
                if symbol == "+":
                    total.setdefault(key, product)
                else:
                    total.pop(key, None)
            check_count(len(total))
        return total

    def product(self, node: Expression) -> Products:
        left = self.terms(node.parts[0], None)
        for symbol, part in zip(node.value, node.parts[1:], strict=True):
            right = self.terms(part, None)
            if symbol == ":":
                left = self.cross(left, right)
            elif symbol == "*":
                left = self.union(left, right, self.cross(left, right))
            elif symbol == "/":
                left = self.union(left, self.cross(self.joined(left), right))
            else:
                left = self.cross(left, self.joined(right))
        return left

    def power(self, node: Expression) -> Products:
        base, power = self.terms(node.parts[0], None), node.parts[1].core
        whole = isinstance(power.value, float) and power.value.is_integer() and power.value >= 1
        if not whole or (len(base) == 1 and node.parts[0].core.kind != "dot"):
            raise GlmkitError(
                f"In a formula, a power crosses terms, as in (a + b)^2, so {node.text} is no "
                f"arithmetic. Write I({node.text}) for that."
            )
        total = newest = base
        for _ in range(int(power.value) - 1):
            newest = {key: p for key, p in self.cross(base, newest).items() if key not in total}
            if not newest:
                break
            total = self.union(total, newest)
        return total

    def cross(self, left: Products, right: Products) -> Products:
        pairs = ((a, b) for a in left.values() for b in right.values())
        return self.collect(tuple(dict.fromkeys(a + b)) for a, b in pairs)

    def joined(self, terms: Products) -> Products:
        return self.collect([tuple(dict.fromkeys(v for term in terms.values() for v in term))])

    def union(self, *groups: Products) -> Products:
        return self.collect(product for group in groups for product in group.values())

    def collect(self, products: Iterable[Product]) -> Products:
        found: Products = {}
        for product in products:
            found.setdefault(identity(product), product)
            check_count(len(found))
            if len(product) > limits.DEGREE:
                raise limits.LimitError(
                    f"An interaction passes the limit of {limits.DEGREE} variables. "
                    "Compute their product as a column."
                )
            self.work += 1 + len(product) // 4
            if self.work > limits.PRODUCTS:
                raise limits.LimitError(
                    f"Expanding the formula passes the limit of {limits.PRODUCTS:,} products. "
                    "Write each interaction once."
                )
        return found


def _not_a_term(node: Expression) -> GlmkitError:
    if node.kind == "constant":
        name = node.value if isinstance(node.value, str) else node.text
        remedy = f"Write `{name}` for a column of that name, or put arithmetic inside I()."
    elif node.kind == "chain" and node.value[0] == "|":
        remedy = "Random effects are not supported. For a logical 'or', put it inside I()."
    else:
        remedy = "Put arithmetic and comparisons inside I()."
    return GlmkitError(f"{shown(node.text)} is not a term. {remedy}")
