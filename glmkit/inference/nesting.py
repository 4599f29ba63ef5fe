"""Tests between nested models, and the guards that make them mean something."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from glmkit.design import Design, Recipe
from glmkit.engine.fit import fit_rows
from glmkit.engine.problem import Problem
from glmkit.engine.rows import LocalRows, for_each_row
from glmkit.errors import GlmkitError
from glmkit.families import family_named
from glmkit.fitting.fingerprint import fingerprint
from glmkit.fitting.record import Record
from glmkit.inference.deletions import chosen_test, wald_test
from glmkit.inference.estimates import Estimates
from glmkit.messages import say

_COLUMNS = ["formula", "df_resid", "deviance", "aic", "df", "test", "statistic", "p_value"]


def require_same_rows(records: Sequence[Record], otherwise: str = "") -> None:
    """Raise an error unless some models' likelihoods can be compared."""
    first, *digests = map(fingerprint, records) if len(records) > 1 else [None]
    for number, (record, digest) in enumerate(zip(records[1:], digests, strict=True), 2):
        if digest is not None and digest == first:
            continue
        one, other = records[0].recipe.response.name, record.recipe.response.name
        sizes = records[0].counts.used, record.counts.used
        remedy = "Drop the rows with gaps first, and fit every model on that one frame."
        if sizes[0] != sizes[1]:
            cause = f"were fitted on different rows ({sizes[0]:,} and {sizes[1]:,})"
        elif one != other:
            cause, remedy = f"have different responses ({one!r} and {other!r})", "Use one response."
        else:
            cause = (
                f"were fitted on different rows: both have {sizes[0]:,}, but their index labels, "
                "responses or weights differ"
            )
        raise GlmkitError(
            f"Models 1 and {number} {cause}, so their likelihoods cannot be compared.",
            remedy,
            otherwise,
        )


def nested_frame(records: Sequence[Record], test: str | None) -> pd.DataFrame:
    """As R's `anova`: the smallest model first, and each tested against the one before it."""
    require_same_rows(records)
    records = sorted(records, key=lambda record: record.parameters)
    tests, largest = [chosen_test(record, test) for record in records], records[-1]
    rows = [(*_about(records[0]), np.nan, tests[-1], np.nan, np.nan)]
    for small, large in pairwise(records):
        _require_nested(small, large)
        df = round(large.parameters - small.parameters)
        if tests[-1] == "Wald":
            rows.append((*_about(large), df, "Wald", *_wald(small, large)))
            continue
        statistic = max(small.fit.minus_two_loglik - large.fit.minus_two_loglik, 0.0)
        if large.family.estimates_dispersion:
            rise = large.family.deviance_rise(small.fit.deviance - large.fit.deviance, statistic)
            statistic = max(rise, 0.0) / largest.dispersion
        if tests[-1] == "F":
            statistic /= df
            p_value = special.fdtrc(df, largest.df_resid, statistic)
        else:
            p_value = special.chdtrc(df, statistic)
        if small.family.extra_count < large.family.extra_count:
            # Poisson is on the edge of the negative binomial family (Self and Liang, 1987).
            p_value = (p_value + (special.chdtrc(df - 1, statistic) if df > 1 else 0)) / 2
        rows.append((*_about(large), df, tests[-1], statistic, p_value))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _wald(small: Record, large: Record) -> tuple[float, float]:
    inner, outer = set(small.recipe.labels), large.recipe.labels
    if not inner < set(outer):
        raise GlmkitError(
            "A Wald test needs the smaller model's coefficients among the larger one's. "
            f"Write the larger model as {small.recipe.formula!r} with more terms."
        )
    added = [column for column, label in enumerate(outer) if label not in inner]
    return wald_test(large, Estimates.of(large), added)


def _about(record: Record) -> tuple[str, float, float, float]:
    return record.recipe.formula, record.df_resid, record.fit.deviance, record.aic


def _require_nested(small: Record, large: Record) -> None:
    inner, outer = small.family, large.family
    if not outer.contains(inner):
        cause = f"one is {inner.name} ({inner.link}) and one {outer.name} ({outer.link})"
    elif small.parameters == large.parameters:
        cause = "they have the same number of parameters"
    elif not _spans(small, large):
        cause = f"{small.recipe.formula!r} is no special case of {large.recipe.formula!r}"
    else:
        return
    raise GlmkitError(
        say("The models are not nested: {}. Set them side by side with {compare()}.", cause)
    )


def _spans(small: Record, large: Record) -> bool:
    """Whether the larger model can give any linear predictor that the smaller one can."""
    inner, outer = small.design, large.design
    if inner is None or outer is None or inner.arrays is None or outer.arrays is None:
        offsets = [(set(r.recipe.all_offsets), r.recipe.exposure) for r in (small, large)]
        return _terms(small.recipe) <= _terms(large.recipe) and offsets[0] == offsets[1]
    # One arbitrary predictor tells, and needs no reasoning about splines or merged levels.
    norms = Problem.of(LocalRows(inner.arrays, packed=False), small.family).gram.norms
    norms = norms[: len(small.recipe.labels)] / np.sqrt(small.fit.totals.weight)
    beta = np.random.default_rng(0).uniform(1, 2, len(norms)) / np.where(norms > 0, norms, 1)
    eta = for_each_row(inner.arrays, lambda matrix, block: matrix.times(beta))
    if inner.arrays.offset is not None:
        eta += inner.arrays.offset
    aligned = np.empty_like(eta)
    aligned[_by_label(outer)] = eta[_by_label(inner)]
    rows = LocalRows(replace(outer.arrays, y=aligned, weights=None, trials=None), packed=False)
    fit = fit_rows(rows, family_named("gaussian"), intercept=large.recipe.intercept)
    return fit.perfect or fit.deviance <= 1e-12 * fit.null_deviance


def _by_label(design: Design) -> Any:
    return pd.util.hash_pandas_object(design.index).to_numpy().argsort(kind="stable")


def _terms(recipe: Recipe) -> set[frozenset[Any]]:
    terms = {
        frozenset((v.expression.key, frozenset(v.levels or ())) for v in term.variables)
        for term in recipe.terms
    }
    return terms | {frozenset()} if recipe.intercept else terms
