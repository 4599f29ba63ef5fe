"""Generalized variance inflation factors (Fox and Monette, 1992)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from glmkit.design import Term
from glmkit.engine import linalg
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.inference.choices import why_no_errors
from glmkit.messages import say


def gvif_frame(record: Record) -> pd.DataFrame:
    """`inflation` is the factor by which collinearity widens a term's intervals."""
    if reason := why_no_errors(record):
        raise GlmkitError(reason, say("See {check()} for the remedy, or fit without a penalty."))
    terms = record.recipe.terms
    factors, widths = inflation(record, [[term] for term in terms])
    return pd.DataFrame(
        {
            "term": [term.label for term in terms],
            "gvif": factors,
            "df": widths,
            "inflation": factors ** (0.5 / widths.clip(1)),
        }
    )


def inflation(record: Record, groups: Sequence[Sequence[Term]]) -> tuple[np.ndarray, np.ndarray]:
    """The GVIF of each group of terms, and the number of its coefficients that have errors."""
    owner = np.full(len(record.recipe.labels), -1)
    for number, group in enumerate(groups):
        for term in group:
            owner[term.columns] = number
    owner = np.repeat(owner, record.family.predictors)
    errors = np.sqrt(record.fit.covariance.diagonal())
    used = np.flatnonzero((owner >= 0) & (errors > 0))
    correlation = record.fit.covariance[np.ix_(used, used)] / np.outer(errors[used], errors[used])
    precision = linalg.inverse(linalg.cholesky(correlation))
    factors, widths = np.full(len(groups), np.nan), np.bincount(owner[used], minlength=len(groups))
    for number in np.flatnonzero(widths).tolist():
        own = np.ix_(*[np.flatnonzero(owner[used] == number)] * 2)
        logs = np.linalg.slogdet(correlation[own])[1] + np.linalg.slogdet(precision[own])[1]
        factors[number] = np.exp(min(logs, 700))
    return factors, widths


def related_terms(terms: Sequence[Term]) -> list[list[Term]]:
    """Terms joined by a shared column, as x and x² are, whose collinearity does no harm."""
    groups: list[tuple[set[str], list[Term]]] = []
    for term in terms:
        columns = {name for variable in term.variables for name in variable.expression.inputs}
        joined = [group for group in groups if not columns.isdisjoint(group[0])]
        groups = [group for group in groups if columns.isdisjoint(group[0])]
        members = [member for group in joined for member in group[1]]
        groups.append((columns.union(*(group[0] for group in joined)), [*members, term]))
    return [members for _, members in groups]
