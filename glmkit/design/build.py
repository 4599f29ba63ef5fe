"""From terms and a table to a design."""

from __future__ import annotations

from dataclasses import dataclass

from glmkit.data.cells import Cells, places_of
from glmkit.data.checksum import checksum
from glmkit.data.dataset import Dataset
from glmkit.data.summaries import Spread, Tally, two_values
from glmkit.design.column_types import Contents, reading_notes
from glmkit.design.design import Design
from glmkit.design.draft import Draft
from glmkit.design.identifiers import Recurrence, cluster_notes, is_named_as_identifier
from glmkit.design.levels import arranged, find_levels
from glmkit.design.outcome import needs_classes, needs_numbers, settle_response
from glmkit.design.recipe import Recipe
from glmkit.design.response import outcome_of
from glmkit.design.roles import Roles
from glmkit.design.row_rule import FILL_GAPS, Counts, RowRule, total, trials_of
from glmkit.design.sentinels import count_sentinels, sentinel_notes
from glmkit.design.strays import refuse_error_cells, refuse_stray_outcomes
from glmkit.design.terms import (
    Variable,
    contrasts_in_model,
    contrasts_in_scope,
    lay_out,
)
from glmkit.design.weighting import with_weighting
from glmkit.errors import GlmkitError
from glmkit.formula import transforms
from glmkit.formula.algebra import Product, identity, label_of
from glmkit.formula.arguments import columns_read
from glmkit.formula.calculator import Calculator, unwrapped
from glmkit.formula.expressions import Expression
from glmkit.labels import MARKERS, folded, in_order
from glmkit.messages import say
from glmkit.notes import Note
from glmkit.wording import listed


@dataclass(frozen=True)
class _RowSummary:
    """What a pass over the rows used finds. `tallies` and `values` are by each variable's key."""

    counts: Counts
    tallies: dict[str, Tally]
    values: dict[str, frozenset[float]]
    outcome: Spread | None
    trials: Spread | None
    checksum: int | None  # of rows that will be read again
    sentinels: dict[str, dict[float, int]]
    recurrences: dict[str, Recurrence | None]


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
    draft.check()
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
    held_as_text = outcome.kind == "column" and surveyed[outcome.value].texts > 0
    tallied = is_factor or needs_classes(roles) or (held_as_text and not as_numbers)
    measured = [outcome] * (not is_factor)
    notes = reading_notes(
        {name: surveyed[name] for name in inputs},
        (name for node in measured + numbers for name in columns_read(node)),
        (node.value for node in [outcome] * is_factor + factors if node.kind == "column"),
    )
    identifiers = [] if roles.cluster else _identifiers(whole, [outcome, *factors], roles)
    sentinels, in_memory = _sentinels(measured + nodes, surveyed), dataset.in_memory

    def summarise(given: Cells) -> _RowSummary:
        cells, counts = rule.apply(calculator, given)
        return _RowSummary(
            counts,
            {x.key: _tally(x, calculator, cells, repeats) for x in factors + [outcome] * tallied},
            {node.key: two_values(calculator.numbers(node, cells)) for node in numbers},
            None if is_factor else Spread.of(calculator.numbers(outcome, cells)),
            Spread.of(total(rule.trials, calculator, cells)) if rule.trials else None,
            None if in_memory else checksum(given, inputs),
            {name: count_sentinels(cells.numbers(name), its) for name, its in sentinels.items()},
            {name: Recurrence.of(cells, name) for name in identifiers},
        )

    found = whole.narrowed([*inputs, *identifiers]).read(summarise)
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
    refuse_stray_outcomes(response, found.outcome, tally, dataset, rule, calculator)
    variables = {node.key: _variable(node, found, surveyed, calculator, notes) for node in nodes}
    kept, dropped = _without_constants(draft, variables, found)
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
    return [x for x in places if x not in taken and places[x] >= 0 and is_named_as_identifier(x)]


def _tally(node: Expression, calculator: Calculator, cells: Cells, repeats: str | None) -> Tally:
    if repeats is not None and Variable(node).is_lumped:
        return Tally.of(calculator.labels(node, cells), cells.numbers(repeats).astype(float))
    inner = unwrapped(node)
    key = inner.value if inner.kind == "column" else inner
    return cells.remember(("tally", key), lambda: Tally.of(calculator.labels(node, cells)))


def _variable(
    node: Expression,
    found: _RowSummary,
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
    known = (given.declared or given.counts or ()) if given else ()
    if given and (unused := [label for label in known if label not in tally.sizes]):
        present = {"", *MARKERS, *map(folded, levels)}
        if absent := [label for label in unused if folded(label) not in present]:
            absent = absent if given.declared else in_order(absent)
            notes.append(Note.of("absent levels", column=name, cells=listed(absent)))
    return Variable(node, tuple(arranged(node, name, levels, tally)))


def _without_constants(
    draft: Draft, variables: dict[str, Variable], found: _RowSummary
) -> tuple[list[Product], list[Product]]:
    """The terms kept and dropped. One with a constant in it goes, if another stands for it."""
    constants = {key: min(values) for key, values in found.values.items() if len(values) == 1}
    constants |= {key: 1.0 for key, v in variables.items() if v.levels and len(v.levels) == 1}
    present = {key for key in map(identity, draft.products) if key.isdisjoint(constants)}
    if draft.intercept:
        present.add(frozenset())
    kept, dropped = [], []
    for product in draft.products:
        key = identity(product)
        rest = key.difference(constants)
        if rest != key and (rest in present or any(constants.get(k) == 0 for k in key)):
            dropped.append(product)
        else:
            kept.append(product)
            present.add(rest)
    return kept, dropped
