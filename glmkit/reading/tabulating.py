"""From the records of a text or a sheet to a typed frame: outline, then columns, then totals."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from glmkit.errors import GlmkitError
from glmkit.reading.columns import Column, shared_mark
from glmkit.reading.contents import Dialect, Options, Reading, cell_name, places
from glmkit.reading.numbers import DECIMAL_COMMAS, Conventions, plain_numbers
from glmkit.reading.outline import evened, find_outline
from glmkit.reading.records import Records
from glmkit.reading.totals import find_totals
from glmkit.wording import some


def tabulated(records: Records, dialect: Dialect, remarks: list[str], options: Options) -> Reading:
    """The table among the records, without the titles, totals and footers around it."""
    header, body, layout = find_outline(records, options)
    try:
        texts = body.columns(len(header), options.markers)
    except pa.ArrowInvalid:
        body, width = evened(body, header)
        texts = body.columns(width, options.markers)
    as_text = places(options.text, header)
    columns = [Column(cells, options, at in as_text) for at, cells in enumerate(texts)]
    file = Conventions(body.rows, dialect, options.decimal, shared_mark(columns, dialect.sep))
    kept, frame, notes = _typed(columns, header, file)
    if totals := find_totals(frame, [columns[at] for at in kept], body.rows):
        layout.append(f"totals in row {some(list(map(str, totals)), 3)} left out")
        # A total's label may have made text of a column of numbers or dates.
        is_data = ~np.isin(body.rows, totals)
        body, columns = body[is_data], [replace(x, cells=x.cells.filter(is_data)) for x in columns]
        kept, frame, notes = _typed(columns, header, replace(file, rows=body.rows))
    if (file.decimal or file.shared) == ",":
        notes[DECIMAL_COMMAS] = []
    told = [f"{note} in {some(where, 3)}" if where else note for note, where in notes.items()]
    width = len(columns)
    return Reading(
        frame,
        body.rows,
        replace(dialect, decimal="," if DECIMAL_COMMAS in notes else "."),
        [header[at] for at in kept],
        lambda: pd.DataFrame(dict(enumerate(body.columns(width))), dtype="str")[kept],
        remarks + layout + told,
        body if len(kept) == width else None,
    )


def _typed(
    columns: list[Column], header: list[str], file: Conventions
) -> tuple[list[int], pd.DataFrame, dict[str, list[str]]]:
    """The places of the columns kept, their frame, and each note with the names that it is on."""
    kept, arrays, notes = [], {}, defaultdict(list)
    for at, column in enumerate(columns):
        if header[at] or column.cells.null_count < len(column.cells):
            name = header[at] or _made_up_name(at, column, header, file)
            values, changes = column.typed(name, file)
            arrays[name] = values.array  # Given Series, pandas would align each with the rest.
            kept.append(at)
            for note in filter(None, changes):
                notes[note].append(repr(name))
    return kept, pd.DataFrame(arrays, copy=False), notes


def _made_up_name(at: int, column: Column, header: list[str], file: Conventions) -> str:
    cells = column.cells
    if not any(header[at:]) and cells.null_count * 2 > len(cells):
        row = file.rows[cells.is_valid().to_numpy().argmax()]
        place = f"Cell {cell_name(row, at + 1)}" if file.dialect.sheet else f"Row {row}"
        raise GlmkitError(
            f"{place} has a value in column {at + 1}, past the last name in the header.",
            "Clear it, or name the column.",
        )
    # R and pandas write row names there, which a model must not take for a predictor.
    is_row_names = at == 0 and len(cells.unique()) == len(cells)
    if is_row_names and (numbers := plain_numbers(cells, file.unproven or ".")) is not None:
        is_row_names = numbers.dtype.kind != "f"
    name = "row_name" if is_row_names else f"column{at + 1}"
    while name in header:
        name += "_"
    return name
