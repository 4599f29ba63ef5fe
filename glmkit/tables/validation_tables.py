"""The tables of a validation."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from glmkit.errors import GlmkitError
from glmkit.messages import say, spaced
from glmkit.resampling.replicates import CONSTANT, FAILED, LOST_LEVEL, PERFECT, SEPARATED, UNPROVEN
from glmkit.resampling.scheme import ValidationRecord
from glmkit.resampling.stability import LEVEL
from glmkit.tables.evaluation_tables import METRIC_NAMES
from glmkit.tables.grid import Column, Row
from glmkit.tables.rounding import absent, count, interval, number, percent
from glmkit.tables.table import Table
from glmkit.wording import counted

_CONSEQUENCES = {
    LOST_LEVEL: "kept",
    SEPARATED: "kept",
    PERFECT: "kept",
    UNPROVEN: "kept, though the best model by then can differ from run to run",
    CONSTANT: "left out",
    FAILED: "left out",
}


def performance_table(found: ValidationRecord, *, digits: int = 3) -> Table:
    rows = [
        Row([METRIC_NAMES[metric], *(number(value, digits=digits) for value in values)])
        for metric, *values in found.performance.itertuples()
    ]
    headers = ("Metric", "Apparent", "Optimism", "Corrected")
    notes = [*_performance_notes(found), *_incident_notes(found, "folds" if found.folds else None)]
    title = f"Performance, allowing for the {'search' if found.searched else 'fit'}"
    return _table(found, title, headers, rows, notes)


def stability_table(found: ValidationRecord, *, most: int | None = None) -> Table:
    """With `most`, only so many of the terms that were not chosen."""
    _require_search(found)
    frame = found.stability
    shown = frame if most is None else found.leading_terms(most)
    has_noise = bool(frame.iloc[:, -1].notna().any())
    headers = ("Term", "Chosen", "Inclusion", "Noise")[: 3 + has_noise]
    rows = [
        Row([term, "yes" * chosen, *(percent(x, digits=0) for x in shares[: 1 + has_noise])])
        for term, chosen, *shares in shown.itertuples()
    ]
    notes = [
        "Noise is the inclusion to expect of a useless term with as many coefficients. It is "
        "higher for a chosen term, since resamples share the luck that got it chosen."
    ] * has_noise
    notes += [_recurrence(found), *_incident_notes(found)]
    if hidden := len(frame) - len(shown):
        notes.insert(0, f"{hidden:,} rarer terms that were not chosen are not shown.")
    return _table(found, f"Inclusion in {_resamples(found)}", headers, rows, notes)


def models_table(found: ValidationRecord, *, top: int = 10) -> Table:
    _require_search(found)
    frame = found.models
    shown = frame[frame["chosen"] | (frame.index < top)]
    rows = [
        Row([" + ".join(terms) or "(no terms)", "yes" * chosen, count(times), percent(share)])
        for terms, times, share, chosen in shown.itertuples(index=False)
    ]
    headers = ("Model", "Chosen", "Resamples", "Share")
    notes = [_recurrence(found), *_incident_notes(found)]
    return _table(found, f"The commonest models in {_resamples(found)}", headers, rows, notes)


def coefficient_table(
    found: ValidationRecord, *, digits: int = 3, most: int | None = None
) -> Table:
    """With `most`, only the first so many."""
    frame = found.coefficients
    troubles = [name for name in ("infinite", "unestimable") if frame[name].any()]
    rows = []
    for row in frame.iloc[:most].itertuples():
        name = f"{row.Index[0]} ({row.Index[1]})" if isinstance(row.Index, tuple) else row.Index
        is_out = found.searched and not row.estimate
        value = absent("not chosen") if is_out else number(row.estimate, digits=digits)
        spread = number(row.median, digits=digits), interval(row.low, row.high, digits=digits)
        counts = (count(getattr(row, trouble)) for trouble in troubles)
        rows.append(Row([name, value, *spread, percent(row.same_sign, digits=0), *counts]))
    headers = ("Coefficient", "Estimate", "Median", f"{LEVEL:.0%} interval", "Same sign")
    notes = [
        "Percentiles on the link scale, with 0 wherever a term was not selected. Same sign is the "
        "share of a term's selections that agree with the estimate, or failing one, with the rest."
        if found.searched
        else "Percentiles on the link scale. Same sign is the share that agree with the estimate."
    ]
    if len(rows) < len(frame):
        notes.insert(0, f"{len(frame) - len(rows):,} more coefficients are not shown.")
    if "infinite" in troubles:
        notes.append("An estimate that is infinite under separation ranks beyond all the others.")
    if "unestimable" in troubles:
        notes.append("A resample is left out of a coefficient that its rows cannot estimate.")
    title = f"Coefficients over {_resamples(found)}"
    more = tuple(name.capitalize() for name in troubles)
    return _table(found, title, headers + more, rows, [*notes, *_incident_notes(found)])


def _table(
    found: ValidationRecord, title: str, headers: tuple[str, ...], rows: list[Row], notes: list[str]
) -> Table:
    title += " (simulated data)" * found.simulated
    return Table([Column(header) for header in headers], rows, title, notes)


def _require_search(found: ValidationRecord) -> None:
    if not found.searched:
        raise GlmkitError(
            "This model's terms were not searched for, so every resample has them all.",
            say("See {coefficient_table()}."),
        )


def _resamples(found: ValidationRecord) -> str:
    return counted(found.scheme.resamples, "bootstrap resample") + _of(found)


def _of(found: ValidationRecord) -> str:
    groups = found.scheme.groups
    return "" if groups is None else f" of the {found.units:,} clusters in {groups!r}"


def _recurrence(found: ValidationRecord) -> str:
    models = found.models
    text = f"The chosen model came back in {percent(found.recurrence).text} of resamples"
    rivals = models.loc[~models["chosen"], "share"]
    if rivals.empty:
        return text + "."
    rival = "its one rival" if len(rivals) == 1 else f"the commonest of {len(rivals):,} rivals"
    return f"{text}, and {rival} in {percent(rivals.max()).text}."


def _performance_notes(found: ValidationRecord) -> Iterator[str]:
    scheme, frame = found.scheme, found.performance
    work = "the whole search" if found.searched else "the fit"
    if found.folds:
        rounds = {1: "once", 2: "twice"}.get(scheme.repeats, f"{scheme.repeats:,} times")
        yield (
            f"Corrected by {found.folds:,}-fold cross-validation{_of(found)}, run {rounds}, with "
            f"{work} repeated in each fold (seed {scheme.seed})."
        )
    else:
        yield (
            f"Corrected by {work}'s optimism in {_resamples(found)} (seed {scheme.seed})."
            + " This leaves some optimism where candidates are many and weak." * found.searched
        )
    if found.imputed:
        yield "Each fit imputed its own rows, and filled the rows to score without their outcomes."
    if found.shrinkage:
        yield (
            "Each fit was shrunk by the model's own factor. If these rows gave that factor, a "
            "calibration slope near 1 is no evidence for it."
        )
    if found.unscored:
        yield (
            f"{found.unscored:,} {'held-out ' * bool(found.folds)}predictions could not be made, "
            "and are left out. That happens for a level that a fit has not seen, for a mean out of "
            "range, and where there is no model."
        )
    for metric, times in found.undefined.items():
        yield f"{METRIC_NAMES[metric]} had no value in {times:,} resamples, which it leaves out."
    if found.separated:
        yield (
            "Predictions that separation makes certain have no calibration slope, so the slope "
            "is that of the other rows. They count in full in the other metrics."
        )
    if pd.isna(frame).any(axis=None):
        yield "A figure is missing where predictions or outcomes do not vary, or do not overlap."


def _incident_notes(found: ValidationRecord, kind: str | None = None) -> Iterator[str]:
    scheme = found.scheme
    total = found.folds * scheme.repeats if kind else scheme.resamples
    kind, consequences = kind or "resamples", _CONSEQUENCES
    if found.penalises_separation:
        consequences = consequences | {SEPARATED: "refitted with Firth's penalty"}
    for name, times in found.incidents[kind].items():
        if times:
            said = f"{times:,} of {total:,} {kind} {name} ({consequences[name]})."
            yield spaced([said, found.failure if name == FAILED else None])
