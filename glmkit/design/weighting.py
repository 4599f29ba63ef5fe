"""What the weights mean: as the user says, or else the one reading that makes sense."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells, places_of
from glmkit.data.dataset import Dataset
from glmkit.data.summaries import Spread
from glmkit.design.recipe import Recipe
from glmkit.design.roles import Roles
from glmkit.design.row_rule import RowRule
from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.notes import Note

# Where two readings give errors that differ by more than this factor, the user must choose.
MOST_DOUBT = 2.0


def with_weighting(
    recipe: Recipe, roles: Roles, dataset: Dataset, rule: RowRule, notes: list[Note]
) -> Recipe:
    recipe = replace(recipe, cluster=roles.cluster)
    name, response, meaning = roles.weights, recipe.response, roles.weight_type
    if name is None:
        return recipe
    free_scale = response.family.estimates_dispersion and not response.classes
    if meaning is None and free_scale:
        # A free dispersion absorbs the weights' unit. Weights beside clusters suggest a survey.
        meaning = "precision" if roles.cluster is None else "sampling"
    elif meaning is None and not (response.whole or response.classes):
        meaning = "precision"  # a rate or a share is weighted by its base
    if meaning == "precision":
        if roles.weight_type is None and response.family.has_scale:
            notes.append(Note.of("precision weights", column=name))
        return replace(recipe, weight_type="precision")
    spread = dataset.read(partial(_spread, name, recipe, rule))
    assert spread is not None
    meaning = meaning or _guess(name, spread, dataset, clustered=roles.cluster is not None)
    if roles.weight_type is None:
        by_clusters = meaning == "sampling" and (spread.whole or free_scale)
        notes.append(
            Note.of("survey weights" if by_clusters else f"{meaning} weights", column=name)
        )
    if meaning == "frequency" and not spread.whole:
        raise GlmkitError(
            f"{name!r} is not all whole numbers, so it cannot count rows.",
            say("For survey weights give {weight_type='sampling'}."),
        )
    unit = spread.mean if meaning == "sampling" else 1.0
    response = replace(response, family=replace(response.family, sampled=meaning == "sampling"))
    return replace(recipe, response=response, weight_type=meaning, weight_unit=unit)


def _spread(name: str, recipe: Recipe, rule: RowRule, given: Cells) -> Spread | None:
    return Spread.of(rule.apply(recipe.calculator, given)[0].numbers(name))


def _guess(name: str, spread: Spread, dataset: Dataset, *, clustered: bool) -> str:
    if not spread.whole:
        return "sampling"
    doubt = np.sqrt(spread.mean + spread.squares / spread.count / spread.mean)
    if doubt <= MOST_DOUBT or (dataset.in_memory and _is_table(dataset.frame, name)):
        return "frequency"
    if clustered:
        return "sampling"  # both readings then give the same errors
    raise GlmkitError(
        f"The weights in {name!r} are whole numbers from {spread.low:,.0f} to {spread.high:,.0f}. "
        f"As sampling weights they give errors about {doubt:,.0f} times as large as they do as "
        "counts of rows.",
        say("Give {weight_type='sampling'} or {weight_type='frequency'}."),
    )


def _is_table(frame: pd.DataFrame, weights: str) -> bool:
    """Whether the rows are the cells of a cross-classification: all different, and most of them."""
    cells, codes, size = Cells(frame), np.zeros(len(frame), dtype=np.int64), 1
    for name in places_of(frame).keys() - {weights}:
        own, levels = pd.factorize(cells.column(name).values, use_na_sentinel=False)
        # A measurement or an identifier makes all the rows different, but classifies nothing.
        is_measured = len(levels) > max(0.75 * len(frame), 10)
        if is_measured or (size := size * len(levels)) > 4 * len(frame):
            return False
        codes = codes * len(levels) + own
    return len(np.unique(codes)) == len(frame)
