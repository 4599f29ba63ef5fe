"""How a search arrived at its model."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.fitting.exclusions import explain
from glmkit.fitting.hurdles import selection_event
from glmkit.fitting.plan import SearchPlan
from glmkit.fitting.selection_event import SelectionEvent
from glmkit.notes import Note
from glmkit.search.fitter import Fitted
from glmkit.search.selector import Selector, Trace
from glmkit.search.walk import Step


class PathStep(NamedTuple):
    action: str  # "start", "add" or "drop"
    term: str  # at the start, the model's terms
    df: int  # the coefficients added or dropped; at the start, all of them
    deviance: float
    criterion: float  # under PValues, the step's p-value; under a penalty, its strength


class RankedModel(NamedTuple):
    terms: tuple[str, ...]
    df: int
    deviance: float
    criterion: float


@dataclass(frozen=True, eq=False)
class SearchHistory:
    """A saved model has `reasons` and its event. Any other has the `plan` and its `steps`."""

    selector: Selector
    criterion: str  # as it is shown: "AIC", "BIC", "p-value", ...
    candidates: int
    path: tuple[PathStep, ...]
    ranking: tuple[RankedModel, ...] = ()
    proven: bool | None = None  # None where no proof was sought
    floor: float | None = None  # if unproven, a criterion that no model is under
    mean_charge: float = 1.0  # see `Space.mean_charge`
    reasons: dict[str, Note] | None = None
    saved_event: SelectionEvent | None = None
    plan: SearchPlan | None = None
    steps: tuple[Step, ...] = ()
    trace: Trace[str] | None = None

    @property
    def end(self) -> Fitted | None:
        """The selected model, as the search fitted it."""
        return self.steps[-1].fitted if self.steps else None

    @property
    def name(self) -> str:
        """Such as "stepwise selection by AIC"."""
        return self.selector.name + f" by {self.criterion}" * (not self.selector.penalises)

    @property
    def relative_likelihoods(self) -> Floats:
        """Of each ranked model against the best, which the unlisted models do not change."""
        criteria = np.array([model.criterion for model in self.ranking])
        return np.exp((criteria.min() - criteria) / (2 * self.mean_charge))

    @property
    def weights(self) -> Floats:
        """Akaike's: each ranked model's share of their likelihoods."""
        likelihoods = self.relative_likelihoods
        return likelihoods / likelihoods.sum()

    @property
    def importance(self) -> dict[str, float]:
        """Each term's share of the ranked models' likelihoods, the largest first."""
        totals = defaultdict[str, float](float)
        for model, weight in zip(self.ranking, self.weights, strict=True):
            for term in model.terms:
                totals[term] += weight
        return dict(sorted(totals.items(), key=lambda each: -each[1]))

    @cached_property
    def event(self) -> SelectionEvent | None:
        """What selective figures need. It reads the rows, so it waits until someone asks."""
        if not self.selector.chooses:
            return SelectionEvent((), 0)
        if self.plan is None or self.selector.penalises:
            return self.saved_event
        self.plan.scope.design.dataset.require_unchanged()
        return selection_event(self.plan, self.steps, greedy=not self.proven)

    @cached_property
    def excluded(self) -> dict[str, Note]:
        """Why each candidate is out. This refits every one, so it waits until someone asks."""
        if self.plan is None or self.end is None:
            return self.reasons or {}
        self.plan.scope.design.dataset.require_unchanged()
        return explain(self.plan, self.end)
