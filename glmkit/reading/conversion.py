"""A column of text as what it holds: numbers, dates, TRUE and FALSE, or labels."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glmkit.reading.dates import dates_from_numbers, dates_from_text, looks_like_date
from glmkit.reading.numbers import Conventions, numbers_from_text, plain_numbers
from glmkit.reading.numerals import is_numeral
from glmkit.wording import listed

_SAMPLE = 200
_FEW_LABELS = 200


def cleaned(cells: pa.ChunkedArray, markers: Collection[str]) -> pa.ChunkedArray:
    """The cells without the spaces around them, and null where they are markers."""
    if not (trimmed := pc.utf8_trim_whitespace(cells)).equals(cells):  # Else keep no second copy.
        cells = trimmed
    return _masked(cells, markers)


def _masked(cells: pa.ChunkedArray, markers: Collection[str]) -> pa.ChunkedArray:
    is_marker = pc.is_in(cells, pa.array(list(markers), cells.type))
    if not pc.any(is_marker).as_py():
        return cells
    # In older releases of Arrow, `if_else` garbles a slice of text.
    return cells.take(pa.array(np.arange(len(cells)), mask=is_marker.to_numpy()))


def as_text(cells: pa.ChunkedArray) -> pd.Series:
    """The cells as pandas holds text."""
    return pd.Series(cells, dtype="str")


def sampled(cells: pa.ChunkedArray) -> list[str]:
    """Some cells that are not null, from all over a column."""
    cells = cells.drop_null()
    chosen = np.zeros(len(cells), bool)
    chosen[:: len(cells) // _SAMPLE + 1] = True
    return cells.filter(pa.array(chosen)).to_numpy(zero_copy_only=False).tolist()


def is_mostly_numbers(cells: list[str]) -> bool:
    """Whether half or more of the cells are numbers, so that any others are strays."""
    return sum(n for cell, n in Counter(cells).items() if is_numeral(cell)) * 2 >= len(cells)


def typed(name: str, cells: pa.ChunkedArray, file: Conventions) -> tuple[pd.Series, list[str]]:
    """The column in its proper type, and what was done that the user should hear of."""
    column, notes = plain_numbers(cells, file.plain_mark), list[str]()
    if column is None:
        column, notes = _from_text(name, cells, file)
    if column.dtype.kind not in "if":
        return column, notes
    if file.options.missing_numbers:
        column = column.mask(column.isin(file.options.missing_numbers))
    dates, note = dates_from_numbers(name, column)
    return (column, notes) if dates is None else (dates, [*notes, note])


def _from_text(name: str, cells: pa.ChunkedArray, file: Conventions) -> tuple[pd.Series, list[str]]:
    values, notes = _masked(cells, file.options.placeholders), []
    if values.null_count > cells.null_count:
        found = cells.filter(values.is_null()).unique().drop_null().to_pylist()
        notes.append(f"{listed(found, 3)} read as missing")
        if (numbers := plain_numbers(values, file.plain_mark)) is not None:
            return numbers, notes
    sample = sampled(values)
    if {cell.lower() for cell in sample} <= {"true", "false"}:
        lower = as_text(values).str.lower()
        if lower.dropna().isin(["true", "false"]).all():
            truth = lower == "true"
            return (truth.astype("boolean").mask(lower.isna()) if lower.hasnans else truth), notes
    if is_mostly_numbers(sample):
        column, changes = numbers_from_text(name, values, file)
        return column, notes + changes
    if not looks_like_date(sample[0]):
        return as_text(cells), _near_twins(cells, file.rows)
    dates, note = dates_from_text(values, sample[0])
    told = [note] if note else []
    return (as_text(cells), told) if dates is None else (dates, notes + told)


def _near_twins(cells: pa.ChunkedArray, rows: np.ndarray) -> list[str]:
    """A label that is another with a full stop after it: likely a slip, but maybe a code."""
    if len(cells[: 10 * _FEW_LABELS].unique()) > _FEW_LABELS:
        return []
    known = cells.unique().drop_null()
    labels = known.to_pylist() if len(known) <= _FEW_LABELS else []
    twins = [label for label in labels if label.endswith((".", "。")) and label[:-1] in labels]
    return [
        f"{twin!r} (row {rows[pc.index(cells, twin).as_py()]}) and {twin[:-1]!r} kept as two labels"
        for twin in twins[:3]
    ]
