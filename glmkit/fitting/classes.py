"""The classes that a model predicts."""

from __future__ import annotations

from numbers import Real
from typing import Any

from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.messages import say


def class_labels(record: Record) -> list[Any]:
    """The user's labels, with a binomial's event last."""
    return list(record.recipe.response.classes or (0, 1))


def check_threshold(record: Record, threshold: float) -> None:
    if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise GlmkitError(f"threshold is {threshold!r}. Give a probability from 0 to 1.")
    if threshold == 0.5:
        return
    if record.family.for_classes:
        raise GlmkitError(
            say("With several classes the likeliest is chosen. Leave out {threshold=}.")
        )
    if not record.family.has_classes:
        raise GlmkitError(
            say("A {} model has no classes. Leave out {threshold=}.", record.family.name)
        )


def is_two_class(record: Record) -> bool:
    """Whether the model is binomial, or a Gaussian fit to zeros and ones."""
    response, totals = record.recipe.response, record.fit.totals
    # Of whole numbers, only 0 and 1 do not grow when squared.
    zeros_and_ones = response.whole and totals.squares == totals.response
    return record.family.for_events or (record.family.normal_errors and zeros_and_ones)
