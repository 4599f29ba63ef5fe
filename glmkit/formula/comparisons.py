"""Comparisons with a label, which glmkit matches more loosely than R and Python do."""

from __future__ import annotations

from glmkit.data.cells import Cells
from glmkit.formula.calculator import Calculator, unwrapped
from glmkit.formula.expressions import Expression


def label_test(node: Expression) -> tuple[Expression, str] | None:
    """The subject and the label of a comparison such as `ward == "east"`, or else None."""
    if node.kind == "chain" and node.value[0] in ("==", "!="):
        for subject, label in (node.parts, node.parts[::-1]):
            if label.kind == "constant" and isinstance(label.value, str):
                return unwrapped(subject), label.value
    return None


def matches_exactly(node: Expression, calculator: Calculator, cells: Cells) -> bool:
    """False for a label test whose answer in some row rests on overlooking case, spaces or type."""
    if not (found := label_test(node)):
        return True
    column = calculator.labels(found[0], cells)
    rows = calculator.numbers(node, cells) == (node.value[0] == "==")
    return all(column.labels[code] == found[1] for code in set(column.values[rows].tolist()))
