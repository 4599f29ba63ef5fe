"""A record as the sections of a file, and back."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

from glmkit.design import Counts
from glmkit.engine.descent import GradientDescent
from glmkit.fitting.fingerprint import fingerprint
from glmkit.fitting.record import Origin, Record
from glmkit.imputation.options import Impute
from glmkit.inference.choices import why_no_errors
from glmkit.inference.tallies import quartile_evidence
from glmkit.labels import plain
from glmkit.notes import Note
from glmkit.penalties import PENALTIES
from glmkit.saving.fields import NULL, SCALARS, Fields, encoded, picked
from glmkit.saving.fits import read_fit, read_robust, write_fit, write_robust
from glmkit.saving.recipes import read_recipe, write_recipe
from glmkit.saving.searches import read_event, read_mixture, read_search, write_event, write_search
from glmkit.search.criteria import PValues
from glmkit.selectors import SELECTORS
from glmkit.tables import Table
from glmkit.tables.summary_table import summary_table

# The options that are objects. Each is saved as its kind and its fields.
_SETTINGS: tuple[Any, ...] = (*PENALTIES, GradientDescent, Impute, PValues)


def write_record(record: Record, inclusion: Mapping[str, float] | None) -> dict[str, Any]:
    record = replace(record, notes=tuple(map(Note.without_cells, record.notes)))
    counts, history = record.counts, record.search_history
    event = None if history is None or why_no_errors(record) else history.event
    sections = {
        "origin": _write_origin(record.origin, record.recipe.inputs),
        "rows": {
            **picked(counts, "given", "used"),
            "weightless": counts.zero,
            "missing": [{"column": name, "rows": n} for name, n in counts.lost.items()],
            "fingerprint": fingerprint(record),
        },
        "notes": record.notes,
        "evidence": {k: float(x) for k, x in (record.evidence | quartile_evidence(record)).items()},
        "recipe": write_recipe(record.recipe),
        "penalty": _write_option(record.penalty),
        "solver": _write_option(record.solver),
        "fit": write_fit(record.fit),
        "search": history and write_search(history),
        "inference": {
            "robust": record.robust and write_robust(record.robust),
            "selection": event and write_event(event),
            "copies": record.copies,
            "averaged": record.mixture and picked(record.mixture, "members", "largest"),
            "wald_tests_in_table": record.summary_has_wald_tests,
        },
        "table": summary_table(record, inclusion=inclusion).to_dict(),
    }
    return encoded(sections)


def read_record(file: Fields) -> Record:
    recipe, origin = read_recipe(file.part("recipe")), _read_origin(file.part("origin"))
    rows, evidence, inference = map(file.part, ("rows", "evidence", "inference"))
    lost = {gap.text("column"): gap.whole("rows") for gap in rows.parts("missing")}
    fit, used = read_fit(file.part("fit"), recipe), rows.whole("used", least=1)
    size = len(fit.coefficients)
    event = inference.optional("selection", read_event, size)
    history = file.optional("search", read_search, origin, event)
    return Record(
        recipe=recipe,
        fit=fit,
        counts=Counts(rows.whole("given", least=used), used, lost, rows.whole("weightless")),
        notes=tuple(each.note() for each in file.parts("notes")),
        evidence={name: evidence.number(name) for name in evidence.values},
        origin=origin,
        penalty=file.optional("penalty", _read_setting, PENALTIES),
        solver=file.optional("solver", _read_setting, [GradientDescent]),
        search_history=history,
        mixture=inference.optional("averaged", read_mixture, history, size),
        summary=Table.from_dict(file.get("table", dict)).to_dict(),
        fingerprint=rows.get("fingerprint", str, NULL),
        summary_has_wald_tests=inference.flag("wald_tests_in_table"),
        copies=inference.whole("copies"),
        robust=inference.optional("robust", read_robust, size),
    )


def _write_origin(origin: Origin, columns: Iterable[str]) -> dict[str, Any]:
    split = origin.split
    return {
        "function": origin.verb,
        **picked(origin, "subject", "source", "simulated"),
        "options": {name: _write_option(value) for name, value in origin.options.items()},
        "labels": {name: origin.labels[name] for name in columns if name in origin.labels},
        "split": split
        and {
            name: _write_option(split[name]) for name in ("seed", "train_size", "stratify", "part")
        },
    }


def _read_origin(saved: Fields) -> Origin:
    options, labels = saved.part("options"), saved.part("labels")
    saved.require(all(name.isidentifier() for name in options.values), "options")
    return Origin(
        verb=saved.text("function", ("glm", *SELECTORS)),
        subject=saved.text("subject"),
        options={name: _read_option(options, name, _SETTINGS) for name in options.values},
        source=saved.get("source", str, NULL),
        simulated=saved.flag("simulated"),
        labels={name: labels.text(name) for name in labels.values},
        split=saved.optional("split", _read_split),
    )


def _read_split(saved: Fields) -> dict[str, Any]:
    return {
        "seed": saved.whole("seed"),
        "train_size": saved.get("train_size", int, float),
        "stratify": saved.get("stratify", *SCALARS),
        "part": saved.text("part"),
    }


def _write_option(value: Any) -> Any:
    if type(value) in _SETTINGS:
        own = {field.name: _write_option(getattr(value, field.name)) for field in fields(value)}
        return {"kind": value.kind} | own
    if isinstance(value, tuple):
        return list(map(_write_option, value))
    value = None if value is None else plain(value)
    return None if value == math.inf else value  # An endless time limit is no limit.


def _read_option(owner: Fields, name: str, settings: Iterable[Any]) -> Any:
    value = owner.get(name, *SCALARS, list, dict)
    if isinstance(value, dict):
        return _read_setting(owner.part(name), settings)
    return owner.items(name, *SCALARS) if isinstance(value, list) else value


def _read_setting(saved: Fields, settings: Iterable[Any]) -> Any:
    """One of the `settings`, whose fields are scalars. A penalty may hold the one before it."""
    by_kind = {setting.kind: setting for setting in settings}
    setting = by_kind[saved.text("kind", by_kind)]
    names = [field.name for field in fields(setting)]
    saved.require(not any(isinstance(saved.values.get(name), list) for name in names), "kind")
    return setting(**{name: _read_option(saved, name, settings) for name in names})
