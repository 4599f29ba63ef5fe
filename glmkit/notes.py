"""What glmkit says of how it read the data, and of why a candidate is not in a model."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from glmkit.messages import Message, Remedy, say, spaced

# For each kind: what was done, as a format of its fields, and then any remedy.
# A kind's name and fields are in saved models, so they may be added to but not changed.
_WORDING: dict[str, tuple[str, str]] = {
    "text": ("", ""),  # worded already, in a file of format version 1
    "constant terms": ("Dropped as constant in the rows used: {terms}.", ""),
    "text numbers": ("Numbers held as text or objects were read as numbers: {columns}.", ""),
    "date": ("{column!r} was read as a number of days since 1970-01-01.", ""),
    "duration": ("{column!r} was read as a number of days.", ""),
    "absent levels": ("{column!r} has levels with no row in use, now dropped{cells}.", ""),
    "merged spellings": (
        "{column!r} has spellings that were merged into one level{cells}.",
        say("{}.", Remedy.KEEP_APART),
    ),
    "similar levels": ("{column!r} has categories that look alike and were kept apart{cells}.", ""),
    "small counts": (
        "{column!r} holds small whole numbers and was taken as Gaussian.",
        say("For counts give {family='poisson'}, and for classes {family='multinomial'}."),
    ),
    "not counts": (
        "{column!r} is not all whole numbers, so it has no {family} likelihood or AIC.",
        say("Model the counts with {exposure=}, or use {family='quasi-poisson'}."),
    ),
    "single successes": (
        "{column!r} is only 0 or 1, and was read as a count of successes, not a proportion.",
        "",
    ),
    "imputed": (
        "Gaps in {rows:,} rows were imputed by chained equations, and {copies} copies pooled by "
        "Rubin's rules: {columns}.",
        "",
    ),
    "flagged": ("Gaps in {rows:,} rows were kept as a level or a flag: {columns}.", ""),
    "sampling weights": (
        "The weights in {column!r} are fractions, and were taken for sampling weights.",
        "",
    ),
    "frequency weights": (
        "The weights in {column!r} were taken for counts of rows.",
        say("For survey weights give {weight_type='sampling'}."),
    ),
    "penalised": (
        "The estimates are penalised by Firth's method, since separation leaves no plain ones for "
        "{terms}. The search, the deviance and AIC are unpenalised.",
        "",
    ),
    # Why a column was no candidate.
    "excluded": ("excluded by you", ""),
    "constant": ("constant", ""),
    "identifier": ("identifier", ""),
    "unnamed date": ("a date; name it as a candidate to use it as a number of days", ""),
    "mostly missing": ("missing in {lost:,} of {rows:,} rows ({share:.0%})", ""),
    "other cells": ("holds neither numbers nor labels", ""),
    "countless levels": ("identifier, or a factor past the limit of {limit:,} levels", ""),
    "many levels": ("has {levels:,} levels, past the limit", ""),
    "mixed": ("mixes numbers with text{cells}", ""),
    # Why a candidate was not chosen.
    "needs": ("needs {terms} in the model first", ""),
    "aliased": ("aliased with {terms}", ""),
    "zero": ("zero in every row", ""),
    "saturates": ("adding it would leave no residual degrees of freedom", ""),
    "ties": ("adding it leaves {criterion} as it is", ""),
    "raises": ("adding it raises {criterion} by {size}", ""),
    "lowers": ("adding it lowers {criterion} by {size}, but {why}", ""),
    "insignificant": ("adding it has p = {p:.2g}", ""),
    "significant": ("adding it has p = {p:.2g}, but {why}", ""),
}


@dataclass(frozen=True)
class Note:
    """`fields` are names and figures. `cells` quotes the data itself, and is never saved."""

    kind: str
    fields: dict[str, Any] = field(default_factory=dict, hash=False)
    cells: str = ""

    @classmethod
    def of(cls, kind: str, *, cells: str = "", **fields: str | float) -> Note:
        return cls(kind, fields, cells)

    def without_cells(self) -> Note:
        return replace(self, cells="")

    @property
    def statement(self) -> Message:
        if "text" in self.fields:
            return Message(self.fields["text"])
        before, *after = _WORDING[self.kind][0].split("{cells}")
        cells = Message(": ", self.cells) if self.cells else ""
        return Message(before.format(**self.fields), cells, *after)

    @property
    def message(self) -> Message:
        return spaced([self.statement, _WORDING[self.kind][1]])

    def __str__(self) -> str:
        return str(self.message)
