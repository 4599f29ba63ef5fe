"""The table of one model, fit for a paper."""

from __future__ import annotations

from collections.abc import Mapping

from glmkit.diagnostics.findings import serious_findings
from glmkit.families.family import Ratio
from glmkit.fitting.record import Record
from glmkit.inference.choices import USUAL, Inference, why_no_errors
from glmkit.inference.coefficients import Coefficients, infer, ratio_of
from glmkit.labels import spelling
from glmkit.notes import under_the_table
from glmkit.tables import sentences
from glmkit.tables.grid import Column, Row
from glmkit.tables.lines import display_labels, estimate_cells, groups
from glmkit.tables.rounding import Cell, absent, number, p_value, percent
from glmkit.tables.table import Table
from glmkit.wording import some


def summary_table(
    record: Record,
    asked: Inference = USUAL,
    *,
    exponentiate: bool | None = None,
    labels: Mapping[str, str] | None = None,
    digits: int = 2,
    inclusion: Mapping[str, float] | None = None,
) -> Table:
    """The table of one model. A saved model's default table is the stored one.

    Args:
        record: The model.
        asked: How to make errors and intervals.
        exponentiate, labels, digits: As in `Model.summary`.
        inclusion: By term label, the share of bootstrap resamples that selected it.

    Returns:
        The table.
    """
    stored = record.summary
    if stored and (asked, exponentiate, labels, digits) == (USUAL, None, None, 2):
        return Table.from_dict(stored)
    ratio, names = ratio_of(record, exponentiate), display_labels(labels, [record])
    found = infer(record, asked, may_profile=True)

    headers = [ratio.name if ratio else "Estimate"]
    if not why_no_errors(record):
        headers += ["Std. error"] * (not ratio) + [
            sentences.interval_header(asked.level),
            "p-value",
        ]

    def figures(column: int | None, position: int) -> list[Cell]:
        if column is None:
            return [absent("Reference"), *[""] * (len(headers) - 1)]
        at = column * record.family.per_column + position
        value, limits = estimate_cells(record, found, at, ratio=bool(ratio), digits=digits)
        error = [] if ratio else [number(found.estimates.errors[at], digits=digits)]
        return [value, *error, limits, p_value(found.tests.p_value[at])][: len(headers)]

    rows: list[Row] = []
    for position, outcome in enumerate([[spelling(c)] for c in record.equations] or [[]]):
        for order, group in enumerate(groups(record, names)):
            own = figures(group.lines[0].column, position) if group.is_single else []
            cells: list[Cell] = [group.heading, *(outcome if own else [""] * len(outcome))]
            cells += own or [""] * len(headers)
            if inclusion is not None and group.term in inclusion:
                cells.append(percent(inclusion[group.term], digits=0))
            rows.append(Row(cells, rule=position > 0 and order == 0))
            rows += [
                Row([line.text, *outcome, *figures(line.column, position)], indent=True)
                for line in group.lines
                if not group.is_single
            ]
    headers = ["Term", *["Class"] * bool(record.equations), *headers]
    notes = _notes(record, found, ratio)
    if inclusion is not None:
        headers.append("Selected")
        notes.append("Selected: the share of bootstrap resamples whose search kept the term.")
    response = record.recipe.response
    title = sentences.model_name(record, names.get(response.name))
    if response.event not in (None, 1):
        title += f" = {spelling(response.event)}"
    return Table(list(map(Column, headers)), rows, sentences.titled(title, record), notes)


def _notes(record: Record, found: Coefficients, ratio: Ratio | None) -> list[str]:
    sample = [f"n = {record.nobs:,}.", sentences.outcome(record)]
    sample += [sentences.rows_left_out(record), sentences.roles(record)]
    notes = [" ".join(filter(None, sample)), sentences.fit_figures(record)]
    notes.append(sentences.method(record, found))
    if ratio and record.recipe.intercept:
        subject = "Each threshold" if record.thresholds else "The intercept"
        notes.append(f"{subject} is the baseline {ratio.baseline}.")
    if sentences.ignores_search(record, found.estimates):
        notes.append(sentences.AFTER_SELECTION)
    if empty := sentences.too_empty(record):
        notes.append(f"Mostly missing, and so left out of the search: {some(empty, 12)}.")
    recipe = record.recipe
    names = {*recipe.inputs, recipe.response.name, *(v.name for v in recipe.variables)}
    notes += under_the_table(record.notes, names)
    return notes + [finding.statement for finding in serious_findings(record)]
