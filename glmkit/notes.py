"""What glmkit says of how it read the data, and of why a candidate is not in a model."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from glmkit.messages import Message, Remedy, option, say, spaced

# For each kind: what was done, as a format of its fields, and then any remedy, which may be
# a function of the fields.
# A kind's name and fields are in saved models, so they may be added to but not changed.
_WORDING: dict[str, tuple[str, str | Callable[..., str]]] = {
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
    "markers": (
        "{marker!r} was read as a missing value in {columns}.",
        "If it is a label, rename it.",
    ),
    "rare word": (
        "{column!r} was read as a factor, since it has text among its numbers{cells}.",
        say("For a slope, correct that or {}, and store numbers.", Remedy.MAKE_MISSING),
    ),
    "sentinel": (
        "{value} was read as a number, though it lies far from the other values of {columns}.",
        say("If it stands for a gap, {} and fit again.", Remedy.MAKE_MISSING),
    ),
    "repeated identifier": (
        "{column!r} is named as an identifier and repeats, but the rows were taken as independent.",
        lambda column: say("To allow for that, give {}.", option("cluster", column)),
    ),
    "small counts": (
        "{column!r} holds small whole numbers and was taken as Gaussian.",
        say("For counts give {family='poisson'}, and for classes {family='multinomial'}."),
    ),
    "counts": (
        "{column!r} looks like counts and was taken as Gaussian.",
        say("For counts give {family='negative-binomial'} or {family='poisson'}."),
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
        "Gaps in {rows:,} rows were imputed by chained equations, and {copies} copies pooled: "
        "{columns}.",
        "",
    ),
    "stacked": (
        "Gaps in {rows:,} rows were imputed by chained equations, and {copies} copies fitted as "
        "one table: {columns}.",
        "",
    ),
    "flagged": ("Gaps in {rows:,} rows were kept as a level or a flag: {columns}.", ""),
    "sampling weights": (
        "The weights in {column!r} are fractions, and were taken for sampling weights.",
        "",
    ),
    "survey weights": (
        "The weights in {column!r} were taken for sampling weights, since the model has clusters.",
        "",
    ),
    "precision weights": (
        "The weights in {column!r} were taken for precisions, and not for survey weights.",
        say("For survey weights give {weight_type='sampling'}."),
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
    "passed over": ("The search passed over models that could not be fitted: {models}.", ""),
    # Why a column was no candidate.
    "excluded": ("excluded by you", ""),
    "constant": ("constant", ""),
    "identifier": ("identifier", ""),
    "near identifier": ("nearly an identifier, with {levels:,} levels in {rows:,} rows", ""),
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
    "unfitted": ("the model with it could not be fitted", ""),
    "shrunk away": ("the penalty shrinks it to zero", ""),
    "ties": ("adding it leaves {criterion} as it is", ""),
    "raises": ("adding it raises {criterion} by {size}", ""),
    "lowers": ("adding it lowers {criterion} by {size}, but {why}", ""),
    "insignificant": ("adding it has p = {p:.2g}", ""),
    "significant": ("adding it has p = {p:.2g}, but {why}", ""),
}

# These change what a row of the coefficient table means, so they stand under it.
_UNDER_THE_TABLE = {
    *("date", "duration", "merged spellings", "similar levels", "markers", "rare word"),
    *("small counts", "counts", "single successes", "constant terms"),
    *("imputed", "stacked", "flagged", "penalised"),
    *("sampling weights", "survey weights", "precision weights", "frequency weights"),
}
# These are findings too: each one's name there, and whether it is serious.
FINDINGS = {
    "sentinel": ("sentinel value", True),
    "repeated identifier": ("repeated identifier", False),
    "small counts": ("guessed family", False),
    "counts": ("guessed family", False),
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
    def remedy(self) -> Message:
        remedy = _WORDING[self.kind][1]
        return Message(remedy(**self.fields) if callable(remedy) else remedy)

    @property
    def message(self) -> Message:
        return spaced([self.statement, self.remedy])

    @property
    def is_serious(self) -> bool:
        """Whether it is shown as a serious finding, and so need not be shown as a note."""
        return self.kind in FINDINGS and FINDINGS[self.kind][1]

    def __str__(self) -> str:
        return str(self.message)


def under_the_table(notes: Iterable[Note], names: Collection[str]) -> list[Message]:
    """What a reader must know of a model whose columns and variables have these `names`.

    Tables are saved with their models, so no cell is quoted.
    """
    return [
        note.without_cells().statement
        for note in notes
        if note.kind in _UNDER_THE_TABLE and note.fields.get("column") in (None, *names)
    ]
