"""One self-contained HTML page about a model."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from glmkit.errors import GlmkitError
from glmkit.files import as_path, replacing
from glmkit.fitting.record import Record
from glmkit.messages import say
from glmkit.report import sections
from glmkit.report.data_check import data_check
from glmkit.report.elements import Block
from glmkit.report.methods import methods
from glmkit.report.repeating import repeating
from glmkit.report.subject import Subject
from glmkit.resampling.scheme import ValidationRecord
from glmkit.tables import sentences
from glmkit.tables.formats import html
from glmkit.wording import printable, shown


def write_report(
    record: Record,
    path: str | os.PathLike[str],
    data: Any = None,
    validation: ValidationRecord | None = None,
    notes: str | Iterable[str] = (),
    threshold: float = 0.5,
) -> None:
    """`notes` are the analyst's own paragraphs, for the head of the page."""
    paragraphs = (
        list(notes) if isinstance(notes, Iterable) and not isinstance(notes, str) else [notes]
    )
    if not all(isinstance(paragraph, str) for paragraph in paragraphs):
        raise GlmkitError(say("{notes=} is {}. Give a string, or a list of strings.", shown(notes)))
    if as_path(path).suffix.lower() not in (".html", ".htm"):
        raise GlmkitError(
            f"A report is a web page, so end {os.fspath(path)!r} with .html.",
            say("For a PDF, print the page. For Word or Excel, save the table of {summary()}."),
        )
    page = _page(Subject.of(record, data, validation, threshold), paragraphs)
    with replacing(path) as file:
        file.write(page.encode())


def _page(subject: Subject, notes: list[str]) -> str:
    parts = {
        "Data": data_check(subject.record),
        "Model": sections.model(subject),
        "Effects": sections.effects(subject),
        "Selection": sections.selection(subject),
        "Validation": sections.validation(subject),
        "Diagnostics": sections.diagnostics(subject),
        "Performance": sections.performance(subject),
        "Methods": [Block("quotation", methods(subject))],
        "Repeating the run": repeating(subject),
    }
    content = {name: list(blocks) for name, blocks in parts.items()}
    page = _template().render(
        title=sentences.model_name(subject.record),
        simulated=sections.simulated(subject),
        lead=sections.lead(subject.record),
        notes=notes,
        figures=sections.headline_figures(subject),
        warnings=sections.warnings(subject),
        sections={name: blocks for name, blocks in content.items() if blocks},
        table_style=html.CSS,
    )
    return page.lstrip() + "\n"


@cache
def _template() -> Template:
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        finalize=_visible,
    )
    templates.filters["table"] = lambda table: Markup(html.fragment(table))
    return templates.get_template("page.html")


def _visible(value: Any) -> Any:
    """Escaping leaves in the characters that reorder or hide text."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return "\n".join(map(printable, value.split("\n"))) if is_text else value
