"""Several models side by side, with two columns for each."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from glmkit.diagnostics.findings import serious_findings
from glmkit.fitting.record import Record
from glmkit.inference.choices import Inference
from glmkit.inference.coefficients import ratio_name
from glmkit.inference.tallies import Points
from glmkit.labels import spelling
from glmkit.tables import sentences
from glmkit.tables.figures import Figures
from glmkit.tables.grid import Column, Row
from glmkit.tables.lines import curve_points, display_labels, groups
from glmkit.tables.rounding import Cell, count, number
from glmkit.tables.table import Table


@dataclass
class _Entry:
    """A row of the table: the pair of cells of each model that has it, and the rows below it."""

    text: str
    cells: dict[int, tuple[Cell, Cell]] = field(default_factory=dict)
    levels: dict[Hashable, _Entry] = field(default_factory=dict)

    def row(self, models: int, *, indent: bool = False) -> Row:
        pairs = (self.cells.get(number, ("", "")) for number in range(models))
        return Row([self.text, *(cell for pair in pairs for cell in pair)], indent=indent)


def comparison_table(
    records: Sequence[Record],
    names: Sequence[str],
    asked: Inference,
    *,
    exponentiate: bool | None,
    labels: Mapping[str, str] | None,
    digits: int,
    criteria: bool,
    intercept: bool = True,
) -> Table:
    """`names` are the models' headings. The options are those of `compare`."""
    shown, columns = display_labels(labels, records), [Column("Term")]
    every = [Figures.of_model(record, asked) for record in records]
    entries: dict[tuple[str, Hashable], _Entry] = {}
    points: Points | None = None
    curves: dict[str, None] = {}
    for model, (record, figures) in enumerate(zip(records, every, strict=True)):
        ratio = ratio_name(record, exponentiate)
        headers = ratio or "Estimate", sentences.interval_header(asked.level)
        columns += [Column(header, names[model]) for header in headers]
        # Models of different rows compare a curve at the same values: the first one's.
        points = curve_points(record, exponentiate, points)
        terms = list(groups(record, shown, intercept=intercept, points=points))
        curves |= dict.fromkeys(figures.curve_note(terms))
        for position, outcome in enumerate([f"{spelling(c)}: " for c in record.equations] or [""]):
            for group in terms:
                entry = entries.setdefault((outcome, group.key), _Entry(outcome + group.heading))
                for line in group.every_line:
                    cells = figures.of(line, position).cells(ratio=bool(ratio), digits=digits)
                    row = (
                        entry.levels.setdefault(line.key, _Entry(line.text)) if line.key else entry
                    )
                    row.cells[model] = cells[::2]
    outcomes = list(dict.fromkeys(outcome for outcome, _ in entries))
    rows = []
    # Class by class, each with its intercept first.
    for key in sorted(entries, key=lambda key: (outcomes.index(key[0]), bool(key[1]))):
        entry = entries[key]
        rows.append(entry.row(len(records)))
        rows += [level.row(len(records), indent=True) for level in entry.levels.values()]
    rows += _figures(records, criteria)
    responses = dict.fromkeys(record.recipe.response.name for record in records)
    title = f"Models of {', '.join(shown.get(name, name) for name in responses)}"
    notes = [*_notes(every, names, shown), *curves]
    if criteria and _mixes_densities(records):
        notes.append("No AIC or BIC: a density and a probability are not on one scale.")
    elif criteria and any(record.overstates_evidence for record in records):
        notes.append(
            "A model with imputed gaps, clusters or sampling weights has no AIC or BIC here, "
            "since its likelihood overstates the evidence."
        )
    return Table(columns, rows, sentences.titled(title, *records), notes)


def _figures(records: Sequence[Record], criteria: bool) -> list[Row]:
    figures = {
        "n": [count(record.nobs) for record in records],
        "Parameters": [count(record.parameters) for record in records],
    }
    if criteria:
        figures["Deviance"] = [number(0 if r.fit.perfect else r.fit.deviance) for r in records]
        values = np.array(
            [(np.nan,) * 2 if r.overstates_evidence else (r.aic, r.bic) for r in records]
        )
        if not _mixes_densities(records) and np.isfinite(values).any():
            figures["AIC"], figures["BIC"] = (list(map(number, each)) for each in values.T)
    return [
        Row([name, *(cell for value in values for cell in (value, ""))], rule=name == "n")
        for name, values in figures.items()
    ]


def _mixes_densities(records: Sequence[Record]) -> bool:
    return len({r.family.support for r in records if not r.family.is_quasi}) > 1


def _notes(every: list[Figures], names: Sequence[str], labels: Mapping[str, str]) -> list[str]:
    """What holds for every model is said once, and the rest with the models' names."""
    owners: dict[str, list[str]] = {}
    for figures, name in zip(every, names, strict=True):
        record = figures.record
        notes = [
            f"{sentences.model_name(record, labels.get(record.recipe.response.name))}.",
            sentences.outcome(record),
            sentences.rows_left_out(record),
            sentences.roles(record),
            sentences.method(figures, tests=False),
            sentences.after_selection(figures),
            *(finding.statement for finding in serious_findings(record)),
        ]
        for note in filter(None, notes):
            owners.setdefault(note, []).append(name)
    common = " ".join(note for note, whose in owners.items() if len(whose) == len(every))
    own: dict[str, list[str]] = {}
    for note, whose in owners.items():
        if len(whose) < len(every):
            own.setdefault(", ".join(whose), []).append(note)
    return [common] * bool(common) + [f"{whose}: {' '.join(said)}" for whose, said in own.items()]
