"""What the reader is asked for, and what it gives back."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Integral

import numpy as np
import pandas as pd

from glmkit.errors import GlmkitError
from glmkit.labels import as_number, speller
from glmkit.messages import Message, option, say
from glmkit.reading.records import Records

MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "NULL", "null", "<NA>")
# Missing values in the UCI repository and in Stata. Among labels they could be labels.
PLACEHOLDERS = ("?", ".", *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"))
Rows = dict[int, list[object]]  # A sheet's cells, by the number of their row from 1.


@dataclass
class Options:
    """The arguments of `read`."""

    encoding: str | None = None
    sep: str | None = None
    decimal: str | None = None
    sheet: str | int | None = None
    header: int | None = None
    names: Sequence[str] | None = None
    skip: Collection[int] = ()
    missing: Collection[str] = ()
    literal: Collection[str] = ()
    text: Collection[str] = ()

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            given = option("decimal", self.decimal)
            raise GlmkitError(say("{} is no decimal mark. Give '.' or ','.", given))
        if isinstance(self.names, str):
            raise GlmkitError(say("{names=} takes a list, with a name for each column."))
        if isinstance(self.skip, int):
            raise GlmkitError(
                say("{skip=} takes a list of rows, not a count."),
                say("For row {} alone give {},", self.skip, option("skip", [self.skip])),
                say("and to start below it give {}.", option("header", self.skip + 1)),
            )
        if self.header is not None and not (isinstance(self.header, Integral) and self.header >= 1):
            raise GlmkitError(
                f"header is {self.header!r}. Give the row of the names, counted from 1,",
                say("or for a file with no header give {names=}."),
            )
        self.names, self.skip = None if self.names is None else list(self.names), list(self.skip)
        self.missing, self.literal, self.text = (
            list(map(str, [value] if isinstance(value, str | int | float) else value))
            for value in (self.missing, self.literal, self.text)
        )
        self.markers = {"", *set(MISSING).difference(self.literal), *self.missing}
        self.placeholders = set(PLACEHOLDERS).difference(self.literal)
        # So that -99 also stands for -99.0.
        self.missing_numbers = [x for x in map(as_number, self.missing) if not np.isnan(x)]


@dataclass(frozen=True)
class Dialect:
    """How a file was written. `format` is "text", "workbook", or a name such as "Stata"."""

    format: str = "text"
    encoding: str = "utf-8"
    sep: str = ","
    decimal: str = "."
    sheet: str | None = None
    sep_line: bool = False  # Whether it starts with Excel's `sep=;`.


@dataclass(frozen=True, eq=False)
class Reading:
    """A file's table, and what a caller needs to speak of the file or to write it back."""

    frame: pd.DataFrame
    rows: np.ndarray  # The file's own number, from 1, for each row of the frame.
    dialect: Dialect
    header: list[str]  # The frame's names as they were written, which may be empty.
    cells: Callable[[], pd.DataFrame]  # Its rows and columns as they were written.
    remarks: list[str] = field(default_factory=list)  # All that was unusual.
    records: Records | None = None  # Whole rows, if each holds just the frame's columns.
    name: str = "the input"

    @property
    def note(self) -> Message:
        return noted(self.name, self.remarks)


@dataclass(frozen=True)
class Sheet:
    """One sheet of any workbook. Nothing is read from it until one of its functions is called."""

    title: str
    is_visible: bool
    values: Callable[[], Iterable[list[object]]]  # Each row from A1, with None for an empty cell.
    merged_down: Callable[[], Iterable[tuple[int, int, int]]]  # Column, first row and last row.
    # Refuses or mends the rows by what else the file says of them, and gives remarks on that.
    review: Callable[[Rows], list[str]] = lambda rows: []


def noted(name: str, remarks: Sequence[str]) -> Message:
    """The remarks on a file in one line."""
    parts = [part for remark in remarks for part in ("; ", remark)][1:]
    return say("Read {}: {}.", name, Message(*parts)) if parts else Message()


def places(wanted: Collection[str], names: Iterable[object]) -> set[int]:
    """The positions of the wanted names. Letter case matters only if it tells two apart."""
    exact = {str(name): at for at, name in enumerate(names)}
    found = map(speller(exact), map(str, wanted)) if wanted else ()
    return {exact[name] for name in found if name in exact}


def cell_name(row: int | str, column: int) -> str:
    """Such as B2."""
    from openpyxl.utils import get_column_letter

    return f"{get_column_letter(column)}{row}"
