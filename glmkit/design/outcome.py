"""Settling the family, the classes and the event from the rows used."""

from __future__ import annotations

import math
import re
from dataclasses import replace

from glmkit.data.summaries import Spread, Tally
from glmkit.design.events import is_the_event
from glmkit.design.levels import Matcher, arranged, find_levels
from glmkit.design.response import Response
from glmkit.design.roles import Roles
from glmkit.errors import GlmkitError
from glmkit.families import Family, family_named
from glmkit.formula.arguments import arguments
from glmkit.formula.expressions import Expression
from glmkit.labels import Level, as_number, in_order
from glmkit.messages import say
from glmkit.notes import Note
from glmkit.wording import listed, shown

# Whole numbers pass for counts if all are small, or if they trail off upwards from near zero.
_SMALL_COUNT, _NEAR_ZERO = 20, 10
_NAMED_AS_LOG = re.compile(
    r"^(?i:log|ln)(?:[\W_A-Z]|exp|pop|time|year|pyr|py$|n$)|[\W_](?i:log|ln)$"
)


def needs_numbers(node: Expression, roles: Roles) -> bool:
    """Whether the options alone show that the response is no set of classes."""
    if roles.trials is not None or node.calls("cbind"):
        return True
    if roles.family is None:
        return roles.exposure is not None
    return not roles.family.has_classes


def settle_response(
    node: Expression,
    roles: Roles,
    spread: Spread | None,
    tally: Tally | None,
    trials: Spread | None,
    offsets: tuple[Expression, ...],
    notes: list[Note],
) -> Response:
    """`spread` is there if the values are numbers, and `tally` if they may be labels."""
    name = node.label
    labels: list[Level] = []
    if tally is not None and (spread is None or not spread.between or needs_classes(roles)):
        labels = arranged(node, name, find_levels(name, tally, notes), tally)
    elif spread is not None and not spread.between:
        labels = list(dict.fromkeys([spread.low, spread.high]))
    has_offset = bool(offsets) or roles.offset is not None or roles.exposure is not None
    guess = _guess(roles, labels, spread, trials is not None, offsets)
    if guess == "multinomial" and tally and tally.ordered:
        guess = "ordinal"
    family = roles.family or family_named(guess, roles.link)
    _check_roles(family, roles, trials is not None)
    if has_offset and not family.takes_offset:
        raise GlmkitError(
            f"One offset cannot serve the several equations of a {family.name} model. "
            "Leave it out, or make it a term."
        )
    successes = spread is not None and trials is not None
    if spread is not None and not node.calls("cbind"):
        successes = successes and (spread.whole or spread.high > 1)
    if len(labels) == 1 and not _can_vary(family, spread, trials, successes, has_offset):
        raise GlmkitError(
            f"The response {name!r} is constant: it is {shown(labels[0])} in every row used, so "
            "there is nothing to model. Check the column, and the rows lost to missing values."
        )
    # Two fractions are proportions to someone who asks for the binomial family.
    fractions = spread is not None and not spread.whole and 0 <= spread.low <= spread.high <= 1
    fractions = fractions and roles.family is not None and roles.event is None
    classes: tuple[Level, ...] | None = None
    mean = spread.mean if spread else None
    if family.for_classes:
        classes, mean = _classes(name, labels, tally, spread), None
        if family.is_ordered and not (tally and tally.ordered):
            _check_order(node, labels)
    elif family.for_events and labels and trials is None and not fractions:
        classes = _event_last(name, labels, roles.event)
        mean = _share(classes, tally, spread)
    elif successes and spread and trials:
        mean = spread.mean / trials.mean
    if roles.event is not None and not (classes and family.for_events):
        raise GlmkitError(
            say("{event=} is for a binomial response with two values,"),
            f"and {name!r} is not one.",
            f"Leave it out, or model a comparison such as I({node.text} == {shown(roles.event)}).",
        )
    whole = spread is None or spread.whole
    family = replace(family, classes=len(classes or ()))
    response = Response(node, family, roles.family is None, classes, successes, whole, mean)
    if spread is not None:
        notes += _hints(response, spread, trials)
    return response


def needs_classes(roles: Roles) -> bool:
    """Whether the family makes classes of the response, whatever it holds."""
    return roles.family is not None and roles.family.for_classes


def _guess(
    roles: Roles,
    labels: list[Level],
    spread: Spread | None,
    trials: bool,
    offsets: tuple[Expression, ...],
) -> str:
    if trials:
        return "binomial"
    if roles.exposure is not None:
        return "poisson"
    counts = spread is not None and spread.whole and spread.low >= 0
    if counts and not labels and roles.link in (None, "log") and _has_log_offset(roles, offsets):
        return "poisson"
    if labels:
        return "binomial" if len(labels) <= 2 else "multinomial"
    return "gaussian"


def _has_log_offset(roles: Roles, offsets: tuple[Expression, ...]) -> bool:
    """Whether an offset is a logarithm, by its formula or by its column's name."""
    names = [roles.offset or "", *(node.value for node in offsets if node.kind == "column")]
    calls = (part.calls("log") for node in offsets for part in node.walk())
    return any(calls) or any(map(_NAMED_AS_LOG.search, names))


def _check_roles(family: Family, roles: Roles, trials: bool) -> None:
    if trials and not family.for_events:
        raise GlmkitError(
            say("{trials=} and cbind() are for the binomial families, not {}.", family.name),
            say("For counts over a time or a population, use {exposure=}."),
        )
    if roles.exposure is not None and family.link != "log":
        raise GlmkitError(
            say("{exposure=} needs the log link, and this {} model has", family.name),
            f"the {family.link} link.",
            say("Give {link='log'} or {family='poisson'}, or use {offset=}."),
        )


def _can_vary(
    family: Family, spread: Spread | None, trials: Spread | None, successes: bool, has_offset: bool
) -> bool:
    """Whether equal counts still make different rates."""
    if spread is None or spread.low == 0:
        return False
    if trials is not None:
        return successes and trials.low < trials.high
    return has_offset and not family.has_classes


def _classes(
    name: str, labels: list[Level], tally: Tally | None, spread: Spread | None
) -> tuple[Level, ...]:
    rows = sum(((tally and tally.counts) or {}).values())
    if len(labels) > max(rows / 2, 10):
        remedy = "choose a family for numbers" if spread else "convert it to numbers"
        raise GlmkitError(
            f"The response {name!r} has {len(labels):,} classes in {rows:,} rows, such as "
            f"{listed(labels[:3])}. Group them, or {remedy}."
        )
    return tuple(labels)


def _check_order(node: Expression, labels: list[Level]) -> None:
    """The alphabet would put high before low and medium."""
    chosen = node.core.calls("C") and "levels" in arguments(node.core).options
    words = any(isinstance(label, str) and math.isnan(as_number(label)) for label in labels)
    if words and not chosen and labels == in_order(labels):
        raise GlmkitError(
            f"The classes of {node.label!r} have no order but the alphabet's: {listed(labels)}. "
            f"Make it an ordered categorical, or write C({node.text}, levels=[...]), lowest first."
        )


def _event_last(name: str, labels: list[Level], event: object) -> tuple[Level, ...]:
    if len(labels) != 2:
        raise GlmkitError(
            f"A binomial response has two values, and {name!r} has {len(labels):,}:",
            say("{}. Correct them, or use {family='multinomial'}.", listed(labels)),
        )
    if event is None:
        first = is_the_event(*labels)
    else:
        first = Matcher(labels).chosen(event, "The event", name) == 0
    return tuple(labels[::-1] if first else labels)


def _share(classes: tuple[Level, ...], tally: Tally | None, spread: Spread | None) -> float | None:
    if tally is not None and tally.counts:
        find = Matcher(classes).find
        events = sum(count for label, count in tally.counts.items() if find(label) == 1)
        return events / sum(tally.counts.values())
    other, event = map(as_number, classes)
    return (spread.mean - other) / (event - other) if spread else None


def _hints(response: Response, spread: Spread, trials: Spread | None) -> list[Note]:
    name, family = response.name, response.family
    if response.guessed and family.normal_errors and spread.whole and spread.low >= 0:
        if spread.high <= _SMALL_COUNT:
            return [Note.of("small counts", column=name)]
        if spread.low <= _NEAR_ZERO and spread.mean < (spread.low + spread.high) / 2:
            return [Note.of("counts", column=name)]
    if not (response.has_likelihood or family.is_quasi):
        return [Note.of("not counts", column=name, family=family.name)]
    ambiguous = trials and trials.high > 1 and spread.high == 1 and response.successes
    if ambiguous and not response.expression.calls("cbind"):
        return [Note.of("single successes", column=name)]
    return []
