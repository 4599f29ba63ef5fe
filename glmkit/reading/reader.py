"""The one reader, for Python and for the command line."""

import os
import re
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from glmkit.errors import GlmkitError, GlmkitWarning
from glmkit.messages import Code, say
from glmkit.reading import parquet, r_data, readstat, sheets
from glmkit.reading.contents import Options, Reading, places
from glmkit.reading.dialect import read_text
from glmkit.reading.unpacking import Source, load_bytes


class _Format(NamedTuple):
    name: str
    signature: bytes  # A pattern for the first bytes of such a file.
    read: Callable[[bytes, Options], Reading]
    options: tuple[str, ...] = ()  # Those that apply to it, besides missing= and text=.


_LAYOUT = ("decimal", "header", "names", "skip", "literal")
_R = rb"RD[XAB][23]\r?\n[XAB]|X\n\0\0\0|B\n.\0\0\0|A\r?\n[23](\r?\n\d{6}){2}\r?\n"
_FORMATS = (
    _Format("workbook", rb"PK\x03\x04|\xd0\xcf\x11\xe0", sheets.read, ("sheet", *_LAYOUT)),
    _Format("Parquet", rb"PAR1\x15", parquet.read),
    _Format("Stata", rb"<stata_dta>|[h-s][\x01\x02]\x01", readstat.read_stata, ("encoding",)),
    _Format("SPSS", rb"\$FL[23]@", readstat.read_spss, ("encoding",)),
    _Format("SAS", rb"\0{12}\xc2\xea\x81\x60", readstat.read_sas, ("encoding",)),
    _Format("SAS", rb"HEADER RECORD\*{7}LIB", readstat.read_sas_transport, ("encoding",)),
    _Format("R", _R, r_data.read, ("encoding",)),
    _Format("text", rb"", read_text, ("encoding", "sep", *_LAYOUT)),
)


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
    r"""Read delimited text, a workbook, Parquet, or a file of Stata, SPSS, SAS or R.

    Whatever was unusual is told in one `GlmkitWarning`. A file that could be read in two ways
    raises a `GlmkitError` that names the row and the remedy.

    Args:
        path: A path or a binary file object. The content decides the format, not the suffix.
        encoding: The encoding of the file's text, in place of the one that is found.
        sep: The character between cells. `" "` means any white space.
        decimal: The decimal mark, `"."` or `","`.
        sheet: A sheet's name, or its number from 1. By default, the first that holds a table.
        header: The row that holds the names, counted from 1 as in the file.
        names: Names for a file with no header; with `header`, they replace the file's.
        skip: A list of rows to leave out, counted from 1 as in the file.
        missing: Cells that mean "missing", besides empty ones and the usual markers such as NA.
        literal: Usual markers that are labels here, as NA is for Namibia.
        text: Columns to keep as text, whatever they hold.

    Returns:
        The table. If the file has variable labels, `attrs["labels"]` holds them by column name.

    Example:
        >>> import io
        >>> read(io.BytesIO(b"plot,yield\n007,1.5\n012,NA\n")).to_dict("list")
        {'plot': ['007', '012'], 'yield': [1.5, nan]}
    """
    options = Options(encoding, sep, decimal, sheet, header, names, skip, missing, literal, text)
    reading = read_file(path, **asdict(options))
    if absent := [name for name in options.text if not places([name], reading.frame)]:
        names = [*reading.frame]
        raise GlmkitError(say("{text=} names {}, but the columns are {}.", repr(absent[0]), names))
    if reading.note:
        warnings.warn(GlmkitWarning(reading.note), stacklevel=2)
    return reading.frame


def read_file(path: Source, **given: Any) -> Reading:
    """As `read`, but with no warning. Names in `text` that the file lacks are passed over."""
    options = Options(**given)
    name = os.fspath(path) if isinstance(path, str | os.PathLike) else "the input"
    try:
        data = load_bytes(path)
        kind = next(kind for kind in _FORMATS if re.match(kind.signature, data))
        for key, value in asdict(options).items():
            if value not in (None, []) and key not in ("missing", "text", *kind.options):
                unsuited = say("{} does not apply to {} files.", Code(f"{key}="), kind.name)
                raise GlmkitError(unsuited, "Leave it out.")
        return replace(kind.read(data, options), name=name)
    except GlmkitError as error:
        raise GlmkitError(f"Cannot read {name}.", error.message) from error.__cause__
    except (MemoryError, pa.ArrowException) as error:
        # Arrow raises its base class when there is no room to start a thread.
        if not isinstance(error, MemoryError) and type(error) is not pa.ArrowException:
            raise
    # Raised inside the handler, the error would keep alive all that was read.
    raise GlmkitError(f"Cannot read {name}. It does not fit in memory. Split it into parts.")
