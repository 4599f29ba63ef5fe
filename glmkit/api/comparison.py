"""The functions that take several models."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from glmkit.api.model import Model
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.inference.choices import Inference
from glmkit.inference.nesting import nested_frame, require_same_rows
from glmkit.tables import Table
from glmkit.tables.comparison_table import comparison_table


def compare(
    *models: Model,
    names: Iterable[str] | None = None,
    level: float = 0.95,
    interval: str | None = None,
    exponentiate: bool | None = None,
    errors: str | None = None,
    cluster: str | None = None,
    labels: Mapping[str, str] | None = None,
    digits: int = 2,
    intercept: bool = True,
    criteria: bool = True,
) -> Table:
    """Set models side by side.

    Args:
        models: Fitted models, one to an argument.
        names: A heading for each.
        level, interval, exponentiate, errors, cluster, labels, digits, intercept: As in
            `Model.summary`.
        criteria: Show the deviance, AIC and BIC, which need the same rows and response. Without
            them, models of different groups or outcomes can share a table.

    Returns:
        A `Table` with an estimate and an interval for each model.
    """
    records = _records(models, "compare", fewest=1)
    headings = [f"Model {number}" for number in range(1, len(records) + 1)]
    if names is not None:
        several = isinstance(names, Iterable) and not isinstance(names, str)
        headings = [str(name) for name in names] if several else []
        if not len(headings) == len(set(headings) - {""}) == len(records):
            raise GlmkitError(f"names must be a list of {len(records)} different names.")
    asked = Inference(level, interval, errors, cluster)
    if criteria:
        require_same_rows(records, "To show the estimates alone, pass criteria=False.")
    return comparison_table(
        records,
        headings,
        asked,
        exponentiate=exponentiate,
        labels=labels,
        digits=digits,
        criteria=criteria,
        intercept=intercept,
    )


def likelihood_ratio_test(*models: Model, test: str | None = None) -> pd.DataFrame:
    """Test nested models, each against the next smaller.

    Args:
        models: Models of the same rows, in any order.
        test: "LR", or "F", which is the default where the dispersion is estimated.

    Returns:
        A row for each model, from the smallest, with its `statistic` and `p_value`.
    """
    return nested_frame(_records(models, "likelihood_ratio_test", fewest=2), test)


def _records(models: Sequence[Any], verb: str, *, fewest: int) -> list[Record]:
    strays = [type(model).__name__ for model in models if not isinstance(model, Model)]
    if strays or len(models) < fewest:
        given = f"a {strays[0]}" if strays else str(len(models))
        raise GlmkitError(
            f"{verb} takes fitted models, one to an argument, and was given {given}. "
            f"Call it as {verb}(first, second)."
        )
    return [model.record for model in models]
