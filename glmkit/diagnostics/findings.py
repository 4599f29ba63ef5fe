"""What an analyst should know about a fit, as far as its record alone can tell."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from glmkit.diagnostics.counts import few_events, not_counts, overdispersion
from glmkit.diagnostics.dropped import dropped_rows
from glmkit.diagnostics.leaks import perfect_fit
from glmkit.diagnostics.results import Finding
from glmkit.fitting.record import Record
from glmkit.messages import Code, say
from glmkit.notes import FINDINGS
from glmkit.wording import listed


def cheap_findings(record: Record) -> list[Finding]:
    """Those that need no pass over the rows, the gravest first."""
    looks = (
        perfect_fit,
        _noted,
        _separation,
        _edge,
        _stopped_short,
        _unproven,
        _passed_over,
        _aliasing,
        dropped_rows,
        not_counts,
        overdispersion,
        few_events,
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


def _noted(record: Record) -> Iterator[Finding]:
    """What was noticed as the data was read."""
    for note in record.notes:
        if note.kind in FINDINGS:
            kind, serious = FINDINGS[note.kind]
            yield Finding(kind, note.statement, note.remedy, serious, warns=serious)


def _separation(record: Record) -> Iterator[Finding]:
    recipe, response = record.recipe, record.recipe.response
    for note in record.notes:
        if note.kind == "penalised":
            yield Finding(
                "separation",
                f"no plain estimates exist for {note.fields['terms']}, so all are Firth's.",
                say("Expect wide intervals for those terms."),
                serious=False,  # The note is printed with the model already.
                warns=True,
            )
    if not record.fit.separated:
        return
    terms = record.separated_terms
    every = record.fit.undetermined[recipe.intercept * record.family.predictors :].all()
    merging = " or merge rare levels" * any(v.levels for term in terms for v in term.variables)
    penalty = "penalty=Firth()" if response.family.suits_firth else "penalty=Ridge(1.0)"
    cause = "some rows are predicted exactly"
    if not record.family.has_classes:
        lacking = "only zeros" if record.family.for_counts else "no positive mean"
        cause = f"some groups of rows have {lacking}"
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
        yes_or_no = record.recipe.response.event is not None
        ratios = say(", or for risk ratios {family='poisson'}")
        yield Finding(
            "edge solution",
            f"under the {record.family.link} link a fitted mean is at the end of its "
            "range, where standard errors and tests fail.",
            say("Use the family's default link{}.", ratios if yes_or_no else ""),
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


def _passed_over(record: Record) -> Iterator[Finding]:
    for note in record.notes:
        if note.kind == "passed over":
            yield Finding(
                "passed over",
                f"the search could not fit, and so could not choose, {note.fields['models']}.",
                say("Give one to {glm} to see why it fails."),
                serious=False,  # The note is printed with the model already.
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
        say("Leave out a term that only repeats others, or merge levels."),
    )
