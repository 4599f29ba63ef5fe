"""Building a design from rows with gaps: leaving them out, imputing them or flagging them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from glmkit.data.cells import Cells, places_of
from glmkit.data.dataset import Dataset
from glmkit.data.gap_marks import marked
from glmkit.data.summaries import Tally
from glmkit.design.build import build
from glmkit.design.column_types import Contents, survey
from glmkit.design.design import Design
from glmkit.design.draft import Draft, model_draft
from glmkit.design.gaps import MISSING_LEVEL, Gaps, Indicator, Source
from glmkit.design.imputed import Copies
from glmkit.design.levels import Matcher, find_levels
from glmkit.design.recipe import Recipe
from glmkit.design.roles import Roles
from glmkit.engine.arrays import Arrays, Floats
from glmkit.errors import GlmkitError
from glmkit.formula.algebra import Product
from glmkit.formula.arguments import columns_read
from glmkit.formula.calculator import Calculator, unwrapped
from glmkit.formula.expressions import Expression, column
from glmkit.imputation.field import Field
from glmkit.imputation.options import Impute
from glmkit.imputation.outcome import Outcome
from glmkit.limits import LimitError
from glmkit.messages import say
from glmkit.notes import Note
from glmkit.wording import listed, nearest, shown, some

Missing: TypeAlias = str | Impute

_WAYS = ("auto", "drop", "impute", "indicator")
# Under "auto", complete rows are used alone if they are this share of those with an outcome.
_ENOUGH_COMPLETE = 0.95
# The rows that frequencies may add to each copy.
_MOST_SPLIT = 200_000


def checked_missing(given: Any) -> Missing:
    if isinstance(given, Impute):
        return given
    way = str(given).strip().lower()
    if way not in _WAYS:
        raise GlmkitError(
            f"{shown(given)} is no way to handle missing values. {nearest(way, _WAYS)}"
        )
    return Impute() if way == "impute" else way


def most_missing(missing: Missing) -> float:
    """The share of gaps past which a column is no automatic candidate."""
    return 0.2 if missing == "drop" else 0.5


def model_design(formula: str, data: Any, roles: Roles, missing: Missing = "drop") -> Design:
    draft, dataset = model_draft(formula, data, roles)
    surveyed = survey(dataset, draft.inputs)
    return build_with_gaps(draft, dataset, surveyed, missing, searching=False)[0]


def build_with_gaps(
    draft: Draft,
    dataset: Dataset,
    surveyed: dict[str, Contents],
    missing: Missing,
    *,
    searching: bool,
    progress: bool | None = None,
) -> tuple[Design, list[Product]]:
    """As `build`. Rows that lack their outcome, weight, offset or cluster are always left out."""
    bare = replace(draft, products=())
    unfilled = {*bare.inputs, *draft.spared}
    names = [name for name in draft.inputs if name not in unfilled]
    whole = all(surveyed[name].present == surveyed[name].rows for name in names)
    if missing == "drop" or not names or (missing == "auto" and whole):
        return build(draft, dataset, surveyed, searching=searching)
    if tested := [name for name in draft.gap_tests if name in names]:
        dataset = Dataset.of(dataset.map(partial(marked, names=tested)))
    base = build(bare, dataset, surveyed, searching=False)[0]
    factors = {name: _is_factor(name, draft, surveyed[name]) for name in names}
    dates = tuple(name for name in names if surveyed[name].kind == "date" and not factors[name])
    look = partial(_look, base, Calculator(dates, {}), factors)
    complete, observations, gaps, summaries = dataset.narrowed(draft.inputs).read(look)
    is_enough = observations[0] >= _ENOUGH_COMPLETE * observations[1]
    if missing == "auto" and is_enough and not any(gaps[name] for name in tested):
        return build(draft, dataset, surveyed, searching=searching)
    if empty := [name for name in names if gaps[name] == base.counts.used]:
        raise GlmkitError(f"No row with an outcome has a value for {listed(empty)}. Leave it out.")

    notes: list[Note] = []
    levels = {n: tuple(find_levels(n, summaries[n], notes)) for n in names if factors[n]}
    sources = tuple(Source(name, levels.get(name), name in dates) for name in names)
    gappy = sorted((name for name in names if gaps[name]), key=lambda name: -gaps[name])
    columns = some([f"{name} ({gaps[name]:,})" for name in gappy])
    rows = base.counts.used - complete

    def built(filling: Gaps) -> tuple[Design, list[Product]]:
        filled = Dataset.of(dataset.map(filling.fill), to_keep=True)
        return build(draft, filled, surveyed, searching=searching)

    copies = None
    if missing == "indicator":
        filling: Gaps = _indicator(sources, gaps, summaries, places_of(dataset.frame))
        # A term is.na(x) is a flag already.
        singles = [product[0] for product in draft.products if len(product) == 1]
        own = {name for node in singles if node.calls("is.na") for name in node.inputs}
        flags = [(column(flag),) for flag, name in filling.flags.items() if name not in own]
        draft = replace(draft, products=sorted([*draft.products, *flags], key=len))
        surveyed = surveyed | dict.fromkeys(filling.flags, Contents(rows, {"number": rows}))
        note = Note.of("flagged", rows=rows, columns=columns)
    else:
        options = missing if isinstance(missing, Impute) else Impute()
        # In the frame's order, so that the order of the terms does not change the draws.
        places = places_of(dataset.frame)
        sources = tuple(sorted(sources, key=lambda source: places[source.name]))
        copies = _copies(base, sources, options, complete)
        copies = _suited(copies, draft, lambda filling: built(filling)[0].recipe).drawn(progress)
        filling = copies.regressions
        note = Note.of("imputed", rows=rows, columns=columns, copies=options.copies)
    design, constant = built(filling)
    if rows:
        design, notes = replace(design, copies=copies), [note, *notes]
    said = tuple(dict.fromkeys([*notes, *design.notes]))
    return replace(design, recipe=replace(design.recipe, gaps=filling), notes=said), constant


def _is_factor(name: str, draft: Draft, contents: Contents) -> bool:
    """Whether the column holds labels, or is only ever used as if it did."""
    users = [node for node in draft.variables if name in columns_read(node)]
    users = [node for node in users if not node.core.calls("is.na")]
    made = all(n.core.calls("C", "lump") and unwrapped(n).kind == "column" for n in users)
    return contents.kind == "factor" or made


def _look(
    base: Design, calculator: Calculator, factors: dict[str, bool], given: Cells
) -> tuple[int, Floats, dict[str, int], dict[str, Any]]:
    """Of the rows with an outcome: the complete ones, the observations in those and in all, and
    each column's gaps and summary. A number's summary is its sum and its count.
    """
    recipe, gaps, summaries = base.recipe, {}, dict[str, Any]()
    cells = base.rule.apply(recipe.calculator, given)[0]
    counts = np.ones(len(cells))
    if recipe.weight_type == "frequency" and recipe.weights:
        counts *= cells.numbers(recipe.weights)
    for name, is_factor in factors.items():
        seen = cells.complete([name])
        known, own = cells.where(seen), counts[seen]
        gaps[name] = len(cells) - len(known)
        if is_factor:
            summaries[name] = Tally.of(calculator.labels(column(name), known))
        else:
            summaries[name] = own @ calculator.numbers(column(name), known), own.sum()
    complete = cells.complete(factors)
    return int(complete.sum()), np.array([counts @ complete, counts.sum()]), gaps, summaries


def _indicator(
    sources: tuple[Source, ...],
    gaps: dict[str, int],
    summaries: dict[str, Any],
    taken: dict[str, int],
) -> Indicator:
    """A column that had no gaps in the fit gives a new row its mean or commonest level."""
    widened, stand_ins, flagged = [], [], []
    for source in sources:
        summary = summaries[source.name]
        if source.levels is None:
            stand_in = float(summary[0] / summary[1])
            flagged += [source.name] * bool(gaps[source.name])
        elif gaps[source.name]:
            levels = tuple(dict.fromkeys([*source.levels, MISSING_LEVEL]))
            source, stand_in = replace(source, levels=levels), Matcher(levels).find(MISSING_LEVEL)
        else:
            commonest = max(summary.counts, key=summary.counts.get)
            stand_in = Matcher(source.levels or ()).find(commonest)
        widened.append(source)
        stand_ins.append(stand_in)
    found = Indicator(tuple(widened), tuple(stand_ins), tuple(flagged))
    if clashes := [flag for flag in found.flags if flag in taken]:
        raise GlmkitError(
            f"The data has a column {listed(clashes)}, as a flag would be. Rename it."
        )
    return found


def _copies(base: Design, sources: tuple[Source, ...], options: Impute, complete: int) -> Copies:
    if base.arrays is None:
        raise GlmkitError(
            f"Only {complete:,} of {base.counts.used:,} rows are complete, and imputing needs the "
            "rows in memory.",
            say("Choose {missing='drop'} or {missing='indicator'}, or fit on a sample."),
        )
    arrays, family, cells = base.arrays, base.recipe.response.family, base.cells
    beside = [arrays.offset, arrays.trials, arrays.weights if base.recipe.design_based else None]
    own = [Field(arrays.y.astype(np.intp), family.classes) if family.classes else Field(arrays.y)]
    if family.link == "log" and not family.classes and arrays.y.min() >= 0:
        # Predictors are linear in the logarithm of the rate, and not in the rate.
        offset = 0 if arrays.offset is None else arrays.offset
        own.append(Field(np.log(arrays.y + arrays.y.mean() / 4) - offset))
    fields = [source.field(cells) for source in sources]
    if arrays.repeats is not None:
        extra = (arrays.repeats - 1) @ np.any([field.is_gap for field in fields], axis=0)
        if extra > _MOST_SPLIT:
            raise LimitError(
                f"Imputing writes out each row with gaps as often as its frequency says. That "
                f"would add {extra:,.0f} rows, past the limit of {_MOST_SPLIT:,}.",
                say("Choose {missing='drop'} or {missing='indicator'}."),
            )
    fields += [*(Field(values) for values in beside if values is not None), *own]
    weights = arrays.weights if base.recipe.weight_type == "precision" else arrays.trials
    single = Arrays((), arrays.y, weights, arrays.offset, arrays.trials)
    outcome = Outcome(family, single, len(own), dispersed=not family.classes)
    return Copies(options, base.frame.copy(), sources, fields, arrays.repeats, base.units, outcome)


def _suited(copies: Copies, draft: Draft, recipe_of: Callable[[Gaps], Recipe]) -> Copies:
    """With as much of a model for the outcome as the draft's terms need."""
    linear = replace(copies, outcome=None)
    if all(map(_is_plain, draft.products)):
        # Classes suit a linear model of each predictor, which is quicker.
        return copies if copies.outcome and copies.outcome.dispersed else linear
    # Knots and levels are learnt from filled rows, so a rough filling comes first.
    recipe = recipe_of(replace(linear, options=Impute(2, copies.options.seed)).drawn().regressions)
    terms = [t for t in recipe.terms if not _is_plain([v.expression for v in t.variables])]
    return replace(copies, derived=recipe.with_terms(terms))


def _is_plain(product: Sequence[Expression]) -> bool:
    return len(product) == 1 and unwrapped(product[0]).kind == "column"
