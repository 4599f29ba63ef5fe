"""From a path or a stream to bytes, and from any encoding to UTF-8."""

import codecs
import gzip
import os
import re
import zlib
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from glmkit.errors import GlmkitError

Source = str | os.PathLike[str] | BinaryIO

ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp932"]
_NON_ASCII_CELL = re.compile(rb"[A-Za-z ]{0,20}[\x80-\xff][^,;\t\r\n]*")


def load_bytes(source: Source) -> bytes:
    """The content of a file, unpacked if it is gzip."""
    try:
        is_path = isinstance(source, str | os.PathLike)
        data = Path(source).expanduser().read_bytes() if is_path else source.read()  # type: ignore[arg-type, union-attr]
        if not isinstance(data, bytes):
            raise GlmkitError("The file is open as text. Open it with mode 'rb', or give its path.")
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise GlmkitError(f"The gzip file is damaged ({error}). Get a new copy.") from None
    except OSError as error:
        raise GlmkitError(f"{error.strerror or error}. Check the path.") from None


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 with no byte-order mark, and the encoding that it came in."""
    if encoding is None and data.isascii():
        encoding = "utf-8"
    else:
        encoding = encoding or _detect(data)
        try:
            data = data.decode(encoding).encode()
        except LookupError:
            raise GlmkitError(f"There is no encoding {encoding!r}. Try 'cp1252'.") from None
        except UnicodeError as error:
            row = len((data[: getattr(error, "start", 0)] + b".").splitlines())
            raise GlmkitError(
                f"Row {row} is not {encoding} text. Give the file's encoding with encoding=."
            ) from None
    if b"\0" in data:
        row = len(data[: data.index(b"\0") + 1].splitlines())
        raise GlmkitError(
            f"Row {row} holds a NUL byte, so the file is not text, or is UTF-16 with no byte-order "
            "mark. Save it as CSV or xlsx, or give encoding='utf-16-le'."
        )
    name = codecs.lookup(encoding).name
    if data.startswith(codecs.BOM_UTF8):
        # These codecs write the mark again, which a spreadsheet needs to know the encoding.
        name = "utf-8-sig" if name == "utf-8" else name.removesuffix("-le").removesuffix("-be")
    return data.removeprefix(codecs.BOM_UTF8), name


def _detect(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # Digits say nothing of an encoding and would drown the few words that do.
    cells = (cell[0] for cell in islice(_NON_ASCII_CELL.finditer(data), 2000))
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    sample = data[:2] if is_wide else b" ".join(dict.fromkeys(cells))
    matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=1e9, preemptive_behaviour=False)
    if not matches:
        raise GlmkitError("The file's encoding is unknown. Give it with encoding=.")
    return min(matches, key=_rank).encoding


def _rank(match: Any) -> tuple[bool, bool, bool, float, bool]:
    """Valid UTF-8 is UTF-8 however odd it looks, and a tie goes to the commoner code page."""
    # Lone bytes such as £ and ° are valid cp932, but Japanese has wide characters or runs of kana.
    is_japanese = match.multi_byte_usage or re.search("[ｦ-ﾟ]{3}", str(match))
    is_unlikely = match.encoding == "cp932" and not is_japanese
    name = match.encoding
    return name != "utf_8", not match.bom, is_unlikely, match.chaos, name != "cp1252"
