"""The classes that a model predicts."""

from __future__ import annotations

from numbers import Real
from typing import Any

from glmkit.design.roles import BINOMIAL
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record


def has_classes(record: Record) -> bool:
    return bool(record.classes) or record.recipe.response.family in BINOMIAL


def class_labels(record: Record) -> list[Any]:
    """The user's labels, with a binomial's event last."""
    return list(record.recipe.response.classes or (0, 1))


def check_threshold(record: Record, threshold: float) -> None:
    if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise GlmkitError(f"threshold is {threshold!r}. Give a probability from 0 to 1.")
    if threshold == 0.5:
        return
    if record.classes:
        raise GlmkitError("With several classes the likeliest is chosen. Leave out threshold=.")
    if not has_classes(record):
        family = record.recipe.response.family
        raise GlmkitError(f"A {family} model has no classes. Leave out threshold=.")


def is_two_class(record: Record) -> bool:
    """Whether the model is binomial, or a Gaussian fit to zeros and ones."""
    response, totals = record.recipe.response, record.fit.totals
    # Of whole numbers, only 0 and 1 do not grow when squared.
    zeros_and_ones = response.whole and totals.squares == totals.response
    linear = response.family == "gaussian" and zeros_and_ones
    return linear or (has_classes(record) and not record.classes)
