"""The checks that an expert would make of a fit."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import special

from glmkit.design import Design
from glmkit.diagnostics.collinearity import collinearity
from glmkit.diagnostics.counts import excess_zeros
from glmkit.diagnostics.findings import cheap_findings
from glmkit.diagnostics.misfit import misfits
from glmkit.diagnostics.results import Finding, Findings
from glmkit.engine.arrays import Floats
from glmkit.fitting.record import Record
from glmkit.inference.influence import influence
from glmkit.messages import Message, Remedy, RowLabel, say
from glmkit.wording import shown

_MOST_ROWS_NAMED = 5


def check(record: Record) -> Findings:
    found, notes, design = cheap_findings(record), [], record.design
    # What a perfect fit leaves is rounding, from which nothing can be learnt.
    has_residuals = record.df_resid > 0 and not any(finding.leads for finding in found)
    if design is None or design.arrays is None:
        need = "the training rows" if design is None else "the rows in memory"
        zeros = "excess zeros, " * record.family.for_counts
        notes.append(
            f"Not checked: {zeros}misfitted terms, calibration and influential rows, "
            f"which need {need}."
        )
    elif record.fit.at_optimum and has_residuals:
        found += misfits(record, design)
        found += excess_zeros(record, design.arrays)
        found += _influential(record, design)
    found += collinearity(record) if has_residuals else ()
    found.sort(key=lambda finding: not finding.serious)
    return Findings(tuple(found), tuple(notes), record.origin.simulated)


def _influential(record: Record, design: Design) -> Iterator[Finding]:
    if record.fit.on_edge or not record.fit.df:
        return
    distances = np.nan_to_num(influence(record).cooks_distance)
    # Cook's own yardstick: without the row, the estimates leave their 50% confidence region.
    limit = special.fdtri(record.fit.df, record.df_resid, 0.5)
    far = np.flatnonzero(distances > limit * _usual_sum(record, distances, design.held.repeats))
    if far.size:
        far = far[np.argsort(-distances[far])]
        labels = design.index[far[:_MOST_ROWS_NAMED]]
        rows = [part for label in labels for part in (", ", RowLabel(shown(label)))][1:]
        more = f" and {far.size - len(labels):,} more" * (far.size > len(labels))
        yield Finding(
            "influential rows",
            Message(
                f"the estimates depend heavily on row{'s' * (far.size > 1)} ",
                *rows,
                f"{more} (Cook's distance {'up to ' * (far.size > 1)}{distances[far[0]]:,.2f}).",
            ),
            say("Look for errors there, and compare a fit without them; {}.", Remedy.SEE_COOKS),
            serious=False,
        )


def _usual_sum(record: Record, distances: Floats, repeats: Floats | None) -> float:
    """Of all the distances but the largest few. It is about 1 if the model's errors are right.

    Overdispersion and sampling weights multiply every distance, and make no row stand out.
    """
    order = np.argsort(-distances)
    counts = np.ones(len(order)) if repeats is None else repeats[order]
    usual = distances[order] @ np.minimum(counts, (counts.cumsum() - 3).clip(0))
    return usual if record.recipe.weight_type == "sampling" else max(usual, 1.0)
