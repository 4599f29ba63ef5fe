"""Why each candidate is not in the selected model."""

from __future__ import annotations

import numpy as np

from glmkit.engine.blas import serial_blas
from glmkit.engine.jobs import Job
from glmkit.fitting.plan import SearchPlan
from glmkit.notes import Note
from glmkit.search.best_move import in_batches
from glmkit.search.fitter import Fitted
from glmkit.search.neighbours import Neighbours
from glmkit.search.rules import ByTests
from glmkit.search.selector import Search
from glmkit.search.space import Move
from glmkit.wording import joined, some


@serial_blas()
def explain(plan: SearchPlan, end: Fitted) -> dict[str, Note]:
    labels = [term.label for term in plan.scope.design.recipe.terms]
    if plan.selector.penalises:
        out = (label for term, label in enumerate(labels) if term not in end.terms)
        return plan.scope.excluded | dict.fromkeys(out, Note("shrunk away"))
    search = plan.on(plan.own_rows())
    space, problem = plan.space, search.fitter.problem
    reasons = {
        term: Note.of("needs", terms=_named([labels[other] for other in sorted(missing)]))
        for term, within in enumerate(space.contains)
        if (missing := within.difference(end.terms))
    }
    moves = []
    for move in space.adds(search.fitter.aliasing, end.basis, end.terms):
        if not move.change:
            reasons[move.term] = _alias(plan, search, end, move.term)
        elif len(end.basis) + move.change >= problem.totals.rows:
            reasons[move.term] = Note("saturates")
        else:
            moves.append(move)
    if moves:
        for move, fitted in zip(moves, problem.rows.run(_refit(search, end, moves)), strict=True):
            reasons[move.term] = _verdict(plan, search, end, move, fitted)
    return plan.scope.excluded | {labels[term]: reasons[term] for term in sorted(reasons)}


def _refit(search: Search, end: Fitted, moves: list[Move]) -> Job[list[Fitted]]:
    neighbours = yield from Neighbours.of(search.fitter, end, moves)
    return (yield from in_batches(neighbours.refit, range(len(moves)), neighbours))


@np.errstate(all="ignore")
def _verdict(plan: SearchPlan, search: Search, end: Fitted, move: Move, fitted: Fitted) -> Note:
    if fitted.failure:
        return Note("unfitted")
    rule, name = search.rule, plan.criterion_name
    figure = rule.figure(end, move, fitted)
    why = "the search had ended" if plan.selector.adds else "a backward search adds nothing"
    if isinstance(rule, ByTests):
        if figure < rule.levels.enter:
            return Note.of("significant", p=figure, why=why)
        return Note.of("insignificant", p=figure)
    rise = figure - rule.figure(end, None, end)
    if abs(rise) < 1e-7:
        return Note.of("ties", criterion=name)
    size = f"{abs(rise):,.1f}" if abs(rise) >= 0.1 else f"{abs(rise):.1g}"
    if rise < 0:
        return Note.of("lowers", criterion=name, size=size, why=why)
    return Note.of("raises", criterion=name, size=size)


def _alias(plan: SearchPlan, search: Search, end: Fitted, term: int) -> Note:
    recipe = plan.scope.design.recipe
    owners = ["the intercept"] * recipe.intercept + [
        t.label for t in recipe.terms for _ in t.columns
    ]
    partners = search.problem.gram.partners(end.basis, plan.space.columns[term])
    names = list(dict.fromkeys(owners[column] for column in sorted(set().union(*partners))))
    if len(names) > 1 and recipe.intercept and names[0] == owners[0]:
        del names[0]
    return Note.of("aliased", terms=_named(names)) if names else Note("zero")


def _named(names: list[str]) -> str:
    return joined(names) if len(names) <= 6 else some(names, 5)
