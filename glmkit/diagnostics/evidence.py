"""The few figures that serious findings need from the rows, gathered when a model is made."""

from __future__ import annotations

import warnings
from dataclasses import replace

from glmkit.diagnostics.dropped import dropped_evidence
from glmkit.diagnostics.findings import cheap_findings
from glmkit.diagnostics.leaks import rounding_evidence
from glmkit.errors import GlmkitWarning
from glmkit.fitting.record import Record


def examined(record: Record) -> Record:
    """With its `evidence`. A fit that is not what it seems warns, at the line that called the verb.

    The rows are read again only if some were dropped, or if the fit is nearly perfect.
    """
    design, history = record.design, record.search_history
    assert design is not None, "A new fit has its rows."
    evidence = rounding_evidence(record, design)
    if history is not None and history.plan is not None:
        design = history.plan.scope.design
        evidence["candidate columns"] = len(design.recipe.labels) - design.recipe.intercept
    record = replace(record, evidence=evidence | dropped_evidence(record, design))
    if grave := [found.text for found in cheap_findings(record) if found.warns]:
        warnings.warn(GlmkitWarning(*grave), stacklevel=3)
    return record
