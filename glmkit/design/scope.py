"""The terms that a search may use, on one set of rows."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from glmkit.data.cells import check_names, places_of
from glmkit.data.dataset import Dataset
from glmkit.design.column_types import survey
from glmkit.design.design import Design
from glmkit.design.draft import Draft, check_calls, other_columns
from glmkit.design.missing import Missing, build_with_gaps, most_missing
from glmkit.design.roles import Roles, column_name
from glmkit.design.screening import objection
from glmkit.errors import GlmkitError
from glmkit.formula.algebra import (
    Product,
    Products,
    RightSide,
    check_count,
    expand,
    identity,
    label_of,
)
from glmkit.formula.arguments import columns_read
from glmkit.formula.expressions import Expression, column
from glmkit.formula.syntax import parse, parse_formula
from glmkit.limits import LimitError
from glmkit.messages import Code, say
from glmkit.notes import Note
from glmkit.wording import nearest, shown


@dataclass(frozen=True)
class Scope:
    """Terms are numbered as in `design.recipe.terms`. A term does not contain itself."""

    design: Design
    keep: tuple[int, ...]
    start: tuple[int, ...]
    contains: tuple[frozenset[int], ...]
    excluded: dict[str, Note]


@dataclass(frozen=True)
class _Listed:
    """Terms from an option. `named` are the columns that it spells out, which '.' does not."""

    products: Products
    named: set[str]


def search_scope(
    data: Any,
    response: Any,
    roles: Roles,
    *,
    candidates: Any = None,
    exclude: Any = (),
    keep: Any = (),
    start: Any = "null",
    intercept: bool = True,
    missing: Missing = "drop",
    progress: bool | None = None,
) -> Scope:
    roles, dataset = roles.resolved(), Dataset.of(data, to_keep=True)
    places = places_of(dataset.frame)
    text = column_name(response, "response")
    is_formula = text not in places and "~" in text
    left, right = parse_formula(text) if is_formula else (_term_tree(text, places), None)
    others = other_columns(left, roles, places)
    side = RightSide((), (), None)
    if right is None:
        offered = _listed(candidates, "candidates", places, others)
        if candidates is None:
            check_count(len(others) - len(_items(exclude)))
            offered = _Listed(_keyed((column(name),) for name in others), set())
    elif candidates is not None:
        raise GlmkitError(
            say("Give the largest model as a formula or as {candidates=}, not as both.")
        )
    else:
        check_calls(right, places)
        side = expand(right, others)
        offered = _Listed(_keyed(side.products), set(columns_read(right)))
        check_names(offered.named, places)
    if intercept not in (True, False):
        raise GlmkitError(f"intercept must be True or False, not {shown(intercept)}.")
    intercept = bool(intercept) and side.intercept is not False
    word = start if isinstance(start, str) and start in ("null", "full") else None
    kept = _listed(keep, "keep", places, others)
    first = _listed(() if word else start, "start", places, others)
    unwanted = _listed(exclude, "exclude", places, others).products

    # Terms to keep or to start from join the scope, after those that were offered.
    asked = kept.products | first.products
    products = offered.products | {k: p for k, p in asked.items() if k not in offered.products}
    excluded = _exclude(products, unwanted, asked)
    check_count(len(products))
    draft = Draft(left, sorted(products.values(), key=len), side.offsets, intercept, roles)
    _check_roles(draft)
    surveyed = survey(dataset, draft.inputs)
    named = offered.named | kept.named | first.named
    automatic = (name for name in others if name in surveyed and name not in named)
    limit = most_missing(missing)
    reasons = {n: why for n in automatic if (why := objection(n, surveyed[n], intercept, limit))}
    for key, product in sorted(products.items(), key=lambda item: len(item[1])):
        if barred := [x.value for x in product if x.kind == "column" and x.value in reasons]:
            excluded[label_of(products.pop(key))] = reasons[barred[0]]
    draft = replace(draft, products=sorted(products.values(), key=len))
    design, constant = build_with_gaps(
        draft, dataset, surveyed, missing, searching=True, progress=progress
    )
    excluded |= dict.fromkeys(map(label_of, constant), Note("constant"))

    numbers = {term.key: number for number, term in enumerate(design.recipe.terms)}
    contains = _containment(numbers)
    fixed = _closed(kept.products, numbers, contains)
    begun = tuple(numbers.values()) if word == "full" else _closed(asked, numbers, contains)
    return Scope(design, fixed, begun, contains, excluded)


def _term_tree(text: str, places: dict[str, int]) -> Expression:
    """A column's exact name, else the label of an interaction, else a piece of a formula."""
    if text in places:
        return column(text)
    pieces = [text] if "`" in text else text.split(":")
    try:
        tree = parse(":".join(column(piece).text if piece in places else piece for piece in pieces))
    except GlmkitError as error:
        if "(" in text or isinstance(error, LimitError):
            raise
        tree = column(text)
    if tree.kind == "constant":
        tree = column(text)
    check_names(columns_read(tree), places)
    return tree


def _items(given: Any) -> list[Any]:
    if given is None:
        return []
    if isinstance(given, set | frozenset):
        return sorted(given, key=str)
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _listed(given: Any, option: str, places: dict[str, int], others: list[str]) -> _Listed:
    found = _Listed({}, set())
    # Under a MultiIndex, a tuple is the label of one column.
    for item in [given] if isinstance(given, tuple) and str(given) in places else _items(given):
        text = column_name(item, option)
        try:
            tree = _term_tree(text, places)
        except GlmkitError as error:
            hint = " Or give 'null' or 'full'." if option == "start" else ""
            raise GlmkitError(say("In {}: {}{}", Code(f"{option}="), error.message, hint)) from None
        side = expand(tree, others)
        if side.offsets or side.intercept is not None:
            raise GlmkitError(
                say("{} takes terms, and", Code(f"{option}=")),
                f"{shown(text)} has an offset or an intercept.",
                say("Use {offset=}, {exposure=} or {intercept=} for those."),
            )
        for product in side.products:
            found.products.setdefault(identity(product), product)
        found.named.update(columns_read(tree))
        check_count(len(found.products) if option != "exclude" else 0)
    return found


def _keyed(products: Iterable[Product]) -> Products:
    return {identity(product): product for product in products}


def _exclude(products: Products, unwanted: Products, asked: Products) -> dict[str, Note]:
    """Remove the unwanted terms and those that contain them. A column goes from every term."""
    if not unwanted:
        return {}
    alone = [product[0] for product in unwanted.values() if len(product) == 1]
    columns = {node.value for node in alone if node.kind == "column"}
    rest = [k for k, p in unwanted.items() if len(p) > 1 or p[0].kind != "column"]
    for key in rest:
        if not any(key <= other for other in products):
            label, known = label_of(unwanted[key]), map(label_of, products.values())
            cause = say("{exclude=} has {}, no candidate.", repr(label))
            raise GlmkitError(cause, nearest(label, known))
    excluded = {}
    for key, product in list(products.items()):
        reads = (name for node in product for name in columns_read(node))
        if not columns.isdisjoint(reads) or any(other <= key for other in rest):
            if key in asked:
                raise GlmkitError(
                    repr(label_of(product)),
                    say("is in {keep=} or {start=}, and {exclude=} rules it out."),
                    "Take it from one of them.",
                )
            excluded[label_of(products.pop(key))] = Note("excluded")
    return excluded


def _check_roles(draft: Draft) -> None:
    special = draft.roles.columns
    for node in draft.variables if special else ():
        if node.kind == "column" and node.value in special:
            raise GlmkitError(
                f"{node.value!r} is the weights, trials, offset, exposure or cluster, so it is no "
                f"candidate. Leave it out, or write I({node.text}) to try it as a term too."
            )


def _containment(numbers: dict[frozenset[str], int]) -> tuple[frozenset[int], ...]:
    found = []
    for key in numbers:
        if 2 ** len(key) <= len(numbers):
            sizes = range(1, len(key))
            subsets = (frozenset(c) for size in sizes for c in itertools.combinations(key, size))
            found.append(frozenset([numbers[subset] for subset in subsets if subset in numbers]))
        else:
            found.append(frozenset([number for other, number in numbers.items() if other < key]))
    return tuple(found)


def _closed(
    products: Products, numbers: dict[frozenset[str], int], contains: Sequence[frozenset[int]]
) -> tuple[int, ...]:
    """The terms in the order given, each after those that it contains."""
    chosen = [numbers[key] for key in products if key in numbers]
    return tuple(dict.fromkeys(i for number in chosen for i in (*sorted(contains[number]), number)))
