"""Crude estimates: each term fitted alone, on the rows of the whole model."""

from __future__ import annotations

from collections.abc import Iterator

from glmkit.design import Recipe, Term
from glmkit.errors import GlmkitError
from glmkit.fitting.estimation import fit_design
from glmkit.fitting.record import Record
from glmkit.inference.concluding import concluded
from glmkit.messages import say


def crude_fits(record: Record) -> Iterator[tuple[Record, list[str]]]:
    """Fits with the model's weights, offsets, clusters and imputed copies, and nothing shrunk.

    A term keeps its interactions and their parts, and other terms of the same column, since
    without them its coefficients would mean something else. Each fit comes with the labels of the
    terms that it serves.
    """
    design, recipe = record.rows_for(say("{crude=True}")), record.recipe
    if not recipe.intercept:
        raise GlmkitError(
            "A model with no intercept has no baseline for a term that stands alone.",
            say("Fit it with an intercept, or leave out {crude=}."),
        )
    subjects = [_subjects(recipe, term) for term in recipe.terms]
    served: dict[tuple[int, ...], list[str]] = {}
    for term, own in zip(recipe.terms, subjects, strict=True):
        wider = [each for each in subjects if own <= each]
        kept = (k for k, other in enumerate(subjects) if any(other <= each for each in wider))
        served.setdefault(tuple(kept), []).append(term.label)
    penalty = None if record.shrunk else record.penalty
    for terms, labels in served.items():
        yield concluded(fit_design(design.restrict(terms)[0], record.origin, penalty)), labels


def _subjects(recipe: Recipe, term: Term) -> set[str]:
    """The same for x, log(x) and the flag for x's gaps."""
    flags, nodes = recipe.gaps.flags if recipe.gaps else {}, [v.expression for v in term.variables]
    names = [node.inputs[0] if len(node.inputs) == 1 else node.key for node in nodes]
    return {flags.get(name, name) for name in names}
