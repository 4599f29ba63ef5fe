"""What a modelling command was asked for, checked before anything slow is loaded or read."""

import math
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Request:
    """`settings` are the options of the search or of the fit. The rest are as in the help."""

    verb: str
    files: Files
    test_files: Files | None
    subject: str
    settings: Given
    roles: Given
    testing: Given
    output: Given
    table: Given
    reading: Given
    scheduler: str | None

    @classmethod
    def checked(
        cls, verb: str, names: tuple[str, ...], subject: str, given: dict[str, Given]
    ) -> "Request":
        if not names:
            wanted = "a FORMULA" if verb == "glm" else "a RESPONSE"
            raise click.UsageError(f"Give a FILE and then {wanted}.", click.get_current_context())
        flat = {name: value for group in given.values() for name, value in group.items()}
        _check_combinations(flat)
        scheduler = flat.get("scheduler")
        files = find_files(names)
        if scheduler is not None:
            if not scheduler.strip():
                raise click.UsageError("--scheduler is empty. Give it as tcp://host:8786.")
            if STDIN in files.paths:
                raise GlmkitError("A cluster cannot read standard input. Give a file.")
            files = Files(files.paths, spread=True)
        for name in ("holdout", "validate"):
            if files.spread and name in flat:
                raise GlmkitError(
                    f"--{name} needs the rows in memory. Give one file and no --scheduler, "
                    "or evaluate on other rows with --test."
                )
        test_files = find_files([flat["test"]]) if "test" in flat else None
        check_targets(_targets(flat), files.paths + (test_files.paths if test_files else ()))
        return cls(
            verb,
            files,
            test_files,
            subject,
            given["fitting" if verb == "glm" else "search"],
            given["roles"],
            given["testing"],
            given["output"],
            given["table"],
            {name: x for name, x in given["reading"].items() if name != "scheduler"},
            scheduler,
        )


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
    for label in given.get("label", ()):
        if "=" not in label:
            raise click.UsageError(f"--label has {label!r}. Write it as NAME=TEXT.")


def _targets(given: Given) -> list[Target]:
    targets = [Target("-o", path, TABLE_SUFFIXES) for path in given.get("output", ())]
    for name, suffixes in {"report": (".html", ".htm"), "save": (".json",)}.items():
        if name in given:
            targets.append(Target(f"--{name}", given[name], suffixes))
    return targets
