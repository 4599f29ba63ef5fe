"""What a modelling command prints: text for a reader, or one JSON object."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from glmkit.api.model import Model
from glmkit.api.selection import Selection
from glmkit.cli.flags import reworded
from glmkit.cli.sources import Source
from glmkit.diagnostics.findings import serious_findings
from glmkit.inference.coefficients import infer
from glmkit.labels import plain, spelling
from glmkit.tables import Table
from glmkit.tables.formats.text import paragraph
from glmkit.tables.printout import printout

if TYPE_CHECKING:
    from glmkit.api.evaluation import Evaluation
    from glmkit.api.validation import Validation
    from glmkit.diagnostics.checks import Findings


_FIGURES = (
    *("formula", "terms", "family", "link", "event", "nobs", "df_resid", "aic", "bic", "llf"),
    *("deviance", "null_deviance", "dispersion", "theta", "converged"),
)


@dataclass
class Outcome:
    model: Model
    summary: Table | None = None
    findings: Findings | None = None
    validation: Validation | None = None
    evaluation: Evaluation | None = None


def as_text(outcome: Outcome, source: Source) -> str:
    blocks: list[str] = [printout(outcome.model.record, partial(_worded, source))]
    if outcome.findings is not None:
        shown = serious_findings(outcome.model.record)
        more: list[str] = [found.text for found in outcome.findings if found not in shown]
        more = more or [f"The checks found nothing {'more' if shown else 'amiss'}."]
        lines = (*more, *outcome.findings.notes)
        blocks.append("\n".join(paragraph(_worded(source, line)) for line in lines))
    parts = (outcome.summary, outcome.validation, outcome.evaluation)
    return "\n\n".join(blocks + [str(part) for part in parts if part is not None])


def as_json(outcome: Outcome, source: Source) -> str:
    model, record = outcome.model, outcome.model.record
    found: dict[str, Any] = {name: getattr(model, name) for name in _FIGURES}
    found |= {name: getattr(model, name).to_dict() for name in ("params", "bse", "pvalues")}
    checked = outcome.findings
    said: list[str] = [note.message for note in record.notes if not note.is_serious]
    said += [found.text for found in (serious_findings(record) if checked is None else checked)]
    said += [] if checked is None else checked.notes
    found |= {
        "rows_left_out": record.counts.given - record.counts.used,
        "simulated": record.origin.simulated,
        "notes": [_worded(source, text) for text in said],
    }
    if isinstance(model, Selection) and (history := record.search_history):
        wald = model.tidy(interval="wald")["p_value"]
        found |= {
            "criterion": history.criterion,
            "interval": infer(record).method,
            "coefficients": model.tidy().assign(wald_p_value=wald),
            "path": model.path,
            "excluded": {x: _worded(source, why.message) for x, why in history.excluded.items()},
        }
        if history.ranking:
            found |= {"proven": model.proven, "models": model.models}
        if record.mixture is not None:
            found["importance"] = model.importance.to_dict()
    if outcome.summary is not None:
        found["summary"] = outcome.summary.to_frame()
    if (validation := outcome.validation) is not None:
        found["validation"] = {
            "resamples": validation.scheme.resamples,
            "seed": validation.scheme.seed,
            "inclusion": validation.inclusion.to_dict(),
            "recurrence": validation.recurrence,
            "performance": validation.performance.to_dict("index"),
            "incidents": validation.incidents.to_dict("index"),
        }
    if outcome.evaluation is not None:
        found["evaluation"] = outcome.evaluation.to_dict()
    # Escaped to ASCII, the object is the same whatever the console's encoding.
    return json.dumps(_strict(found), indent=2, allow_nan=False)


def _worded(source: Source, message: str) -> str:
    return reworded(source.located(message))


def _strict(value: Any) -> Any:
    """Plain data, with null for a number that JSON cannot hold."""
    if isinstance(value, pd.DataFrame):
        return _strict(value.to_dict("records"))
    if isinstance(value, dict):
        return {spelling(plain(key)): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if value is None or (isinstance(value := plain(value), float) and not math.isfinite(value)):
        return None
    return value
