"""What the weights mean."""

from __future__ import annotations

from dataclasses import replace

from glmkit.data.dataset import Dataset
from glmkit.design.recipe import Recipe
from glmkit.design.roles import Roles
from glmkit.design.row_rule import RowRule
from glmkit.notes import Note


def with_weighting(
    recipe: Recipe, roles: Roles, dataset: Dataset, rule: RowRule, notes: list[Note]
) -> Recipe:
    weight_type = roles.weight_type or (None if roles.weights is None else "precision")
    return replace(recipe, weight_type=weight_type, cluster=roles.cluster)
