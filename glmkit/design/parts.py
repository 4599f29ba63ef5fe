"""The columns of terms, in the forms that the engine takes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glmkit.data.cells import Cells
from glmkit.data.columns import code_type
from glmkit.design.terms import Term, Variable
from glmkit.engine.arrays import Indicators, Part
from glmkit.formula.calculator import Calculator


def term_parts(terms: Iterable[Term], calculator: Calculator, cells: Cells) -> list[list[Part]]:
    known: dict[str, list[NDArray[Any]]] = {}

    def values(variable: Variable) -> list[NDArray[Any]]:
        node = variable.expression
        if node.key not in known:
            if variable.levels:
                labels = calculator.labels(node, cells)
                known[node.key] = [variable.matcher.known_codes(labels, variable.name, cells)]
            else:
                known[node.key] = calculator.basis(node, cells)
        return known[node.key]

    return [_parts(term, [values(v) for v in term.variables], cells) for term in terms]


def _parts(term: Term, values: list[list[NDArray[Any]]], cells: Cells) -> list[Part]:
    numbers: list[NDArray[Any]] = []
    factors = []
    for variable, contrast, columns in zip(term.variables, term.contrasts, values, strict=True):
        if variable.levels:
            factors.append((columns[0], len(variable.levels) - contrast, contrast))
        elif numbers:
            numbers = [_times(a, b, term, cells) for b in columns for a in numbers]
        else:
            numbers = columns
    if not factors:
        return list(numbers)
    codes, width = _crossed(factors)
    if numbers:
        return [Indicators(codes, width, np.asarray(each, dtype=np.float64)) for each in numbers]
    # Codes of 0 and 1 are the column itself.
    return [codes if width == 1 else Indicators(codes, width)]


def _times(left: NDArray[Any], right: NDArray[Any], term: Term, cells: Cells) -> NDArray[Any]:
    with np.errstate(over="ignore"):
        product = np.multiply(left, right, dtype=np.float64)
    cells.require(np.isfinite(product), product, term.label, "Rescale its columns.")
    return product


def _crossed(factors: list[tuple[NDArray[Any], int, bool]]) -> tuple[NDArray[Any], int]:
    first, width, contrast = factors[0]
    if len(factors) == 1 and contrast:
        return first, width
    cell, active, width = np.ones(len(first), dtype=np.int32), np.ones(len(first), dtype=bool), 1
    for codes, size, contrast in factors:
        cell += width * (codes.astype(np.int32) - contrast)
        active &= codes >= int(contrast)
        width *= size
    return (cell * active).astype(code_type(width)), width
