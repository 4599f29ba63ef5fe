"""The table of one model, fit for a paper."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from glmkit.diagnostics.findings import serious_findings
from glmkit.engine.arrays import Floats
from glmkit.families.family import Ratio
from glmkit.fitting.record import Record
from glmkit.inference.choices import USUAL, Inference, was_selected, why_no_errors
from glmkit.inference.coefficients import ratio_of
from glmkit.inference.crude import crude_fits
from glmkit.inference.tallies import Points, level_counts
from glmkit.inference.term_tests import joint_tests
from glmkit.labels import spelling
from glmkit.messages import spaced
from glmkit.notes import under_the_table
from glmkit.tables import sentences
from glmkit.tables.figures import Figures
from glmkit.tables.grid import Column, Row
from glmkit.tables.lines import Group, curve_points, display_labels, groups
from glmkit.tables.rounding import Cell, count, p_value, percent
from glmkit.tables.table import Table
from glmkit.wording import some

# A row, by its class, its group's key, and its line's key or None for the group's own row.
_Place = tuple[int, Hashable, Hashable]


@dataclass(frozen=True)
class _Block:
    """Some neighbouring columns, and their cells in the rows that have any."""

    columns: list[Column]
    cells: Mapping[_Place, list[Cell]]
    notes: list[str]

    def at(self, place: _Place) -> list[Cell]:
        return [*self.cells.get(place, ()), *[""] * len(self.columns)][: len(self.columns)]


def summary_table(
    record: Record,
    asked: Inference = USUAL,
    *,
    exponentiate: bool | None = None,
    labels: Mapping[str, str] | None = None,
    digits: int = 2,
    crude: bool = False,
    counts: bool = False,
    intercept: bool = True,
    inclusion: Mapping[str, float] | None = None,
) -> Table:
    """The options are those of `Model.summary`. A saved model's default table is the stored one.

    `inclusion` has, by term label, the share of bootstrap resamples that selected it.
    """
    options = asked, exponentiate, labels, digits, crude, counts, intercept
    if record.summary and options == (USUAL, None, None, 2, False, False, True):
        return Table.from_dict(record.summary)
    ratio, names = ratio_of(record, exponentiate), display_labels(labels, [record])
    points = curve_points(record, exponentiate)
    shown = list(groups(record, names, intercept=intercept, points=points))
    figures = Figures.of_model(record, asked)
    blocks = [_estimates(figures, shown, ratio, digits, "Adjusted" * crude)]
    own_notes = blocks[0].notes
    if crude:
        blocks.insert(0, _crude(figures, points, ratio, digits, own_notes))
    if counts:
        blocks.insert(0, _counts(record, shown))
    if inclusion is not None:
        shares = {g.key: inclusion.get(g.term.label) for g in shown if g.term}
        cells: dict[_Place, list[Cell]] = {
            (position, key, None): [percent(share, digits=0)]
            for position in range(record.family.per_column)
            for key, share in shares.items()
            if share is not None
        }
        note = "Selected: the share of bootstrap resamples whose search kept the term."
        blocks.append(_Block([Column("Selected")], cells, [note]))

    rows: list[Row] = []
    for position, outcome in enumerate([[spelling(c)] for c in record.equations] or [[]]):
        for group in shown:
            for key, text in [(None, group.heading), *((x.key, x.text) for x in group.lines)]:
                own = [cell for block in blocks for cell in block.at((position, group.key, key))]
                classes = outcome if key or group.own else [""] * len(outcome)
                opens = position > 0 and group is shown[0] and not key
                rows.append(Row([text, *classes, *own], indent=bool(key), rule=opens))
    columns = [Column("Term"), *[Column("Class")] * bool(record.equations)]
    columns += [column for block in blocks for column in block.columns]
    # The notes on the crude figures say how they differ, so they come after the others.
    said = [*figures.curve_note(shown), *own_notes]
    said += [note for block in blocks for note in block.notes if note not in own_notes]
    response = record.recipe.response
    title = sentences.model_name(record, names.get(response.name))
    if response.event not in (None, 1):
        title += f" = {spelling(response.event)}"
    notes = _notes(figures, ratio if intercept else None, said)
    return Table(columns, rows, sentences.titled(title, record), notes)


def _estimates(
    figures: Figures, shown: list[Group], ratio: Ratio | None, digits: int, spanner: str
) -> _Block:
    record, found = figures.record, figures.found
    # Beside a second set of estimates there is no room for the errors.
    with_errors = not (ratio or spanner)
    headers, tests, test = [ratio.name if ratio else "Estimate"], dict[str, float](), ""
    if not why_no_errors(record):
        headers += [*["Std. error"] * with_errors, sentences.interval_header(found.asked.level)]
        headers.append("p-value")
        tests, test = joint_tests(record, figures.combinable, found.method)
    cells: dict[_Place, list[Cell]] = {}
    for position in range(len(record.equations) or 1):
        for group in shown:
            is_tested = group.term is not None and group.term.label in tests
            for line in group.every_line:
                each = figures.of(line, position)
                value, error, limits = each.cells(ratio=bool(ratio), digits=digits)
                blank = each.words == "Reference" or (line.weights and is_tested)
                p = "" if blank else p_value(each.p_value)
                row = [value, *[error] * with_errors, limits, p]
                cells[position, group.key, line.key or None] = row
            if group.term and is_tested and not position:
                cells[0, group.key, None] = [""] * (len(headers) - 1)
                cells[0, group.key, None].append(p_value(tests[group.term.label]))
    over = " over all classes" * bool(record.equations)
    notes = [f"A heading's p-value is the {test} test of its whole term{over}."] * bool(tests)
    return _Block([Column(header, spanner) for header in headers], cells, notes)


def _crude(
    adjusted: Figures, points: Points | None, ratio: Ratio | None, digits: int, said: list[str]
) -> _Block:
    """Its note gives any method that differs from those `said` of the adjusted figures."""
    record, columns, notes, but = adjusted.record, list[Column](), list[str](), ""
    cells: dict[_Place, list[Cell]] = {}
    codings = {term.label: term.contrasts for term in record.recipe.terms}
    for fit, labels in crude_fits(record):
        figures = Figures.of_model(fit, adjusted.found.asked)
        # A factor that is coded otherwise has coefficients of another meaning.
        same = [t for t in fit.recipe.terms if t.contrasts == codings[t.label]]
        shown = [g for g in groups(fit, {}, points=points) if g.term in same]
        shown = [g for g in shown if g.term and g.term.label in labels]
        block = _estimates(figures, shown, ratio, digits, "Crude")
        cells |= dict(block.cells)
        columns = max(columns, block.columns, key=len)
        notes += [sentences.method(figures), *block.notes]
        if len(fit.recipe.terms) > 1:
            but = ", but for any that share a column or an interaction with it"
    said = [sentences.method(adjusted), *said]
    notes = [note for note in dict.fromkeys(notes) if note not in said]
    notes += ["These do not allow for the search."] * was_selected(record)
    first = f"Crude: each term on the same rows without the others{but}."
    return _Block(columns, cells, [spaced([first, *notes])] * bool(columns))


def _counts(record: Record, shown: list[Group]) -> _Block:
    family, found = record.family, level_counts(record)
    of_trials = record.recipe.trials or record.recipe.response.successes
    headers = ["Events"] * (family.for_events or family.for_counts)
    headers.append("Trials" if of_trials else "n")
    cells: dict[_Place, list[Cell]] = {}
    for group in shown:
        if group.term and len(group.term.variables) == 1 and group.term.variables[0] in found:
            levels: Floats = np.round(found[group.term.variables[0]][-len(headers) :].T, 6)
            keys = [line.key for line in group.lines] or [None]
            for key, sizes in zip(keys, levels[-len(keys) :], strict=True):
                cells[0, group.key, key] = list(map(count, sizes))
    notes = ["Counts leave out the rows whose level was imputed."] * bool(record.copies)
    if record.recipe.weight_type not in (None, "frequency"):
        notes.append("Counts are not weighted.")
    return _Block(list(map(Column, headers)), cells, notes)


def _notes(figures: Figures, ratio: Ratio | None, of_columns: list[str]) -> list[str]:
    record = figures.record
    sample = [f"n = {record.nobs:,}.", sentences.outcome(record)]
    sample += [sentences.rows_left_out(record), sentences.roles(record)]
    notes = [
        " ".join(filter(None, sample)),
        sentences.fit_figures(record),
        sentences.method(figures),
    ]
    if ratio and record.recipe.intercept:
        subject = "Each threshold" if record.thresholds else "The intercept"
        notes.append(f"{subject} is the baseline {ratio.baseline}.")
    notes += filter(None, [sentences.after_selection(figures), *of_columns])
    if empty := sentences.too_empty(record):
        notes.append(f"Mostly missing, and so left out of the search: {some(empty, 12)}.")
    recipe = record.recipe
    names = {*recipe.inputs, recipe.response.name, *(v.name for v in recipe.variables)}
    notes += under_the_table(record.notes, names)
    return notes + [finding.statement for finding in serious_findings(record)]
