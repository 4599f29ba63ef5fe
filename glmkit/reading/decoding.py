"""From any encoding to UTF-8."""

import codecs
import re

import pyarrow as pa

from glmkit.errors import GlmkitError
from glmkit.messages import say

# The second byte of a cp932 pair may be as low as @. A word that a stretch cuts in two is left.
_WORD = re.compile(rb"[@-\xff]++(?=.)", re.DOTALL)
_STRETCH = 1 << 15
_CONTROL, _PLAIN = re.compile(r"[\0-\x08\x0e-\x19]"), re.compile(r"[ -~\t\r\n]")
_NOT_TEXT = (
    "It is not text, nor a workbook, nor a file of Parquet, Stata, SPSS, SAS or R. "
    "Export its table as CSV."
)


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str, list[str]]:
    """The text as UTF-8 with no byte-order mark, the encoding that it came in, and a remark."""
    if data.startswith(b"%PDF-"):
        raise GlmkitError(_NOT_TEXT)
    if encoding is None and data.isascii() and b"\0" not in data:
        return data, "utf-8", []
    encoding = encoding or _detect(data)
    try:
        name = codecs.lookup(encoding).name.removesuffix("-sig")
        text = data if name == "utf-8" and _is_utf8(data) else data.decode(name).encode()
    except LookupError:
        raise GlmkitError(f"There is no encoding {encoding!r}. Try 'cp1252'.") from None
    except UnicodeError as error:
        fault = f"Row {row_at(data, getattr(error, 'start', 0))} is not {encoding} text."
        raise _refusal(data, fault + say(" Give its encoding with {encoding=}.")) from None
    if (at := text.find(0)) >= 0:
        remedy = say("For UTF-16 with no byte-order mark, give {encoding='utf-16-le'}.")
        raise _refusal(data, say("Row {} holds a NUL byte. {}", row_at(text, at), remedy))
    if marks := re.match(b"(?:%b)+" % codecs.BOM_UTF8, text):
        # These codecs write the mark again, which a spreadsheet needs to know the encoding.
        name = "utf-8-sig" if name == "utf-8" else name.removesuffix("-le").removesuffix("-be")
        text = text[marks.end() :]
    if name.startswith("utf-8"):
        return text, name, []
    # By a word that is not ASCII, the user can see whether the encoding is right.
    word = re.search(r"[A-Za-z]{0,20}[^\0-\x7f][^\0-@\[-`{-\x7f]{0,20}", _sample(text).decode())
    return text, name, [f"{name} (as in {word[0]!r})" if word else name]


def row_at(data: bytes, offset: int) -> int:
    """The number of the line that holds a byte."""
    feeds, returns, both = (data.count(end, 0, offset) for end in (b"\n", b"\r", b"\r\n"))
    return 1 + feeds + returns - both


def _is_utf8(data: bytes) -> bool:
    """Arrow checks this with no copy, but does not say where it fails."""
    bounds = pa.array([0, len(data)]).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, bounds, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _refusal(data: bytes, fault: str) -> GlmkitError:
    """The encoding is to blame only if the bytes could be text of some width."""
    for codec in ("latin-1", "utf-16-le", "utf-16-be", "utf-32-le"):
        head = data[:_STRETCH].decode(codec, "replace")
        controls, plain = len(_CONTROL.findall(head)), len(_PLAIN.findall(head))
        if controls <= 1 + len(head) / 200 and plain * 10 > len(head):
            return GlmkitError(fault)
    return GlmkitError(_NOT_TEXT)


def _sample(data: bytes) -> bytes:
    """The distinct words of some stretches that are not all ASCII, from the first to the last."""
    starts = [at for at in range(0, len(data), _STRETCH) if not data[at : at + _STRETCH].isascii()]
    words = []
    for at in starts[:-1][:: len(starts) // 7 + 1] + starts[-1:]:
        start, stop = max(at - 200, 0), at + _STRETCH + 200
        stretch = b"@" * bool(start) + data[start:stop] + b"\n" * (stop >= len(data))
        words += _WORD.findall(stretch)[bool(start) :]
    return b" ".join([*dict.fromkeys(words), b""])


def _detect(data: bytes) -> str:
    import chardet

    # chardet knows prose, and digits and repeated labels would drown the few words of a table.
    # Offered cp932, it finds that in words such as Größe. So it is asked about Shift JIS.
    found = chardet.detect(
        b" " * (data[0] < 0x80) + _sample(data),
        include_encodings=["utf-8", "utf-8-sig", "utf-16", "cp1252", "shift_jis_2004"],
        no_match_encoding="shift_jis_2004",
        compat_names=False,
    )["encoding"]
    return (found or "utf-8").replace("shift_jis_2004", "cp932")
