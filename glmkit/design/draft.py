"""A model as it was asked for, and what can be checked of it before any row is read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from glmkit.data.cells import check_names, places_of
from glmkit.data.dataset import Dataset
from glmkit.design.roles import Roles
from glmkit.design.terms import (
    check_width,
)
from glmkit.errors import GlmkitError
from glmkit.formula import transforms
from glmkit.formula.algebra import Product, expand
from glmkit.formula.arguments import SIGNATURES, columns_read
from glmkit.formula.calculator import unwrapped
from glmkit.formula.expressions import Expression, column, quoted, spared
from glmkit.formula.syntax import parse_formula
from glmkit.messages import say


@dataclass(frozen=True)
class Draft:
    response: Expression
    products: Sequence[Product]
    offsets: tuple[Expression, ...]
    intercept: bool
    roles: Roles

    @cached_property
    def variables(self) -> list[Expression]:
        return list({node.key: node for product in self.products for node in product}.values())

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        nodes = (self.response, *self.variables, *self.offsets)
        names = [name for node in nodes for name in columns_read(node)]
        return tuple(dict.fromkeys([*names, *self.roles.columns]))

    @property
    def gap_tests(self) -> list[str]:
        return [name for node in (*self.variables, *self.offsets) for name in node.gap_tests]

    @property
    def spared(self) -> frozenset[str]:
        roles = map(column, self.roles.columns)
        return spared([self.response, *self.variables, *self.offsets, *roles])

    def check(self) -> None:
        response, nodes = unwrapped(self.response), self.variables
        for node in nodes:
            if node == response or (response.kind == "column" and response.value in node.inputs):
                raise GlmkitError(
                    f"The response {response.label!r} cannot explain itself. "
                    f"Take {node.label!r} out of the terms."
                )
        # Rare levels are pooled as a term's columns are made, too late for other expressions.
        for node in (*map(unwrapped, nodes), self.response, *self.offsets):
            if lumps := [part for part in node.walk() if part.calls("lump")]:
                raise GlmkitError(
                    f"{lumps[0].text} can only be a term, or a part of an interaction."
                )
        check_width([transforms.width(n) for n in nodes], (n.label for n in nodes), self.intercept)


def model_draft(formula: str, data: Any, roles: Roles) -> tuple[Draft, Dataset]:
    roles, dataset = roles.resolved(), Dataset.of(data, to_keep=True)
    left, right = parse_formula(formula)
    places = places_of(dataset.frame)
    check_calls(left, places)
    check_calls(right, places)
    side = expand(right, other_columns(left, roles, places))
    check_names(columns_read(right), places)
    return Draft(left, side.products, side.offsets, side.intercept is not False, roles), dataset


def check_calls(tree: Expression, places: dict[str, int]) -> None:
    """Without backticks, a name such as Age (yrs) reads as a call."""
    if calls := {"".join(node.text.split()) for node in tree.walk() if node.kind == "call"}:
        for name in places:
            if "".join(name.split()) in calls and name.partition("(")[0] not in SIGNATURES:
                raise GlmkitError(f"{name!r} is a column. Write it in backticks: {quoted(name)}.")


def other_columns(response: Expression, roles: Roles, places: dict[str, int]) -> list[str]:
    """The columns that have no role, once the response and the roles have been checked."""
    taken = [*columns_read(response), *roles.columns]
    check_names([*taken, *places], places)
    if not response.inputs:
        raise GlmkitError(
            f"The response {response.text} is no column. Put a column's name in backticks."
        )
    if response.kind == "chain" and response.value[0] == "+":
        raise GlmkitError(
            f"The response {response.text} has two meanings. Write cbind(successes, failures) "
            f"for binomial counts, or I({response.text}) for a sum."
        )
    if response.calls("cbind") and roles.trials is not None:
        raise GlmkitError(say("{} gives the trials already. Leave out {trials=}.", response.text))
    if response.kind == "column" and response.value in roles.columns:
        raise GlmkitError(
            f"{response.value!r} is the response, so it cannot also be the weights, trials, "
            "offset or exposure. Name another column."
        )
    return [name for name in places if name not in taken]
