"""A recipe as a patsy formula, and the way from our coefficients to those of patsy's columns."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import patsy

from glmkit.data.cells import Cells
from glmkit.design import Level, Recipe, Term, Variable
from glmkit.engine.arrays import Floats
from glmkit.formula.calculator import Calculator
from glmkit.inference.patsy_text import PatsyText, name

# What a column multiplies: a factor's level, a basis's column from 1, or None for a plain number.
Picks = frozenset[tuple[str, Level | None]]


class Formula(str):
    """Plain patsy text, with the hook by which patsy asks an object for its terms.

    Through the hook, statsmodels runs no text, names terms as the user wrote them, and reads new
    rows as the model does. A tool that takes the text alone gets the same columns.
    """

    recipe: Recipe

    @classmethod
    def of(cls, text: PatsyText, terms: Sequence[Term]) -> Formula:
        """The formula with these terms of a design."""
        recipe = replace(text.design.recipe, terms=tuple(terms))
        codes: dict[Variable, str] = {}
        for variable in recipe.variables:
            code = text.variable(variable)
            while code in codes.values():  # patsy would merge two variables with the same code
                code = f"I({code})"
            codes[variable] = code
        right = [":".join(codes[variable] for variable in term.variables) for term in terms]
        right = (right or ["1"]) if recipe.intercept else ["0", *right]
        formula = cls(f"{text.response()} ~ {' + '.join(right)}")
        formula.recipe = recipe
        return formula

    def __patsy_get_model_desc__(self, environment: object) -> patsy.ModelDesc:
        recipe = self.recipe
        factors = {
            variable: _Factor(variable, partial(_values, variable, recipe.calculator))
            for variable in recipe.variables
        }
        terms = [patsy.Term([factors[v] for v in term.variables]) for term in recipe.terms]
        outcome = _Factor(Variable(recipe.response.expression), partial(_outcome, recipe))
        return patsy.ModelDesc(
            [patsy.Term([outcome])], [patsy.INTERCEPT] * recipe.intercept + terms
        )


@dataclass(frozen=True, eq=False)
class _Factor:
    """patsy's protocol for a source of columns."""

    variable: Variable
    values: Callable[[pd.DataFrame], pd.Series | pd.DataFrame]
    origin: ClassVar[None] = None

    def name(self) -> str:
        node = self.variable.expression
        return name(node.value) if node.kind == "column" else node.text

    def memorize_passes_needed(self, state: object, environment: object) -> int:
        return 0

    def eval(self, state: object, data: Any) -> pd.Series | pd.DataFrame:
        if isinstance(data, dict):
            data = {label: x if np.ndim(x) else [x] for label, x in data.items()}
        return self.values(pd.DataFrame(data))


def _values(
    variable: Variable, calculator: Calculator, frame: pd.DataFrame
) -> pd.Series | pd.DataFrame:
    """Missing wherever an input is."""
    cells, node = Cells(frame), variable.expression
    known = cells.complete(node.inputs)
    cells = cells.where(known)
    if variable.levels:
        codes, labels = np.full(len(frame), -1), calculator.labels(node, cells)
        codes[known] = variable.matcher.known_codes(labels, variable.name, cells)
        levels = pd.Index(variable.levels, dtype=object)
        return pd.Series(pd.Categorical.from_codes(codes, levels), index=frame.index)
    matrix = np.full((len(frame), variable.width), np.nan)
    matrix[known] = np.column_stack(calculator.basis(node, cells))
    return pd.DataFrame(matrix, index=frame.index)


def _outcome(recipe: Recipe, frame: pd.DataFrame) -> pd.DataFrame:
    bare = replace(recipe, terms=(), offsets=(), offset=None, exposure=None, weights=None)
    arrays = bare.arrays(Cells(frame))
    y, trials = arrays.y, arrays.trials
    counts = y if trials is None else np.column_stack([y * trials, trials - y * trials])
    return pd.DataFrame(counts, index=frame.index)


def recoding(recipe: Recipe, kept: Sequence[int], info: patsy.DesignInfo) -> Floats:
    """The matrix that turns the coefficients of our `kept` columns into those of patsy's.

    patsy orders columns differently, and codes some interactions differently. Both codings are
    worked out on one made-up row for each of patsy's columns, so the data's scale plays no part.
    """
    ours: list[Picks] = [frozenset()] * recipe.intercept
    ours += [_picks(term.variables, each) for term in recipe.terms for each in term.levels]
    theirs = list(_patsy_columns(info))
    references = {v.expression.key: v.reference for v in recipe.variables if v.levels}
    rows = [frozenset((references | dict(picks)).items()) for picks in theirs]

    def matrix(columns: Sequence[Picks]) -> Floats:
        return np.array([[picks <= row for picks in columns] for row in rows], dtype=np.float64)

    return np.linalg.solve(matrix(theirs), matrix([ours[j] for j in kept])).astype(np.float64)


def _patsy_columns(info: patsy.DesignInfo) -> Iterator[Picks]:
    for subterm in itertools.chain.from_iterable(info.term_codings.values()):
        # The first factor changes fastest.
        factors = subterm.factors[::-1]
        choices: list[Sequence[Level | None]] = []
        for factor in factors:
            levels, width = factor.variable.levels, factor.variable.width
            if levels:
                count = subterm.contrast_matrices[factor].matrix.shape[1]
                choices.append(levels[len(levels) - count :])
            else:
                choices.append(range(1, width + 1) if width > 1 else [None])
        for each in itertools.product(*choices):
            yield _picks([factor.variable for factor in factors], each)


def _picks(variables: Sequence[Variable], levels: Sequence[Level | None]) -> Picks:
    return frozenset(zip((v.expression.key for v in variables), levels, strict=True))
