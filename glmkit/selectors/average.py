"""The average of the models that a best-subset search lists, by their Akaike weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log
from numbers import Real

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.fit import fit_columns
from glmkit.engine.mixture import Mixture
from glmkit.errors import GlmkitError
from glmkit.families import Family
from glmkit.fitting.estimation import rescue_for
from glmkit.messages import say
from glmkit.search.fitter import Fitted
from glmkit.search.selector import Search, Selected
from glmkit.search.walk import Step
from glmkit.selectors.best_subset import BestSubset
from glmkit.wording import counted, shown

# By default, the models that are left out have less than this weight between them.
_NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class Average(BestSubset):
    verb = "average"
    name = "model averaging"
    path_note = "An average has no path. This model holds all those that were averaged."
    chooses = False

    top: int = 5_000
    within: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.within is not None and not (isinstance(self.within, Real) and self.within > 0):
            raise GlmkitError(
                say("{within} is {}.", shown(self.within)), "Give a distance above 0, such as 10."
            )

    def method(self, candidates: str, start: str, goal: str) -> str:
        return (
            f"We ranked the subsets of {candidates} by branch and bound, {goal}, and averaged "
            "their coefficients and their predicted means by Akaike weights. A coefficient "
            "counted as zero in a model that lacked it."
        )

    def distance(self, candidates: int, charge: float) -> float:
        return self.within or 2 * charge * (candidates * log(2) - log(_NEGLIGIBLE))

    def ranking_note(
        self,
        criteria: Sequence[float],
        criterion: str,
        candidates: int,
        charge: float,
        proven: bool,
    ) -> str:
        models, best = counted(len(criteria), "model"), f"of the best {criterion}"
        if not proven:
            return f"The average is over the {models} found before the search was cut short."
        if len(criteria) == self.top:
            reach = criteria[-1] - criteria[0]
            return f"The average is over the best {models} alone: those within {reach:.1f} {best}."
        reach = self.distance(candidates, charge)
        return f"The average is over every model within {reach:.1f} {best}: {models}."

    def run(self, search: Search, *, resample: bool, progress: bool | None = False) -> Selected:
        family = search.problem.family
        assert isinstance(family, Family)
        if family.for_classes:
            raise GlmkitError(
                f"The {family.name} family predicts several classes, which cannot be averaged "
                "here. Model one class against the rest."
            )
        found = super().run(search, resample=False, progress=progress)
        criteria, models = zip(*found.ranking, strict=True)
        weights = np.exp((criteria[0] - np.array(criteria)) / (2 * search.space.mean_charge))
        terms = search.space.in_order({term for model in models for term in model.terms})
        largest = search.fitter.problem.rows.run(search.fitter.fit(terms))
        weights /= weights.sum()
        if resample and not _may_separate(search, largest):
            # A resample needs no covariance, so the search's own fits will do.
            members = np.array([model.guess.coefficients for model in models])
            extras = weights @ np.array([model.guess.extras for model in models])
            mixture = Mixture(weights, members, extras=tuple(extras.tolist()))
        else:
            mixture = _mixture(search, family, models, weights)
        return replace(found, steps=[Step(None, largest)], mixture=mixture)


def _may_separate(search: Search, largest: Fitted) -> bool:
    """Whether any model within the largest can. A direction that separates one separates it."""
    problem, intercept = search.fitter.problem, search.space.intercept
    if largest.failure or not problem.family.can_separate:
        return problem.family.can_separate
    return fit_columns(problem, largest.basis, intercept=intercept, guess=largest.guess).separated


def _mixture(search: Search, family: Family, models: Sequence[Fitted], weights: Floats) -> Mixture:
    problem, intercept = search.fitter.problem, search.space.intercept
    rows = problem.totals.rows
    members, covariance = np.zeros((len(models), problem.size)), np.zeros((problem.size,) * 2)
    extras = []
    for member, model, weight in zip(members, models, weights, strict=True):
        fit = fit_columns(problem, model.basis, intercept=intercept, guess=model.guess)
        if rescue := rescue_for(fit, family):
            fit = fit_columns(problem, model.basis, intercept=intercept, penalty=rescue)
        dispersion = fit.pearson / (rows - fit.df) if family.estimates_dispersion else 1.0
        member[model.basis] = fit.coefficients
        covariance[np.ix_(model.basis, model.basis)] += weight * dispersion * fit.covariance
        extras.append(fit.extras)
    return Mixture(weights, members, covariance, tuple((weights @ np.array(extras)).tolist()))
