"""Comparisons with a label, which glmkit matches more loosely than R and Python do."""

from __future__ import annotations

from glmkit.data.cells import Cells
from glmkit.formula.arguments import label_test
from glmkit.formula.calculator import Calculator
from glmkit.formula.expressions import Expression


def matches_exactly(node: Expression, calculator: Calculator, cells: Cells) -> bool:
    """False for a label test whose answer in some row rests on overlooking case, spaces or type."""
    if not (found := label_test(node)):
        return True
    cells = cells.where(cells.complete(node.inputs))
    column = calculator.labels(found[0], cells)
    rows = calculator.numbers(node, cells) == (node.value[0] != "!=")
    return all(column.labels[code] in found[1] for code in set(column.values[rows].tolist()))
