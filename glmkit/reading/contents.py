"""What the reader is asked for, and what it gives back."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from glmkit.labels import as_number, speller
from glmkit.messages import Message, say
from glmkit.reading.delimited import Records

MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "NULL", "null", "<NA>")
# Missing values in the UCI repository and in Stata. Among labels they could be labels.
PLACEHOLDERS = ("?", ".", *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"))


@dataclass(frozen=True)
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

    @property
    def markers(self) -> set[str]:
        """The cells that are missing in any column."""
        return {"", *set(MISSING).difference(self.literal), *self.missing}

    @property
    def placeholders(self) -> set[str]:
        """The cells that are missing unless they stand among labels."""
        return set(PLACEHOLDERS).difference(self.literal)

    @property
    def missing_numbers(self) -> list[float]:
        """The markers that are numbers, so that -99 also stands for -99.0."""
        return [x for x in map(as_number, self.missing) if not np.isnan(x)]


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
        """The remarks in one line, which is empty if there are none."""
        return noted(self.name, self.remarks)


def noted(name: str, remarks: Sequence[str]) -> Message:
    """Put the remarks on a file in one line.

    Args:
        name: What to call the file.
        remarks: What was unusual in it.

    Returns:
        The line, which is empty if there are no remarks.
    """
    parts = [part for remark in remarks for part in ("; ", remark)][1:]
    return say("Read {}: {}.", name, Message(*parts)) if parts else Message()


def places(wanted: Collection[str], names: Iterable[object]) -> set[int]:
    """Find columns by name.

    Args:
        wanted: Names as typed. One in another letter case counts if only one column fits it.
        names: The names of all the columns.

    Returns:
        The positions of those that were found.
    """
    exact = {str(name): at for at, name in enumerate(names)}
    found = map(speller(exact), map(str, wanted)) if wanted else ()
    return {exact[name] for name in found if name in exact}
