"""Rows that were left out for their missing values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from glmkit.data.cells import Cells
from glmkit.data.dataset import Dataset
from glmkit.design import Design, Recipe
from glmkit.design.row_rule import RowRule
from glmkit.diagnostics.results import Finding, having
from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.messages import say
from glmkit.wording import listed

_MANY = 0.1


def dropped_evidence(record: Record, design: Design) -> dict[str, float]:
    """How many observations were dropped and, only if it differs from the rest's, their outcome."""
    counts, recipe = record.counts, record.recipe
    if not counts.lost:
        return {}
    # Where the predictors' gaps did not cost a row, there is no outcome to compare.
    if counts.lost.keys() <= set(_essential(recipe).inputs) and recipe.weight_type != "frequency":
        return {"dropped": counts.given - counts.used - counts.zero}
    dataset = design.dataset.narrowed(design.rule.inputs)
    if design.chosen is not None:
        dataset = Dataset(dataset.frame.take(np.delete(np.arange(counts.given), design.chosen)))
    dropped, known, sums = dataset.scan(partial(_sums, record.without_rows()))
    found = {"dropped": float(dropped), "dropped with outcome": float(known)}
    if sums is None:
        return found
    weight, observed, expected, assumed, scatter = sums
    share = known / (known + record.nobs)
    # Their own scatter guards against a skewed outcome, and the model's against having none.
    with np.errstate(all="ignore"):
        squares = np.nan_to_num(
            (observed - expected) ** 2 * (1 - share) / np.fmax(assumed, scatter)
        )
    worst = int(squares.argmax())
    sure = special.chdtrc(1, squares[worst]) < 0.01 / len(squares)
    # Leaving them out moves the mean outcome by over a quarter of its standard error.
    if sure and squares[worst] * share > 0.25**2:
        found["dropped class"] = worst
        found["dropped mean"] = float(observed[worst] / weight[worst])
        found["kept mean"] = float(expected[worst] / weight[worst])
    return found


def dropped_rows(record: Record) -> Iterator[Finding]:
    dropped, known = (record.evidence.get(name, 0) for name in ("dropped", "dropped with outcome"))
    difference = _difference(record)
    if difference or known > _MANY * (known + record.nobs):
        yield Finding(
            "dropped rows",
            f"{_share(known, record)} with an outcome were left out for a missing value"
            f"{difference}. That loses information, and can bias the estimates.",
            say("Use {missing='impute'}, or leave out the columns with most gaps."),
        )
    elif dropped > _MANY * (dropped + record.nobs):
        part = f", {dropped - known:,.0f} of them" if known else ""
        lacking = [name for name in record.counts.lost if name in _essential(record.recipe).inputs]
        yield Finding(
            "dropped rows",
            f"{_share(dropped, record)} were left out{part} for want of {listed(lacking)}. "
            "That biases the estimates if unusual outcomes were the likeliest to be lost.",
            say("Find out why they are missing, and report it."),
            serious=False,
        )


def _share(count: float, record: Record) -> str:
    total = count + record.nobs
    return f"{count:,.0f} ({count / total:.0%}) of the {total:,.0f} observations"


def _difference(record: Record) -> str:
    evidence, response = record.evidence, record.recipe.response
    if not evidence.keys() >= {"dropped class", "dropped mean", "kept mean"}:
        return ""
    theirs, others = evidence["dropped mean"], evidence["kept mean"]
    if not response.classes:
        return f", and their mean outcome is {theirs:,.4g} where the rest imply {others:,.4g}"
    place = int(evidence["dropped class"]) if record.family.for_classes else -1
    outcome = having(response.name, response.classes[place % len(response.classes)])
    return f", and {theirs:.1%} of them have {outcome}, against {others:.1%} of the rest"


def _sums(record: Record, frame: pd.DataFrame) -> tuple[float, float, Floats | None]:
    """The observations with gaps, those of them with an outcome, and sums over the latter."""
    recipe, cells = _bare(record.recipe), Cells(frame)
    cells = cells.where(~cells.complete(record.counts.lost))
    dropped = known = _observations(record, cells)
    try:
        cells = _essential(recipe).apply(recipe.calculator, cells)[0]
        known = _observations(record, cells)
        cells = recipe.without_unseen(cells, response=True)[0]
        arrays = recipe.arrays(cells)
    except GlmkitError:  # A row that is not used may hold an outcome that the family forbids.
        return dropped, known, None
    if not len(arrays) or not record.recipe.intercept:
        return dropped, known, None

    family, fit, weights = record.family, record.fit, arrays.row_weights
    eta = family.intercept_column * fit.null_intercepts[:, None]
    eta = eta + (0.0 if arrays.offset is None else arrays.offset)
    mean = family.mean(eta)
    y = arrays.y == np.arange(len(mean))[:, None] if family.for_classes else arrays.y[None]
    variance = mean * (1 - mean) if family.for_classes else family.variance(mean)
    if recipe.weight_type == "sampling":
        variance = variance * weights / (1.0 if arrays.trials is None else arrays.trials)
    if family.estimates_dispersion:
        units = fit.totals.weight if recipe.weight_type == "sampling" else fit.totals.rows
        variance = variance * fit.null_deviance / units
    misses = weights * (y - mean)
    if recipe.cluster is not None:
        codes = pd.factorize(cells.column(recipe.cluster).values)[0]
        scatter = [np.square(np.bincount(codes, each)).sum() for each in misses]
    else:
        scatter = (misses**2 / (1.0 if arrays.repeats is None else arrays.repeats)).sum(axis=1)
    sums = [(np.broadcast_to(each, y.shape) @ weights) for each in (1.0, y, mean, variance)]
    return dropped, known, np.array([*sums, scatter])


def _bare(recipe: Recipe) -> Recipe:
    return replace(recipe, terms=(), intercept=False, gaps=None)


def _essential(recipe: Recipe) -> RowRule:
    """What a row needs that is never imputed: its outcome, and any weight, offset or cluster."""
    rule = _bare(recipe).rule
    return replace(rule, inputs=(*rule.inputs, *filter(None, [recipe.cluster])))


def _observations(record: Record, cells: Cells) -> float:
    name = record.recipe.weights
    if name is None:
        return len(cells)
    weights = cells.where(cells.complete([name])).numbers(name)
    if record.recipe.weight_type == "frequency":
        return float(weights.sum())
    return len(cells) - int(np.count_nonzero(weights == 0))
