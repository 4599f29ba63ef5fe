"""From the records of a text or a sheet to a typed frame."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from glmkit.errors import GlmkitError
from glmkit.reading.contents import Dialect, Options, Reading, places
from glmkit.reading.conversion import as_text, cleaned, sampled, typed
from glmkit.reading.decoding import as_utf8, foreign_word
from glmkit.reading.delimited import Records, find_records
from glmkit.reading.dialect import SEPARATORS, declares_sep, separated
from glmkit.reading.numbers import DECIMAL_COMMAS, Conventions, plain_numbers
from glmkit.reading.numerals import shared_mark
from glmkit.reading.outline import find_outline
from glmkit.reading.totals import find_totals
from glmkit.reading.worksheet import cell_name
from glmkit.wording import some


def read_text(data: bytes, options: Options) -> Reading:
    """The table in delimited text."""
    data, encoding = as_utf8(data, options.encoding)
    remarks = []
    if not encoding.startswith("utf-8"):
        word = foreign_word(data)
        remarks.append(f"{encoding} (as in {word!r})" if word else encoding)
    cells, sep = separated(data, options.sep)
    if sep != ",":
        remarks.append(f"separated by {SEPARATORS.get(sep, repr(sep))}")
    dialect = Dialect("text", encoding, sep, sep_line=declares_sep(data))
    return tabulated(find_records(cells, sep), dialect, remarks, options)


def tabulated(records: Records, dialect: Dialect, remarks: list[str], options: Options) -> Reading:
    """The table among the records, without the titles, totals and footers around it."""
    header, body, layout = find_outline(records, options)
    remarks = remarks + layout
    width = min(len(header), body.widths.max())
    texts = [cleaned(cells, options.markers) for cells in body.columns(width)]
    kept_as_text = places(options.text, header)
    samples = (sampled(cells) for at, cells in enumerate(texts) if at not in kept_as_text)
    file = Conventions(body.rows, options, dialect, options.decimal or shared_mark(samples))
    reading = _typed_table(body, texts, header, file)
    if len(totals := body.rows[find_totals(reading.frame, body.rows)]):
        remarks.append(f"totals in row {some([str(row) for row in totals], 3)} left out")
        # A total's label may have made text of a column of numbers or dates.
        is_data = ~np.isin(body.rows, totals)
        body, texts = body[is_data], [cells.filter(is_data) for cells in texts]
        reading = _typed_table(body, texts, header, replace(file, rows=body.rows))
    return replace(reading, remarks=remarks + reading.remarks)


def _typed_table(
    body: Records, texts: list[pa.ChunkedArray], header: list[str], file: Conventions
) -> Reading:
    kept_as_text = places(file.options.text, header)
    columns, kept, remarks = {}, [], defaultdict(list)
    for at, cells in enumerate(texts):
        if name := header[at] or _made_up_name(at, cells, header, file):
            column, notes = (as_text(cells), []) if at in kept_as_text else typed(name, cells, file)
            columns[name] = column.array  # Given Series, pandas would align each with the rest.
            kept.append(at)
            for note in notes:
                remarks[note].append(repr(name))
    if file.mark == ",":
        remarks[DECIMAL_COMMAS] = []
    return Reading(
        pd.DataFrame(columns, copy=False),
        body.rows,
        replace(file.dialect, decimal="," if DECIMAL_COMMAS in remarks else "."),
        [header[at] for at in kept],
        lambda: pd.DataFrame(dict(enumerate(map(as_text, body.columns(len(texts))))))[kept],
        [f"{note} in {some(where, 3)}" if where else note for note, where in remarks.items()],
        body if (body.widths == len(kept)).all() else None,
    )


def _made_up_name(at: int, cells: pa.ChunkedArray, header: list[str], file: Conventions) -> str:
    """A name for a column that has none, by its role or place. An empty column gets none."""
    if cells.null_count == len(cells):
        return ""
    if not any(header[at:]) and cells.null_count * 2 > len(cells):
        row = file.rows[cells.is_valid().to_numpy().argmax()]
        place = f"Cell {cell_name(row, at + 1)}" if file.dialect.sheet else f"Row {row}"
        raise GlmkitError(
            f"{place} has a value in column {at + 1}, past the last name in the header. "
            "Clear it, or name the column."
        )
    # R and pandas write row names there, which a model must not take for a predictor.
    is_row_names = at == 0 and len(cells.unique()) == len(cells)
    if is_row_names and (numbers := plain_numbers(cells, file.plain_mark)) is not None:
        is_row_names = numbers.dtype.kind != "f"
    name = "row_name" if is_row_names else f"column{at + 1}"
    while name in header:
        name += "_"
    return name
