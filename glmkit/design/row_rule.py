"""Which rows are used, and their weights, trials and offsets."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from glmkit import limits
from glmkit.data.cells import Cells
from glmkit.engine.arrays import Floats
from glmkit.formula.calculator import Calculator
from glmkit.formula.expressions import Expression, column

FILL_GAPS = "Leave out the columns with most gaps, or fill them in."


@dataclass(frozen=True)
class Counts:
    """`lost` has the rows that each column lacks; one row may be lost to several columns.

    `zero` counts the rows that have no weight or no trials. They are not counted in `lost`.
    """

    given: int
    used: int
    lost: dict[str, int]
    zero: int

    @property
    def losses(self) -> str:
        """The main reasons why rows are not used."""
        worst = sorted(self.lost.items(), key=lambda item: -item[1])[:5]
        causes = [f"{name!r} is missing in {lost:,}" for name, lost in worst]
        return "; ".join(causes + [f"{self.zero:,} have zero weight or trials"] * bool(self.zero))


@dataclass(frozen=True)
class RowRule:
    """A row is used if it has every one of `inputs`, some weight, and some trials.

    The trials are the sum of `trials`: one column, or successes and failures. A row may lack the
    inputs that are `spared`.
    """

    inputs: tuple[str, ...]
    weights: str | None
    trials: tuple[Expression, ...]
    spared: frozenset[str] = frozenset()

    def apply(self, calculator: Calculator, cells: Cells) -> tuple[Cells, Counts]:
        # Nothing that is remembered may refer back to `cells`, or they would outlive their use.
        used, counts = cells.remember(self, lambda: self._choose(calculator, cells))
        return cells if used is None else used, counts

    def _choose(self, calculator: Calculator, cells: Cells) -> tuple[Cells | None, Counts]:
        wanted = np.ones(len(cells), dtype=bool)
        for nodes in (() if self.weights is None else (column(self.weights),), self.trials):
            if nodes:
                known = wanted & cells.complete(name for node in nodes for name in node.needs)
                wanted[known] = total(nodes, calculator, cells.where(known)) > 0
        gaps = ((x, cells.column(x).missing) for x in self.inputs if x not in self.spared)
        lost = {name: int(np.count_nonzero(gap & wanted)) for name, gap in gaps if gap is not None}
        used = cells.where(wanted & cells.complete(lost))
        zero = len(cells) - int(np.count_nonzero(wanted))
        counts = Counts(len(cells), len(used), {name: n for name, n in lost.items() if n}, zero)
        return None if used is cells else used, counts


def trials_of(response: Expression, trials: str | None) -> tuple[Expression, ...]:
    if response.calls("cbind"):
        return response.parts
    return () if trials is None else (column(trials),)


def total(nodes: tuple[Expression, ...], calculator: Calculator, cells: Cells) -> Floats:
    """The sum of amounts that cannot be negative."""
    found = []
    for node in nodes:
        values = np.asarray(calculator.numbers(node, cells), dtype=np.float64)
        rule = "Weights, trials, successes and failures cannot be negative. Correct it."
        cells.require(values >= 0, values, node.label, rule)
        rule = f"Sums fail past {limits.WEIGHT:g}. Rescale the column."
        cells.require(values <= limits.WEIGHT, values, node.label, rule)
        found.append(values)
    return sum(found[1:], found[0])


def total_offset(
    offsets: tuple[Expression, ...], exposure: str | None, calculator: Calculator, cells: Cells
) -> Floats | None:
    found = [np.asarray(calculator.numbers(node, cells), dtype=np.float64) for node in offsets]
    if exposure is not None:
        values = cells.numbers(exposure)
        rule = "An exposure must be positive. Correct it, or remove such rows."
        cells.require(values > 0, values, exposure, rule)
        found.append(np.log(values, dtype=np.float64))
    return sum(found[1:], found[0]) if found else None
