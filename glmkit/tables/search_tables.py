"""The tables of a search: its path, its ranking and the candidates that it left out."""

from __future__ import annotations

import math

from glmkit.errors import GlmkitError
from glmkit.fitting.history import SearchHistory
from glmkit.fitting.record import Record
from glmkit.tables import sentences
from glmkit.tables.grid import Column, Row
from glmkit.tables.rounding import Cell, count, number, p_value
from glmkit.tables.table import Table
from glmkit.wording import counted, some


def search_name(history: SearchHistory) -> str:
    """Such as "stepwise selection by AIC"."""
    if history.proven is not None:
        return f"best subset by {history.criterion}"
    kind = "stepwise" if history.direction == "both" else history.direction
    return f"{kind} selection by {history.criterion}"


def path_table(record: Record, *, deviances: bool = True) -> Table:
    history = _search_history(record)
    by_tests = history.criterion == "p-value"
    rows, before = [], math.nan
    for position, step in enumerate(history.path):
        term = step.term
        if step.action == "start":
            nothing = "(intercept only)" if record.recipe.intercept else "(no terms)"
            term = some(term.split(" + "), 3, " + ") or nothing
        deviance = 0.0 if record.fit.perfect and step is history.path[-1] else step.deviance
        cells: list[Cell] = [count(position), step.action, term, count(step.df)]
        cells += [number(deviance)] * deviances
        if by_tests:
            cells.append(p_value(step.criterion))
        else:
            cells += [number(step.criterion), number(step.criterion - before) if position else ""]
        rows.append(Row(cells))
        before = step.criterion
    headers = ["Step", "Action", "Term", "df", *["Deviance"] * deviances, history.criterion]
    headers += ["Change"] * (not by_tests)
    notes = [f"n = {record.counts.used:,}; {counted(history.candidates, 'candidate')}."]
    if history.proven is not None:
        notes.append("The path is the stepwise search, then any moves on to the best subset.")
    title = f"Path of the {search_name(history)} for {record.recipe.response.name}"
    return Table(list(map(Column, headers)), rows, sentences.titled(title, record), notes)


def excluded_table(record: Record) -> Table:
    """This refits every candidate, the first time that it is asked for."""
    rows = [Row(pair) for pair in _search_history(record).excluded.items()]
    title = sentences.titled("Candidates that are not in the model", record)
    notes = ["Every candidate is in the model."] * (not rows)
    return Table([Column("Term"), Column("Reason")], rows, title, notes)


def ranking_table(record: Record) -> Table:
    """Each runner-up is named by how it differs from the best model."""
    history = _search_history(record)
    if not history.ranking:
        raise GlmkitError("Only best_subset ranks models. For this search, see path_table().")
    best = history.ranking[0]
    rows = []
    for rank, (model, weight) in enumerate(zip(history.ranking, history.weights, strict=True), 1):
        changes = [f"with {term}" for term in model.terms if term not in best.terms]
        changes += [f"without {term}" for term in best.terms if term not in model.terms]
        terms = ", ".join(changes) or some(list(best.terms), 6, " + ") or "(no terms)"
        figures = number(model.criterion), number(model.criterion - best.criterion)
        rows.append(Row([count(rank), terms, count(model.df), *figures, number(weight)]))
    headers = ["Rank", "Terms", "df", history.criterion, "Delta", "Weight"]
    proof = (
        f"Proven: no other model of the {counted(history.candidates, 'candidate')} has a lower "
        f"{history.criterion}."
        if history.proven
        else "Not proven: time ran out, and a better model may exist."
    )
    notes = [proof, "Each model is set against the first. Weights are shares among these alone."]
    title = sentences.titled(f"Best subsets for {record.recipe.response.name}", record)
    return Table(list(map(Column, headers)), rows, title, notes)


def _search_history(record: Record) -> SearchHistory:
    if record.search_history is None:
        raise GlmkitError("This model was not selected. Use stepwise() or best_subset().")
    return record.search_history
