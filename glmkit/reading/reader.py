"""The one reader, for Python and for the command line."""

import io
import os
import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from glmkit.errors import GlmkitError, GlmkitWarning
from glmkit.reading.dialect import SEPARATORS, Dialect, declares_sep, separated
from glmkit.reading.source import Source, as_utf8, distinct_words, load_bytes, recoded
from glmkit.reading.table import Options, Reading, places, read_table
from glmkit.reading.workbook import sheet_as_csv

MISSING = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "NULL", "null", "<NA>")

_OLD_OR_LOCKED_WORKBOOK = b"\xd0\xcf\x11\xe0"


def read(
    path: Source,
    *,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    names: Sequence[str] | None = None,
    skip: Collection[int] = (),
    missing: Collection[str] = (),
    literal: Collection[str] = (),
    text: Collection[str] = (),
) -> pd.DataFrame:
    """Read delimited text, gzip, xlsx or Parquet from a path or a binary file object.

    Anything other than plain UTF-8 with commas is told in one `GlmkitWarning`. A file that
    could be read in two ways raises a `GlmkitError` that names the row and the remedy.

    Args:
        encoding, sep, decimal: Override what is found. `sep=" "` means any white space.
        sheet: A sheet's name, or its number from 1. By default, the first that holds a table.
        header: The row that holds the names, counted from 1 as in the file.
        names: Names for a file with no header; with `header`, they replace the file's.
        skip: A list of rows to leave out, counted from 1 as in the file.
        missing: Cells that mean "missing", besides empty ones and the usual markers such as NA.
        literal: Usual markers that are labels here, as NA is for Namibia.
        text: Columns to keep as text, whatever they hold.
    """
    reading = read_file(
        path,
        encoding=encoding,
        sep=sep,
        decimal=decimal,
        sheet=sheet,
        header=header,
        names=names,
        skip=skip,
        missing=missing,
        literal=literal,
        text=text,
    )
    if absent := [name for name in _listed(text) if not places([name], reading.frame)]:
        raise GlmkitError(f"text= names {absent[0]!r}, but the columns are {[*reading.frame]}.")
    if reading.note:
        warnings.warn(reading.note, GlmkitWarning, stacklevel=2)
    return reading.frame


def read_file(
    path: Source,
    *,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    names: Sequence[str] | None = None,
    skip: Collection[int] = (),
    missing: Collection[str] = (),
    literal: Collection[str] = (),
    text: Collection[str] = (),
) -> Reading:
    """As `read`, but the note is returned, with row numbers, dialect and cell text.

    Names in `text` that the file lacks are passed over, for the model to report.
    """
    if decimal not in (None, ".", ","):
        raise GlmkitError(f"decimal={decimal!r} is no decimal mark. Give '.' or ','.")
    if isinstance(names, str):
        raise GlmkitError("names= takes a list, with a name for each column.")
    if isinstance(skip, int):
        raise GlmkitError(
            f"skip= takes a list of rows, not a count. For row {skip} alone give skip=[{skip}], "
            f"and to start below it give header={skip + 1}."
        )
    if header is not None and not (isinstance(header, Integral) and header >= 1):
        raise GlmkitError(
            f"header is {header!r}. Give the row of the names, counted from 1, or for a file "
            "with no header give names=."
        )
    markers = {"", *set(MISSING).difference(_listed(literal)), *map(str, _listed(missing))}
    options = Options(decimal, header, names, list(skip), markers, _listed(text))
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else "the input"
    try:
        reading = _read_bytes(load_bytes(path), encoding, sep, sheet, options)
        return replace(reading, note=reading.note and f"Read {name}: {reading.note}.")
    except GlmkitError as error:
        cause = str(error)
    # Raised out here, it holds no frames that would keep the file mapped while the user mends it.
    raise GlmkitError(f"Cannot read {name}. {cause}")


def _listed(value: Collection | int) -> list:
    return [value] if isinstance(value, str | int) else list(value)


def _read_bytes(
    data: memoryview,
    encoding: str | None,
    sep: str | None,
    sheet: str | int | None,
    options: Options,
) -> Reading:
    start = bytes(data[:8])
    if start.startswith(_OLD_OR_LOCKED_WORKBOOK):
        raise GlmkitError("It is an xls workbook, or has a password. Save it as xlsx or CSV.")
    if start.startswith(b"PK\x03\x04"):
        _refuse("xlsx", encoding=encoding, sep=sep)
        text, title, notes = sheet_as_csv(bytes(data), sheet, options.decimal)
        return read_table(memoryview(text), Dialect("xlsx", sheet=title), notes, options)
    if start.startswith(b"PAR1\x15"):
        unsuited: dict[str, object] = {
            "header": options.header,
            "names": options.names,
            "skip": options.skip or None,
        }
        unsuited["missing"] = set(options.missing) ^ {"", *MISSING} or None
        _refuse(
            "Parquet", encoding=encoding, sep=sep, decimal=options.decimal, sheet=sheet, **unsuited
        )
        return _read_parquet(data, options)
    _refuse("text", sheet=sheet)
    data, encoding = as_utf8(data, encoding)
    notes = []
    if not encoding.startswith("utf-8"):
        # A word as it was read lets the user see at a glance that the encoding is right.
        words = b" ".join(distinct_words(data)).decode()
        word = re.search(r"[A-Za-z]{0,20}[^\0-\x7f][^\0-@\[-`{-\x7f]{0,20}", words)
        notes.append(encoding + (f" (as in {word[0]!r})" if word else ""))
    cells, sep = separated(data, sep)
    if sep != ",":
        notes.append(f"separated by {SEPARATORS.get(sep, repr(sep))}")
    dialect = Dialect("text", encoding, sep, sep_line=declares_sep(data))
    try:
        return read_table(cells, dialect, notes, options)
    except UnicodeDecodeError:
        recoded(data, "utf-8")  # It names the row.
        raise


def _refuse(kind: str, **options: object) -> None:
    for option, value in options.items():
        if value is not None:
            raise GlmkitError(f"{option}= does not apply to {kind} files. Leave it out.")


def _read_parquet(data: memoryview, options: Options) -> Reading:
    try:
        frame = pd.read_parquet(io.BytesIO(data))
    except ImportError:
        raise GlmkitError("Parquet needs pyarrow: pip install pyarrow.") from None
    except (ValueError, OSError) as error:
        raise GlmkitError(f"The Parquet file is damaged ({error}). Get a new copy.") from None
    is_data = any(name is not None and name not in frame for name in frame.index.names)
    frame = frame.reset_index(drop=not is_data)
    stored = frame.copy(deep=False)

    def cells() -> pd.DataFrame:
        return stored.convert_dtypes().astype("str").fillna("")

    for name in frame.columns[sorted(places(options.text, frame))]:
        frame[name] = frame[name].convert_dtypes().astype("str")
    rows, header = np.arange(1, len(frame) + 1), list(map(str, frame.columns))
    return Reading(frame, rows, "", Dialect("parquet"), header, cells)
