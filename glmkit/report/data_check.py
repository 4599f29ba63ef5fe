"""The report's account of the data: which rows were used, and how each column was read."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from glmkit.data.cells import Cells
from glmkit.data.columns import as_dates
from glmkit.design import Variable
from glmkit.fitting.record import Record
from glmkit.labels import spelling
from glmkit.report.elements import Block
from glmkit.tables import Cell, Column, Row, Table, count, number, sentences
from glmkit.tables.description import model_description
from glmkit.wording import counted, some


def data_check(record: Record) -> Iterator[Block]:
    recipe, response = record.recipe, record.recipe.response
    guessed = " Inferred, since none was given." * response.guessed
    left_out = sentences.rows_left_out(record) or "None left out."
    family = record.family
    facts = {
        "Source": record.origin.source,
        "Rows": f"{record.counts.used:,} used. {left_out}",
        "Response": ". ".join(filter(None, [response.name, sentences.outcome(record)])),
        "Family": f"{family.name.capitalize()}, with the {family.link} link.{guessed}",
        "Trials": recipe.trials,
        **sentences.role_columns(record),
    }
    yield Block("facts", {name: fact for name, fact in facts.items() if fact})
    yield from (Block("aside", str(note)) for note in record.notes)
    yield Block("table", _variables(record))
    if description := model_description(record):
        yield Block("table", description)


def _variables(record: Record) -> Table:
    recipe, design, response = record.recipe, record.design, record.recipe.response
    cells = None if design is None or design.arrays is None else design.cells
    outcome = Variable(response.expression, response.classes)
    rows, any_lost = [], any(record.counts.lost.values())
    for variable in (outcome, *recipe.variables):
        gaps = [record.counts.lost.get(name, 0) for name in variable.expression.inputs]
        missing = [count(max(gaps, default=0))] * any_lost
        figures = [] if cells is None else _figures(record, variable, cells)
        rows.append(Row([variable.name, _reading(record, variable), *missing, *figures]))
    notes = []
    if cells is None:
        notes.append("Means and ranges are left out, since they need the rows in memory.")
    headers = ["Variable", "Read as", *["Rows lost"] * any_lost, "Mean", "Min", "Max"]
    headers = headers[: max(len(row.cells) for row in rows)]
    title = sentences.titled("The model's variables", record)
    return Table(list(map(Column, headers)), rows, title, notes)


def _reading(record: Record, variable: Variable) -> str:
    if variable.levels:
        levels = some([spelling(level) for level in variable.levels], 4)
        return f"{counted(len(variable.levels), 'level')}: {levels}"
    if variable.width > 1:
        return f"a curve of {variable.width} columns"
    if variable.expression.calls("cbind"):
        return "successes and failures"
    return "date, in days" if variable.name in record.recipe.calculator.dates else "number"


def _figures(record: Record, variable: Variable, cells: Cells) -> list[Cell]:
    node = variable.expression
    if variable.levels or variable.width > 1 or node.calls("cbind"):
        return []
    values = record.recipe.calculator.basis(node, cells)[0].astype(float)
    low, high = values.min(), values.max()
    if variable.name in record.recipe.calculator.dates:
        return np.datetime_as_string(as_dates(np.array([values.mean(), low, high])), "D").tolist()
    digits = 0 if (values % 1 == 0).all() else 2
    return [number(values.mean()), number(low, digits=digits), number(high, digits=digits)]
