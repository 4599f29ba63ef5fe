"""Why each candidate is not in the selected model."""

from __future__ import annotations

import numpy as np

from glmkit.engine.blas import serial_blas
from glmkit.engine.jobs import Job
from glmkit.fitting.plan import Search, SearchPlan
from glmkit.search.best_move import in_batches
from glmkit.search.fitter import Fitted
from glmkit.search.neighbours import Neighbours
from glmkit.search.space import Move
from glmkit.search.stepwise import ByTests
from glmkit.wording import joined, some


@serial_blas()
def explain(plan: SearchPlan, end: Fitted) -> dict[str, str]:
    search = plan.on(plan.own_rows())
    space, problem = plan.space, search.fitter.problem
    labels = [term.label for term in plan.scope.design.recipe.terms]
    reasons = {
        term: f"needs {_named([labels[other] for other in sorted(missing)])} in the model first"
        for term, within in enumerate(space.contains)
        if (missing := within.difference(end.terms))
    }
    moves = []
    for move in space.adds(problem.gram, end.basis, space.addable(end.terms)):
        if not move.change:
            reasons[move.term] = _alias(search, end, move.term)
        elif len(end.basis) + move.change >= problem.totals.rows:
            reasons[move.term] = "adding it would leave no residual degrees of freedom"
        else:
            moves.append(move)
    if moves:
        for move, fitted in zip(moves, problem.rows.run(_refit(search, end, moves)), strict=True):
            reasons[move.term] = _verdict(search, end, move, fitted)
    return plan.scope.excluded | {labels[term]: reasons[term] for term in sorted(reasons)}


def _refit(search: Search, end: Fitted, moves: list[Move]) -> Job[list[Fitted]]:
    neighbours = yield from Neighbours.of(search.fitter, end, moves)
    return (yield from in_batches(neighbours.refit, range(len(moves)), neighbours))


def _verdict(search: Search, end: Fitted, move: Move, fitted: Fitted) -> str:
    rule, name = search.rule, search.plan.criterion_name
    with np.errstate(all="ignore"):
        if isinstance(rule, ByTests):
            p = float(np.exp(rule.log_p(end, fitted.misfit, move.change)))
            verdict, wanted = f"adding it has p = {p:.2g}", p < rule.levels.enter
        else:
            now = rule.criterion(end.misfit, len(end.basis))
            rise = float(rule.criterion(fitted.misfit, len(fitted.basis)) - now)
            size = f"{abs(rise):,.1f}" if abs(rise) >= 0.1 else f"{abs(rise):.1g}"
            verdict, wanted = (
                f"adding it {'lowers' if rise < 0 else 'raises'} {name} by {size}",
                rise < 0,
            )
            if abs(rise) < 1e-7:
                return f"adding it leaves {name} as it is"
    if not wanted:
        return verdict
    backward = search.plan.direction == "backward"
    return verdict + (
        ", but a backward search adds nothing" if backward else ", but the search had ended"
    )


def _alias(search: Search, end: Fitted, term: int) -> str:
    recipe = search.plan.scope.design.recipe
    owners = ["the intercept"] * recipe.intercept + [
        t.label for t in recipe.terms for _ in t.columns
    ]
    partners = search.problem.gram.partners(end.basis, search.plan.space.columns[term])
    names = list(dict.fromkeys(owners[column] for column in sorted(set().union(*partners))))
    if len(names) > 1 and recipe.intercept and names[0] == owners[0]:
        del names[0]
    return f"aliased with {_named(names)}" if names else "zero in every row"


def _named(names: list[str]) -> str:
    return joined(names) if len(names) <= 6 else some(names, 5)
