"""The whole search again, on a resample of the rows that were encoded for the first."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from glmkit.design import Dataset
from glmkit.engine.arrays import Arrays, Floats, Indicators, Indices, Part
from glmkit.engine.blocks import Block
from glmkit.engine.fit import fit_columns
from glmkit.engine.gram_factor import GramFactor
from glmkit.engine.objective import coefficient_numbers, predictor
from glmkit.engine.problem import Problem
from glmkit.engine.rows import LocalRows
from glmkit.errors import GlmkitError
from glmkit.families import Family
from glmkit.fitting.plan import SearchPlan
from glmkit.search.fitter import Fitted

LOST_LEVEL = "lost a level"
SEPARATED = "separated"
PERFECT = "fitted perfectly"
UNPROVEN = "ran out of time"
CONSTANT = "had a constant outcome"
FAILED = "failed"
INCIDENTS = (LOST_LEVEL, SEPARATED, PERFECT, UNPROVEN, CONSTANT, FAILED)

# A search leaves separated rows far nearer than this to the end of their range.
_NEAR_LIMIT = 1e-6


@dataclass(frozen=True, eq=False)
class Replicate:
    """What one search found. Arrays span the scope's coefficients, with 0 for absent terms.

    `terms` is None if there is no model. `coefficients` give the predictions. `estimates` are the
    same, but infinite under separation, and NaN where these rows cannot tell the value.
    """

    incidents: frozenset[str]
    terms: frozenset[int] | None = None
    coefficients: Floats | None = None
    estimates: Floats | None = None
    extras: tuple[float, ...] = ()
    failure: str | None = None


@dataclass(frozen=True, eq=False)
class Replicator:
    """`gram` is that of all the rows."""

    plan: SearchPlan
    gram: GramFactor

    @classmethod
    def of(cls, plan: SearchPlan, gram: GramFactor) -> Replicator:
        """Without the user's frame, which other processes have no use for."""
        design = replace(plan.scope.design, dataset=Dataset(None))
        return cls(replace(plan, scope=replace(plan.scope, design=design)), gram)

    @property
    def arrays(self) -> Arrays:
        return self.plan.scope.design.held

    @cached_property
    def family(self) -> Family:
        return self.plan.scope.design.recipe.response.family

    def __call__(self, counts: Indices) -> Replicate:
        """Search with each row taken so many times. It is read once, with its count as weight."""
        chosen = np.flatnonzero(counts)
        rows, counts = self.arrays[chosen], counts[chosen]
        if self._is_constant(rows):
            return Replicate(frozenset([CONSTANT]))
        if counts.max() > 1:
            rows = rows.repeated(counts)
        try:
            search = self.plan.on(LocalRows(rows, packed=True))
            selected = self.plan.selector.run(search, resample=True)
            found, proven = (
                self.describe(search.problem, selected.end),
                selected.proven is not False,
            )
        except (GlmkitError, np.linalg.LinAlgError) as error:
            return Replicate(frozenset([FAILED]), failure=str(error))
        lost = not search.problem.gram.plain and list(map(_variety, rows.parts)) != self._varieties
        more = {name for name, happened in ((LOST_LEVEL, lost), (UNPROVEN, not proven)) if happened}
        return replace(found, incidents=found.incidents | more)

    def describe(self, problem: Problem, end: Fitted) -> Replicate:
        """A search's last model, with the estimates that do not exist marked as such."""
        family, coefficients = self.family, end.guess.coefficients.copy()
        infinite = np.zeros(len(coefficients), dtype=bool)
        if family.can_separate and _nears_limit(family, problem, end):
            intercept, own = self.plan.space.intercept, coefficient_numbers(end.basis, family)
            fit = fit_columns(problem, end.basis, intercept=intercept, guess=end.guess)
            coefficients[own], infinite[own] = fit.coefficients, fit.undetermined
        estimates = np.where(infinite, np.copysign(np.inf, coefficients), coefficients)
        incidents = {SEPARATED} if infinite.any() else set()
        if family.has_scale and end.misfit <= problem.perfect_fit:
            incidents.add(PERFECT)
        if not problem.gram.plain:
            estimates[coefficient_numbers(self._unestimable(problem.gram, end), family)] = np.nan
        terms = frozenset(end.terms)
        return Replicate(frozenset(incidents), terms, coefficients, estimates, end.guess.extras)

    def _unestimable(self, gram: GramFactor, end: Fitted) -> Indices:
        """The aliased columns, and those whose meaning changes because only these rows alias one.

        Without a factor's reference level, say, the other levels are measured against another.
        """
        columns = self.plan.space.columns_of(end.terms)
        aliased = np.setdiff1d(columns, end.basis)
        newly = np.intersect1d(aliased, self.gram.basis(columns)) if aliased.size else aliased
        partners = gram.partners(end.basis, newly) if newly.size and end.basis.size else []
        return np.array([*aliased, *(column for its in partners for column in its)], dtype=np.intp)

    def _is_constant(self, rows: Arrays) -> bool:
        """Equal counts over unequal exposures are still different rates."""
        first = rows.y[0]
        rates = rows.offset is not None and first and not self.family.has_classes
        return not rates and bool((rows.y == first).all())

    @cached_property
    def _varieties(self) -> list[int]:
        return list(map(_variety, self.arrays.parts))


def _variety(part: Part) -> int:
    """The levels of a factor that occur, or for a number whether it varies."""
    if isinstance(part, Indicators):
        return int(np.count_nonzero(np.bincount(part.codes)))
    return int(part.min() != part.max())


def _nears_limit(family: Family, problem: Problem, end: Fitted) -> bool:
    """A quick test that every separated fit meets, and few others do."""
    columns = problem.rows.layout.choose(end.basis)
    beta = end.guess.coefficients[coefficient_numbers(end.basis, family)]

    def count(block: Block) -> tuple[int]:
        mean = family.mean(predictor(family, columns.of(block), beta, block))
        return (int(at_limit(family, mean).sum()),)

    with np.errstate(all="ignore"):
        return problem.rows.sum([count])[0][0] > 0


def at_limit(family: Family, mean: Floats) -> NDArray[np.bool_]:
    """Which means are all but 0, or as probabilities all but 1."""
    return np.minimum(mean, family.mean_range[1] - mean) < _NEAR_LIMIT
