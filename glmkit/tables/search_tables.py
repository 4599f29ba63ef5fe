"""The tables of a search: its path, its ranking and the candidates that it left out."""

from __future__ import annotations

import math

from glmkit.fitting.history import SearchHistory
from glmkit.fitting.record import Record
from glmkit.tables import sentences
from glmkit.tables.grid import Column, Row
from glmkit.tables.lines import relabelled
from glmkit.tables.rounding import Cell, Number, count, number, p_value
from glmkit.tables.table import Table
from glmkit.wording import counted, some

_MOST_AVERAGED = 5


def path_table(record: Record, history: SearchHistory, *, brief: bool = False) -> Table:
    """The `brief` form, for the printout, has no deviances and no variable labels."""
    deviances, labels = not brief, {} if brief else record.origin.labels
    by_tests, penalises = history.selector.by_tests, history.selector.penalises
    rows, before = [], math.nan
    for position, step in enumerate(history.path):
        term = relabelled(step.term, labels)
        if step.action == "start":
            nothing = "(intercept only)" if record.recipe.intercept else "(no terms)"
            terms = [relabelled(each, labels) for each in step.term.split(" + ")]
            term = some(terms, 3, " + ") or nothing
        deviance = 0.0 if record.fit.perfect and step is history.path[-1] else step.deviance
        cells: list[Cell] = [count(position), step.action, term, count(step.df)]
        cells += [number(deviance)] * deviances
        if by_tests:
            cells.append(p_value(step.criterion))
        elif penalises:
            cells.append(number(step.criterion, digits=4))
        else:
            cells += [number(step.criterion), number(step.criterion - before) if position else ""]
        rows.append(Row(cells))
        before = step.criterion
    headers = ["Step", "Action", "Term", "df", *["Deviance"] * deviances, history.criterion]
    headers += ["Change"] * (not (by_tests or penalises))
    notes = [f"n = {record.counts.used:,}; {counted(history.candidates, 'candidate')}."]
    notes += filter(None, [history.selector.path_note, sentences.adjustment(record, history)])
    title = f"Path of the {history.name} for {relabelled(record.recipe.response.name, labels)}"
    return Table(list(map(Column, headers)), rows, sentences.titled(title, record), notes)


def excluded_table(record: Record, history: SearchHistory) -> Table:
    """This refits every candidate, the first time that it is asked for."""
    rows = [Row([term, str(why)]) for term, why in history.excluded.items()]
    title = sentences.titled("Candidates that are not in the model", record)
    return Table([Column("Term"), Column("Reason")], rows, title)


def ranking_table(record: Record, history: SearchHistory) -> Table:
    """Each runner-up is named by how it differs from the best model."""
    best, mixture, rows = history.ranking[0], record.mixture, []
    weights = history.relative_likelihoods if mixture is None else mixture.weights[:_MOST_AVERAGED]
    for rank, (model, weight) in enumerate(zip(history.ranking, weights, strict=False), 1):
        changes = [f"with {term}" for term in model.terms if term not in best.terms]
        changes += [f"without {term}" for term in best.terms if term not in model.terms]
        terms = ", ".join(changes) or some(list(best.terms), 6, " + ") or "(no terms)"
        figures = number(model.criterion), number(model.criterion - best.criterion)
        rows.append(Row([count(rank), terms, count(model.df), *figures, _share(weight)]))
    last = "Weight" if mixture else "Relative likelihood"
    headers = ["Rank", "Terms", "df", history.criterion, "Delta", last]
    scale = f" Relative likelihood is exp(-Delta / {2 * history.mean_charge:.3g})." * (not mixture)
    notes = [sentences.ranking_note(history), f"Each model is set against the first.{scale}"]
    notes += filter(None, [sentences.adjustment(record, history)])
    title = sentences.titled(f"Best subsets for {record.recipe.response.name}", record)
    return Table(list(map(Column, headers)), rows, title, notes)


def importance_table(record: Record, history: SearchHistory) -> Table:
    rows = [Row([term, _share(weight)]) for term, weight in history.importance.items()]
    title = sentences.titled("The summed weight of the models that hold each term", record)
    return Table([Column("Term"), Column("Summed weight")], rows, title)


def _share(value: float) -> Number:
    """Always to three decimals, as a p-value is, but for the best model's own 1."""
    return number(value, digits=3) if value == 1 else p_value(value)
