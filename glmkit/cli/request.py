"""What a modelling command was asked for, checked before anything slow is loaded or read."""

import math
from typing import NamedTuple

import click

from glmkit.cli.options import Given
from glmkit.cli.paths import STDIN, TABLE_SUFFIXES, Files, Target, check_targets, find_files
from glmkit.errors import GlmkitError

_NEEDS = {
    "stratify": ("holdout",),
    "threshold": ("test", "holdout"),
    "groups": ("validate",),
    "jobs": ("validate",),
    "copies": ("gaps",),
}
_CLASHES = {
    ("test", "holdout"): "Give one of them.",
    ("ridge", "firth"): "Give one of them.",
    ("holdout", "groups"): "A cluster's rows would fall on both sides. Use --test.",
}


class Request(NamedTuple):
    verb: str
    files: Files
    test_files: Files | None
    given: Given


def checked_request(verb: str, given: Given) -> Request:
    if "files" not in given:
        wanted = "a FORMULA" if verb == "glm" else "a RESPONSE"
        raise click.UsageError(f"Give a FILE and then {wanted}.", click.get_current_context())
    _check_combinations(given)
    files = find_files(given["files"])
    if "scheduler" in given:
        if not given["scheduler"].strip():
            raise click.UsageError("--scheduler is empty. Give it as tcp://host:8786.")
        if STDIN in files.paths:
            raise GlmkitError("A cluster cannot read standard input. Give a file.")
        files = Files(files.paths, spread=True)
    for name in ("holdout", "validate"):
        if files.spread and name in given:
            raise GlmkitError(
                f"--{name} needs the rows in memory. Give one file and no --scheduler, "
                "or evaluate on other rows with --test."
            )
    test_files = find_files([given["test"]]) if "test" in given else None
    check_targets(_targets(given), files.paths + (test_files.paths if test_files else ()))
    return Request(verb, files, test_files, given)


def _check_combinations(given: Given) -> None:
    for name, value in given.items():
        if isinstance(value, float) and not math.isfinite(value):
            raise click.UsageError(f"--{name.replace('_', '-')} is {value}. Give a finite number.")
    for name, needs in _NEEDS.items():
        if name in given and not any(need in given for need in needs):
            raise click.UsageError(f"--{name} has no effect without --{' or --'.join(needs)}.")
    for (first, second), remedy in _CLASHES.items():
        if first in given and second in given:
            raise click.UsageError(f"--{first} and --{second} do not go together. {remedy}")
    for way in {"drop", "impute", "indicator"}.intersection(given.get("missing", ())):
        if "gaps" not in given:
            raise click.UsageError(f"--missing names cells that mean a gap. Use --gaps {way}.")
    for label in given.get("label", ()):
        if "=" not in label:
            raise click.UsageError(f"--label has {label!r}. Write it as NAME=TEXT.")


def _targets(given: Given) -> list[Target]:
    targets = [Target("-o", path, TABLE_SUFFIXES) for path in given.get("output", ())]
    for name, suffixes in {"report": (".html", ".htm"), "save": (".json",)}.items():
        if name in given:
            targets.append(Target(f"--{name}", given[name], suffixes))
    return targets
