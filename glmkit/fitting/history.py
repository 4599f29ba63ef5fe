"""How a search arrived at its model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.fitting.exclusions import explain
from glmkit.fitting.plan import SearchPlan
from glmkit.search.fitter import Fitted


class PathStep(NamedTuple):
    action: str  # "start", "add" or "drop"
    term: str  # at the start, the model's terms
    df: int  # the coefficients added or dropped; at the start, all of them
    deviance: float
    criterion: float  # under PValues, the step's p-value


class RankedModel(NamedTuple):
    terms: tuple[str, ...]
    df: int
    deviance: float
    criterion: float


@dataclass(frozen=True, eq=False)
class SearchHistory:
    """A saved model has `reasons`. Any other has the `plan` and its `end`, which give them."""

    criterion: str  # as it is shown: "AIC", "BIC", "p-value", ...
    direction: str
    candidates: int
    path: tuple[PathStep, ...]
    ranking: tuple[RankedModel, ...] = ()  # from best_subset
    proven: bool | None = None  # from best_subset
    reasons: dict[str, str] | None = None
    plan: SearchPlan | None = None
    end: Fitted | None = None

    @property
    def weights(self) -> Floats:
        """Akaike's, among the ranked models alone."""
        criteria = np.array([model.criterion for model in self.ranking])
        evidence = np.exp((criteria.min() - criteria) / 2)
        return evidence / evidence.sum()

    @cached_property
    def excluded(self) -> dict[str, str]:
        """Why each candidate is out. This refits every one, so it waits until someone asks."""
        if self.plan is None or self.end is None:
            return self.reasons or {}
        return explain(self.plan, self.end)
