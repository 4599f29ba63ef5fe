"""How the terms and coefficients vary from one resample's search to the next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from glmkit.engine.arrays import Floats
from glmkit.fitting.plan import SearchPlan
from glmkit.fitting.record import Record
from glmkit.resampling.replicates import Replicate
from glmkit.search.fitter import Fitted
from glmkit.search.selector import Search

LEVEL = 0.95


class FirstSearch(NamedTuple):
    """The search on all the rows."""

    plan: SearchPlan
    search: Search
    end: Fitted


def term_frame(first: FirstSearch | None, found: Sequence[Replicate]) -> pd.DataFrame:
    """A row for each candidate, the most often chosen first."""
    rows = []
    if first is not None:
        times = Counter(term for replicate in found for term in replicate.terms or ())
        rows = [
            (term.label, k in first.end.terms, times[k] / len(found), _noise(*first, k))
            for k, term in enumerate(first.plan.scope.design.recipe.terms)
        ]
    frame = _frame(rows, term=str, chosen=bool, inclusion=float, noise=float).set_index("term")
    return frame.sort_values("inclusion", ascending=False, kind="stable")


def model_frame(first: FirstSearch | None, found: Sequence[Replicate]) -> pd.DataFrame:
    """Each model that came up, the commonest first, and the chosen one even if it never did."""
    rows = []
    if first is not None:
        terms, chosen = first.plan.scope.design.recipe.terms, frozenset(first.end.terms)
        times = Counter({chosen: 0})
        times.update(replicate.terms or frozenset() for replicate in found)
        rows = [
            (tuple(terms[term].label for term in sorted(model)), n, n / len(found), model == chosen)
            for model, n in times.most_common()
        ]
    return _frame(rows, terms=object, count=int, share=float, chosen=bool)


def _frame(rows: Sequence[tuple[object, ...]], **types: type) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def coefficient_frame(
    record: Record, labels: Sequence[str], estimates: Floats, found: Sequence[Replicate]
) -> pd.DataFrame:
    """Percentiles over all the resamples, where a term that was not selected counts as zero."""
    draws = np.array([replicate.estimates for replicate in found])
    known = np.count_nonzero(~np.isnan(draws), axis=0)
    # Each limit is one of the draws, so an infinite one stays what it is. NaN sorts last.
    ranks = np.ceil(np.outer([(1 - LEVEL) / 2, 0.5, (1 + LEVEL) / 2], known) - 1e-9) - 1
    low, median, high = np.take_along_axis(np.sort(draws, axis=0), ranks.astype(np.intp), axis=0)
    up, down = (draws > 0).sum(axis=0), (draws < 0).sum(axis=0)
    agreeing = np.select([estimates > 0, estimates < 0], [up, down], np.maximum(up, down))
    columns = {
        "estimate": np.where(np.isinf(estimates), np.nan, estimates),
        "median": median,
        "low": low,
        "high": high,
        "same_sign": agreeing / np.where(up + down, up + down, np.nan),
        "infinite": np.isinf(draws).sum(axis=0),
        "unestimable": len(found) - known,
    }
    index = pd.Index(record.labelled(labels), name="coefficient")
    if record.equations:
        index = pd.MultiIndex.from_product([labels, record.equations], names=[index.name, "class"])
    return pd.DataFrame(columns, index=index)


def _noise(plan: SearchPlan, whole: Search, end: Fitted, term: int) -> float:
    """The inclusion that pure noise would expect in this term's place. NaN if it cannot move."""
    started, chosen = term in plan.scope.start, term in end.terms
    if plan.selector.penalises:
        return np.nan
    if term in plan.scope.keep or not (plan.selector.drops if started else plan.selector.adds):
        return np.nan
    width = len(plan.space.columns[term])
    df = width * whole.problem.family.per_column
    rank = max(len(end.basis) - width * chosen, int(plan.space.intercept))
    with np.errstate(all="ignore"):
        hurdle = whole.rule.hurdle(end.misfit, rank, width, entering=not started)
    return noise_inclusion(round(float(hurdle), 6), df, chosen)


@cache
def noise_inclusion(hurdle: float, df: int, chosen: bool) -> float:
    """The chance that a useless term's likelihood-ratio statistic clears `hurdle` in a resample.

    In the data, that statistic is chi-squared. In a resample it is non-central chi-squared about
    the data's value, and so twice chi-squared overall. If the term was `chosen`, the data's value
    is known to have cleared the hurdle, and the chance is averaged over that tail alone.
    """
    hurdle = max(hurdle, 0.0)
    if not chosen:
        return float(special.chdtrc(df, hurdle / 2))
    tail = special.chdtrc(df, hurdle) * (np.arange(200) + 0.5) / 200
    return float(1 - special.chndtr(hurdle, df, special.chdtri(df, tail)).mean())
