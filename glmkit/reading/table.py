"""From delimited UTF-8 text to a typed frame."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
import pandas as pd

from glmkit.errors import GlmkitError
from glmkit.labels import speller
from glmkit.reading.columns import typed
from glmkit.reading.dialect import Dialect
from glmkit.reading.numbers import Conventions
from glmkit.reading.numerals import shared_mark
from glmkit.reading.outline import Outline, find_outline
from glmkit.reading.parsing import Parser
from glmkit.reading.records import Records, find_records
from glmkit.reading.text import Text, sampled
from glmkit.reading.totals import find_totals
from glmkit.wording import some


@dataclass(frozen=True)
class Options:
    decimal: str | None
    header: int | None
    names: Sequence[str] | None
    skip: Collection[int]
    missing: Collection[str]
    text: Collection[str]


@dataclass(frozen=True, eq=False)
class Reading:
    """A file's table, and what a caller needs to speak of the file or to write it back."""

    frame: pd.DataFrame
    rows: np.ndarray  # The file's own number, from 1, for each row of the frame.
    note: str  # One line on all that was not plain UTF-8 with commas; else empty.
    dialect: Dialect
    header: list[str]  # The frame's names as they were written, which may be empty.
    cells: Callable[[], pd.DataFrame]  # Its rows and columns as they were written.
    records: Records | None = None  # Or whole rows, if each holds just the frame's columns.


@dataclass(frozen=True, eq=False)
class _Table:
    columns: dict[str, pd.Series]
    places: list[int]  # Where they stand in the file.
    texts: dict[str, Text]  # The columns that were parsed as text.
    remarks: dict[str, list[str]]  # What the user should hear of, and the columns it concerns.


def read_table(data: memoryview, dialect: Dialect, notes: list[str], options: Options) -> Reading:
    if not data:
        raise GlmkitError("The file is empty. Export it again.")
    records = find_records(data, dialect.sep, count_lines=dialect.format == "text")
    outline = find_outline(
        records,
        header=options.header,
        names=options.names,
        skip=options.skip,
        missing=options.missing,
    )
    notes = notes + outline.notes
    parser = Parser(outline.body, len(outline.names))
    rows = parser.records.rows
    table = _table(parser, outline, dialect, options)
    if totals := find_totals(table.columns, rows, table.texts):
        notes.append(f"totals in row {some([str(row) for row in rows[totals]], 3)} left out")
        # A total's label may have made text of a column of numbers or dates.
        parser = Parser(outline.body[~np.isin(rows, rows[totals])], parser.width)
        table = _table(parser, outline, dialect, options)

    def cells() -> pd.DataFrame:
        return pd.DataFrame(parser.text(table.places, missing=())).fillna("")

    body, header = parser.records, [outline.names[at] for at in table.places]
    is_whole = len(table.places) == parser.width and (body.widths == parser.width).all()
    if "decimal commas" in table.remarks:
        dialect = replace(dialect, decimal=",")
    notes += [
        f"{remark} in {some(where, 3)}" if where else remark
        for remark, where in table.remarks.items()
    ]
    # Given Series, pandas would align each with the rest.
    frame = pd.DataFrame({name: column.array for name, column in table.columns.items()}, copy=False)
    return Reading(
        frame, body.rows, "; ".join(notes), dialect, header, cells, body if is_whole else None
    )


def places(wanted: Collection[str], names: Iterable[object]) -> set[int]:
    """Where the wanted columns stand. A name in another letter case counts if only one fits."""
    exact = {str(name): at for at, name in enumerate(names)}
    found = map(speller(exact), map(str, wanted)) if wanted else ()
    return {exact[name] for name in found if name in exact}


def _table(parser: Parser, outline: Outline, dialect: Dialect, options: Options) -> _Table:
    rows = parser.records.rows
    as_text = places(options.text, outline.names)
    columns, mark = _parse(parser, outline, dialect, options, as_text)
    names = _names(outline.names, columns, rows)
    file = Conventions(rows, options.decimal, mark, dialect.sep)
    texts, remarks = {}, defaultdict(list)
    for at, name in names.items():
        if columns[at].dtype == "str":
            texts[name] = Text(columns[at]).stripped(options.missing)
            columns[at] = texts[name].column
        if at not in as_text:
            columns[at], notes = typed(name, texts.get(name, columns[at]), file)
            for note in notes:
                remarks[note].append(repr(name))
    if mark == ",":
        remarks["decimal commas"] = []
    return _Table({name: columns[at] for at, name in names.items()}, list(names), texts, remarks)


def _parse(
    parser: Parser, outline: Outline, dialect: Dialect, options: Options, as_text: set[int]
) -> tuple[dict[int, pd.Series], str | None]:
    """The columns, as numbers where that is beyond doubt, and the file's decimal mark if known."""
    sample = list(zip_longest(*outline.sample, fillvalue=""))
    mark = options.decimal or shared_mark(c for at, c in enumerate(sample) if at not in as_text)
    is_workbook = dialect.format == "xlsx"  # Its true numbers have points, whatever its text has.
    columns = parser.values(
        text=as_text | {at for at in parser.records.zero_led if at < parser.width},
        decimal=options.decimal or ("," if mark == "," and not is_workbook else "."),
        missing=options.missing,
    )
    if mark is None and not is_workbook:
        texts = [sampled(c) for at, c in columns.items() if c.dtype == "str" and at not in as_text]
        mark = shared_mark(texts)
        if dialect.sep == ";" or mark == ",":
            # The first rows proved nothing, so 1.234 may yet be a whole number.
            floats = [at for at, column in columns.items() if column.dtype.kind == "f"]
            doubted = parser.text(floats, missing=options.missing)
            columns |= doubted
            mark = shared_mark([*texts, *map(sampled, doubted.values())])
    return columns, mark


def _names(header: list[str], columns: dict[int, pd.Series], rows: np.ndarray) -> dict[int, str]:
    """Columns with no name are dropped if empty, and else named by their role or place."""
    names = {}
    for at, name in enumerate(header):
        if not name:
            column = columns[at]
            filled = column.notna()
            if column.dtype == "str":
                filled &= column.str.strip() != ""
            if not filled.any():
                continue
            if not any(header[at:]) and filled.mean() < 0.5:
                raise GlmkitError(
                    f"Row {rows[filled.argmax()]} has a value in column {at + 1}, past the last "
                    "name in the header. Mend the ragged row, or name the column."
                )
            # R and pandas write row names there, which a model must not take for a predictor.
            is_row_names = at == 0 and column.dtype.kind != "f" and pd.Index(column).is_unique
            name = "row_name" if is_row_names else f"column{at + 1}"
            while name in header:
                name += "_"
        names[at] = name
    return names
