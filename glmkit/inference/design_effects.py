"""What a search must charge each term, where the likelihood overstates the information.

With clusters, sampling weights or imputed cells, a useless term's likelihood-ratio statistic is
about its design effect times chi-squared (Lumley and Scott, 2015). So is its penalty to be.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from glmkit.data.cells import Cells
from glmkit.design.design import Design
from glmkit.design.weighting import MOST_DOUBT
from glmkit.engine.arrays import Arrays, Floats
from glmkit.engine.positions import coefficient_numbers
from glmkit.errors import GlmkitError
from glmkit.fitting.estimation import fit_design
from glmkit.fitting.plan import SearchPlan
from glmkit.fitting.record import Origin, Record
from glmkit.inference.concluding import concluded
from glmkit.messages import say

# A model for design effects has at most this many coefficients for each row or cluster.
_MOST_SHARE = 0.25


def charged(plan: SearchPlan) -> SearchPlan:
    design = plan.scope.design
    if plan.selector.penalises:
        return plan
    if not (design.recipe.design_based or design.copies) or not design.recipe.terms:
        return plan
    first = _fitted(plan, ())
    units: float = (first.robust and first.robust.clusters) or first.nobs
    if design.recipe.weight_type == "sampling":
        units = min(units, _effective_rows(design))
    effects: dict[frozenset[str], float] = {}
    for terms in _groups(plan, _MOST_SHARE * units):
        record = _fitted(plan, terms)
        # A sandwich runs low by the share of the units that the fit has used up.
        scale = (units - 1) / max(units - record.fit.df, 1) if design.recipe.design_based else 1
        for term in record.recipe.terms:
            effects[term.key] = scale * _design_effect(record, term.columns)
    charges = np.array([effects[term.key] for term in design.recipe.terms])
    # A term that is aliased or separated has no effect to measure.
    usual = np.nanmedian(charges) if np.isfinite(charges).any() else 1.0
    return replace(plan, charges=tuple(np.where(charges > 0, charges, usual).tolist()))


def check_precisions(record: Record) -> Record:
    """Ask what weights mean, if they were taken for precisions and the residuals disagree."""
    recipe, fit = record.recipe, record.fit
    guessed = recipe.weight_type == "precision" and "weight_type" not in record.origin.options
    if not (guessed and record.family.estimates_dispersion) or fit.perfect or record.shrunk:
        return record
    if (doubt := np.sqrt(fit.sandwich_ratio / record.dispersion)) > MOST_DOUBT:
        raise GlmkitError(
            f"As sampling weights, those in {recipe.weights!r} give errors about {doubt:,.1f} "
            "times as large as they do as precisions.",
            say("Give {weight_type='sampling'} or {weight_type='precision'}."),
        )
    return record


def _effective_rows(design: Design) -> float:
    """The number of equal rows whose sandwich would run as low. Heavy rows pull a fit to them."""

    def sums(cells: Cells, arrays: Arrays) -> Floats:
        weights = cells.numbers(design.recipe.weights or "") / design.recipe.weight_unit
        return np.array([(weights**power).sum() for power in (1, 2, 3)])

    total, squares, cubes = design.scan(sums)
    return max(float(1 / (2 * cubes / squares / total - squares / total**2)), 1 / _MOST_SHARE)


def _fitted(plan: SearchPlan, terms: tuple[int, ...]) -> Record:
    record = fit_design(plan.scope.design.restrict(terms)[0], Origin("glm", "", {}))
    # Where no estimate exists there are no errors, so fitting each copy would measure nothing.
    return concluded(record) if np.isfinite(record.errors).any() else record


def _groups(plan: SearchPlan, most: float) -> Iterator[tuple[int, ...]]:
    """All the terms at once if the data can bear them, since then residuals hold only noise."""
    group: list[int] = []
    size = 0
    for term, width in enumerate(plan.space.widths * plan.family.per_column):
        if group and size + width > most:
            yield tuple(group)
            group, size = [], 0
        group += sorted({term, *plan.space.contains[term]}.difference(group))
        size += width
    yield tuple(group)


def _design_effect(record: Record, columns: range) -> float:
    """The mean ratio of the true variance of some coefficients to the likelihood's."""
    own = coefficient_numbers(np.array(columns), record.family)
    own = own[np.isfinite(record.errors[own]) & np.isfinite(record.params[own])]
    if record.robust is None or not len(own):
        return np.nan
    root = record.robust.root[own] / record.errors[own, None]
    assumed = record.covariance[np.ix_(own, own)] / np.outer(record.errors[own], record.errors[own])
    return float(np.trace(np.linalg.pinv(assumed) @ root @ root.T)) / len(own)
