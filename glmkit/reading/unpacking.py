"""From a path or a stream to bytes, and the errors of the libraries that take them apart."""

import bz2
import gzip
import io
import lzma
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from glmkit.errors import GlmkitError

Source = str | os.PathLike[str] | BinaryIO

# Real tables shrink to between a half and a thirtieth. A small file may unpack further.
_MOST_GROWTH, _ALWAYS_UNPACKED = 100, 32_000_000
_PACKERS: dict[str, tuple[bytes, Callable[[BinaryIO], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9]1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ\0", lzma.open),
}


def load_bytes(source: Source) -> bytes:
    """The content of a file, unpacked if it is compressed."""
    try:
        is_path = isinstance(source, str | os.PathLike)
        data = Path(source).expanduser().read_bytes() if is_path else source.read()  # type: ignore
    except OSError as error:
        raise GlmkitError(f"{error.strerror or error}. Check the path.") from None
    if isinstance(data, str):
        raise GlmkitError("The file is open as text. Open it with mode 'rb', or give its path.")
    for kind, (signature, unpacker) in _PACKERS.items():
        if re.match(signature, data):
            whole = io.BytesIO()
            with library_for(kind), unpacker(io.BytesIO(data)) as file:
                while whole.write(file.read(1 << 20)):
                    check_growth(len(data), whole.tell(), "Save it without compression.")
            return whole.getvalue()
    return data


def check_growth(packed: int, unpacked: int, remedy: str) -> None:
    """Refuse a small file that would fill the memory."""
    if unpacked > max(_ALWAYS_UNPACKED, _MOST_GROWTH * packed):
        raise GlmkitError(
            f"It unpacks to over {_ALWAYS_UNPACKED // 10**6} MB and over {_MOST_GROWTH} times its "
            f"size, which is the limit. {remedy}"
        )


@contextmanager
def library_for(kind: str) -> Iterator[None]:
    """Inside, a library reads a file of this kind, and whatever it raises becomes a clear error."""
    try:
        with warnings.catch_warnings():
            # These warn of styles and classes that they pass over, and that a table does not need.
            warnings.filterwarnings("ignore", module="openpyxl|rdata")
            yield
    except ImportError as error:
        raise GlmkitError(f'{kind} files need an extra: pip install "glmkit[formats]"') from error
    except (GlmkitError, MemoryError):
        raise
    except Exception as error:  # A damaged file can fail anywhere in a library.
        cause = str(error).strip()[:200] or type(error).__name__
        raise GlmkitError(
            f"The {kind} file is damaged ({cause}). Get a new copy, or save it again."
        ) from error
