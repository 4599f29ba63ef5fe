"""A few wrong cells that would change how a whole column is read."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial

from glmkit.data.cells import Cells
from glmkit.data.dataset import Dataset
from glmkit.data.summaries import Spread, Tally
from glmkit.design.column_types import Contents
from glmkit.design.response import Response
from glmkit.design.row_rule import RowRule
from glmkit.errors import GlmkitError
from glmkit.formula.calculator import Calculator
from glmkit.messages import Message, Remedy, say

_ERROR = re.compile(r"#(?:REF|DIV/0|VALUE|NUM|NULL|SPILL|CALC)!|#NAME\?")
_MOST_STRAYS = 2
_TIMES_RARER = 10


def refuse_error_cells(
    names: Iterable[str], surveyed: dict[str, Contents], dataset: Dataset
) -> None:
    """A spreadsheet's errors, such as #REF!, would pass for levels of a factor."""
    for name in names:
        labels = (tally.counts or {}) if (tally := surveyed[name].tally) else {}
        if errors := [x for x in labels if isinstance(x, str) and _ERROR.fullmatch(x)]:
            cell, *_ = dataset.read(partial(_first_of, name, errors))
            raise GlmkitError(
                say("Column {} holds {}, which is a spreadsheet's error.", repr(name), cell),
                say("Correct it or {}.", Remedy.MAKE_MISSING),
            )


def _first_of(name: str, labels: list[str], cells: Cells) -> list[Message]:
    return cells.quotes(cells.column(name), labels, 1)


def refuse_stray_outcomes(
    response: Response,
    spread: Spread | None,
    tally: Tally | None,
    dataset: Dataset,
    rule: RowRule,
    calculator: Calculator,
) -> None:
    """One or two cells could keep a response of two values from being taken for binomial."""
    if not (response.guessed and _may_have_strays(response, spread)):
        return

    def count(given: Cells) -> Tally:
        return Tally.of(calculator.labels(response.expression, rule.apply(calculator, given)[0]))

    def quote(given: Cells) -> list[Message]:
        cells = rule.apply(calculator, given)[0]
        return cells.quotes(calculator.labels(response.expression, cells), ranked[2:], _MOST_STRAYS)

    sizes = (tally or dataset.read(count)).sizes
    ranked = sorted(sizes, key=lambda label: -sizes[label])
    strays = sum(sizes[label] for label in ranked[2:])
    if not 0 < strays <= _MOST_STRAYS or sizes[ranked[1]] < _TIMES_RARER * strays:
        return
    where = dataset.read(quote)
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
