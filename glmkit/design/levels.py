"""The levels of a factor: finding them, ordering them, and matching labels to them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glmkit import limits
from glmkit.data.cells import Cells
from glmkit.data.columns import ColumnValues, code_type
from glmkit.data.summaries import Tally
from glmkit.errors import GlmkitError
from glmkit.formula.arguments import arguments
from glmkit.formula.expressions import Expression
from glmkit.labels import Level, as_number, folded, in_order, plain, spelling
from glmkit.messages import say
from glmkit.notes import Note
from glmkit.wording import listed, shown

OTHER = "Other"
_FEWEST_KEPT = 10.0


class UnseenLevelError(GlmkitError):
    """A row has a level that the fit did not see. `cause` says so, without the remedy."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, say("Correct it, or pass {unseen='nan'} to score the other rows."))
        self.cause = cause

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.cause,)


class Matcher:
    """Finds a label among levels: as it is spelt, else loosely, if that fits only one level.

    Among `lumped` levels, a row with any other label belongs to Other, if there is such a level.
    """

    def __init__(self, levels: Sequence[Level], *, lumped: bool = False) -> None:
        self.levels = levels
        self.lumped = lumped
        self._exact = {spelling(level): code for code, level in enumerate(levels)}

    @cached_property
    def _loose(self) -> dict[str | float, int]:
        loose: dict[str | float, int] = {}
        for code, level in enumerate(self.levels):
            for key in _loose_keys(level):
                loose[key] = -1 if key in loose else code
        return loose

    def find(self, label: Level) -> int:
        """The level's position, or -1."""
        code = self._exact.get(spelling(label))
        if code is not None:
            return code
        # "07" and "7" are two codes, but a number can only mean the one that there is.
        found = (self._loose.get(key, -1) for key in _loose_keys(label))
        code, text = next(found), isinstance(label, str)
        if code < 0 and (code := next(found, -1)) >= 0 and text:
            return -1 if isinstance(self.levels[code], str) else code
        return code

    def codes(self, column: ColumnValues) -> NDArray[Any]:
        """The level of each row, or -1."""
        found = [self.find(label) for label in column.labels]
        if self.lumped:
            other = self.find(OTHER)
            found = [other if code < 0 else code for code in found]
        if found == list(range(len(found))):
            return column.values
        return np.array(found, dtype=code_type(len(self.levels)))[column.values]

    def known_codes(self, column: ColumnValues, name: str, cells: Cells) -> NDArray[Any]:
        codes = self.codes(column)
        if len(codes) and codes.min() < 0:
            cell = cells.quote(column, codes.argmin())
            raise UnseenLevelError(
                say("{} has the level {}, which the model", repr(name), cell)
                + f" was not fitted on. It knows {listed(self.levels)}."
                + " None was rare, so there is no Other to put it in." * self.lumped
            )
        return codes

    def chosen(self, label: Any, role: str, name: str) -> int:
        code = self.find(plain(label))
        if code < 0:
            raise GlmkitError(
                f"{role} is {shown(label)}, which {name!r} never is in the rows used. "
                f"Choose from {listed(self.levels)}."
            )
        return code


def _loose_keys(label: Level) -> list[str | float]:
    number = as_number(label)
    return [folded(label)] if math.isnan(number) or abs(number) > 2**53 else [folded(label), number]


def find_levels(name: str, tally: Tally, notes: list[Note]) -> list[Level]:
    if tally.counts is None:
        raise limits.LimitError(
            f"{name!r} has more than {limits.LABELS:,} levels, and the limit is "
            f"{limits.COLUMNS:,} columns. Group its levels, or leave it out."
        )
    groups = [alike for alike in tally.alike if len(alike) > 1]
    for kind, apart in (("merged spellings", False), ("similar levels", True)):
        if examples := [listed(alike) for alike in groups if tally.keeps_apart(alike) == apart]:
            notes.append(Note.of(kind, column=name, cells="; ".join(examples[:5])))
    if tally.declared:
        return [level for level in dict.fromkeys(tally.declared) if level in tally.counts]
    return in_order(tally.sizes)


def _lumped(node: Expression, levels: list[Level], tally: Tally) -> list[Level]:
    least = arguments(node).options.get("min", _FEWEST_KEPT)
    sizes = [tally.sizes.get(level, 0) for level in levels]
    if least <= 0:
        raise GlmkitError(f"In {node.text}, min must be a number of rows, or a share of them.")
    unit, other = sum(sizes) if least < 1 else 1, Matcher(levels).find(OTHER)
    is_kept = [size / unit >= least and code != other for code, size in enumerate(sizes)]
    kept = list(compress(levels, is_kept))
    matcher = Matcher(kept)
    for level, stays in zip(levels, is_kept, strict=True):
        if not stays and (code := matcher.find(level)) >= 0:
            raise GlmkitError(
                f"{node.text} would take the rare level {shown(level)} for {shown(kept[code])}. "
                "Rename one of them."
            )
    return levels if all(is_kept) else [*kept, OTHER if other < 0 else levels[other]]


def arranged(node: Expression, name: str, levels: list[Level], tally: Tally) -> list[Level]:
    """The levels that lump() leaves, in the order that the options of C() ask for."""
    node = node.core
    if not node.calls("C", "lump"):
        return levels
    (inner,), options = arguments(node)
    levels = arranged(inner, name, levels, tally)
    if node.calls("lump"):
        return _lumped(node, levels, tally)
    if "levels" in options:
        codes = dict.fromkeys(map(Matcher(levels).find, options["levels"]))
        if left := [level for code, level in enumerate(levels) if code not in codes]:
            raise GlmkitError(f"{node.text} leaves out {listed(left)}. List every level.")
        levels = [levels[code] for code in codes if code >= 0]
    if "ref" in options:
        first = Matcher(levels).chosen(options["ref"], "The reference", name)
        levels = [levels[first], *levels[:first], *levels[first + 1 :]]
    return levels
