"""A small least-squares problem that mimics every model near a selected one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np

from glmkit.data.cells import Cells
from glmkit.design import Design, Recipe
from glmkit.engine import linalg
from glmkit.engine.arrays import Arrays, Floats, Indices
from glmkit.engine.jobs import Triangle
from glmkit.engine.positions import coefficient_numbers, recoding
from glmkit.engine.problem import Problem
from glmkit.engine.rows import for_each_row
from glmkit.engine.submodel import Guess, Submodel
from glmkit.search.fitter import Fitted


@dataclass(frozen=True, eq=False)
class NearFit:
    """Its residual sums of squares differ as the deviances do, to second order about the fit."""

    problem: Problem
    fitted: Fitted
    columns: Floats  # one for each coefficient of every candidate
    response: Floats
    selected: Floats  # one for each coefficient of the selected model

    @classmethod
    def of(cls, problem: Problem, design: Design, fitted: Fitted) -> NearFit:
        """About `fitted`, for a problem with every candidate. It takes one pass over the rows."""
        gram, every = problem.gram, np.arange(problem.rows.layout.width)
        others = np.setdiff1d(every, fitted.basis)
        basis = np.sort(gram.basis(np.concatenate([fitted.basis, others])))
        model = Submodel.of(problem, basis)
        point = problem.rows.run(model.objective()(model.beta_of(fitted.guess), True))
        assert point.hessian is not None
        # With any extras first, the rest of the factor allows for their being estimated.
        order, size = np.roll(np.arange(len(point.beta)), -model.size), model.size
        factor = linalg.cholesky(point.hessian[np.ix_(order, order)])
        score = linalg.back_solve(factor, point.gradient[order], transposed=True)[-size:]
        factor = factor[-size:, -size:]
        # Every column in the solver's coordinates, aliased or not.
        spanned = linalg.triangle(gram.factor[:, np.concatenate([basis, every])])[: len(basis)]
        whitener, shares = np.hsplit(spanned, [len(basis)])
        if model.columns.whitener is None:
            shares = linalg.back_solve(whitener, shares)
        columns, selected = (
            factor @ recoding(part, problem.family)
            for part in (shares, _selected_columns(design, fitted, shares))
        )
        return cls(problem, fitted, columns, factor @ point.beta[:size] + score, selected)

    def additions(self, rest: Indices, terms: Sequence[Indices]) -> list[Floats]:
        """An orthonormal basis of what each term would add to the unaliased columns `rest`.

        Its gain is the response's projection on that.
        """
        span, widths = np.linalg.qr(self._of(rest))[0], [len(term) for term in terms]
        bases: dict[int, Floats] = {}
        for _, group in groupby(np.argsort(widths).tolist(), widths.__getitem__):
            numbers = list(group)
            own = self._of(np.concatenate([terms[number] for number in numbers]))
            left = (own - span @ (span.T @ own)) / linalg.column_norms(own).clip(1e-300)
            by_term = left.reshape(len(left), len(numbers), -1).swapaxes(0, 1)
            vectors, sizes, _ = np.linalg.svd(by_term, full_matrices=False)
            ranks = (sizes > linalg.RANK_TOLERANCE).sum(axis=1).tolist()
            bases |= {n: v[:, :rank] for n, v, rank in zip(numbers, vectors, ranks, strict=True)}
        return [bases[number] for number in range(len(terms))]

    def guess(self, basis: Indices) -> Guess:
        """Where the fit of another model may start."""
        numbers = coefficient_numbers(basis, self.problem.family)
        factor = linalg.triangle(np.column_stack([self._of(basis), self.response]))[: len(numbers)]
        coefficients = np.zeros(self.problem.size)
        coefficients[numbers] = linalg.back_solve(factor[:, :-1], factor[:, -1])
        return replace(self.fitted.guess, coefficients=coefficients)

    def _of(self, columns: Indices) -> Floats:
        return self.columns[:, coefficient_numbers(columns, self.problem.family)]


def _selected_columns(design: Design, fitted: Fitted, columns: Floats) -> Floats:
    selected, places = design.restrict(fitted.terms)
    if places is not None:
        return columns[:, places]
    # Alone, these terms code some factor differently, so their columns are sums of the search's.
    both = design.scan(partial(_side_by_side, selected.recipe)).factor
    shares = np.linalg.lstsq(both[:, fitted.basis], both[:, columns.shape[1] :], rcond=None)[0]
    return columns[:, fitted.basis] @ shares


def _side_by_side(selected: Recipe, cells: Cells, arrays: Arrays) -> Triangle:
    arrays = replace(arrays, parts=arrays.parts + selected.arrays(cells).parts)
    return Triangle.of(for_each_row(arrays, lambda matrix, block: matrix.transposed()).T)
