"""Which records are the header and the data, among titles, units, footers and ragged rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from itertools import takewhile, zip_longest
from typing import NamedTuple

import numpy as np

from glmkit.errors import GlmkitError
from glmkit.messages import option, say
from glmkit.reading.contents import Options
from glmkit.reading.dates import DATE_OR_DURATION
from glmkit.reading.numbers import is_number
from glmkit.reading.records import Records

_HEAD_RECORDS, _HEAD_CELLS = 100, 20_000
_UNIT = re.compile(
    r"[(\[（].*[)\]）]|[-%$€£¥]|°[CF]?|units?|years?|days?|min|[kcmµμnd]?[gmlLs]|mmHg"
    r"|[a-zµμ]{1,4}/[a-zL]{1,3}[2²]?"
)
_REMARK = re.compile(r"[#*] |[©※]|(sources?|notes?|quelle|出典|資料|注) ?[:：]", re.IGNORECASE)
_YEAR = re.compile("(18|19|20)[0-9][0-9]")


class _Row(NamedTuple):
    """One of the first rows, set against the columns of the data."""

    number: int
    cells: list[str]
    filled: set[int]  # Among the columns that are in use.
    values: list[str]  # Numbers, dates and truth values, in the columns that hold such.
    words: list[str]  # Text in those columns, which is the sign of a header.


def find_outline(records: Records, options: Options) -> tuple[list[str], Records, list[str]]:
    """The names, of which some may be empty; the records that hold data; and what was left out."""
    header, names = options.header, options.names
    body = records[np.searchsorted(records.rows, header or 0) :]
    body = body[~np.isin(body.rows, list(options.skip))] if options.skip else body
    if header is not None and header not in body.rows[:1]:
        raise GlmkitError(say("Row {} is empty. Give {header=} the row of the names.", header))
    if not len(body):
        raise GlmkitError("The file is empty. Export it again.")
    head, used, typed = _head(body, options.markers | options.placeholders)
    notes, first, top = [], 0, head[0]
    if names is None and _has_row_names(body, head):
        names, first = ["", *top.cells], 1
        notes.append(f"the header in row {top.number} is one name short, so rows have names")
    elif names is None or header:
        first = 1 if header else _find_header(head, used, typed) + 1
        top = head[first - 1]
        names = top.cells if names is None else names
        if first > 1:
            notes.append(f"header in row {top.number}, with the text above it left out")
        for row in head[first : first + 1]:
            if row.words and all(map(_UNIT.fullmatch, filter(None, row.cells))):
                notes.append(f"units in row {row.number} left out")
                first += 1
        if not header:
            _refuse_second_header(head[first : (first + len(head) + 1) // 2], top.number)
    elif top.words and not top.values:
        remedy = say("To replace its names with yours, add {}.", option("header", top.number))
        raise GlmkitError(f"Row {top.number} ({_shown(top.cells)}) is not data.", remedy)
    if first == len(body):
        raise GlmkitError(
            f"There are no data below the header in row {top.number}. Check the file."
        )
    names = [unicodedata.normalize("NFC", " ".join(str(name).splitlines())) for name in names]
    _refuse_duplicates(names, f"Row {top.number}" if first else say("{names=}"))
    stop, named = len(body), sum(map(bool, names))
    while stop > first + 1 and named > 1 and _is_footer(body.cells(stop - 1), named, 0 in typed):
        stop -= 1
    if stop < len(body):
        notes.append(f"footer from row {body.rows[stop]} ({_shown(body.cells(stop)[:1])}) left out")
    return names, body[first:stop], notes


def _head(body: Records, missing: Collection[str]) -> tuple[list[_Row], set[int], set[int]]:
    """The first rows, and which columns are used and hold values in their lower half: the data."""
    count = np.clip(_HEAD_CELLS // body[:_HEAD_RECORDS].widths().max(), 20, _HEAD_RECORDS)
    lines = list(map(body.cells, range(min(count, len(body)))))
    used, typed, head = set(), set(), []
    for at, column in enumerate(zip_longest(*lines[len(lines) // 2 :], fillvalue="")):
        present = [cell for cell in column if cell not in missing]
        if sum(map(bool, column)) * 2 >= len(column):
            used.add(at)
        if sum(map(_is_value, present)) * 2 > len(present):
            typed.add(at)
    for number, cells in zip(body.rows[:count].tolist(), lines, strict=True):
        row = _Row(number, cells, {at for at, cell in enumerate(cells) if cell} & used, [], [])
        for at, cell in enumerate(cells):
            if at in typed and cell not in missing:
                (row.values if _is_value(cell) else row.words).append(cell)
        head.append(row)
    return head, used, typed


def _is_value(cell: str) -> bool:
    return (
        is_number(cell)
        or cell.lower() in ("true", "false")
        or bool(DATE_OR_DURATION.fullmatch(cell))
    )


def _shown(cells: list[str]) -> str:
    return ", ".join(repr(cell[:30]) for cell in cells[:4]) + (", …" if len(cells) > 4 else "")


def _find_header(head: list[_Row], used: set[int], typed: set[int]) -> int:
    """The first row to name every column; failing that, the fullest row of names above the data."""
    best, most, data = None, len(used) / 2 - 0.5, head[0]
    for at, row in enumerate(head):
        # A column of row labels often has no name.
        is_full = row.filled >= used - {0} and bool(row.filled or not used)
        if row.values and not row.words and not _has_numbered_names(row, head[at + 1 :], typed):
            if is_full or len(row.filled) > 2:  # Two cells may yet be a detail: "Rows, 120".
                data = row
                break
        elif is_full and (row.words or row.values or best is None):
            return at
        elif len(row.filled) > most:
            # Titles stop short of the last column, and names do not come again in their columns.
            if best is not None and not row.words:
                last = max(column for column, cell in enumerate(row.cells) if cell)
                if any(head[best].cells[last:]) or _recurs(row, used, head[at + 1 :]):
                    break
            best, most = at, len(row.filled)
    if best is None:
        raise GlmkitError(
            f"There is no header: row {data.number} ({_shown(data.cells)}) looks like data.",
            say("Name the columns with {names=},"),
            say("or give {} if these are the names.", option("header", data.number)),
        )
    return best


def _recurs(row: _Row, columns: set[int], below: list[_Row]) -> bool:
    return any(
        row.cells[at] == other.cells[at]
        for other in below
        for at in columns & row.filled & other.filled
    )


def _has_numbered_names(row: _Row, below: list[_Row], typed: set[int]) -> bool:
    """Whether the row is like `country, 2020, 2021` or `item, 1, 2, 3`."""
    if not (labels := row.filled - typed) or _recurs(row, labels, below):
        return False
    if all(map(_YEAR.fullmatch, row.values)):
        return not any(all(map(_YEAR.fullmatch, other.values or [""])) for other in below[:2])
    counts = [int(value) for value in row.values if re.fullmatch("[0-9]{1,4}", value)]
    return len(counts) == len(row.values) > 2 and set(np.diff(counts)) == {1}


def _has_row_names(body: Records, head: list[_Row]) -> bool:
    """Whether R's `write.table` wrote the file: each row starts with a name of its own."""
    names, *below = (row.cells for row in head)
    return (
        # Between bare commas or spaces, the extra cell may be half of a number or of a label.
        (body.sep == "\t" or body.line(-1).startswith('"'))
        and all(name and not _is_value(name) for name in names)
        and {len(cells) for cells in below} == {len(names) + 1}
        and any(cells[-1] for cells in below)
        and len({cells[0] for cells in below}) == len(below)
        and bool(head[1].values and not head[1].words)
    )


def _is_footer(cells: list[str], named: int, is_value_due: bool) -> bool:
    """A remark alone in its row. In a full row, mere words may be a label with no values."""
    is_remark = _REMARK.match(cells[0]) or (
        " " in cells[0] and (len(cells) < named or is_value_due)
    )
    return bool(is_remark) and not any(cells[1:]) and not _is_value(cells[0])


def _refuse_second_header(below: list[_Row], header: int) -> None:
    for row in takewhile(lambda row: not row.values, below):
        # One word alone, or the same word throughout, is a stray cell for the model to name.
        if len(set(row.words)) > 1:
            raise GlmkitError(
                f"Row {row.number} ({_shown(row.cells)}) holds text where numbers are due, like "
                f"units or a second header after row {header}.",
                say("Leave it out with {},", option("skip", [row.number])),
                say("or take the names from it with {}.", option("header", row.number)),
            )


def _refuse_duplicates(names: list[str], place: str) -> None:
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        columns = " and ".join(str(at) for at, name in enumerate(names, 1) if name == twice[0])
        raise GlmkitError(
            place + f" has the duplicate name {twice[0]!r}, for columns {columns}. Rename one,",
            say("or give the row of the header with {header=}, or {names=} if there is none."),
        )


def evened(body: Records, names: list[str]) -> tuple[Records, int]:
    """The records at one width, and that width.

    Cells past the last name may be absent or empty; any other misfit could shift a value.
    """
    named = max((at for at, name in enumerate(names, 1) if name), default=0)
    trimmed = body.trimmed()
    filled = trimmed.widths()
    if len(ragged := body[(body.widths() < named) | (filled > len(names))]):
        row, cells = int(ragged.rows[0]), ragged.cells(0)
        raise GlmkitError(
            f"Row {row} ({_shown(cells)}) has {len(cells)} cells",
            f"where the header has {len(names)}.",
            say("Mend the ragged row, leave it out with {},", option("skip", [row])),
            say("or give {sep=} if {} is not the separator.", repr(body.sep)),
        )
    width = max(named, filled.max())
    return trimmed.padded(width - filled), width
