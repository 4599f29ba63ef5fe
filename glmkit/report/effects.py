"""The report's effect plots."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from glmkit import plots
from glmkit.design import Term, Variable
from glmkit.inference.averages import Population
from glmkit.inference.settings import subjects
from glmkit.plots.captions import term_title
from glmkit.report.elements import Block, pictures
from glmkit.report.subject import Subject

_MOST_PLOTS = 4
_MOST_COLOURS = 4


def effects(subject: Subject) -> Iterator[Block]:
    """A few of the model's columns, first those that a table of coefficients explains least."""
    record = subject.record
    if record.design is None or record.design.arrays is None or not record.recipe.terms:
        return
    every, terms = subjects(Population.of(record, "A report")), record.recipe.terms
    flags = record.recipe.gaps.flags if record.recipe.gaps else {}
    every = [variable for variable in every if variable.name not in flags]
    tangled = [t for t in terms if len(t.variables) > 1 or t.variables[0].width > 1]
    # Numbers come before factors, so that an interaction of the two is drawn as curves.
    involved = [v for v in every if any(_reads(term, v) for term in tangled)]
    every = sorted(involved, key=lambda v: bool(v.levels)) + [v for v in every if v not in involved]
    drawn: list[Block] = []
    shown: list[Variable] = []
    for variable in every:
        if len(drawn) == _MOST_PLOTS or variable in shown:
            continue
        partners = (v for t in tangled if _reads(t, variable) for v in every if _reads(t, v))
        suited = (v for v in partners if v != variable and len(v.levels or ()) <= _MOST_COLOURS)
        by = next(suited, None)
        shown += [variable, by] if by else [variable]
        draw = partial(plots.effect, subject, variable.name, by=by.name if by else None)
        title = term_title(variable.name, record.origin.labels)
        drawn += pictures({f"Effect of {title}": ""}, draw)
    yield Block("beside", drawn)
    if rest := sum(variable not in shown for variable in every):
        yield Block("aside", f"Of the model's {len(every):,} columns, {rest:,} are not drawn.")


def _reads(term: Term, variable: Variable) -> bool:
    return any({*variable.expression.inputs} & {*v.expression.inputs} for v in term.variables)
