"""A recipe as JSON values. Expressions are kept as text, and read by our own parser."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from glmkit.design import Recipe
from glmkit.design.response import Response
from glmkit.design.roles import COLUMN_ROLES, WEIGHT_TYPES
from glmkit.design.terms import Term, Variable, lay_out
from glmkit.families import family_named
from glmkit.formula import transforms
from glmkit.formula.algebra import check_count
from glmkit.formula.arguments import columns_read
from glmkit.formula.calculator import Calculator
from glmkit.formula.expressions import Expression
from glmkit.formula.syntax import parse
from glmkit.saving.fields import NULL, Fields, encoded, picked
from glmkit.saving.gap_filling import read_gaps, write_gaps

_FLAGS = ("guessed", "successes", "whole")


def write_recipe(recipe: Recipe) -> dict[str, Any]:
    response, terms, calculator = recipe.response, recipe.terms, recipe.calculator
    variables = [variable for term in terms for variable in term.variables]
    # What was learnt of candidates that a search left out is no part of the model.
    trees = [response.expression, *recipe.offsets, *(v.expression for v in variables)]
    calls = {node.key for tree in trees for node in tree.walk()}
    columns = {name for tree in trees for name in columns_read(tree)}
    saved = {
        "response": {
            "expression": response.expression.text,
            "classes": response.classes,
            "family": response.family.name,
            "link": response.family.link,
            **picked(response, "mean", *_FLAGS),
        },
        "variables": {v.expression.text: v.levels for v in variables},
        "terms": [
            {"label": term.label, "variables": [v.expression.text for v in term.variables]}
            | picked(term, "contrasts", "labels")
            for term in terms
        ],
        "offsets": [node.text for node in recipe.offsets],
        "dates": [name for name in calculator.dates if name in columns],
        "markers": calculator.markers,
        "states": {key: state for key, state in calculator.states.items() if key in calls},
        **picked(recipe, "intercept", "weight_type", "weight_unit", *COLUMN_ROLES),
        "gaps": recipe.gaps and write_gaps(recipe.gaps),
    }
    return encoded(saved)


def read_recipe(saved: Fields) -> Recipe:
    intercept, response = saved.flag("intercept"), _response(saved.part("response"))
    factors, learnt = saved.part("variables"), saved.part("states")
    nodes = {text: _expression(text) for text in factors.values}
    offsets = tuple(map(_expression, saved.items("offsets", str)))
    states = {key: tuple(map(float, learnt.finite(key, int, float))) for key in learnt.values}
    for tree in (response.expression, *offsets, *nodes.values()):
        for call in filter(transforms.is_learnt, tree.walk()):
            learnt.require(len(states.get(call.key, ())) in transforms.state_sizes(call), call.key)
    variables = {
        text: Variable(node, factors.levels(text), transforms.width(node, states.get(node.key)))
        for text, node in nodes.items()
    }
    unit = saved.number("weight_unit")
    saved.require(0 < unit < math.inf, "weight_unit")
    meaning = None if saved.is_null("weight_type") else saved.text("weight_type", WEIGHT_TYPES)
    dates, markers = saved.items("dates", str), saved.items("markers", str)
    return Recipe(
        response=response,
        terms=_terms(saved, variables, intercept),
        intercept=intercept,
        offsets=offsets,
        calculator=Calculator(dates, states, markers=markers),
        weight_type=meaning,
        weight_unit=unit,
        gaps=saved.optional("gaps", read_gaps),
        **{role: saved.get(role, str, NULL) for role in COLUMN_ROLES},
    )


def _response(saved: Fields) -> Response:
    family, classes = family_named(saved.text("family")), saved.levels("classes")
    count = len(classes or ())
    saved.require(
        count > 1 if family.for_classes else count in (0, 2 * family.for_events), "classes"
    )
    family = replace(family.with_link(saved.text("link", family.links)), classes=count)
    guessed, successes, whole = map(saved.flag, _FLAGS)
    node, mean = _expression(saved.text("expression")), saved.get("mean", int, float, NULL)
    return Response(node, family, guessed, classes, successes, whole, mean)


def _terms(saved: Fields, variables: dict[str, Variable], intercept: bool) -> tuple[Term, ...]:
    entries = saved.parts("terms")
    check_count(len(entries))
    products, contrasts = [], []
    for entry in entries:
        texts, flags = entry.items("variables", str), entry.items("contrasts", bool)
        entry.require(0 < len(texts) == len(flags) and variables.keys() >= set(texts), "variables")
        product = tuple(variables[text] for text in texts)
        pairs = zip(product, flags, strict=True)
        entry.require(all(len(v.levels or ()) > 1 for v, flag in pairs if flag), "contrasts")
        products.append(product)
        contrasts.append(flags)
    terms = []
    for entry, term in zip(entries, lay_out(products, contrasts, intercept), strict=True):
        labels = entry.items("labels", str)
        entry.require(len(labels) == len(term.columns), "labels")
        terms.append(replace(term, label=entry.text("label"), labels=labels))
    every = [label for term in terms for label in term.labels]
    saved.require(len(set(every)) == len(every), "terms.labels")
    return tuple(terms)


def _expression(text: str) -> Expression:
    node = parse(text)
    columns_read(node)
    return node
