"""A model's coefficients as the lines of a table: levels under their factor, in readers' words."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells
from glmkit.design import INTERCEPT, Level, Recipe, Term, Variable
from glmkit.engine.arrays import Floats
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.formula.arguments import arguments
from glmkit.formula.expressions import column
from glmkit.inference.tallies import Points, is_curve, quartiles, subject_of
from glmkit.labels import spelling
from glmkit.wording import nearest


@dataclass(frozen=True)
class Line:
    """One column, a weighted sum of some for a curve, or none for a reference level.

    `columns` index `Record.labels`. `key` is the same in any model.
    """

    key: Hashable
    text: str
    columns: tuple[int, ...] = ()
    weights: tuple[float, ...] = ()


@dataclass(frozen=True)
class Group:
    """A term, or None for the intercept. `own` is the line of one that takes a single row."""

    key: Hashable
    term: Term | None
    heading: str
    own: Line | None
    lines: tuple[Line, ...] = ()

    @property
    def every_line(self) -> tuple[Line, ...]:
        return (self.own,) if self.own else self.lines


def labels_of(data: Any) -> dict[str, str]:
    """The variable labels that a frame carries."""
    own = getattr(data, "attrs", {}).get("labels")
    return {str(k): str(text) for k, text in own.items() if text} if isinstance(own, dict) else {}


def given_labels(labels: Any, columns: Collection[str] | None = None) -> dict[str, str]:
    """The user's labels. With `columns`, each must name one of them or one of its levels."""
    if not isinstance(labels := {} if labels is None else labels, Mapping):
        raise GlmkitError(f"labels is {labels!r}. Give a dict, such as {{'lwt': 'Weight (lb)'}}.")
    for key in map(str, labels):
        if columns is not None and key not in columns and key.split("[")[0] not in columns:
            raise GlmkitError(f"labels has {key!r}, which names nothing. {nearest(key, columns)}")
    return {str(key): str(text) for key, text in labels.items()}


def display_labels(labels: Any, records: Sequence[Record]) -> dict[str, str]:
    """The data's own labels, and over them the user's. A key that names nothing is a slip."""
    own = {name: text for record in records for name, text in record.origin.labels.items()}
    given = given_labels(labels)
    datasets = [r.design.dataset for r in records if r.design and r.design.dataset.in_memory]
    if given and len(datasets) == len(records):
        known = {INTERCEPT, *(name for record in records for name in _names(record.recipe))}
        unused = {str(name) for each in datasets for name in each.frame.columns} - known
        for key in given:
            if key not in known and unused.isdisjoint([key, key.split("[")[0]]):
                hint = nearest(key, sorted(known | unused))
                raise GlmkitError(f"labels has {key!r}, which names nothing. {hint}")
    return _extended(own | given, records)


def _names(recipe: Recipe) -> Iterator[str]:
    """All that a label can be for."""
    yield from (recipe.response.name, *recipe.inputs)
    yield from (name for term in recipe.terms for name in (term.label, term.name))
    for variable in recipe.variables:
        yield from (variable.name, *(_level_key(variable, x) for x in variable.levels or ()))


def _extended(labels: dict[str, str], records: Sequence[Record]) -> dict[str, str]:
    """With a label for whatever reads a labelled column."""
    found: dict[str, str] = {}
    for recipe in (record.recipe for record in records):
        flags = recipe.gaps.flags if recipe.gaps else {}
        found |= {flag: flag.replace(x, labels[x], 1) for flag, x in flags.items() if x in labels}
        for variable in (*recipe.variables, Variable(recipe.response.expression)):
            node = variable.expression
            own = {name: labels[name] for name in node.inputs if name in labels}
            if not own or variable.name in node.inputs:
                continue
            found[variable.name] = relabelled(node.text, own)
            if is_curve(variable):
                kind = "polynomial" if node.calls("poly") else "spline"
                bent = relabelled(arguments(node)[0][0].text, own)
                found[variable.name] = f"{bent} ({kind}, {variable.width} df)"
    return found | labels


def relabelled(term: str, labels: Mapping[str, str]) -> str:
    """A term of a formula, with each column that it reads under its label."""
    names = "|".join(map(re.escape, sorted(filter(None, labels), key=len, reverse=True)))
    # Functions, their keywords and text in quotes are not columns.
    column = rf"""`({names})`|(?<![\w.])({names})(?![\w.(]|\s*=[^=])|"[^"]*"|'[^']*'|`[^`]*`"""
    return re.sub(column, lambda x: labels.get(x[1] or x[2], x[0]), term) if names else term


def groups(
    record: Record,
    labels: Mapping[str, str],
    *,
    intercept: bool = True,
    points: Points | None = None,
) -> Iterator[Group]:
    """The intercept and each term. Without `points`, a curve has a line for each basis column."""
    if record.thresholds and intercept:
        cuts = tuple(Line(name, name, (at,)) for at, name in enumerate(record.thresholds))
        yield Group((), None, labels.get(INTERCEPT, "Threshold"), None, cuts)
    elif record.recipe.intercept and intercept:
        yield Group((), None, labels.get(INTERCEPT, INTERCEPT), Line((), "", (0,)))
    for term in record.recipe.terms:
        # Beside its reference, a boolean's only level says nothing that its name does not.
        quiet = [v for v in term.references if [*map(repr, v.levels or ())] == ["False", "True"]]
        names = [labels.get(v.name, v.name) for v in term.variables]
        names = [
            labels.get(_level_key(v, True), name) if v in quiet else name
            for v, name in zip(term.variables, names, strict=True)
        ]
        heading = labels.get(term.label) or labels.get(term.name) or " × ".join(names)
        key = frozenset((v.name, bool(v.levels) and v not in quiet) for v in term.variables)
        lines = list(_lines(record, term, quiet, labels, points))
        if lines and not lines[0].key:
            yield Group(key, term, heading, lines[0])
            continue
        if term.contrasts == (True,):
            (factor,) = term.variables
            level, text = _level(factor, factor.reference, labels)
            lines.insert(0, Line(frozenset([level]), text))
        yield Group(key, term, heading, None, tuple(lines))


def curve_points(
    record: Record, exponentiate: bool | None, earlier: Points | None = None
) -> Points | None:
    """Where curves are compared. None if the coefficients themselves were asked for."""
    return None if exponentiate is False else {**quartiles(record), **(earlier or {})}


def _lines(
    record: Record,
    term: Term,
    quiet: Sequence[Variable],
    labels: Mapping[str, str],
    points: Points | None,
) -> Iterator[Line]:
    curves = [] if points is None else list(filter(is_curve, term.variables))
    rises = [_rises(record.recipe, curve, points or {}) for curve in curves]
    # The columns of a curve's basis, at each level of the other variables.
    bases: dict[tuple[tuple[str, str], ...], list[tuple[int, list[int]]]] = {}
    for levels, place in zip(term.levels, term.columns, strict=True):
        parts = dict(zip(term.variables, levels, strict=True))
        numbers = [int(parts.pop(curve) or 1) - 1 for curve in curves]
        named = (_level(v, x, labels) for v, x in parts.items() if x is not None and v not in quiet)
        bases.setdefault(tuple(named), []).append((place + record.family.surplus, numbers))
    for (others, members), steps in product(bases.items(), product(*rises)):
        said = [(f"{c.name}[{text}]", text) for c, (text, _) in zip(curves, steps, strict=True)]
        said += others
        weights = (
            float(np.prod([rise[k] for (_, rise), k in zip(steps, numbers, strict=True)]))
            for _, numbers in members
        )
        yield Line(
            frozenset(key for key, _ in said),
            " × ".join(text for _, text in said),
            tuple(place for place, _ in members),
            tuple(weights) if curves else (),
        )


def _rises(recipe: Recipe, curve: Variable, known: Points) -> list[tuple[str, Floats]]:
    """The change in each basis column from the lowest point to each other, and words for it."""
    node, subject = curve.expression, subject_of(curve)
    if not (points := known.get(subject.key)):
        return []
    if subject.kind != "column":
        parts = (column(x.label) if x is subject else x for x in node.parts)
        node = replace(node, parts=tuple(parts))
    cells = Cells(pd.DataFrame({subject.label: points}))
    basis = np.array(replace(recipe.calculator, dates=()).basis(node, cells)).T
    texts = [f"{point:.15g}" for point in points]
    if subject.label in recipe.calculator.dates:
        texts = [str(date(1970, 1, 1) + timedelta(point)) for point in points]
    return [(f"{texts[k]} vs {texts[0]}", basis[k] - basis[0]) for k in range(1, len(points))]


def _level_key(variable: Variable, level: Level) -> str:
    return f"{variable.name}[{spelling(level)}]"


def _level(variable: Variable, level: Level, labels: Mapping[str, str]) -> tuple[str, str]:
    """Its key and its text."""
    key = _level_key(variable, level)
    if variable.levels:
        return key, labels.get(key, spelling(level))
    return key, f"{'degree' if variable.expression.calls('poly') else 'basis'} {level}"
