"""What an analyst should know about a fit, as far as its record alone can tell."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import special

from glmkit.diagnostics.results import Finding
from glmkit.fitting.record import Record
from glmkit.messages import Code, option, say
from glmkit.wording import listed


def cheap_findings(record: Record) -> list[Finding]:
    """Those that need no pass over the rows, the gravest first."""
    looks = (
        _perfect,
        _separation,
        _edge,
        _stopped_short,
        _unproven,
        _aliasing,
        _no_likelihood,
        _overdispersion,
        _few_events,
    )
    return [finding for look in looks for finding in look(record)]


def serious_findings(record: Record) -> list[Finding]:
    return [finding for finding in cheap_findings(record) if finding.serious]


def events_of(record: Record) -> tuple[float, float] | None:
    """For a binomial model: the events, and the rows or trials that they are out of, weighted."""
    if not record.family.for_events:
        return None
    totals = record.fit.totals
    return round(totals.response, 6), round(totals.weight, 6)


def _perfect(record: Record) -> Iterator[Finding]:
    if not record.fit.perfect:
        return
    if record.df_resid <= 0:
        message = "the model has a coefficient for every row, so it would fit any data exactly."
        remedy = say("Use fewer terms to learn anything from it.")
    else:
        message = f"the terms reproduce {record.recipe.response.name!r} exactly in every row used."
        remedy = say(
            "Make sure that none is derived from the response, and test the model on other rows."
        )
    yield Finding("perfect fit", message, remedy, warns=True, leads=True)


def _separation(record: Record) -> Iterator[Finding]:
    recipe, response = record.recipe, record.recipe.response
    if not record.fit.separated:
        return
    terms = record.separated_terms
    every = record.fit.undetermined[recipe.intercept * record.family.predictors :].all()
    merging = " or merge rare levels" * any(v.levels for term in terms for v in term.variables)
    penalty = "penalty=Firth()" if response.family.suits_firth else "penalty=Ridge(1.0)"
    counts = not record.family.has_classes
    cause = "some groups of rows have only zeros" if counts else "some rows are predicted exactly"
    yield Finding(
        "separation",
        f"{cause}, so {'the' if every else 'some'} estimates for "
        f"{listed(term.name for term in terms) or 'the intercept'} do not exist. "
        "The deviance and the fitted values still hold.",
        say("For finite estimates, use {}{}.", Code(f"glm(..., {penalty})"), merging),
        warns=True,
    )


def _edge(record: Record) -> Iterator[Finding]:
    if record.fit.on_edge:
        yield Finding(
            "edge solution",
            f"under the {record.family.link} link a fitted mean is at the end of its "
            "range, where standard errors and tests fail.",
            say(
                "Use the family's default link, or for risk ratios {family='poisson'} with "
                "{summary(errors='HC0')}."
            ),
            warns=True,
        )


def _stopped_short(record: Record) -> Iterator[Finding]:
    if not record.fit.at_optimum:
        yield Finding(
            "stopped short",
            f"gradient descent ended after {record.fit.iterations:,} steps, before the optimum, "
            "so the coefficients are approximate and have no standard errors.",
            say("Allow it more steps, standardise the columns, or leave out {solver=}."),
        )


def _unproven(record: Record) -> Iterator[Finding]:
    history = record.search_history
    if history is not None and history.proven is False:
        floor = -np.inf if history.floor is None else history.floor
        gap = history.ranking[0].criterion - floor if history.ranking else np.inf
        by = f", with {history.criterion} lower by up to {gap:,.1f}" * bool(gap < np.inf)
        yield Finding(
            "unproven",
            f"the search was cut short, so a better model may exist{by}.",
            say("Raise {time_limit}, or offer fewer candidates."),
            warns=True,
        )


def _aliasing(record: Record) -> Iterator[Finding]:
    labels, aliases = record.recipe.labels, record.fit.aliases
    if not aliases:
        return
    causes = [
        f"{labels[column]!r} is determined by {listed((labels[j] for j in partners), 4)}"
        if partners
        else f"{labels[column]!r} is zero in every row"
        for column, partners in list(aliases.items())[:3]
    ]
    if len(aliases) > 3:
        causes.append(f"{len(aliases) - 3:,} more columns are like these")
    yield Finding(
        "aliasing",
        f"{'; '.join(causes)}. Such a column has no estimate of its own.",
        say("Drop one of the terms or merge levels; the fit stays the same."),
    )


def _no_likelihood(record: Record) -> Iterator[Finding]:
    if not record.recipe.response.has_likelihood and not record.family.is_quasi:
        yield Finding(
            "not counts",
            f"{record.recipe.response.name!r} is not all whole numbers, so there is no AIC, and "
            "the standard errors depend on its units.",
            say("Model the count with {exposure=}, or use {family='quasi-poisson'}."),
        )


def _overdispersion(record: Record) -> Iterator[Finding]:
    response, df = record.recipe.response, record.df_resid
    # A single yes or no cannot vary more than its mean allows.
    wider = () if response.classes else record.family.wider_families
    if df <= 0 or not wider or not record.fit.at_optimum:
        return
    ratio, chance = record.fit.pearson / df, special.chdtrc(df, record.fit.pearson)
    if ratio > 1.25 and chance < 0.01:
        others = "".join(f" or {name!r}" for name in wider[1:])
        yield Finding(
            "overdispersion",
            f"the variance is {ratio:,.2f} times what the {response.family.name} family allows "
            f"(Pearson), so standard errors should be about {np.sqrt(ratio):,.1f} times as large.",
            say("Use {}{}.", option("family", wider[0]), others),
            serious=bool(chance < 0.001),
        )


def _few_events(record: Record) -> Iterator[Finding]:
    response, slopes = record.recipe.response, record.fit.df - record.recipe.intercept
    events = events_of(record)
    if events is None or slopes < 1 or record.shrunk:
        return
    if response.classes:
        # Prior weights have no natural unit, so count rows.
        events = ((response.mean or 0.0) * record.counts.used, record.counts.used)
    elif not (response.successes or record.recipe.trials or record.recipe.weights):
        return
    rarer = min(events[0], events[1] - events[0])
    if rarer < 10 * slopes:
        yield Finding(
            "few events",
            f"the rarer outcome has {rarer:,.0f} cases, {rarer / slopes:.1f} for each "
            "coefficient. With under about 10, effects tend to be overstated.",
            say(
                "Use fewer terms{}.",
                "" if record.penalty else say(", or a penalty such as {Firth()}"),
            ),
            serious=rarer < 5 * slopes and record.penalty is None,
        )
