"""Which records are the header and the data, among titles, units and ragged rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from glmkit.errors import GlmkitError
from glmkit.messages import option, say
from glmkit.reading.contents import Options
from glmkit.reading.dates import looks_like_date
from glmkit.reading.delimited import Records, blank_rows
from glmkit.reading.numerals import is_numeral

_HEAD_RECORDS = 100
_HEAD_CELLS = 20_000
_UNIT = re.compile(
    r"[(\[（].*[)\]）]|[-%$€£¥]|°[CF]?|units?|years?|days?|min|[kcmµμnd]?[gmlLs]|mmHg"
    r"|[a-zµμ]{1,4}/[a-zL]{1,3}[2²]?"
)
_REMARK = re.compile(r"[#*] |[©※]|(sources?|notes?|quelle|出典|資料|注) ?[:：]", re.IGNORECASE)


@dataclass(frozen=True)
class _Shape:
    """What the lower half of the first rows, which is surely data, says of the columns."""

    used: set[int]
    typed: set[int]  # Columns of numbers, dates or TRUE and FALSE.
    missing: Collection[str]

    def filled(self, row: list[str]) -> set[int]:
        return {column for column, cell in enumerate(row) if cell} & self.used

    def values(self, row: list[str]) -> list[str]:
        return [cell for cell in self._typed_cells(row) if _is_value(cell)]

    def words(self, row: list[str]) -> list[str]:
        """Text where a value is due: the sign of a header."""
        return [cell for cell in self._typed_cells(row) if not _is_value(cell)]

    def _typed_cells(self, row: list[str]) -> list[str]:
        return [
            cell for at, cell in enumerate(row) if at in self.typed and cell not in self.missing
        ]


def find_outline(records: Records, options: Options) -> tuple[list[str], Records, list[str]]:
    """The names, of which some may be empty; the records that hold data; and what was left out."""
    header, names, skip = options.header, options.names, options.skip
    body = records[np.searchsorted(records.rows, header or 0) :]
    if skip:
        body = body[~np.isin(body.rows, list(skip))]
    if header is not None and header not in body.rows[:1]:
        raise GlmkitError(say("Row {} is empty. Give {header=} the row of the names.", header))
    if not len(body):
        raise GlmkitError("The file is empty. Export it again.")
    count = np.clip(_HEAD_CELLS // body.widths[:_HEAD_RECORDS].max(), 20, _HEAD_RECORDS)
    rows = body.rows[:count].tolist()
    head = [body.cells(record) for record in range(len(rows))]
    shape = _shape(head[len(head) // 2 :], options.markers | options.placeholders)
    notes, first = [], 0
    if names is None and _has_row_names(body, head, shape):
        head[0] = ["", *head[0]]
        notes.append(f"the header in row {rows[0]} is one name short, so rows have names")
    if names is None or header is not None:
        at = 0 if header else _find_header(head, rows, shape)
        names, first = head[at] if names is None else names, at + 1
        if at:
            notes.append(f"header in row {rows[at]}, with the text above it left out")
        if first < len(head) and _is_units(head[first], shape):
            notes.append(f"units in row {rows[first]} left out")
            first += 1
        if header is None:
            _refuse_second_header(head[first:], rows[first:], rows[at], shape)
    elif shape.words(head[0]) and not shape.values(head[0]):
        raise GlmkitError(
            f"Row {rows[0]} ({_shown(head[0])}) is not data.",
            say("To replace its names with yours, add {}.", option("header", rows[0])),
        )
    if first == len(body):
        raise GlmkitError(f"There are no data below the header in row {rows[-1]}. Check the file.")
    labels = [unicodedata.normalize("NFC", " ".join(str(name).splitlines())) for name in names]
    _refuse_duplicates(labels, f"Row {rows[first - 1]}" if first else say("{names=}"))
    stop, named = len(body), sum(map(bool, labels))
    while stop > first + 1 and _is_footer(body.cells(stop - 1), named, shape):
        stop -= 1
    if stop < len(body):
        row, cells = body.rows[stop], body.cells(stop)
        notes.append(f"footer from row {row} ({_shown(cells[:1])}) left out")
    _refuse_ragged(body[first:stop], labels)
    return labels, body[first:stop], notes


def _is_value(cell: str) -> bool:
    return is_numeral(cell) or cell.lower() in ("true", "false") or looks_like_date(cell)


def _shown(row: list[str]) -> str:
    return ", ".join(repr(cell[:30]) for cell in row[:4]) + (", …" if len(row) > 4 else "")


def _shape(rows: list[list[str]], missing: Collection[str]) -> _Shape:
    used, typed = set(), set()
    for column, cells in enumerate(zip_longest(*rows, fillvalue="")):
        present = [cell for cell in cells if cell not in missing]
        if sum(map(bool, cells)) * 2 >= len(cells):
            used.add(column)
        if sum(map(_is_value, present)) * 2 > len(present):
            typed.add(column)
    return _Shape(used, typed, missing)


def _find_header(head: list[list[str]], rows: list[int], shape: _Shape) -> int:
    """The first row to name every column; failing that, the fullest row of names above the data."""
    best, most = None, len(shape.used) / 2 - 0.5
    for at, row in enumerate(head):
        filled = shape.filled(row)
        # A column of row labels often has no name.
        is_full = filled >= shape.used - {0} and bool(filled or not shape.used)
        if not shape.values(row) or shape.words(row) or _has_numbered_names(head[at:], shape):
            if is_full and (shape.words(row) or best is None or shape.values(row)):
                return at
            if len(filled) > most:
                if best is not None and not shape.words(row) and not _may_follow(head, best, at):
                    return best
                best, most = at, len(filled)
        elif is_full or len(filled) > 2:  # Two cells may yet be a detail such as "Rows, 120".
            break
    else:
        at = 0
    if best is None:
        raise GlmkitError(
            f"There is no header: row {rows[at]} ({_shown(head[at])}) looks like data.",
            say("Name the columns with {names=},"),
            say("or give {} if these are the names.", option("header", rows[at])),
        )
    return best


def _may_follow(head: list[list[str]], earlier: int, at: int) -> bool:
    """Whether a row of labels alone could be the header, below an earlier row with gaps.

    Titles stop short of the last column, and names do not come again in their columns.
    """
    row = head[at]
    below = {pair for other in head[at + 1 :] for pair in enumerate(other) if pair[1]}
    last = max(column for column, cell in enumerate(row) if cell)
    return not any(head[earlier][last:]) and below.isdisjoint(enumerate(row))


def _has_row_names(body: Records, head: list[list[str]], shape: _Shape) -> bool:
    """Whether R's `write.table` wrote the file: each row starts with a name of its own."""
    names, *below = head
    # Between bare commas or spaces, the extra cell may be half of a number or of a label.
    is_delimited = body.sep == "\t" or body.line(-1).startswith('"')
    return (
        is_delimited
        and all(names)
        and {len(row) for row in below} == {len(names) + 1}
        and any(row[-1] for row in below)
        and len({row[0] for row in below}) == len(below)
        and bool(shape.values(below[0]))
        and not shape.words(below[0])
        and not any(map(_is_value, names))
    )


def _is_footer(row: list[str], named: int, shape: _Shape) -> bool:
    """A remark alone in its row. In a full row, mere words may be a label with no values."""
    if named < 2 or any(row[1:]) or _is_value(row[0]):
        return False
    is_no_label = len(row) < named or 0 in shape.typed
    return bool(_REMARK.match(row[0])) or (is_no_label and " " in row[0])


def _has_numbered_names(head: list[list[str]], shape: _Shape) -> bool:
    """Whether the first row is like `country, 2020, 2021` or `item, 1, 2, 3`."""
    row, below = head[0], head[1:]
    values = shape.values(row)
    labels = {(at, row[at]) for at in shape.filled(row) - shape.typed}
    if not labels or not all(re.fullmatch("[0-9]{1,4}", value) for value in values):
        return False
    if any(pair in labels for other in below for pair in enumerate(other)):
        return False
    if all(map(_is_year, values)):
        return not any(all(map(_is_year, shape.values(other) or [""])) for other in below[:2])
    return len(values) > 2 and set(np.diff([int(value) for value in values])) == {1}


def _is_year(cell: str) -> bool:
    return bool(re.fullmatch("(18|19|20)[0-9][0-9]", cell))


def _is_units(row: list[str], shape: _Shape) -> bool:
    is_all_units = all(_UNIT.fullmatch(cell) for cell in row if cell)
    return is_all_units and bool(shape.words(row))


def _refuse_second_header(
    head: list[list[str]], rows: list[int], header: int, shape: _Shape
) -> None:
    for at, row in enumerate(head):
        # One word alone, or the same word throughout, is a stray cell for the model to name.
        if len(set(shape.words(row))) > 1 and not shape.values(row) and at < len(head) / 2:
            raise GlmkitError(
                f"Row {rows[at]} ({_shown(row)}) holds text where numbers are due, like units or "
                f"a second header after row {header}.",
                say("Leave it out with {},", option("skip", [rows[at]])),
                say("or take the names from it with {}.", option("header", rows[at])),
            )
        if shape.values(row):
            return


def _refuse_duplicates(names: list[str], place: str) -> None:
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            columns = " and ".join(str(at) for at, each in enumerate(names, 1) if each == name)
            raise GlmkitError(
                place + f" has the duplicate name {name!r}, for columns {columns}.",
                say("Rename one, or give the row of the header with {header=},"),
                say("or {names=} if there is none."),
            )


def _refuse_ragged(records: Records, names: list[str]) -> None:
    """Cells past the last name may be absent or empty; any other misfit could shift a value."""
    named = max((at for at, name in enumerate(names, 1) if name), default=0)
    is_long = records.widths > len(names)
    if (is_long & (records.places >= 0)).any():  # Most rows are, so look at whole columns.
        spare = records.table.columns[len(names) :]
        is_long &= (records.places < 0) | ~blank_rows(spare)[records.places]
    misfits = records[is_long | (records.widths < named)]
    for record, row in enumerate(misfits.rows.tolist()):
        cells = misfits.cells(record)
        if len(cells) < named or any(cells[len(names) :]):
            raise GlmkitError(
                f"Row {row} ({_shown(cells)}) has {len(cells)} cells where the header has "
                f"{len(names)}.",
                say("Mend the ragged row, leave it out with {},", option("skip", [row])),
                say("or give {sep=} if {} is not the separator.", repr(records.sep)),
            )
