"""A model's coefficients as the lines of a table: levels under their factor, in readers' words."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from glmkit.design import INTERCEPT, Level, Term, Variable
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.inference.coefficients import Coefficients, as_ratio
from glmkit.labels import spelling
from glmkit.tables.rounding import Cell, absent, estimate
from glmkit.wording import nearest


@dataclass(frozen=True)
class Line:
    """`column` indexes `Record.labels`, or is None for a reference level. `key` suits any model."""

    key: Hashable
    text: str
    column: int | None


@dataclass(frozen=True)
class Group:
    """A term. One with no levels has a single line without text, and is shown as one row."""

    key: Hashable
    term: str
    heading: str
    lines: tuple[Line, ...]

    @property
    def is_single(self) -> bool:
        """Whether it is shown as one row."""
        return self.lines[0].key == frozenset()


def display_labels(labels: Any, records: Sequence[Record]) -> dict[str, str]:
    """The data's own labels, and over them the user's. A key that names nothing is a slip."""
    own = {name: text for record in records for name, text in record.origin.labels.items()}
    if labels is None:
        return own
    if not isinstance(labels, Mapping):
        raise GlmkitError(f"labels is {labels!r}. Give a dict, such as {{'lwt': 'Weight (lb)'}}.")
    known, unused = {INTERCEPT}, set()
    for record in records:
        recipe = record.recipe
        known |= {recipe.response.name, *recipe.inputs}
        known |= {name for term in recipe.terms for name in (term.label, term.name)}
        for variable in recipe.variables:
            known |= {variable.name, *(_level_key(variable, x) for x in variable.levels or ())}
        if record.design is not None:
            unused |= set(map(str, record.design.dataset.frame.columns))
    unused -= known
    has_all_columns = all(r.design is not None and r.design.dataset.in_memory for r in records)
    for key in map(str, labels):
        if has_all_columns and key not in known and unused.isdisjoint([key, key.split("[")[0]]):
            raise GlmkitError(
                f"labels has {key!r}, which names nothing. {nearest(key, known | unused)}"
            )
    return own | {str(key): str(text) for key, text in labels.items()}


def groups(record: Record, labels: Mapping[str, str]) -> Iterator[Group]:
    """The intercept and each term, in the words of any labels."""
    if record.thresholds:
        cuts = tuple(Line(name, name, at) for at, name in enumerate(record.thresholds))
        yield Group("thresholds", INTERCEPT, labels.get(INTERCEPT, "Threshold"), cuts)
    elif record.recipe.intercept:
        heading = labels.get(INTERCEPT, INTERCEPT)
        yield Group(frozenset(), INTERCEPT, heading, (Line(frozenset(), "", 0),))
    for term in record.recipe.terms:
        names = [labels.get(variable.name, variable.name) for variable in term.variables]
        heading = labels.get(term.label) or labels.get(term.name) or " × ".join(names)
        pairs = zip(term.levels, term.columns, strict=True)
        lines = [
            _line(term, levels, column + record.family.surplus, labels) for levels, column in pairs
        ]
        if term.contrasts == (True,):
            lines.insert(0, _line(term, (term.variables[0].reference,), None, labels))
        key = frozenset((variable.name, bool(variable.levels)) for variable in term.variables)
        yield Group(key, term.label, heading, tuple(lines))


def coefficient_names(record: Record, labels: Mapping[str, str]) -> list[str]:
    """Each coefficient's name on one line, in the words of any labels that apply to it."""
    names = record.labels
    for group, plain in zip(groups(record, labels), groups(record, {}), strict=True):
        for line in group.lines if group != plain else ():
            if line.column is not None:
                names[line.column] = ": ".join(filter(None, [group.heading, line.text]))
    return names


def estimate_cells(
    record: Record, found: Coefficients, at: int, *, ratio: bool, digits: int
) -> tuple[Cell, Cell]:
    """One coefficient's estimate and interval, or words for why it has none."""
    if record.aliased[at]:
        return absent("aliased"), ""
    figures = [found.estimates.values[at], found.tests.low[at], found.tests.high[at]]
    value, limits = estimate(*(as_ratio(figures) if ratio else figures), digits=digits, ratio=ratio)
    return absent("not estimable") if record.fit.undetermined[at] else value, limits


def _line(
    term: Term, levels: Sequence[Level | None], column: int | None, labels: Mapping[str, str]
) -> Line:
    parts = [(v, x) for v, x in zip(term.variables, levels, strict=True) if x is not None]
    text = " × ".join(_level_text(variable, level, labels) for variable, level in parts)
    return Line(frozenset(_level_key(variable, level) for variable, level in parts), text, column)


def _level_key(variable: Variable, level: Level) -> str:
    return f"{variable.name}[{spelling(level)}]"


def _level_text(variable: Variable, level: Level, labels: Mapping[str, str]) -> str:
    if variable.levels:
        return labels.get(_level_key(variable, level), spelling(level))
    return f"{'degree' if variable.expression.calls('poly') else 'basis'} {level}"
