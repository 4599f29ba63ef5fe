"""The pass over the rows used: their count, the levels present, and the response's values."""

from __future__ import annotations

from dataclasses import dataclass

from glmkit.data.cells import Cells
from glmkit.data.checksum import checksum
from glmkit.data.dataset import merge
from glmkit.data.summaries import Spread, Tally, Variety
from glmkit.design.identifiers import Recurrence
from glmkit.design.row_rule import Counts, RowRule, total
from glmkit.design.sentinels import count_sentinels
from glmkit.design.terms import Variable
from glmkit.formula.calculator import Calculator, unwrapped
from glmkit.formula.expressions import Expression


@dataclass(frozen=True)
class RowSummary:
    """What the pass found. `tallies` and `varieties` are by the key of each variable."""

    counts: Counts
    tallies: dict[str, Tally]
    varieties: dict[str, Variety | None]
    outcome: Spread | None
    trials: Spread | None
    checksum: int | None
    sentinels: dict[str, dict[float, int]]
    recurrences: dict[str, Recurrence | None]

    def merge(self, other: RowSummary) -> RowSummary:
        return RowSummary(**merge(vars(self), vars(other)))


@dataclass(frozen=True)
class RowSummariser:
    """`outcome` is the response, if it is to be read as numbers.

    Rows that will be `read_again` get a checksum. Each column's `sentinels` are counted, and the
    `identifiers` are searched for repeats. The column `repeats` counts the rows for lump().
    """

    rule: RowRule
    calculator: Calculator
    factors: list[Expression]
    numbers: list[Expression]
    outcome: Expression | None
    read_again: bool
    sentinels: dict[str, list[float]]
    identifiers: list[str]
    repeats: str | None

    def __call__(self, given: Cells) -> RowSummary:
        calculator, trials = self.calculator, self.rule.trials
        cells, counts = self.rule.apply(calculator, given)
        return RowSummary(
            counts,
            {node.key: self._tally(node, cells) for node in self.factors},
            {node.key: Variety.of(calculator.numbers(node, cells)) for node in self.numbers},
            None if self.outcome is None else Spread.of(calculator.numbers(self.outcome, cells)),
            Spread.of(total(trials, calculator, cells)) if trials else None,
            checksum(given, self.rule.inputs) if self.read_again else None,
            {n: count_sentinels(cells.numbers(n), its) for n, its in self.sentinels.items()},
            {name: Recurrence.of(cells, name) for name in self.identifiers},
        )

    def _tally(self, node: Expression, cells: Cells) -> Tally:
        if self.repeats is not None and Variable(node).is_lumped:
            counts = cells.numbers(self.repeats).astype(float)
            return Tally.of(self.calculator.labels(node, cells), counts)
        inner = unwrapped(node)
        key = inner.value if inner.kind == "column" else inner
        return cells.remember(("tally", key), lambda: Tally.of(self.calculator.labels(node, cells)))
