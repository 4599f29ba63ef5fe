"""Which columns go into a Table 1, and how each is read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from glmkit.data.cells import Cells, check_names, places_of
from glmkit.data.dataset import Dataset
from glmkit.design.column_types import Contents, survey
from glmkit.design.roles import column_name
from glmkit.design.screening import objection
from glmkit.design.strays import refuse_error_cells
from glmkit.errors import GlmkitError
from glmkit.fitting.record import Record
from glmkit.formula.calculator import unwrapped
from glmkit.messages import say
from glmkit.tables import sentences
from glmkit.tables.description_table import description_table, levels_of
from glmkit.tables.lines import given_labels, labels_of
from glmkit.tables.table import Table
from glmkit.wording import nearest, shown, some

_MOST_LEVELS = 30
_WAYS = ("counts", "mean", "median")


def describe(
    data: Any,
    *,
    by: str | None = None,
    columns: Iterable[str] | Mapping[str, str | None] | None = None,
    labels: Mapping[str, str] | None = None,
) -> Table:
    """Make a paper's Table 1: counts and shares, means or medians, and gaps.

    Args:
        data: A pandas, Polars or Arrow table.
        by: A column whose groups are shown side by side, with standardised differences.
        columns: The columns to show; by default all but identifiers and dates. A dict
            also says how to show each: "counts", "mean", "median", or None for the default.
        labels: Display names for columns and levels, as in `Model.summary`.

    Returns:
        A `Table`.

    Example:
        >>> import glmkit
        >>> table = glmkit.describe(glmkit.datasets.load("birthwt"), by="low", columns=["age"])
        >>> table.to_frame()["SMD"].round(2).tolist()
        [nan, 0.27]
    """
    dataset = Dataset.of(data)
    if not dataset.in_memory:
        raise GlmkitError("Medians need the rows in memory. Describe one frame or file.")
    places, attrs = places_of(dataset.frame), dataset.frame.attrs
    by = None if by is None else column_name(by, "by")
    asked = {name: None for name in places if name != by} if columns is None else _asked(columns)
    check_names([*asked, *([] if by is None else [by])], places)
    if not asked:
        raise GlmkitError("There is no column to describe. Give at least one.")
    title = "Characteristics" + " (simulated data)" * bool(attrs.get("simulated"))
    every = labels_of(dataset.frame) | given_labels(labels, places)
    texts = {name: text for name, text in every.items() if text}
    return _described(dataset, asked, by, texts, title, columns is None)


def model_description(record: Record) -> Table | None:
    """The Table 1 of a model's rows and columns, by its outcome if that has few classes.

    None if the rows are not at hand, or if one row stands for several.
    """
    design, recipe = record.design, record.recipe
    if design is None or design.arrays is None:
        return None
    if recipe.weights is not None or design.arrays.trials is not None:
        return None
    # The rows as they were before any gap was filled.
    frame = design.frame if design.copies is None else design.copies.frame
    frame = frame.set_axis(list(map(str, frame.columns)), axis=1)
    for flag, name in (recipe.gaps.flags if recipe.gaps else {}).items():
        frame[name] = frame[name].where(frame[flag] == 0)
    factors = {unwrapped(v.expression).label for v in recipe.variables if v.levels}
    # Text that a term only tests need not be numbers, although it may look like them.
    tests = [x for v in recipe.variables for x in v.expression.walk() if x.is_logical]
    factors |= {name for x in tests for name in x.inputs if design.cells.column(name).is_coded}
    outcome = unwrapped(recipe.response.expression)
    has_few = outcome.kind == "column" and 0 < len(recipe.response.classes or ()) < 5
    by = outcome.value if has_few else None
    asked = {name: "counts" if name in factors else None for name in recipe.inputs if name != by}
    title = sentences.titled("Characteristics of the rows used", record)
    labels = record.origin.labels
    return _described(Dataset.of(frame), asked, by, labels, title, True) if asked else None


def _described(
    dataset: Dataset,
    asked: Mapping[str, str | None],
    by: str | None,
    labels: Mapping[str, str],
    title: str,
    screened: bool,
) -> Table:
    cells, surveyed = dataset.cells, survey(dataset, [*asked, *([] if by is None else [by])])
    assert cells is not None
    if by is not None and not 0 < (groups := len(levels_of(cells, by)[0])) <= _MOST_LEVELS:
        raise GlmkitError(
            say("{by=} has {}, with {} values.", repr(by), f"{groups:,}"),
            f"Name a column of 1 to {_MOST_LEVELS} groups.",
        )
    ways = {name: way or _way(surveyed[name]) for name, way in asked.items()}
    left = [x for x in ways if screened and _is_unsuited(x, ways[x], surveyed[x], cells)]
    ways = {name: way for name, way in ways.items() if name not in left}
    factors = [name for name in surveyed if name not in left and surveyed[name].kind == "factor"]
    refuse_error_cells(factors, surveyed, dataset)
    notes = [f"Left out as identifiers, dates or too many labels: {some(left)}."] * bool(left)
    return description_table(cells, ways, by, labels, title, notes)


def _way(contents: Contents) -> str:
    return {"factor": "counts", "date": "date"}.get(contents.kind, "number")


def _is_unsuited(name: str, way: str, contents: Contents, cells: Cells) -> bool:
    why = objection(name, contents, intercept=True, most_missing=1.0)
    if why and why.kind != "constant":
        return True
    return way == "counts" and len(levels_of(cells, name)[0]) > _MOST_LEVELS


def _asked(columns: Any) -> dict[str, str | None]:
    if not isinstance(columns, Mapping):
        several = isinstance(columns, Iterable) and not isinstance(columns, str)
        names = columns if several else [columns]
        return {column_name(name, "columns"): None for name in names}
    for way in columns.values():
        if way is not None and way not in _WAYS:
            raise GlmkitError(
                f"{shown(way)} is no way to show a column. {nearest(str(way), _WAYS)}"
            )
    return {column_name(name, "columns"): way for name, way in columns.items()}
