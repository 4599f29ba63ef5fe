"""The engine's family for a recipe."""

from __future__ import annotations

from glmkit.design import Recipe
from glmkit.engine.families import Family, family_named


def family_of(recipe: Recipe, theta: float | None = None) -> Family:
    response = recipe.response
    return family_named(response.family, response.link, len(response.classes or ()), theta)


def lacks_likelihood(recipe: Recipe) -> bool:
    response = recipe.response
    counts = response.family in ("poisson", "negative-binomial")
    return response.family.startswith("quasi-") or (counts and not response.whole)
