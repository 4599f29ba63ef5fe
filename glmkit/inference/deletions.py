"""A test of each term, by refitting without it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from glmkit.design import Term
from glmkit.engine.jobs import Job, together
from glmkit.engine.positions import combinations
from glmkit.engine.problem import Problem
from glmkit.engine.submodel import Guess, Submodel
from glmkit.errors import GlmkitError
from glmkit.fitting.aliases import alias_relations
from glmkit.fitting.design_rows import rows_of
from glmkit.fitting.record import Record
from glmkit.inference.estimates import Estimates
from glmkit.messages import say

_AT_ONCE = 16
_COLUMNS = ["term", "df", "deviance", "aic", "test", "statistic", "p_value"]


def chosen_test(record: Record, test: str | None) -> str:
    """The test's name, or an error that says why this fit has no such test."""
    record.require_one_model("A test of terms")
    if test not in (None, "LR", "F", "Wald"):
        raise GlmkitError(f"test is {test!r}. Give 'LR', 'F' or 'Wald', or leave it out.")
    if test in ("LR", "F") and record.overstates_evidence:
        cause = "imputed gaps" if record.copies else "clusters or sampling weights"
        raise GlmkitError(
            f"With {cause}, the likelihood overstates the evidence.",
            say("Leave out {test=}, for Wald tests that allow for them."),
        )
    # A search that ends in Firth's estimates keeps the plain deviance.
    penalised = record.shrunk or (record.penalty and record.search_history is None)
    if penalised or not record.fit.at_optimum:
        raise GlmkitError(
            "These tests need the plain maximum of the likelihood, which this fit is not.",
            say("Fit its formula without {penalty=} or {solver=}. Under Firth's penalty,"),
            say("{summary()} tests each coefficient."),
        )
    if not record.family.is_joint:
        raise GlmkitError(
            "One-vs-rest fits share their rows, so their summed deviance has no test.",
            say("Use {family='multinomial'}."),
        )
    if record.family.estimates_dispersion and (record.fit.perfect or record.df_resid <= 0):
        raise GlmkitError("A perfect fit leaves no scatter to test against. Use fewer terms.")
    if test == "F" and not record.family.estimates_dispersion:
        raise GlmkitError(
            f"An F test needs an estimated dispersion, and the {record.family.name} family",
            say("has none. Use {test='LR'}, or a quasi family."),
        )
    usual = "F" if record.family.estimates_dispersion else "LR"
    return test or ("Wald" if record.robust else usual)


def wald_test(record: Record, estimates: Estimates, columns: Sequence[int]) -> tuple[float, float]:
    """The statistic and p-value for whether some columns add anything to a model's others."""
    # Only the combinations of their coefficients that aliases leave alone can be tested.
    relations = alias_relations(record)[:, columns]
    free = np.linalg.svd(relations)[2][np.linalg.matrix_rank(relations) if relations.size else 0 :]
    contrasts = combinations(free @ np.eye(len(record.recipe.labels))[columns], record.family)
    if contrasts[:, record.fit.undetermined].any():
        return np.nan, np.nan
    return estimates.combined(contrasts @ record.fit.coefficients, contrasts).joint_test()


def droppable(record: Record, least_width: int = 1) -> list[Term]:
    """The terms of at least so many columns that are no part of an interaction in the model."""
    terms = record.recipe.terms
    wider = [term.key for term in terms if len(term.variables) > 1]
    return [t for t in terms if len(t.columns) >= least_width and not any(map(t.key.__lt__, wider))]


def deletion_frame(record: Record, test: str | None, least_width: int = 1) -> pd.DataFrame:
    """As R's `drop1`, with a row for each `droppable` term."""
    test, fit, tested = chosen_test(record, test), record.fit, droppable(record, least_width)
    problem = Problem.of(
        rows_of(record.rows_for(say("{drop1()}")), many_passes=True), record.family
    )
    if record.family.quadratic:
        problem = problem.compressed()
    fits: list[tuple[int, float, float]] = []
    for start in range(0, len(tested), _AT_ONCE):
        jobs = [_without(record, problem, t.columns) for t in tested[start : start + _AT_ONCE]]
        fits += problem.rows.run(together(jobs))

    rows, estimates, family = [], Estimates.of(record), record.family
    for term, (rank, deviance, minus_two_loglik) in zip(tested, fits, strict=True):
        df, loss = round(fit.df) - rank, minus_two_loglik - fit.minus_two_loglik
        rise = max(family.deviance_rise(deviance - fit.deviance, loss), 0.0)
        if not df:
            statistic = p_value = np.nan
        elif test == "Wald":
            statistic, p_value = wald_test(record, estimates, list(term.columns))
        elif test == "F":
            usable = family.deviance_shows_dispersion
            statistic = (
                rise / df / (fit.deviance / record.df_resid if usable else record.dispersion)
            )
            p_value = special.fdtrc(df, record.df_resid, statistic)
        else:
            scaled = family.pearson_dispersion
            statistic = rise / record.dispersion if scaled else max(loss, 0.0)
            p_value = special.chdtrc(df, statistic)
        aic = record.aic + loss - 2 * df
        rows.append((term.label, df, deviance, aic, test, statistic, p_value))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _without(record: Record, problem: Problem, columns: range) -> Job[tuple[int, float, float]]:
    """The rank, deviance and -2 log-likelihood. The family's extras are estimated anew."""
    fit = record.fit
    rest = np.delete(np.arange(len(record.recipe.labels)), columns)
    model = Submodel.of(problem, problem.gram.basis(rest))
    guesses = [] if fit.separated else [Guess(fit.coefficients, fit.extras)]
    ceiling = np.inf if record.family.extra_count else fit.null_deviance
    end = yield from model.solve(problem.accuracy(exact=False), guesses, ceiling=ceiling)
    minus_two_loglik = float(problem.family.minus_two_loglik(end.point.value, problem.totals))
    return model.size, end.point.deviance, minus_two_loglik
