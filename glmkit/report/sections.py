"""The head of a report, and its sections of results."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from glmkit import plots
from glmkit.design import Term, Variable
from glmkit.fitting.record import Record
from glmkit.inference.averages import Population
from glmkit.inference.coefficients import ratio_name
from glmkit.inference.settings import subjects
from glmkit.messages import say
from glmkit.plots.canvas import finish
from glmkit.plots.captions import term_title
from glmkit.report.elements import Block, pictures
from glmkit.report.subject import Subject
from glmkit.tables import number, search_tables, sentences, validation_tables
from glmkit.tables.evaluation_tables import METRIC_NAMES, confusion_table, evaluation_table
from glmkit.wording import counted, joined

_MOST_IN_FOREST = 30
_MOST_NAMED = 80
_NOT_HELD_OUT = {
    "training": "These are training figures: the model was fitted on the same rows, so they "
    "flatter it. A fair test needs held-out rows.",
    "overlapping": "These are not held-out figures: the rows given include training rows, so "
    "they flatter the model.",
}
_ROWS = {"overlapping": "In-sample", "unknown": "Given rows'"}
_RESIDUALS = {
    "Residuals": "A trend suggests a missing term, or the wrong link.",
    "Quantiles": "Points far from the line suggest outliers, or the wrong family.",
    "Spread": "A trend suggests that the variance is not what the family assumes.",
    "Influence": "Rows with high leverage and a large residual move the estimates most.",
}
_MOST_EFFECTS = 4
_MOST_COLOURS = 4


def simulated(subject: Subject) -> str:
    if subject.record.origin.simulated:
        return "The rows were made by a program, so nothing here is a finding about the world."
    if subject.evaluation and subject.evaluation.simulated:
        return "The rows on which the model is evaluated were made by a program."
    return ""


def lead(record: Record) -> str:
    history, names = record.search_history, [term.name for term in record.recipe.terms]
    terms = f"A model of {counted(len(names), 'term')}"
    if history is not None:
        candidates = counted(history.candidates, "candidate")
        terms = f"{sentences.capitalised(history.name)} kept {len(names):,} of {candidates}"
    return f"{terms}: {joined(names)}." if 0 < len(names) <= 10 else f"{terms}."


def headline_figures(subject: Subject) -> dict[str, str]:
    record, evaluation = subject.record, subject.evaluation
    figures = {"Rows used": f"{record.counts.used:,}"}
    if math.isfinite(record.aic) and not record.fit.perfect:
        figures["AIC"] = number(record.aic).text
    main = "auc" if record.family.has_classes else "r2"
    if evaluation is not None:
        rows = _ROWS.get(subject.scored, subject.scored.capitalize())
        for metric, digits in (("sse", 2), ("correlation", 3), (main, 3)):
            name = "correlation" if metric == "correlation" else METRIC_NAMES[metric]
            if metric not in evaluation.reasons:
                figures[f"{rows} {name}"] = number(evaluation.metrics[metric], digits=digits).text
    if subject.validation is not None and main in subject.validation.performance.index:
        corrected = subject.validation.performance.loc[main, "corrected"]
        figures[f"Corrected {METRIC_NAMES[main]}"] = number(corrected, digits=3).text
    return figures


def warnings(subject: Subject) -> Iterator[str]:
    if kinds := [finding.kind for finding in subject.findings if finding.serious]:
        yield f"Read the diagnostics before relying on this model: {joined(kinds)}."
    if subject.evaluation and subject.scored not in _NOT_HELD_OUT and subject.record.recipe.terms:
        metrics = subject.evaluation.metrics
        if metrics["sse"] > metrics["baseline_sse"]:
            rows = "held-out rows" if subject.scored == "held-out" else "rows given"
            yield f"On the {rows}, the model's SSE is worse than that of using no predictors."


def model(subject: Subject) -> Iterator[Block]:
    record = subject.record
    yield Block("code", record.recipe.formula)
    yield Block("table", subject.table)
    slopes = record.params[record.recipe.intercept * record.family.predictors :]
    drawable = np.isfinite(slopes).sum() > 1 and len(slopes) <= _MOST_IN_FOREST
    # Only ratios share a scale, and only with the rows can a plot match the table's intervals.
    if ratio_name(record, None) and record.design is not None and drawable:
        caption = {"Estimates": "The effect of a numeric term is for one of its own units."}
        draw, lines = partial(plots.coefficient_forest, subject), len(subject.table.rows) + 1
        # Wider than the others, for the figures printed beside it.
        yield from pictures(caption, draw, lines=lines, width=6.6)


def effects(subject: Subject) -> Iterator[Block]:
    """A few of the model's columns, first those that a table of coefficients explains least."""
    record = subject.record
    if record.design is None or record.design.arrays is None or not record.recipe.terms:
        return
    every, terms = subjects(Population.of(record, "A report")), record.recipe.terms
    flags = record.recipe.gaps.flags if record.recipe.gaps else {}
    every = [variable for variable in every if variable.name not in flags]
    tangled = [t for t in terms if len(t.variables) > 1 or t.variables[0].width > 1]
    # Numbers come before factors, so that an interaction of the two is drawn as curves.
    involved = [v for v in every if any(_reads(term, v) for term in tangled)]
    every = sorted(involved, key=lambda v: bool(v.levels)) + [v for v in every if v not in involved]
    drawn: list[Block] = []
    shown: list[Variable] = []
    for variable in every:
        if len(drawn) == _MOST_EFFECTS or variable in shown:
            continue
        partners = (v for t in tangled if _reads(t, variable) for v in every if _reads(t, v))
        suited = (v for v in partners if v != variable and len(v.levels or ()) <= _MOST_COLOURS)
        by = next(suited, None)
        shown += [variable, by] if by else [variable]
        draw = partial(plots.effect, subject, variable.name, by=by.name if by else None)
        title = term_title(variable.name, record.origin.labels)
        drawn += pictures({f"Effect of {title}": ""}, draw)
    yield Block("beside", drawn)
    if rest := sum(variable not in shown for variable in every):
        yield Block("aside", f"Of the model's {len(every):,} columns, {rest:,} are not drawn.")


def _reads(term: Term, variable: Variable) -> bool:
    return any({*variable.expression.inputs} & {*v.expression.inputs} for v in term.variables)


def selection(subject: Subject) -> Iterator[Block]:
    record, history = subject.record, subject.record.search_history
    if history is None:
        return
    if history.ranking:
        yield Block("table", search_tables.ranking_table(record, history))
    if record.mixture is not None:
        yield Block("table", search_tables.importance_table(record, history))
        return
    yield Block("table", search_tables.path_table(record, history))
    path = []
    if history.trace:
        caption = {"Path": "The terms as the penalty weakens, from left to right."}
        path = pictures(caption, partial(plots.lasso_path, subject))
    elif len(history.path) > 1:
        caption = {"Path": "The model after each step, from the top down. Lower is better."}
        lines = len(history.path) if len(history.path) <= _MOST_NAMED else None
        path = pictures(caption, partial(plots.selection_path, subject), lines=lines)
    if history.excluded:
        yield Block(
            "beside", [*path, Block("table", search_tables.excluded_table(record, history))]
        )
    else:
        yield from [*path, Block("text", "Every candidate is in the model.")]


def validation(subject: Subject) -> Iterator[Block]:
    found = subject.validation
    if found is None:
        return
    yield Block("table", validation_tables.performance_table(found))
    if lines := min(len(found.stability), _MOST_NAMED):
        caption = {"Stability": "How often each candidate was selected in the repeated searches."}
        plot = pictures(caption, partial(plots.stability, subject), lines=lines)
        yield Block("beside", [Block("table", validation_tables.stability_table(found)), *plot])
    yield Block("table", validation_tables.coefficient_table(found))


def diagnostics(subject: Subject) -> Iterator[Block]:
    record, findings = subject.record, subject.findings
    yield Block("findings", findings) if findings else Block("text", "The checks found no fault.")
    yield from (Block("aside", note) for note in findings.notes)
    if record.design is None:
        yield Block("aside", "A saved model has no training rows, so it has no residual plots.")
    elif record.design.arrays is None:
        yield Block("aside", "The residual plots are left out: they need the rows in memory.")
    elif record.family.for_classes:
        yield Block("aside", "With several classes a row has no one residual, so none is drawn.")
    else:
        yield Block("beside", pictures(_RESIDUALS, partial(_draw_residuals, subject)))


def _draw_residuals(subject: Subject, *, ax: Any) -> None:
    for panel in plots.residual_diagnostics(subject, ax=ax):
        finish(panel, subject.record.origin.simulated)


def performance(subject: Subject) -> Iterator[Block]:
    evaluation, data = subject.evaluation, subject.data
    if evaluation is None:
        reason = say("Left out, since a saved model has no rows to predict. Give some as {data=}.")
        yield Block("aside", reason)
        return
    if subject.scored in _NOT_HELD_OUT:
        yield Block("caution", _NOT_HELD_OUT[subject.scored])
    elif subject.scored == "unknown":
        yield Block("aside", "It cannot be told whether the model was fitted on any of these rows.")
    if subject.record.copies:
        yield Block(
            "aside",
            "Here gaps are filled without the outcome, as for new rows. So the deviance differs "
            "from that of the imputed copies, even on the rows of the fit.",
        )
    sse, baseline = evaluation.metrics["sse"], evaluation.metrics["baseline_sse"]
    if baseline > 0 and math.isfinite(sse):
        rows = counted(evaluation.coverage.scored, f"{subject.scored} row")
        rows = "the rows given" if subject.scored in _ROWS else rows
        yield Block(
            "text",
            f"On {rows}, the sum of squared errors (SSE) is {number(sse).text}, against "
            f"{number(baseline).text} for a baseline that uses no predictors.",
        )
    table = Block("table", evaluation_table(evaluation, digits=3, caution=False))
    if evaluation.confusion is None:
        caption = {"Agreement": "A perfect prediction lies on the dashed line."}
        plot = pictures(caption, partial(plots.observed_vs_predicted, subject, data))
        yield Block("beside", [table, *plot])
        return
    ranks = {"ROC curve": "The further above the diagonal, the better the rows are ranked."}
    chances = {"Calibration": "Probabilities that can be taken at face value follow the diagonal."}
    curves = pictures(ranks, partial(plots.roc, subject, data))
    curves += pictures(chances, partial(plots.calibration, subject, data))
    tables = [table, Block("table", confusion_table(evaluation))]
    yield Block("beside", [Block("stack", tables), Block("stack", curves)])
