"""A record as the sections of a file. Each field is named here, so no other can slip in."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from glmkit.engine.descent import DescentHistory
from glmkit.engine.fit import Fit
from glmkit.fitting.fingerprint import fingerprint
from glmkit.fitting.history import SearchHistory
from glmkit.fitting.record import Origin, Record
from glmkit.inference.tallies import quartile_evidence
from glmkit.labels import plain
from glmkit.notes import Note
from glmkit.saving.fields import SETTINGS, number, numbers
from glmkit.saving.inference import write_inference
from glmkit.saving.recipes import write_recipe
from glmkit.search.selector import Trace
from glmkit.tables.summary_table import summary_table


def sections(record: Record, inclusion: Mapping[str, float] | None) -> dict[str, Any]:
    record = replace(record, notes=tuple(map(Note.without_cells, record.notes)))
    counts, labels = record.counts, record.origin.labels
    own = {name: labels[name] for name in record.recipe.inputs if name in labels}
    evidence = record.evidence | quartile_evidence(record)
    return {
        "origin": _origin(replace(record.origin, labels=own)),
        "rows": {
            "given": int(counts.given),
            "used": int(counts.used),
            "weightless": int(counts.zero),
            "missing": [{"column": name, "rows": int(n)} for name, n in counts.lost.items()],
            "fingerprint": fingerprint(record),
        },
        "notes": list(map(_note, record.notes)),
        "evidence": {name: number(value) for name, value in evidence.items()},
        "recipe": write_recipe(record.recipe),
        "penalty": _option(record.penalty),
        "solver": _option(record.solver),
        "fit": _fit(record.fit),
        "search": record.search_history and _search(record.search_history),
        "inference": write_inference(record),
        "table": summary_table(record, inclusion=inclusion).to_dict(),
    }


def _note(note: Note) -> dict[str, Any]:
    """Without the cells that it quotes."""
    return {"kind": note.kind, "fields": {name: plain(x) for name, x in note.fields.items()}}


def _origin(origin: Origin) -> dict[str, Any]:
    split = origin.split
    return {
        "function": origin.verb,
        "subject": origin.subject,
        "options": {name: _option(value) for name, value in origin.options.items()},
        "source": origin.source,
        "simulated": origin.simulated,
        "labels": origin.labels,
        "split": split
        and {name: _option(split[name]) for name in ("seed", "train_size", "stratify", "part")},
    }


def _option(value: Any) -> Any:
    if type(value) in SETTINGS.values():
        return {"kind": value.kind} | {
            f.name: _option(getattr(value, f.name)) for f in fields(value)
        }
    if isinstance(value, tuple):
        return [_option(item) for item in value]
    value = None if value is None else plain(value)
    # An endless time limit is no limit.
    return None if value == math.inf else value


def _fit(fit: Fit) -> dict[str, Any]:
    totals = fit.totals
    return {
        "coefficients": numbers(fit.coefficients),
        "covariance": numbers(fit.covariance),
        "aliases": [
            {
                "column": int(column),
                "partners": [*map(int, partners)],
                "multiples": [*map(number, partners.values())],
            }
            for column, partners in fit.aliases.items()
        ],
        "undetermined": np.flatnonzero(fit.undetermined).tolist(),
        "df": plain(fit.df),
        "deviance": number(fit.deviance),
        "null_deviance": number(fit.null_deviance),
        "null_intercepts": numbers(fit.null_intercepts),
        "minus_two_loglik": number(fit.minus_two_loglik),
        "pearson": number(fit.pearson),
        "sandwich_ratio": number(fit.sandwich_ratio),
        "extras": [*map(number, fit.extras)],
        "sums": {
            "observations": round(totals.rows),
            "weight": number(totals.weight),
            "response": number(totals.response),
            "squares": number(totals.squares),
            "constant": number(totals.constant),
        },
        "iterations": int(fit.iterations),
        "at_optimum": bool(fit.at_optimum),
        "on_edge": bool(fit.on_edge),
        "perfect": bool(fit.perfect),
        "history": fit.history and _history(fit.history),
    }


def _history(history: DescentHistory) -> dict[str, Any]:
    return {
        "steps": history.steps.tolist(),
        "costs": numbers(history.costs),
        "gradient_norms": numbers(history.gradient_norms),
        "coefficients": numbers(history.betas),
        "stopped_by": history.stopped_by,
    }


def _search(history: SearchHistory) -> dict[str, Any]:
    def scores(model: Any) -> dict[str, Any]:
        deviance, criterion = number(model.deviance), number(model.criterion)
        return {"df": int(model.df), "deviance": deviance, "criterion": criterion}

    return {
        "criterion": history.criterion,
        "candidates": history.candidates,
        "path": [
            {"action": step.action, "term": step.term} | scores(step) for step in history.path
        ],
        "ranking": [{"terms": list(model.terms)} | scores(model) for model in history.ranking],
        "proven": history.proven,
        "floor": None if history.floor is None else number(history.floor),
        "mean_charge": history.mean_charge,
        "excluded": [
            {"term": term, "reason": _note(reason)} for term, reason in history.excluded.items()
        ],
    } | ({"trace": _trace(history.trace)} if history.trace else {})


def _trace(trace: Trace[str]) -> dict[str, Any]:
    return {
        "strengths": numbers(trace.strengths),
        "chosen": trace.chosen,
        "terms": list(trace.terms),
        "sizes": numbers(trace.sizes),
        "curve": trace.curve and list(map(numbers, trace.curve)),
    }
