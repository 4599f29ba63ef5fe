"""From a request to calls on the public API."""

import math
import sys
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import click

import glmkit
from glmkit.api.model import Model
from glmkit.cli.cluster import cluster
from glmkit.cli.console import show_warning, tell, text_of
from glmkit.cli.names import Names
from glmkit.cli.options import Given
from glmkit.cli.printing import Outcome, as_json, as_text
from glmkit.cli.request import Request
from glmkit.cli.scoring import label_columns
from glmkit.cli.sources import Source, load
from glmkit.data.cells import check_names, places_of
from glmkit.design.roles import COLUMN_ROLES
from glmkit.diagnostics.findings import serious_findings
from glmkit.errors import GlmkitError

_P_VALUES = ("p", "pvalue", "pvalues")


def carry_out(request: Request) -> None:
    with cluster(request.scheduler):
        source = load(request.files, request.reading)
        names = Names(source.frame.columns)
        testing, table = _with_columns(request, names, source)
        source, held_out = _held_out(source, testing)
        with source.blamed(), warnings.catch_warnings(record=True) as raised:
            outcome = Outcome(_model(request, source.frame, names))
        on_screen = "json" not in request.output and sys.stdout and sys.stdout.isatty()
        printed = " ".join(map(str, serious_findings(outcome.model.record))) if on_screen else ""
        for warning in (text_of(each.message) for each in raised):
            if warning not in printed:
                show_warning(source.located(warning))
        try:
            outcome = _completed(outcome, request, source, held_out, testing, table)
        except GlmkitError:
            # The search may have been long, so its result is not lost with the step that failed.
            if "json" not in request.output:
                click.echo(as_text(outcome, source), sys.stdout)
            raise
        with source.blamed():
            text = (as_json if "json" in request.output else as_text)(outcome, source)
    click.echo(text, sys.stdout)


def _with_columns(request: Request, names: Names, source: Source) -> tuple[Given, Given]:
    """The options for testing and for the table, whose columns are checked before the search."""
    testing, table = dict(request.testing), dict(request.table)
    for option in testing.keys() & {"stratify", "groups"}:
        testing[option] = names.column(testing[option])
        with source.blamed(f"In --{option}: "):
            check_names([testing[option]], places_of(source.frame))
    if "label" in table:
        pairs = (label.split("=", 1) for label in table.pop("label"))
        table["labels"] = {names.column(name): text for name, text in pairs}
    if table.pop("hide_intercept", False):
        table["intercept"] = False
    return testing, table


def _held_out(source: Source, testing: Given) -> tuple[Source, Source | None]:
    if "holdout" not in testing:
        return source, None
    share, rows, seed = testing["holdout"], len(source.frame), testing.get("seed", 0)
    count = math.ceil(round(share * rows, 6)) if share < 1 else share
    if count != int(count) or not 0 < count < rows:
        raise GlmkitError(
            f"--holdout is {share:g}, and the file has {rows:,} rows. Give a share such as 0.3, "
            "or a whole number of rows that leaves some for the fit."
        )
    stratify = testing.get("stratify")
    train, test = glmkit.split(source.frame, rows - int(count), seed=seed, stratify=stratify)
    tell(f"Held out {len(test):,} of {rows:,} rows, with seed {seed}.")
    return replace(source, frame=train), replace(source, frame=test)


def _model(request: Request, frame: Any, names: Names) -> Model:
    settings, subject = dict(request.settings), names.term(request.subject)
    roles: Given = {
        role: names.column(value) if role in COLUMN_ROLES else value
        for role, value in request.roles.items()
    }
    if "gaps" in roles:
        roles["missing"] = _missing(roles.pop("gaps"), roles.pop("copies", None), request.testing)
    intercept = not settings.pop("no_intercept", False)
    if request.verb == "glm":
        ridge = glmkit.Ridge(_number_or_word(settings["ridge"])) if "ridge" in settings else None
        penalty = glmkit.Firth() if "firth" in settings else ridge
        return glmkit.glm(subject + " - 1" * (not intercept), frame, penalty=penalty, **roles)
    word = ",".join(settings.get("start", ())).strip()
    for option in ("candidates", "exclude", "keep", "start"):
        if option in settings:
            settings[option] = names.terms(settings[option])
    if word in ("null", "full") or (word.lower() in ("null", "full") and word not in names.exact):
        settings["start"] = word.lower()
    limits: Given = {name: settings.pop(name) for name in ("enter", "remove") if name in settings}
    verb = getattr(glmkit, request.verb)
    usual = {
        "criterion": _criterion(settings.get("criterion"), limits),
        "intercept": intercept,
        "strength": _number_or_word(settings.get("strength", "cv")),
        "seed": request.testing.get("seed", 0),
    }
    settings |= {name: value for name, value in usual.items() if name in verb.__kwdefaults__}
    return verb(frame, subject, **settings, **roles)


def _missing(way: str, copies: int | None, testing: Given) -> str | glmkit.Impute:
    if way == "impute":
        return glmkit.Impute(copies or glmkit.Impute.copies, testing.get("seed", 0))
    if copies:
        raise GlmkitError("--copies is for --gaps impute.")
    return way


def _criterion(typed: str | None, limits: dict[str, float]) -> Any:
    word = (typed or ("p" if limits else "aic")).strip().lower()
    if word.replace("-", "").replace("_", "") in _P_VALUES:
        usual = glmkit.PValues()
        enter = limits.get("enter", min(usual.enter, limits.get("remove", 1)))
        return glmkit.PValues(enter, limits.get("remove", max(usual.remove, enter)))
    if limits:
        raise GlmkitError(f"--enter and --remove are for p-values, and the criterion is {typed!r}.")
    return _number_or_word(word)


def _number_or_word(typed: str) -> float | str:
    with suppress(ValueError):
        return float(typed)
    return typed.strip().lower()


def _completed(
    outcome: Outcome,
    request: Request,
    source: Source,
    test: Source | None,
    testing: Given,
    table: Given,
) -> Outcome:
    """Files are written before anything is printed, so that a closed pipe costs none of them."""
    model, output, threshold = outcome.model, request.output, testing.get("threshold", 0.5)
    try:
        if request.test_files is not None:
            test = load(request.test_files, request.reading, labels=label_columns(model))
            test = test.with_columns(model.record.recipe.inputs)
        if test is not None:
            with test.blamed(f"In {testing['test']}: " if "test" in testing else ""):
                found = model.evaluate(test.frame, threshold=threshold)
            outcome = replace(outcome, evaluation=found)
        if "validate" in testing:
            with source.blamed():
                validation = model.validate(
                    testing["validate"],
                    seed=testing.get("seed", 0),
                    n_jobs=testing.get("jobs", -1),
                    groups=testing.get("groups"),
                    progress=request.settings.get("progress"),
                )
            outcome = replace(outcome, validation=validation)
    finally:
        # After the validation, which the stored table shows, but even if that failed.
        if "save" in output:
            model.save(output["save"])
            tell(f"Wrote {output['save']}.")
    with source.blamed():
        if "check" in testing:
            outcome = replace(outcome, findings=model.check())
        if table or "summary" in output or "output" in output:
            summary = model.summary(**table)
            for path in output.get("output", ()):
                summary.save(path)
                tell(f"Wrote {path}.")
            if "summary" in output or "output" not in output:
                outcome = replace(outcome, summary=summary)
        if "report" in output:
            model.report(
                output["report"], None if test is None else test.frame, threshold=threshold
            )
            tell(f"Wrote {output['report']}.")
    return outcome
