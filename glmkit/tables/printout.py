"""What `print(model)` shows. It never profiles, so it is quick."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from html import escape

import numpy as np

from glmkit.diagnostics.findings import serious_findings
from glmkit.fitting.record import Record
from glmkit.inference.choices import WALD, prefers_profile, why_no_errors
from glmkit.inference.coefficients import infer, ratio_name
from glmkit.inference.tallies import is_curve
from glmkit.labels import spelling
from glmkit.messages import Message, say, spaced
from glmkit.tables import sentences
from glmkit.tables.figures import Figures
from glmkit.tables.formats import html, text
from glmkit.tables.grid import Column, Row
from glmkit.tables.lines import Line
from glmkit.tables.rounding import Cell, p_value
from glmkit.tables.search_tables import importance_table, path_table, ranking_table
from glmkit.tables.table import Table
from glmkit.wording import counted, printable, some

_MOST_STEPS = 10
_MOST_REASONS = 6
_MOST_COEFFICIENTS = 25


def printout(record: Record, word: Callable[[str], str] = str) -> str:
    """`word` puts each message into an interface's own terms, before it is wrapped."""
    blocks = []
    for block in _blocks(record):
        if isinstance(block, Table):
            # Blank lines set the tables apart, so their outer rules would only cost room.
            blocks.append("\n".join(text.plain(block).split("\n")[1:-1]))
        else:
            blocks.append("\n".join(text.paragraph(word(line)) for line in block))
    return "\n\n".join(blocks)


def printout_html(record: Record) -> str:
    """For a notebook."""
    parts = [
        html.fragment(block)
        if isinstance(block, Table)
        else f"<p>{'<br>'.join(escape(printable(line)) for line in block)}</p>"
        for block in _blocks(record)
    ]
    opening = f'<div class="{html.NO_MATHS}">'
    return "\n".join([f"<style>{html.CSS}</style>", opening, *parts, "</div>"])


def _blocks(record: Record) -> Iterator[list[str] | Table]:
    findings, history = serious_findings(record), record.search_history
    first = [finding.text for finding in findings if finding.leads]
    head = [*first, *filter(None, _head(record))]
    if record.origin.simulated:
        head[0] = spaced(["Simulated data.", head[0]])
    yield head
    if history is not None:
        table = (
            ranking_table(record, history)
            if history.ranking
            else path_table(record, history, brief=True)
        )
        yield replace(table, rows=_shortened(table), title="", notes=())
        proof = sentences.ranking_note(history) if history.proven or record.mixture else ""
        if said := list(filter(None, [proof, sentences.adjustment(record, history)])):
            yield said
        if record.mixture and record.recipe.terms:
            table = importance_table(record, history)
            yield replace(table, rows=_shortened(table, last=0), title="")
    figures = Figures(record, infer(record))
    if np.isfinite(record.params).any():
        table = _coefficients(figures)
        # The second p-value takes the place of the error, where a terminal has no room for both.
        crowded = figures.found.method == "selective" and text.plain(table).index("\n") > text.WIDTH
        yield _coefficients(figures, with_errors=False) if crowded else table
    elif record.recipe.labels:
        yield [f"Coefficients: {len(record.params):,}, all not estimable."]
    rest = [finding.text for finding in findings if not finding.leads]
    notes = [note.message for note in record.notes if not note.is_serious]
    yield [*filter(None, _foot(figures)), *notes, *rest]


def _head(record: Record) -> Iterator[str]:
    response, history = record.recipe.response, record.search_history
    search = history and f": {history.name} among {counted(history.candidates, 'candidate')}"
    yield sentences.model_name(record) + (search or "")
    guessed = " (guessed)" * response.guessed
    family = f"Family: {record.family.name}{guessed}, {record.family.link} link."
    yield spaced([family, sentences.roles(record)])
    outcome, left_out = sentences.outcome(record), sentences.rows_left_out(record)
    if response.event is not None and not left_out:
        yield f"{outcome} None left out."
    else:
        yield outcome
        standing = f", for {record.nobs:,} observations" * (record.nobs != record.counts.used)
        yield f"Rows: {record.counts.used:,} used{standing}. {left_out or 'None left out.'}"
    if history is not None and history.plan is not None and (unused := history.plan.scope.excluded):
        by_reason: dict[str, list[str]] = {}
        for column, reason in unused.items():
            by_reason.setdefault(reason.message, []).append(column)
        said = [say("{} ({})", some(columns), reason) for reason, columns in by_reason.items()]
        shown = said if len(said) <= _MOST_REASONS + 1 else said[:_MOST_REASONS]
        more = f" and {len(said) - len(shown):,} more" * (len(said) > len(shown))
        parts = [part for each in shown for part in ("; ", each)][1:]
        yield Message("Not candidates: ", *parts, more, ".")


def _shortened(table: Table, last: int = 3) -> list[Row]:
    rows = list(table.rows)
    if len(rows) <= _MOST_STEPS:
        return rows
    place = [column.header[:4] for column in table.columns].index("Term")
    rest = Row([*[""] * place, f"... {len(rows) - 7:,} more"])
    return [*rows[: 7 - last], rest, *rows[len(rows) - last :]]


def _coefficients(figures: Figures, *, with_errors: bool = True) -> Table:
    record, found = figures.record, figures.found
    ratio, errors = ratio_name(record, None), found.estimates.errors
    has_errors, p_values = bool(np.isfinite(errors).any()), {"p-value": found.tests.p_value}
    if found.method == "selective":
        p_values = {"Wald p": infer(record, WALD).tests.p_value, "Adj. p": found.tests.p_value}
    headers = ["Term", *["Class"] * bool(record.equations), "Estimate"]
    headers += [*["SE"] * with_errors, *p_values] * has_errors + ([ratio] if ratio else [])
    headers += [sentences.interval_header(0.95)] * has_errors
    labels, classes = record.labels, [[spelling(c)] for c in record.equations] or [[]]
    places = [(k, column) for k in range(len(classes)) for column in range(len(labels))]
    # No ratio belongs to one column of a spline or polynomial.
    bases = {k for t in record.recipe.terms if any(map(is_curve, t.variables)) for k in t.columns}
    rows = []
    for position, column in places[: _shown(record)]:
        own = figures.of(Line(None, "", (column,)), position)
        value, error, limits = own.cells(ratio=False, digits=3)
        cells: list[Cell] = [labels[column], *classes[position], value]
        if not own.words:
            at = column * len(classes) + position
            tests = [p_value(each[at]) for each in p_values.values()]
            cells += [*[error] * with_errors, *tests] * has_errors
            if not ratio:
                cells += [limits] * has_errors
            elif column - record.family.surplus not in bases:
                cells += own.cells(ratio=True, digits=2)[::2][: 1 + has_errors]
        rows.append(Row(cells))
    return Table(list(map(Column, headers)), rows)


def _shown(record: Record) -> int:
    return len(record.params) if len(record.params) <= _MOST_COEFFICIENTS else 20


def _foot(figures: Figures) -> Iterator[str]:
    record, history = figures.record, figures.record.search_history
    references = {
        f"{variable.name} = {spelling(variable.reference)}": None
        for term in record.recipe.terms
        for variable in term.references
    }
    estimated = np.isfinite(record.params).any()
    if estimated and (left := len(record.params) - _shown(record)):
        yield say("+ {} more in {summary()}", f"{left:,}")
    if references and estimated:
        yield f"Reference level{'s' * (len(references) > 1)}: {some(list(references))}."
    # A search by AIC has just shown it, perhaps adjusted.
    yield sentences.fit_figures(record, aic=history is None or history.selector.criterion != "aic")
    if estimated:
        yield _method(figures)
        if figures.found.method == "selective":
            yield "Adj. p is that p-value. Wald p is the ordinary one, which ignores the search."
        yield sentences.after_selection(figures)


def _method(figures: Figures) -> str:
    record, found = figures.record, figures.found
    if found.method == "selective" or found.estimates.unbiased is not None or why_no_errors(record):
        return sentences.method(figures)
    method = f"Wald intervals and {'t' if found.estimates.uses_t else 'z'} tests"
    if errors := sentences.errors_name(record, found.estimates.robust):
        return f"{method}; {errors}."
    if prefers_profile(record):
        return say("{}; {summary()} has profile intervals.", method)
    return f"{method}."
