"""Generalized variance inflation factors (Fox and Monette, 1992)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from glmkit.design import Term
from glmkit.diagnostics.results import Finding
from glmkit.engine import linalg
from glmkit.engine.positions import owners
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.inference.choices import why_no_errors
from glmkit.messages import say
from glmkit.wording import listed, some

_MOST_INFLATION = 10


def collinearity(record: Record) -> Iterator[Finding]:
    # Without an intercept, columns look collinear merely for being positive.
    if why_no_errors(record) or record.mixture or not record.recipe.intercept:
        return
    groups = related_terms(record.recipe.terms)
    factors, widths = inflation(record, groups)
    each = factors ** (1 / widths.clip(1))
    worst = [j for j in np.argsort(-each) if each[j] > _MOST_INFLATION]
    if worst:
        named = [f"{listed(t.name for t in groups[j])} (GVIF {factors[j]:,.1f})" for j in worst]
        yield Finding(
            "collinearity",
            f"other terms nearly determine {some(named)}, which makes intervals "
            f"up to {np.sqrt(each[worst[0]]):,.1f} times as wide. Predictions do not suffer.",
            # Dropping one would narrow the intervals, but would bias the others if it matters.
            say("Read these effects together, or combine terms that measure the same thing."),
            serious=False,
        )


def gvif_frame(record: Record) -> pd.DataFrame:
    """`inflation` is the factor by which collinearity widens a term's intervals."""
    record.require_one_model("A variance inflation factor")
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
    owner = owner[owners(len(owner), record.family)]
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
