"""From a request to calls on the public API."""

import math
import sys
import warnings
from dataclasses import replace
from typing import Any

import click

import glmkit
from glmkit.api.model import Model
from glmkit.cli.cluster import cluster
from glmkit.cli.console import show_warning, tell, text_of
from glmkit.cli.names import Names
from glmkit.cli.options import READING, TABLE, Given, number_or_word
from glmkit.cli.paths import Files
from glmkit.cli.printing import Outcome, as_json, as_text
from glmkit.cli.request import Request
from glmkit.cli.scoring import label_columns
from glmkit.cli.sources import Source, load
from glmkit.data.cells import check_names, places_of
from glmkit.design.roles import COLUMN_ROLES
from glmkit.diagnostics.findings import serious_findings
from glmkit.errors import GlmkitError

_P_VALUES = ("p", "pvalue", "pvalues")
_TERMS = ("candidates", "exclude", "keep", "start")
_TESTING_COLUMNS = ("stratify", "groups")


def carry_out(request: Request) -> None:
    is_json = "json" in request.given
    with cluster(request.given.get("scheduler")):
        source = load(request.files, READING.among(request.given))
        given = _respelt(request.given, source)
        source, test = _held_out(source, given)
        with source.blamed(), warnings.catch_warnings(record=True) as raised:
            outcome = Outcome(_model(request.verb, source.frame, given))
        on_screen = not is_json and sys.stdout and sys.stdout.isatty()
        printed = " ".join(map(str, serious_findings(outcome.model.record))) if on_screen else ""
        for warning in (text_of(each.message) for each in raised):
            if warning not in printed:
                show_warning(source.located(warning))
        try:
            _complete(outcome, given, source, request.test_files or test)
        except GlmkitError:
            # The search may have been long, so its result is not lost with the step that failed.
            if not is_json:
                click.echo(as_text(outcome, source), sys.stdout)
            raise
        with source.blamed():
            text = (as_json if is_json else as_text)(outcome, source)
    click.echo(text, sys.stdout)


def _respelt(typed: Given, source: Source) -> Given:
    """The options, with columns named as the file has them."""
    names, given = Names(source.frame.columns), dict(typed)
    given["subject"] = names.term(typed["subject"])
    given |= {x: names.column(typed[x]) for x in (*COLUMN_ROLES, *_TESTING_COLUMNS) if x in typed}
    given |= {x: names.terms(typed[x]) for x in _TERMS if x in typed}
    word = ",".join(typed.get("start", ())).strip()
    if word in ("null", "full") or (word.lower() in ("null", "full") and word not in names.exact):
        given["start"] = word.lower()
    if "label" in typed:
        pairs = (label.split("=", 1) for label in typed["label"])
        given["label"] = {names.column(name): text for name, text in pairs}
    # These are not used until after the search, which may be long.
    for option in typed.keys() & _TESTING_COLUMNS:
        with source.blamed(f"In --{option}: "):
            check_names([given[option]], places_of(source.frame))
    return given


def _model(name: str, frame: Any, given: Given) -> Model:
    """A function takes the options that have the names of its own."""
    verb, subject = getattr(glmkit, name), given["subject"]
    ridge = glmkit.Ridge(given["ridge"]) if "ridge" in given else None
    made = {
        "missing": _missing(given),
        "criterion": _criterion(given),
        "intercept": "no_intercept" not in given,
        "penalty": glmkit.Firth() if "firth" in given else ridge,
    }
    options = {
        k: x for k, x in (given | made).items() if k in verb.__kwdefaults__ and x is not None
    }
    if verb is glmkit.glm:
        return verb(subject + " - 1" * ("no_intercept" in given), frame, **options)
    return verb(frame, subject, **options)


def _missing(given: Given) -> str | glmkit.Impute | None:
    if given.get("gaps") == "impute":
        return glmkit.Impute(given.get("copies", glmkit.Impute.copies), given.get("seed", 0))
    if "copies" in given:
        raise GlmkitError("--copies is for --gaps impute.")
    return given.get("gaps")


def _held_out(source: Source, given: Given) -> tuple[Source, Source | None]:
    if "holdout" not in given:
        return source, None
    share, rows, seed = given["holdout"], len(source.frame), given.get("seed", 0)
    count = math.ceil(round(share * rows, 6)) if share < 1 else share
    if count != int(count) or not 0 < count < rows:
        raise GlmkitError(
            f"--holdout is {share:g}, and the file has {rows:,} rows. Give a share such as 0.3, "
            "or a whole number of rows that leaves some for the fit."
        )
    stratify = given.get("stratify")
    train, test = glmkit.split(source.frame, rows - int(count), seed=seed, stratify=stratify)
    tell(f"Held out {len(test):,} of {rows:,} rows, with seed {seed}.")
    return replace(source, frame=train), replace(source, frame=test)


def _criterion(given: Given) -> Any:
    typed = given.get("criterion")
    limits = {x: float(given[x]) for x in ("enter", "remove") if x in given}
    if not (typed or limits):
        return None
    word = (typed or "p").strip().lower()
    if word.replace("-", "").replace("_", "") in _P_VALUES:
        usual = glmkit.PValues()
        enter = limits.get("enter", min(usual.enter, limits.get("remove", 1)))
        return glmkit.PValues(enter, limits.get("remove", max(usual.remove, enter)))
    if limits:
        raise GlmkitError(f"--enter and --remove are for p-values, and the criterion is {typed!r}.")
    return number_or_word(word)


def _complete(outcome: Outcome, given: Given, source: Source, test: Files | Source | None) -> None:
    """Files are written before anything is printed, so that a closed pipe costs none of them."""
    model, threshold = outcome.model, given.get("threshold", 0.5)
    try:
        if isinstance(test, Files):
            test = load(test, READING.among(given), labels=label_columns(model))
            test = test.with_columns(model.record.recipe.inputs)
        if test is not None:
            with test.blamed(f"In {given['test']}: " if "test" in given else ""):
                outcome.evaluation = model.evaluate(test.frame, threshold=threshold)
        if "validate" in given:
            options = {x: given[x] for x in ("seed", "groups", "progress") if x in given}
            with source.blamed():
                jobs = given.get("jobs", -1)
                outcome.validation = model.validate(given["validate"], n_jobs=jobs, **options)
    finally:
        # After the validation, which the stored table shows, but even if that failed.
        if "save" in given:
            model.save(given["save"])
            tell(f"Wrote {given['save']}.")
    with source.blamed():
        if "check" in given:
            outcome.findings = model.check()
        if (table := TABLE.among(given)) or given.keys() & {"summary", "output"}:
            labels, intercept = table.pop("label", None), not table.pop("hide_intercept", False)
            summary = model.summary(labels=labels, intercept=intercept, **table)
            for path in given.get("output", ()):
                summary.save(path)
                tell(f"Wrote {path}.")
            if "summary" in given or "output" not in given:
                outcome.summary = summary
        if "report" in given:
            model.report(given["report"], test and test.frame, threshold=threshold)
            tell(f"Wrote {given['report']}.")
