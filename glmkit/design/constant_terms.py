"""Terms that add nothing because one of their variables has a single value."""

from __future__ import annotations

from collections.abc import Sequence

from glmkit.design.row_summary import RowSummary
from glmkit.design.terms import Variable
from glmkit.formula.algebra import Product, identity


def without_constants(
    products: Sequence[Product], intercept: bool, variables: dict[str, Variable], found: RowSummary
) -> tuple[list[Product], list[Product]]:
    """A term with a constant in it goes, unless nothing else in the model stands for it.

    Returns the terms that are kept, and those that are dropped.
    """
    constants = {key: v.only for key, v in found.varieties.items() if v and v.only is not None}
    constants |= {key: 1.0 for key, v in variables.items() if v.levels and len(v.levels) == 1}
    if not constants:
        return list(products), []
    present = {identity(product) for product in products}
    present = {key for key in present if key.isdisjoint(constants)}
    if intercept:
        present.add(frozenset())
    kept: list[Product] = []
    dropped: list[Product] = []
    for product in products:
        key = identity(product)
        rest = key.difference(constants)
        if rest != key and (rest in present or any(constants.get(k) == 0 for k in key)):
            dropped.append(product)
        else:
            kept.append(product)
            present.add(rest)
    return kept, dropped
