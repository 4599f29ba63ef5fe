"""From a path or a stream to bytes, and from any encoding to UTF-8."""

import codecs
import gzip
import mmap
import os
import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from glmkit.errors import GlmkitError
from glmkit.threads import spread

Source = str | os.PathLike[str] | BinaryIO


# The second byte of a cp932 pair may be as low as @. A word that a stretch cuts in two is left.
_WORD = re.compile(rb"[@-\xff]++(?=.)", re.DOTALL)
_BYTE_ORDER_MARKS = re.compile(b"(?:%b)+" % codecs.BOM_UTF8)
_STRETCH_BYTES, _STRETCHES = 1 << 15, 8
_PART_BYTES = 16 << 20  # for one thread to check at a time
# Mapping spares a copy, but Windows locks a mapped file, and a small one may be open in an editor.
_MAPPED_BYTES = 16 << 20
_OR_SAVE = "If the file is not text, save it as CSV or xlsx."


def load_bytes(source: Source) -> memoryview:
    """The content of a file, unpacked if it is gzip."""
    try:
        if isinstance(source, str | os.PathLike):
            data = _content(Path(source).expanduser())
        else:
            data = source.read()
        if isinstance(data, str):
            raise GlmkitError("The file is open as text. Open it with mode 'rb', or give its path.")
        return memoryview(gzip.decompress(bytes(data)) if data[:2] == b"\x1f\x8b" else data)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise GlmkitError(f"The gzip file is damaged ({error}). Get a new copy.") from None
    except OSError as error:
        raise GlmkitError(f"{error.strerror or error}. Check the path.") from None


def _content(path: Path) -> bytes | mmap.mmap:
    with path.open("rb") as file:
        if path.stat().st_size >= _MAPPED_BYTES:
            with suppress(OSError):  # Some file systems cannot map.
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return file.read()


def as_utf8(data: memoryview, encoding: str | None) -> tuple[memoryview, str]:
    """The text as UTF-8 with no byte-order mark, and the encoding that it came in.

    What is UTF-8 already is not decoded here, as its cells will be.
    """
    if encoding is None and _is_all_above_zero(data, np.int8):
        return data, "utf-8"
    encoding = encoding or _detect(data)
    try:
        name = codecs.lookup(encoding).name
        if name not in ("utf-8", "utf-8-sig"):
            data = recoded(data, encoding)
    except LookupError:
        raise GlmkitError(f"There is no encoding {encoding!r}. Try 'cp1252'.") from None
    if not _is_all_above_zero(data, np.uint8):
        row = row_at(data, bytes(recoded(data, "utf-8")).index(0))
        raise GlmkitError(
            f"Row {row} holds a NUL byte. For UTF-16 with no byte-order mark, give "
            f"encoding='utf-16-le'. {_OR_SAVE}"
        )
    if not (marks := _BYTE_ORDER_MARKS.match(data)):
        return data, name
    # These codecs write the mark again, which a spreadsheet needs to know the encoding.
    name = "utf-8-sig" if name == "utf-8" else name.removesuffix("-le").removesuffix("-be")
    return data[marks.end() :], name


def recoded(data: memoryview, encoding: str) -> memoryview:
    """The text as UTF-8, or an error that names the row."""
    try:
        return memoryview(str(data, encoding).encode())
    except UnicodeError as error:
        row = row_at(data, getattr(error, "start", 0))
        raise GlmkitError(
            f"Row {row} is not {encoding} text. Give its encoding with encoding=. {_OR_SAVE}"
        ) from None


def row_at(data: memoryview, offset: int) -> int:
    return len((bytes(data[:offset]) + b".").splitlines())


def distinct_words(data: memoryview) -> list[bytes]:
    """Those of some stretches that are not all ASCII, from the first to the last."""
    starts = np.arange(0, len(data), _STRETCH_BYTES)
    starts = starts[np.minimum.reduceat(np.frombuffer(data, np.int8), starts) < 0]
    words = []
    for at in np.linspace(0, len(starts) - 1, min(len(starts), _STRETCHES)).astype(int):
        start, stop = max(int(starts[at]) - 200, 0), int(starts[at]) + _STRETCH_BYTES + 200
        stretch = b"@" * bool(start) + data[start:stop] + b"\n" * (stop >= len(data))
        words += _WORD.findall(stretch)[bool(start) :]
    return list(dict.fromkeys(words))


def _is_all_above_zero(data: memoryview, kind: type[np.integer]) -> bool:
    """With no sign, whether the bytes are free of NUL; with one, whether they are ASCII too."""
    parts = np.array_split(np.frombuffer(data, kind), len(data) // _PART_BYTES + 1)
    return all(spread(lambda part: part.min(initial=1) > 0, parts))


def _detect(data: memoryview) -> str:
    import chardet

    # chardet knows prose, and digits and repeated labels would drown the few words of a table.
    # Offered cp932, it finds that in words such as Größe. So it is asked about Shift JIS.
    found = chardet.detect(
        b" " * (data[0] < 0x80) + b" ".join([*distinct_words(data), b""]),
        include_encodings=["utf-8", "utf-8-sig", "utf-16", "cp1252", "shift_jis_2004"],
        no_match_encoding="shift_jis_2004",
        compat_names=False,
    )["encoding"]
    return (found or "utf-8").replace("shift_jis_2004", "cp932")
