"""From a path or a stream to bytes, and from any encoding to UTF-8."""

import codecs
import gzip
import os
import re
import zlib
from pathlib import Path
from typing import BinaryIO

import numpy as np

from glmkit.errors import GlmkitError

Source = str | os.PathLike[str] | BinaryIO

_NOT_TEXT = (
    "is not text, or is UTF-16 with no byte-order mark. "
    "Save it as CSV or xlsx, or give encoding='utf-16-le'."
)


# A run of letters with a byte beyond ASCII. The second byte of a cp932 pair may be as low as @.
_FOREIGN_WORD = re.compile(rb"(?<![@-\xff])[@-\x7f]*+[\x80-\xff][@-\xff]*+(?=.)", re.DOTALL)
_SAMPLE_BYTES = 1 << 17


def load_bytes(source: Source) -> memoryview:
    """The content of a file, unpacked if it is gzip."""
    try:
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            # NumPy's large memory pages fill several times faster, but it cannot read a pipe.
            data = np.fromfile(path, np.uint8).data if path.is_file() else path.read_bytes()
        else:
            data = source.read()
        if isinstance(data, str):
            raise GlmkitError("The file is open as text. Open it with mode 'rb', or give its path.")
        return memoryview(gzip.decompress(bytes(data)) if data[:2] == b"\x1f\x8b" else data)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise GlmkitError(f"The gzip file is damaged ({error}). Get a new copy.") from None
    except OSError as error:
        raise GlmkitError(f"{error.strerror or error}. Check the path.") from None


def as_utf8(data: memoryview, encoding: str | None) -> tuple[memoryview, str]:
    """The text as UTF-8 with no byte-order mark, and the encoding that it came in."""
    if encoding is None and _is_ascii(data):
        return data, "utf-8"
    encoding = encoding or _detect(data)
    try:
        name, decoded = codecs.lookup(encoding).name, str(data, encoding)
        data = data if name == "utf-8" else memoryview(decoded.encode())
    except LookupError:
        raise GlmkitError(f"There is no encoding {encoding!r}. Try 'cp1252'.") from None
    except UnicodeError as error:
        row = row_at(data, getattr(error, "start", 0))
        raise GlmkitError(
            f"Row {row} is not {encoding} text. Give the file's encoding with encoding=."
        ) from None
    if "\0" in decoded:
        row = row_at(data, bytes(data).index(0))
        raise GlmkitError(f"Row {row} holds a NUL byte, so the file {_NOT_TEXT}")
    if not decoded.startswith("\ufeff"):
        return data, name
    # These codecs write the mark again, which a spreadsheet needs to know the encoding.
    name = "utf-8-sig" if name == "utf-8" else name.removesuffix("-le").removesuffix("-be")
    return data[len(codecs.BOM_UTF8) :], name


def row_at(data: memoryview, offset: int) -> int:
    return len((bytes(data[:offset]) + b".").splitlines())


def foreign_words(data: memoryview) -> list[bytes]:
    """The first distinct words that are not ASCII."""
    steps = range(0, len(data), _SAMPLE_BYTES)
    start = next((at for at in steps if not _is_ascii(data[at : at + _SAMPLE_BYTES])), 0)
    stop = start + 2 * _SAMPLE_BYTES
    # Unless the file ends there, the last word may be cut in two, and the pattern leaves it.
    sample = bytes(data[max(0, start - 30) : stop]) + b"\n" * (stop >= len(data))
    return list(dict.fromkeys(_FOREIGN_WORD.findall(sample)))


def _is_ascii(data: memoryview) -> bool:
    return bool(np.frombuffer(data, np.int8).min(initial=1) > 0)


def _detect(data: memoryview) -> str:
    import chardet

    # chardet knows prose. Digits and repeated labels would drown the few words that a table has.
    found = chardet.detect(
        b"".join(word + b" " for word in foreign_words(data)),
        include_encodings=["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp932"],
        compat_names=False,
    )["encoding"]
    if found is None:
        raise GlmkitError(f"The file {_NOT_TEXT}")
    return found
