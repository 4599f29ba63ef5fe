"""A few cells that would keep a response of two values from being taken for binomial."""

from __future__ import annotations

from functools import partial

import numpy as np

from glmkit.data.cells import Cells
from glmkit.data.columns import ColumnValues
from glmkit.data.dataset import Dataset
from glmkit.data.summaries import Spread, Tally
from glmkit.design.levels import spellings
from glmkit.design.response import Response
from glmkit.design.row_rule import RowRule
from glmkit.errors import GlmkitError
from glmkit.formula.calculator import Calculator
from glmkit.formula.expressions import Expression
from glmkit.labels import Level
from glmkit.messages import Remedy, say
from glmkit.wording import shown

_MOST_STRAYS = 2
_TIMES_RARER = 10


def check_strays(
    response: Response,
    spread: Spread | None,
    tally: Tally | None,
    dataset: Dataset,
    rule: RowRule,
    calculator: Calculator,
) -> None:
    if not (response.guessed and _may_have_strays(response, spread)):
        return
    read_labels = partial(_labels, response.expression, rule, calculator)
    tally = tally or dataset.read(lambda given: Tally.of(read_labels(given)[1]))
    groups = spellings(tally)
    counts = {group[0]: sum((tally.counts or {})[label] for label in group) for group in groups}
    ranked = sorted(counts, key=lambda label: -counts[label])
    strays = sum(counts[label] for label in ranked[2:])
    if not 0 < strays <= _MOST_STRAYS or counts[ranked[1]] < _TIMES_RARER * strays:
        return
    rows = dataset.read(lambda given: _rows_of(ranked[2:], *read_labels(given)))
    where = [say("{} in row {}", shown(x), row) for x in ranked[2:] for row in rows.get(x, ())]
    cells = where[0] if len(where) == 1 else say("{} and {}", *where)
    numeric = say("{family='poisson'} or {family='gaussian'}")
    family = say("{family='multinomial'}") if response.classes else numeric
    raise GlmkitError(
        say("{} has two values but for {}.", repr(response.name), cells),
        say("For a binomial model, correct that or {}.", Remedy.MAKE_MISSING),
        say("If it is right, give {}.", family),
    )


def _may_have_strays(response: Response, spread: Spread | None) -> bool:
    """A quick test, which spares most numeric responses a tally."""
    if response.family.for_classes:
        return len(response.classes or ()) <= 2 + _MOST_STRAYS
    if not response.family.normal_errors or spread is None or not spread.whole:
        return False
    return spread.squares <= spread.count / 4 + _MOST_STRAYS * (spread.high - spread.low) ** 2


def _labels(
    node: Expression, rule: RowRule, calculator: Calculator, given: Cells
) -> tuple[Cells, ColumnValues]:
    cells = rule.apply(calculator, given)[0]
    return cells, calculator.labels(node, cells)


def _rows_of(labels: list[Level], cells: Cells, column: ColumnValues) -> dict[Level, list[str]]:
    return {
        label: list(map(cells.row, np.flatnonzero(column.values == code)))
        for code, label in enumerate(column.labels)
        if label in labels
    }
