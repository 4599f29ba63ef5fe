"""From terms and a table to a design."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from glmkit.data.cells import check_names, places_of
from glmkit.data.dataset import Dataset
from glmkit.design.column_notes import factor_notes, marker_notes, number_notes
from glmkit.design.column_types import Contents
from glmkit.design.constant_terms import without_constants
from glmkit.design.design import Design
from glmkit.design.error_cells import refuse_error_cells
from glmkit.design.identifiers import cluster_notes, named_as_identifiers
from glmkit.design.levels import arranged, find_levels
from glmkit.design.outcome import needs_classes, needs_numbers, settle_response
from glmkit.design.recipe import Recipe
from glmkit.design.response import outcome_of
from glmkit.design.roles import Roles
from glmkit.design.row_rule import FILL_GAPS, RowRule, trials_of
from glmkit.design.row_summary import RowSummariser, RowSummary
from glmkit.design.sentinels import sentinel_notes
from glmkit.design.strays import check_strays
from glmkit.design.terms import (
    Variable,
    check_width,
    contrasts_in_model,
    contrasts_in_scope,
    lay_out,
)
from glmkit.design.weighting import with_weighting
from glmkit.errors import GlmkitError
from glmkit.formula import transforms
from glmkit.formula.algebra import Product, expand, label_of
from glmkit.formula.arguments import SIGNATURES, columns_read
from glmkit.formula.calculator import Calculator, unwrapped
from glmkit.formula.expressions import Expression, column, quoted, spared
from glmkit.formula.syntax import parse_formula
from glmkit.labels import MARKERS, folded, in_order
from glmkit.messages import say
from glmkit.notes import Note
from glmkit.wording import listed


@dataclass(frozen=True)
class Draft:
    """A model as it was asked for, before any row is read."""

    response: Expression
    products: Sequence[Product]
    offsets: tuple[Expression, ...]
    intercept: bool
    roles: Roles

    @property
    def variables(self) -> list[Expression]:
        return list({node.key: node for product in self.products for node in product}.values())

    @property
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


def build(
    draft: Draft,
    dataset: Dataset,
    surveyed: dict[str, Contents],
    *,
    searching: bool,
    repeats: str | None = None,
) -> tuple[Design, list[Product]]:
    """The design, and the terms that were dropped from it as constant.

    `repeats` is the column of weights, once they are known to be frequencies.
    """
    roles, inputs, nodes = draft.roles, draft.inputs, draft.variables
    _check_draft(draft, nodes)
    kinds = {name: surveyed[name].kind for name in inputs}
    whole, dataset = dataset, dataset.narrowed(inputs)
    refuse_error_cells([name for name in inputs if kinds[name] == "factor"], surveyed, dataset)
    dates = [name for name in inputs if kinds[name] == "date"]
    trees = [draft.response, *nodes, *draft.offsets]
    calculator = Calculator.trained(dataset, trees, dates, repeats)
    rule = RowRule(inputs, roles.weights, trials_of(draft.response, roles.trials), draft.spared)
    factors = [node for node in nodes if _is_factor(node, kinds)]
    numbers = [n for n in nodes if not _is_factor(n, kinds) and not n.calls(*transforms.BASES)]
    outcome = outcome_of(draft.response)
    as_numbers = needs_numbers(draft.response, roles)
    is_factor = _is_factor(outcome, kinds) and not as_numbers
    held_as_text = outcome.kind == "column" and surveyed[outcome.value].examples is not None
    tallied = is_factor or needs_classes(roles) or (held_as_text and not as_numbers)
    measured = [outcome] * (not is_factor)
    notes = marker_notes(inputs, surveyed) + number_notes(measured + numbers, surveyed)
    notes += factor_notes([outcome] * is_factor + factors, surveyed)

    identifiers = [] if roles.cluster else _identifiers(whole, [outcome, *factors], roles)
    summariser = RowSummariser(
        rule,
        calculator,
        factors + [outcome] * tallied,
        numbers,
        None if is_factor else outcome,
        not dataset.in_memory,
        _sentinels(measured + nodes, surveyed),
        identifiers,
        repeats,
    )
    found = whole.narrowed([*inputs, *identifiers]).read(summariser)
    if not (counts := found.counts).used:
        raise GlmkitError(f"No rows are left of {counts.given:,}: {counts.losses}.", FILL_GAPS)
    if lost := [name for name in draft.gap_tests if name in counts.lost]:
        raise GlmkitError(
            f"is.na() would see no gap in {lost[0]!r}, since the model leaves out those rows.",
            say("Use {missing='impute'}, or have each term allow for them,"),
            "as in is.na(x) + ifelse(is.na(x), 0, x).",
        )
    notes += sentinel_notes(found.sentinels) + cluster_notes(found.recurrences)
    tally = found.tallies[outcome.key] if tallied else None
    response = settle_response(
        draft.response, roles, found.outcome, tally, found.trials, draft.offsets, notes
    )
    check_strays(response, found.outcome, tally, dataset, rule, calculator)
    variables = {node.key: _variable(node, found, surveyed, calculator, notes) for node in nodes}
    kept, dropped = without_constants(draft.products, draft.intercept, variables, found)
    if dropped and not searching:
        notes.append(Note.of("constant terms", terms=listed(map(label_of, dropped))))

    products = [tuple([variables[node.key] for node in product]) for product in kept]
    contrasts = (contrasts_in_scope if searching else contrasts_in_model)(products, draft.intercept)
    terms = lay_out(products, contrasts, draft.intercept)
    special = roles.weights, roles.trials, roles.offset, roles.exposure
    recipe = Recipe(response, terms, draft.intercept, draft.offsets, *special, calculator)
    recipe = with_weighting(recipe, roles, dataset, rule, notes)
    learns = calculator.states or any(variable.is_lumped for variable in variables.values())
    if learns and recipe.weight_type == "frequency" and repeats is None:
        # The weights' meaning can rest on the response, so it was not known at the start.
        return build(draft, whole.afresh(), surveyed, searching=searching, repeats=roles.weights)
    response.family.check_size(len(recipe.labels))
    if response.family.shares_slopes and not recipe.intercept:
        raise GlmkitError(
            f"The thresholds of an {response.family.name} model are its intercepts.",
            say("Keep the intercept, or give {family='multinomial'}."),
        )
    arrays = chosen = None
    if dataset.cells is not None:
        used = rule.apply(calculator, dataset.cells)[0]
        arrays, chosen = recipe.arrays(used), used.positions
    said = tuple(dict.fromkeys(notes))
    rows = dataset.sealed(inputs)
    return Design(recipe, rows, rule, found.counts, said, arrays, chosen, found.checksum), dropped


def _check_draft(draft: Draft, nodes: list[Expression]) -> None:
    response = unwrapped(draft.response)
    for node in nodes:
        if node == response or (response.kind == "column" and response.value in node.inputs):
            raise GlmkitError(
                f"The response {response.label!r} cannot explain itself. "
                f"Take {node.label!r} out of the terms."
            )
    # Rare levels are pooled as a term's columns are made, which no other expression could see.
    for node in (*map(unwrapped, nodes), draft.response, *draft.offsets):
        if lumps := [part for part in node.walk() if part.calls("lump")]:
            raise GlmkitError(f"{lumps[0].text} can only be a term, or a part of an interaction.")
    check_width([transforms.width(n) for n in nodes], (n.label for n in nodes), draft.intercept)


def _is_factor(node: Expression, kinds: dict[str, str]) -> bool:
    core = node.core
    if core.kind == "column":
        return kinds[core.value] == "factor"
    return core.calls("C", "lump", "cut") or core.is_logical


def _sentinels(nodes: list[Expression], surveyed: dict[str, Contents]) -> dict[str, list[float]]:
    """Those of the columns that these read, unless a test or C() may allow for them."""
    exempt = {
        name
        for node in nodes
        if node.parts and any(part.is_logical or part.calls("C", "lump") for part in node.walk())
        for name in node.inputs
    }
    names = (name for node in nodes for name in columns_read(node) if name not in exempt)
    return {name: values for name in names if (values := surveyed[name].sentinels)}


def _identifiers(dataset: Dataset, modelled: list[Expression], roles: Roles) -> list[str]:
    """The columns named as identifiers that the model makes no allowance for."""
    places = places_of(dataset.frame)
    taken = {*roles.columns, *(name for node in modelled for name in node.inputs)}
    return named_as_identifiers(n for n, place in places.items() if n not in taken and place >= 0)


def _variable(
    node: Expression,
    found: RowSummary,
    surveyed: dict[str, Contents],
    calculator: Calculator,
    notes: list[Note],
) -> Variable:
    tally = found.tallies.get(node.key)
    if tally is None:
        return Variable(node, None, transforms.width(node, calculator.states.get(node.key)))
    name, inner = Variable(node).name, unwrapped(node)
    levels = find_levels(name, tally, notes)
    given = surveyed[inner.value].tally if inner.kind == "column" else None
    if given is not None:
        present = {"", *MARKERS, *map(folded, levels)}
        known = given.declared or in_order(given.counts or ())
        if absent := [x for x in known if folded(x) not in present]:
            notes.append(Note.of("absent levels", column=name, cells=listed(absent)))
    return Variable(node, tuple(arranged(node, name, levels, tally)))
