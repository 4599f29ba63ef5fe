"""A recipe's fields as JSON values. Expressions are kept as text, and read by our own parser."""

from __future__ import annotations

import math
from typing import Any

from glmkit.design import transforms
from glmkit.design.arguments import columns_read
from glmkit.design.calculator import Calculator
from glmkit.design.expressions import Expression
from glmkit.design.formula import check_count
from glmkit.design.response import Response
from glmkit.design.roles import BINOMIAL, LINKS, SEVERAL_CLASSES
from glmkit.design.syntax import parse
from glmkit.design.terms import Term, Variable, lay_out
from glmkit.errors import GlmkitError
from glmkit.labels import Level, spelling

_ROLES = ("weights", "trials", "offset", "exposure")
_FLAGS = ("guessed", "successes", "whole")
_NONE = type(None)


def write(fields: dict[str, Any]) -> dict[str, Any]:
    response, terms, calculator = fields["response"], fields["terms"], fields["calculator"]
    variables = {v.expression.text: v.levels for term in terms for v in term.variables}
    # What was learnt of candidates that a search left out is no part of the model.
    trees = [response.expression, *fields["offsets"]]
    trees += [variable.expression for term in terms for variable in term.variables]
    calls = {node.key for tree in trees for node in tree.walk()}
    columns = {name for tree in trees for name in columns_read(tree)}
    return {
        "response": {
            "expression": response.expression.text,
            "classes": response.classes and list(response.classes),
            **{name: getattr(response, name) for name in ("family", "link", "mean", *_FLAGS)},
        },
        "variables": {text: levels and list(levels) for text, levels in variables.items()},
        "terms": [
            {
                "label": term.label,
                "variables": [variable.expression.text for variable in term.variables],
                "contrasts": list(term.contrasts),
                "labels": list(term.labels),
            }
            for term in terms
        ],
        "offsets": [node.text for node in fields["offsets"]],
        "dates": [name for name in calculator.dates if name in columns],
        "states": {key: list(state) for key, state in calculator.states.items() if key in calls},
        **{name: fields[name] for name in ("intercept", *_ROLES)},
    }


def read(record: Any) -> dict[str, Any]:
    intercept = _field(record, "intercept", bool)
    response = _response(_field(record, "response", dict))
    variables = {}
    for text in _field(record, "variables", dict):
        node = _expression(text)
        variables[text] = Variable(node, _levels(record["variables"], text), transforms.width(node))
    offsets = tuple(map(_expression, _items(record, "offsets", str)))
    saved = _field(record, "states", dict)
    states = {key: tuple(map(float, _items(saved, key, int, float))) for key in saved}
    for tree in (response.expression, *offsets, *(v.expression for v in variables.values())):
        for call in filter(transforms.is_learnt, tree.walk()):
            _require(len(states.get(call.key, ())) == transforms.state_size(call), call.text)
    return {
        "response": response,
        "terms": _terms(_items(record, "terms", dict), variables, intercept),
        "intercept": intercept,
        "offsets": offsets,
        "calculator": Calculator(_items(record, "dates", str), states),
        **{role: _field(record, role, str, _NONE) for role in _ROLES},
    }


def _response(record: dict[str, Any]) -> Response:
    family, link = _field(record, "family", str), _field(record, "link", str)
    _require(link in LINKS.get(family, ()), "family")
    classes = _levels(record, "classes")
    if family in SEVERAL_CLASSES:
        _require(len(classes or ()) > 1, "classes")
    else:
        _require(classes is None or (family in BINOMIAL and len(classes) == 2), "classes")
    guessed, successes, whole = (_field(record, name, bool) for name in _FLAGS)
    node = _expression(_field(record, "expression", str))
    mean = _field(record, "mean", int, float, _NONE)
    return Response(node, family, link, guessed, classes, successes, whole, mean)


def _terms(
    records: tuple[Any, ...], variables: dict[str, Variable], intercept: bool
) -> tuple[Term, ...]:
    check_count(len(records))
    products, contrasts = [], []
    for record in records:
        texts, flags = _items(record, "variables", str), _items(record, "contrasts", bool)
        _require(0 < len(texts) == len(flags) and variables.keys() >= set(texts), "variables")
        product = tuple(variables[text] for text in texts)
        pairs = zip(product, flags, strict=True)
        _require(all(len(v.levels or ()) > 1 for v, flag in pairs if flag), "contrasts")
        products.append(product)
        contrasts.append(flags)
    terms = []
    for record, term in zip(records, lay_out(products, contrasts, intercept), strict=True):
        label, labels = _field(record, "label", str), _items(record, "labels", str)
        _require(len(labels) == len(term.columns), "labels")
        terms.append(Term(label, term.variables, term.contrasts, term.columns, labels, term.levels))
    every = [label for term in terms for label in term.labels]
    _require(len(set(every)) == len(every), "labels")
    return tuple(terms)


def _expression(text: str) -> Expression:
    node = parse(text)
    columns_read(node)
    return node


def _levels(record: Any, name: str) -> tuple[Level, ...] | None:
    if _field(record, name, list, _NONE) is None:
        return None
    levels = _items(record, name, str, int, float, bool)
    _require(0 < len(levels) == len(set(map(spelling, levels))), name)
    return levels


def _field(record: Any, name: str, *types: type) -> Any:
    _require(isinstance(record, dict) and name in record and type(record[name]) in types, name)
    return record[name]


def _items(record: Any, name: str, *types: type) -> tuple[Any, ...]:
    items = tuple(_field(record, name, list))
    _require(all(type(item) in types for item in items), name)
    _require(all(math.isfinite(item) for item in items if isinstance(item, float)), name)
    return items


def _require(good: bool, name: str) -> None:
    if not good:
        raise GlmkitError(
            f"The saved model is damaged: {name!r} is missing or not valid. Save the model again."
        )
