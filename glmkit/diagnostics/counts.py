"""Counts and events that are not as their family supposes, or are too few for the model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from glmkit.diagnostics.results import Finding
from glmkit.engine.arrays import Arrays, Floats
from glmkit.engine.blocks import Block
from glmkit.engine.matrix import Matrix
from glmkit.engine.objective import predictor
from glmkit.engine.rows import for_each_row
from glmkit.fitting.record import Record
from glmkit.messages import option, say, spaced
from glmkit.wording import counted


def not_counts(record: Record) -> Iterator[Finding]:
    recipe = record.recipe
    if recipe.response.has_likelihood or record.family.is_quasi:
        return
    # Weights give a rate its units back, and robust errors need none.
    serious = recipe.weight_type != "precision" and not recipe.design_based
    yield Finding(
        "not counts",
        f"{recipe.response.name!r} is not all whole numbers, so there is no AIC"
        f"{', and the standard errors depend on its units' * serious}.",
        say("Model the count with {exposure=}, or use {family='quasi-poisson'}."),
        serious,
    )


def overdispersion(record: Record) -> Iterator[Finding]:
    """Pearson's statistic says whether there is any, and the sandwich how much it matters.

    Rare events in short exposures swell the former, though they hardly bear on the estimates.
    """
    fit, df, wider = record.fit, record.df_resid, record.family.wider_families
    if df <= 0 or not wider or not fit.at_optimum or record.recipe.design_based:
        return
    # A single yes or no cannot vary more than its mean allows.
    if record.recipe.response.classes or (record.family.for_counts and _is_binary(record)):
        return
    # A few huge counts pull the fit to themselves, which hides their scatter from the sandwich.
    # The deviance sees it, and rare events do not swell that.
    ratio = np.fmax(fit.sandwich_ratio * record.nobs, min(fit.pearson, fit.deviance)) / df
    chance = special.chdtrc(df, fit.pearson)
    if ratio > 1.25 and chance < 0.01:
        others = "".join(f" or {name!r}" for name in wider[1:])
        yield Finding(
            "overdispersion",
            f"the variance is {ratio:,.2f} times what the {record.family.name} family allows, "
            f"so standard errors should be about {np.sqrt(ratio):,.1f} times as large.",
            say("Use {}{}.", option("family", wider[0]), others),
            serious=bool(chance < 0.001),
        )


def excess_zeros(record: Record, arrays: Arrays) -> Iterator[Finding]:
    recipe, family = record.recipe, record.family
    # Robust errors trust only the mean, and precision weights leave the distribution unsaid.
    if not (family.for_counts and recipe.response.has_likelihood):
        return
    if recipe.design_based or recipe.weight_type == "precision":
        return

    def chance_of_zero(matrix: Matrix, block: Block) -> Floats:
        # A mean of zero would make a zero certain, so the loss is minus its log-probability.
        eta = predictor(family, matrix, record.fit.coefficients, block)
        return np.exp(-family.unweighted(eta, block).loss)

    chances = for_each_row(replace(arrays, y=np.zeros(len(arrays))), chance_of_zero)
    weights = arrays.row_weights
    zeros, expected = weights @ (arrays.y == 0), weights @ chances
    error = np.sqrt(weights @ (chances * (1 - chances)))
    if zeros - expected > max(2.33 * error + 1, 0.02 * record.nobs):
        wider = family.wider_families
        first = say("Try {}, which allows more.", option("family", wider[0])) if wider else None
        yield Finding(
            "excess zeros",
            f"{zeros:,.0f} of the counts are zero, where the model expects {expected:,.0f}.",
            spaced(
                [
                    first,
                    "If zeros have a cause of their own, fit a model of "
                    f"I({recipe.response.expression.text} > 0) too.",
                ]
            ),
            serious=False,
        )


def few_events(record: Record) -> Iterator[Finding]:
    """A search spends the events on every candidate, whether or not it is chosen."""
    history, recipe = record.search_history, record.recipe
    slopes = record.fit.df / record.family.predictors - recipe.intercept
    if history is not None:
        slopes = record.evidence.get("candidate columns", max(slopes, history.candidates))
    events = _scarcest(record)
    if slopes < 1 or record.shrunk or not events < 10 * slopes:
        return
    subject = f"the counts add up to {events:,.0f}"
    if record.family.has_classes:
        rarest = "rarer" if record.family.for_events else "rarest"
        subject = f"the {rarest} outcome has {counted(round(events), 'case')}"
    each = f"of the {slopes:,.0f} candidate coefficients" if history else "coefficient"
    if history is not None:
        remedy = say("Offer fewer candidates, chosen without the outcome, and see {validate()}.")
    elif record.penalty is None and record.family.suits_firth and not recipe.design_based:
        remedy = say("Use {penalty=Firth()}, or leave out terms that the question does not need.")
    else:
        remedy = say("Leave out any terms that the question does not need.")
    yield Finding(
        "few events",
        f"{subject}, {events / slopes:.1f} for each {each}. "
        "With under about 10, effects tend to be overstated.",
        remedy,
        serious=bool(events < 5 * slopes and (record.penalty is None or history is not None)),
    )


def _scarcest(record: Record) -> float:
    """The cases of the rarest outcome, or the sum of rare counts. NaN where it is not known."""
    recipe, family, totals = record.recipe, record.family, record.fit.totals
    response, unscaled = recipe.response, recipe.weight_type in (None, "frequency")
    if record.equations and recipe.intercept and unscaled:
        return float(family.mean(record.fit.null_intercepts[:, None]).min() * record.nobs)
    if family.for_events and response.classes and not unscaled:
        # Such weights have no natural unit, so count rows.
        return min(response.mean or 0.0, 1 - (response.mean or 0.0)) * record.nobs
    if family.for_events and recipe.weight_type != "sampling":
        known = response.classes or response.successes or recipe.trials or recipe.weights
        return round(min(totals.response, totals.weight - totals.response), 6) if known else np.nan
    rare = family.for_counts and response.whole and unscaled and totals.response < totals.rows
    return totals.response if rare else np.nan


def _is_binary(record: Record) -> bool:
    totals = record.fit.totals
    return record.recipe.response.whole and totals.squares <= totals.response * (1 + 1e-12)
