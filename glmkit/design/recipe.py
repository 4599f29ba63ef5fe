"""How a frame becomes a model's columns, as plain data."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glmkit.data.cells import Cells
from glmkit.data.gap_marks import marked
from glmkit.design.gaps import Gaps
from glmkit.design.parts import term_parts
from glmkit.design.response import Response
from glmkit.design.row_rule import RowRule, total, total_offset, trials_of
from glmkit.design.terms import INTERCEPT, Term, Variable
from glmkit.engine.arrays import Arrays, Part
from glmkit.errors import GlmkitError
from glmkit.formula.arguments import columns_read
from glmkit.formula.calculator import Calculator
from glmkit.formula.expressions import Expression, column, spared
from glmkit.wording import shown


@dataclass(frozen=True)
class Recipe:
    """`offsets` are those in the formula, and `offset` is the column given as an option."""

    response: Response
    terms: tuple[Term, ...]
    intercept: bool
    offsets: tuple[Expression, ...]
    weights: str | None
    trials: str | None
    offset: str | None
    exposure: str | None
    calculator: Calculator
    weight_type: str | None = None  # None without weights
    weight_unit: float = 1.0  # sampling weights are divided by their mean in the fit
    cluster: str | None = None
    gaps: Gaps | None = None  # how rows with gaps are filled, where they are not left out

    @property
    def design_based(self) -> bool:
        """Whether the likelihood overstates the information, so that errors must be robust."""
        return self.cluster is not None or self.weight_type == "sampling"

    @cached_property
    def formula(self) -> str:
        terms = [term.text for term in self.terms]
        terms += [f"offset({node.text})" for node in self.offsets]
        right = " + ".join((terms or ["1"]) if self.intercept else ["0", *terms])
        return f"{self.response.expression.text} ~ {right}"

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return (INTERCEPT,) * self.intercept + tuple(x for t in self.terms for x in t.labels)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple({v.expression.key: v for t in self.terms for v in t.variables}.values())

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        """The columns that a prediction reads."""
        flags = self.gaps.flags if self.gaps else {}
        names = [flags.get(name, name) for node in self._readers for name in columns_read(node)]
        return tuple(name for name in dict.fromkeys([*names, self.exposure]) if name is not None)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The columns that a fit reads."""
        names = [*columns_read(self.response.expression), *self.predictors, self.weights]
        return tuple(name for name in dict.fromkeys([*names, self.trials]) if name is not None)

    @property
    def all_offsets(self) -> tuple[Expression, ...]:
        return self.offsets + (() if self.offset is None else (column(self.offset),))

    @property
    def rule(self) -> RowRule:
        response = self.response.expression
        roles = [column(name) for name in (self.weights, self.trials, self.exposure) if name]
        nodes = [response, *self._readers, *roles]
        return RowRule(self.inputs, self.weights, trials_of(response, self.trials), spared(nodes))

    @property
    def _readers(self) -> list[Expression]:
        return [*(variable.expression for variable in self.variables), *self.all_offsets]

    @cached_property
    def needs(self) -> tuple[str, ...]:
        """The predictors without which a row has no prediction."""
        optional = spared(self._readers) - {self.exposure}
        return tuple(name for name in self.predictors if name not in optional)

    def with_terms(self, terms: Iterable[Term]) -> Recipe:
        recipe = replace(self, terms=tuple(terms))
        return replace(recipe, gaps=self.gaps.narrowed(recipe.predictors)) if self.gaps else recipe

    def filled(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not self.gaps:
            return frame
        return self.gaps.fill(marked(frame, [x for node in self._readers for x in node.gap_tests]))

    def encode(
        self, frame: pd.DataFrame, *, response: bool, unseen: str = "raise"
    ) -> tuple[Arrays, NDArray[np.bool_]]:
        """The arrays of the rows that can be encoded, and a mask of those rows.

        With `response`, a row also needs its outcome, some weight and some trials.
        """
        if unseen not in ("raise", "nan"):
            raise GlmkitError(f"unseen must be 'raise' or 'nan', not {shown(unseen)}.")
        # The model's other columns are no misspellings of one that is absent.
        Cells(frame).require_columns(
            self.inputs if response else self.predictors, besides=self.inputs
        )
        cells = Cells(self.filled(frame), self.calculator.markers)
        if response:
            cells, _ = self.rule.apply(self.calculator, cells)
        else:
            cells = cells.where(cells.complete(self.needs))
        if unseen == "nan":
            cells, _ = self.without_unseen(cells, response=response)
        mask = np.full(len(frame), cells.positions is None)
        if cells.positions is not None:
            mask[cells.positions] = True
        return self.arrays(cells, response=response), mask

    def without_unseen(self, cells: Cells, *, response: bool) -> tuple[Cells, dict[str, int]]:
        """The rows whose levels the fit has seen, and how many others each factor has."""
        factors = [(v.name, v.expression, v.matcher) for v in self.variables if v.levels]
        if response and self.response.classes:
            factors.append((self.response.name, self.response.expression, self.response.matcher))
        seen, counts = np.ones(len(cells), dtype=bool), {}
        for name, node, matcher in factors:
            known = matcher.codes(self.calculator.labels(node, cells)) >= 0
            if not known.all():
                counts[name] = int(np.count_nonzero(~known))
                seen &= known
        return cells.where(seen), counts

    def arrays(self, cells: Cells, *, response: bool = True) -> Arrays:
        """The arrays of rows that are known to be complete."""
        calculator = self.calculator
        constant = np.broadcast_to(self.response.family.intercept_column, len(cells))
        parts: list[Part] = [constant] if self.intercept else []
        parts += [part for found in term_parts(self.terms, calculator, cells) for part in found]
        offset = total_offset(self.all_offsets, self.exposure, calculator, cells)
        if not response:
            return Arrays(tuple(parts), np.broadcast_to(0.0, len(cells)), offset=offset)
        nodes = trials_of(self.response.expression, self.trials)
        weights = trials = total(nodes, calculator, cells) if nodes else None
        prior = None
        if self.weights is not None:
            prior = total((column(self.weights),), calculator, cells) / self.weight_unit
            weights = prior if trials is None else prior * trials
        y = self.response.values(calculator, cells, trials)
        repeats = prior if self.weight_type == "frequency" else None
        return Arrays(tuple(parts), y, weights, offset, trials, repeats)
