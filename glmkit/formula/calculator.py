"""The value of an expression on rows that have every cell it needs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glmkit.data.cells import Cells
from glmkit.data.columns import ColumnValues
from glmkit.data.dataset import Dataset
from glmkit.data.gap_marks import was_missing
from glmkit.data.summaries import coded
from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.formula import splines, transforms
from glmkit.formula.arguments import ONE_NUMBER, arguments, choices, label_test
from glmkit.formula.cuts import Cut
from glmkit.formula.expressions import COMPARISONS, Expression
from glmkit.labels import MARKERS, folded, plain, spelling
from glmkit.messages import say
from glmkit.wording import shown


def power(base: Any, exponent: Any) -> Any:
    if np.ndim(exponent) or exponent == 2 or not float(exponent).is_integer():
        return np.power(base, exponent)
    # Vectorised powers can be out in the last place, which costs a polynomial fit digits.
    return np.power(np.asarray(base, dtype=np.longdouble), exponent).astype(np.float64)


def _test(function: Any, left: Any, right: Any) -> Any:
    return np.where(np.isnan(left) | np.isnan(right), np.nan, function(left, right))


def _connective(decisive: bool, left: Any, right: Any) -> Any:
    """As in R, one side can settle & or | although the other is unknown."""
    settles = [~np.isnan(side) & ((side != 0) == decisive) for side in (left, right)]
    unknown = np.isnan(left) | np.isnan(right)
    return np.where(settles[0] | settles[1], decisive, np.where(unknown, np.nan, not decisive))


_TESTS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)
_OPERATORS: dict[str, Any] = {
    **{symbol: partial(_test, test) for symbol, test in zip(COMPARISONS, _TESTS, strict=True)},
    "&": partial(_connective, False),
    "|": partial(_connective, True),
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": power,
    **dict.fromkeys(("%", "%%"), np.mod),
    **dict.fromkeys(("//", "%/%"), np.floor_divide),
}
_FUNCTIONS: dict[str, Any] = {
    **{name: getattr(np, name) for name in ONE_NUMBER},
    "I": np.positive,
    "pmin": np.minimum,
    "pmax": np.maximum,
    "power": power,
    "log": lambda x, base=None: np.log(x) if base is None else np.log(x) / np.log(base),
    "round": lambda x, digits=0: np.round(x, max(-400, min(digits, 400))),
    "ifelse": lambda test, yes, no: np.where(np.isnan(test), np.nan, np.where(test, yes, no)),
}


@dataclass(frozen=True)
class Calculator:
    """`dates` are the columns read as days. `states` is what each call has learnt, by its key.

    `markers` is the text that was missing in the training rows, and so is in any others.
    """

    dates: tuple[str, ...]
    states: dict[str, transforms.State]
    markers: tuple[str, ...] = field(default=MARKERS, kw_only=True)

    @classmethod
    def trained(
        cls,
        dataset: Dataset,
        trees: Iterable[Expression],
        dates: Iterable[str],
        repeats: str | None = None,
    ) -> Calculator:
        """Each call learns from every row that has its own inputs, as in R.

        `repeats` is a column that says how many times each row counts.
        """
        calculator = cls(tuple(dates), {})
        nodes = (node for tree in trees if tree.parts for node in tree.walk())
        waiting = dict.fromkeys(filter(transforms.is_learnt, nodes))
        while waiting:
            ready = [c for c in waiting if not any(n in waiting for n in list(c.walk())[:-1])]
            summaries = dataset.read(partial(calculator._summaries, ready, repeats))
            states = {call.key: transforms.learn(call, summaries[call.key]) for call in ready}
            calculator = cls(calculator.dates, calculator.states | states)
            waiting = {call: None for call in waiting if call.key not in states}
        return calculator

    def _summaries(
        self, calls: list[Expression], repeats: str | None, cells: Cells
    ) -> dict[str, Any]:
        if repeats is not None:
            cells = cells.where(cells.complete([repeats]))
            cells = cells.where(cells.numbers(repeats) > 0)
        found = {}
        for call in calls:
            known = cells.where(cells.complete(call.needs))
            values = self._vector(arguments(call).operands[0], known)
            good = np.isfinite(values)
            counts = None if repeats is None else known.numbers(repeats)[good].astype(np.float64)
            found[call.key] = transforms.summarise(call, values[good], counts)
        return found

    def numbers(self, node: Expression, cells: Cells) -> NDArray[Any]:
        """Finite numbers: a column in its own type, and anything else in float64."""
        if node.kind == "column":
            return cells.numbers(node.value, date=node.value in self.dates)
        return cells.remember(node, lambda: self._finite(node, self._vector(node, cells), cells))

    def basis(self, node: Expression, cells: Cells) -> list[NDArray[Any]]:
        """The columns of a numeric variable."""
        if not node.calls(*transforms.BASES):
            return [self.numbers(node, cells)]
        values = self.numbers(arguments(node).operands[0], cells).astype(np.float64)
        with np.errstate(all="ignore"):
            if not transforms.is_learnt(node):
                found = [power(values, k + 1) for k in range(transforms.width(node))]
            elif node.calls("poly"):
                found = transforms.orthogonal_polynomials(values, self.states[node.key])
            else:
                found = splines.basis(node, values, self.states[node.key])
        return [self._finite(node, each, cells) for each in found]

    def labels(self, node: Expression, cells: Cells) -> ColumnValues:
        """The values of a factor, as positions among labels."""
        node = unwrapped(node)
        if node.calls("cut"):
            cut, operand = Cut.of(node), arguments(node).operands[0]
            values = self.numbers(operand, cells).astype(np.float64)
            remedy = f"That is outside {node.text}. Widen its breaks, as with -Inf and Inf."
            cells.require(cut.covers(values), values, operand.label, remedy)
            return ColumnValues("category", cut.codes(values), labels=cut.labels)
        if node.kind != "column":
            values = self.numbers(node, cells)
            return coded(
                ColumnValues("boolean", values != 0)
                if node.is_logical
                else ColumnValues("", values)
            )
        column = cells.column(node.value)
        if column.may_be_infinite or column.storage == "other":
            self.numbers(node, cells)  # for its refusals
        return cells.remember(("coded", node.value), lambda: coded(column))

    def _finite(self, node: Expression, values: Floats, cells: Cells) -> Floats:
        good = np.isfinite(values)
        if good.all():
            return values
        first = good.argmin()
        held = []
        for name in node.inputs:
            column = cells.column(name)
            cell = column.values[first]
            if cells.complete([name])[first]:
                value = shown(column.labels[cell] if column.is_coded else plain(cell))
            else:
                value = "missing"
            held.append(f", where {name!r} is {value}")
        raise GlmkitError(
            say("{} is {} in row {}{}.", node.text, values[first], cells.row(first), "".join(held)),
            "Correct or remove such rows, or use a function that is defined there.",
        )

    def _vector(self, node: Expression, cells: Cells) -> Floats:
        with np.errstate(all="ignore"):
            values = self._value(node, cells)
        return values if np.ndim(values) else np.full(len(cells), values)

    def _value(self, node: Expression, cells: Cells) -> Any:
        if node.calls("is.na"):
            return was_missing(cells, arguments(node).operands[0].value).astype(np.float64)
        # Gaps get this far only beside is.na(), as in ifelse(is.na(x), 0, x).
        reads_cells = node.kind == "column" or label_test(node)
        if reads_cells and not (known := cells.complete(node.needs)).all():
            spread = np.full(len(cells), np.nan)
            spread[known] = self._value(node, cells.where(known))
            return spread
        if node.kind == "column":
            return np.asarray(self.numbers(node, cells), dtype=np.float64)
        if node.kind == "constant" and not isinstance(node.value, str):
            return np.float64(node.value)
        if node.kind == "group":
            return self._value(node.parts[0], cells)
        if node.kind == "prefix":
            return _OPERATORS[node.value.replace("!", "==")](0.0, self._value(node.parts[0], cells))
        if node.kind == "chain" and _OPERATORS.keys() >= set(node.value) - {"%in%"}:
            return self._chain(node, cells)
        if node.kind == "call":
            operands, options = arguments(node)
            if node.value in _FUNCTIONS:
                values = [self._value(operand, cells) for operand in operands]
                return _FUNCTIONS[node.value](*values, **options)
            if node.value in transforms.SCALINGS:
                centre, scale = self.states[node.key]
                return (self._value(operands[0], cells) - centre) / scale
        raise GlmkitError(
            f"{shown(node.text)} is not one number a row, so it cannot be used here. "
            "Make it a term of its own, or compute the values as a column."
        )

    def _chain(self, node: Expression, cells: Cells) -> Any:
        if node.value[0] in COMPARISONS and len(node.value) > 1:
            raise GlmkitError(f"Write {node.text} as single comparisons, as in (0 < x) & (x < 5).")
        if found := label_test(node):
            column = self.labels(found[0], cells)
            same = spelling if column.storage == "category" else folded
            wanted = set(map(same, found[1]))
            hits = np.array([same(label) in wanted for label in column.labels], bool)
            return (hits != (node.value[0] == "!=")).astype(np.float64)[column.values]
        total = self._value(node.parts[0], cells)
        if "%in%" in node.value:
            return np.where(np.isnan(total), np.nan, np.isin(total, choices(node)))
        for symbol, part in zip(node.value, node.parts[1:], strict=True):
            total = _OPERATORS[symbol](total, self._value(part, cells))
        return total


def unwrapped(node: Expression) -> Expression:
    """What C() or lump() makes a factor of."""
    node = node.core
    return unwrapped(arguments(node).operands[0]) if node.calls("C", "lump") else node


def matches_exactly(node: Expression, calculator: Calculator, cells: Cells) -> bool:
    """False for a label test whose answer in some row rests on overlooking case, spaces or type."""
    if not (found := label_test(node)):
        return True
    cells = cells.where(cells.complete(node.inputs))
    column = calculator.labels(found[0], cells)
    rows = calculator.numbers(node, cells) == (node.value[0] != "!=")
    return all(column.labels[code] in found[1] for code in set(column.values[rows].tolist()))
