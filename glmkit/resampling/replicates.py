"""All that made a model, done again on a resample of its rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from glmkit.design import Dataset, Design, Recipe
from glmkit.engine.arrays import Arrays, Floats, Indicators, Indices, Part
from glmkit.engine.blocks import Block
from glmkit.engine.fit import fit_columns
from glmkit.engine.gram_factor import GramFactor
from glmkit.engine.mixture import Mixture
from glmkit.engine.objective import predictor
from glmkit.engine.positions import coefficient_numbers
from glmkit.engine.problem import Problem
from glmkit.engine.rows import LocalRows
from glmkit.engine.submodel import Guess
from glmkit.errors import GlmkitError
from glmkit.families import Family
from glmkit.fitting.estimation import rescue_for
from glmkit.fitting.plan import SearchPlan
from glmkit.fitting.record import Record
from glmkit.resampling.estimability import broken_relations, predictable_part
from glmkit.search.fitter import Fitted

LOST_LEVEL = "lost a level"
SEPARATED = "separated"
PERFECT = "fitted perfectly"
UNPROVEN = "ran out of time"
CONSTANT = "had a constant outcome"
FAILED = "failed"
INCIDENTS = (LOST_LEVEL, SEPARATED, PERFECT, UNPROVEN, CONSTANT, FAILED)

# A fit leaves separated rows far nearer than this to the end of their range.
_NEAR_LIMIT = 1e-6

# From the terms of a resample's model to all the rows, as that model would read them.
Encode: TypeAlias = Callable[[Iterable[int]], Arrays]


@dataclass(frozen=True, eq=False)
class Replicate:
    """The model that one resample gave. `terms` is None if it gave none.

    `estimates` span the largest model's coefficients, with 0 for absent terms. They are infinite
    under separation, and NaN where the resample cannot tell the value. `predict()` gives the linear
    predictor of all the rows, without any offset, and NaN for a row that it cannot speak for.
    """

    incidents: frozenset[str]
    terms: frozenset[int] | None = None
    estimates: Floats | None = None
    extras: tuple[float, ...] = ()
    predict: Callable[[], Floats] | None = None
    unbounded: bool = False  # whether separation has made some predictions certain
    failure: str | None = None


def travelling(plan: SearchPlan) -> SearchPlan:
    """Without the user's frame, which other processes have no use for."""
    design = replace(plan.scope.design, dataset=Dataset(None), copies=None)
    return replace(plan, scope=replace(plan.scope, design=design))


def single_observations(design: Design) -> Arrays:
    """The rows, each with the weight of one of the observations that it stands for."""
    arrays = replace(design.held, units=design.units)
    if arrays.repeats is None:
        # A row that is drawn twice must not be both fitted and held out when a penalty is tuned.
        return replace(arrays, units=np.arange(len(arrays))) if arrays.units is None else arrays
    return replace(arrays, weights=arrays.row_weights / arrays.repeats, repeats=None)


@dataclass(frozen=True, eq=False)
class Replicator:
    """From a count for each row to a `Replicate`. Validation fits in no other way.

    `arrays` are the rows of the largest model, each as one observation, and `gram` is theirs.
    """

    record: Record
    plan: SearchPlan | None
    arrays: Arrays
    gram: GramFactor

    @property
    def recipe(self) -> Recipe:
        """That of the largest model."""
        return self.record.recipe if self.plan is None else self.plan.scope.design.recipe

    @property
    def family(self) -> Family:
        return self.recipe.response.family

    def __call__(self, counts: Indices) -> Replicate:
        """A row that is taken several times is read once, with its count as a weight."""
        chosen = np.flatnonzero(counts)
        if self._is_constant(self.arrays.y[chosen]):
            return Replicate(frozenset([CONSTANT]))
        try:
            rows, encode = self._rows(chosen, counts[chosen])
            taken = LocalRows(rows, packed=True)
            if self.plan is None:
                problem, selected = Problem.of(taken, self.family), None
            else:
                search = self.plan.on(taken)
                problem, selected = search.problem, self.plan.selector.run(search, resample=True)
            found = self.estimate(problem, selected.end if selected else None, encode)
            if selected and selected.mixture:
                found = self._mixed(found, problem, selected.mixture, encode)
        except (GlmkitError, np.linalg.LinAlgError) as error:
            reason = error.message if isinstance(error, GlmkitError) else str(error)
            return Replicate(frozenset([FAILED]), failure=reason)
        lost = not problem.gram.plain and list(map(_variety, rows.parts)) != self._varieties
        more = [LOST_LEVEL] * lost + [UNPROVEN] * bool(selected and selected.proven is False)
        return replace(found, incidents=found.incidents.union(more))

    def estimate(self, problem: Problem, end: Fitted | None, encode: Encode) -> Replicate:
        """The model at which a search ended or, without a search, that of all the terms."""
        record, family = self.record, self.family
        first, *later = record.penalty.stages if record.penalty else (None,)
        fit_of = partial(fit_columns, problem, intercept=self.recipe.intercept)
        coefficients, infinite = np.zeros(problem.size), np.zeros(problem.size, dtype=bool)
        fit, separated = None, False
        if self.plan is None or end is None:
            terms = tuple(range(len(self.recipe.terms)))
            columns = fitted = np.arange(len(self.recipe.labels))
            start = Guess(record.fit.coefficients, record.fit.extras) if record.converged else None
            first = first and first.tuned(problem.rows, family, self.recipe.intercept)
            fit = fit_of(columns, guess=start, penalty=first, solver=record.solver)
            basis = np.setdiff1d(columns, list(fit.aliases)).astype(np.intp)
            perfect, separated = fit.perfect, fit.separated
        else:
            terms, columns = end.terms, self.plan.space.columns_of(end.terms)
            basis = fitted = end.basis
            coefficients[:], extras = end.guess.coefficients, end.guess.extras
            perfect = end.misfit <= problem.perfect_fit
            # Only an exact fit tells which estimates do not exist.
            may_separate = family.can_separate and not self.plan.selector.penalises
            if may_separate and _nears_limit(family, problem, end):
                fit = fit_of(basis, guess=end.guess)
                separated = fit.separated
                if rescue := rescue_for(fit, family):
                    fit = fit_of(basis, penalty=rescue)
        if fit is not None:
            own = coefficient_numbers(fitted, family)
            coefficients[own], infinite[own], extras = (
                fit.coefficients,
                fit.undetermined,
                fit.extras,
            )
        for penalty in later:
            fit = fit_of(basis, guess=Guess(coefficients, extras), penalty=penalty)
            coefficients[coefficient_numbers(basis, family)], extras = fit.coefficients, fit.extras

        # A penalty that shrinks can predict any row but one of a level that it has not seen.
        sets = self._factors(terms) if first and first.shrinks else [columns]
        broken = broken_relations(problem.gram, self.gram, sets, len(self.recipe.labels))
        estimates = np.where(infinite, np.copysign(np.inf, coefficients), coefficients)
        unestimable = np.union1d(np.setdiff1d(columns, basis), np.flatnonzero(broken.any(axis=0)))
        estimates[coefficient_numbers(unestimable, family)] = np.nan
        return Replicate(
            frozenset([SEPARATED] * separated + [PERFECT] * bool(family.has_scale and perfect)),
            frozenset(terms),
            estimates,
            extras,
            lambda: predictable_part(family, encode(terms), coefficients, broken),
            bool(infinite.any()),
        )

    def _mixed(
        self, largest: Replicate, problem: Problem, mixture: Mixture, encode: Encode
    ) -> Replicate:
        """The average of some models, which can predict the rows that the largest of them can."""
        width, terms = len(self.recipe.labels), largest.terms or ()
        broken = broken_relations(problem.gram, self.gram, [np.arange(width)], width)
        return replace(
            largest,
            estimates=mixture.coefficients,
            extras=mixture.extras,
            predict=lambda: predictable_part(self.family, encode(terms), mixture, broken),
        )

    def _rows(self, chosen: Indices, counts: Indices) -> tuple[Arrays, Encode]:
        """The rows to fit, and the way to those to predict."""
        rows = self.arrays[chosen]
        return rows.repeated(counts) if counts.max() > 1 else rows, lambda terms: self.arrays

    def _factors(self, numbers: Sequence[int]) -> list[Indices]:
        """The columns of each of these terms that is a factor, with the intercept's."""
        terms = (self.recipe.terms[number] for number in numbers)
        return [
            np.array([*range(self.recipe.intercept), *term.columns], dtype=np.intp)
            for term in terms
            if len(term.variables) == 1 and term.variables[0].levels
        ]

    def _is_constant(self, y: Floats) -> bool:
        """Equal counts over unequal exposures are still different rates."""
        rates = self.arrays.offset is not None and y[0] and not self.family.has_classes
        return not rates and bool((y == y[0]).all())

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
    family = replace(family, extras=end.guess.extras)

    def count(block: Block) -> tuple[int]:
        mean = family.mean(predictor(family, columns.of(block), beta, block))
        return (int(at_limit(family, mean).sum()),)

    with np.errstate(all="ignore"):
        return problem.rows.sum([count])[0][0] > 0


def at_limit(family: Family, mean: Floats) -> NDArray[np.bool_]:
    """Which means are all but 0, or as probabilities all but 1."""
    return np.minimum(mean, family.mean_range[1] - mean) < _NEAR_LIMIT
