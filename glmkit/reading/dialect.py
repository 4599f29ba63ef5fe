"""Delimited text, and which character parts its cells."""

import re
from itertools import groupby

from glmkit.errors import GlmkitError
from glmkit.messages import option, say
from glmkit.reading.contents import Dialect, Options, Reading
from glmkit.reading.decoding import as_utf8
from glmkit.reading.numbers import is_number
from glmkit.reading.records import find_records
from glmkit.reading.tabulating import tabulated

WHITESPACE = " "
# The rarer a character is inside cells, the earlier it stands: the first wins a tie.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", WHITESPACE: "spaces"}

_SEP_LINE = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_QUOTED = re.compile(r'"(?<![^\s,;|]")(?:[^"]|"")*+"')
_WORD = re.compile(rb'"(?:[^"\r\n]|"")*+"(?!\S)|\S+')
_FENCED = re.compile(rb"```\w*([\r\n].*)```\s*", re.DOTALL)


def read_text(data: bytes, options: Options) -> Reading:
    """The table in delimited text."""
    sep = {"tab": "\t", r"\t": "\t", "space": " ", r"\s+": " "}.get(options.sep or "", options.sep)
    if sep is not None and (len(sep.encode()) != 1 or sep.isalnum() or sep in '"\r\n'):
        fault = say("{} cannot part cells.", option("sep", sep))
        raise GlmkitError(fault, "Give one sign, 'tab' or 'space'.")
    data, encoding, remarks = as_utf8(data, options.encoding)
    if fenced := _FENCED.fullmatch(data):
        data = data[slice(*fenced.span(1))]
    if declared := _SEP_LINE.match(data):
        data, sep = data[declared.end() :], sep or declared[1].decode()
    sep = sep or _likeliest(data)
    if sep == WHITESPACE:
        words = _WORD.findall if b'"' in data else bytes.split  # Spaces within quotes must stay.
        data = b"\n".join(b" ".join(words(line)) for line in data.splitlines())
    if sep != ",":
        remarks.append(f"separated by {SEPARATORS.get(sep, repr(sep))}")
    dialect = Dialect("text", encoding, sep, sep_line=bool(declared))
    return tabulated(find_records(data, sep), dialect, remarks, options)


def _likeliest(data: bytes) -> str:
    """The separator found in the longest run of rows, which is the one that the header shares."""
    # A quoted cell counts as a number: it too shows that spaces part cells and not words.
    head = _QUOTED.sub("0", str(data[: 1 << 18], errors="ignore"))
    lines = [line for line in re.split(r"[\r\n]+", head, maxsplit=200)[:200] if line.strip()]
    runs = {sep: _longest_run([sep in line for line in lines]) for sep in SEPARATORS}
    runs[WHITESPACE] = _longest_run([_spaced_width(line) for line in lines])
    if runs[WHITESPACE] and not any(is_number(word) for line in lines for word in line.split()):
        runs[WHITESPACE] = 0  # Labels of two words are likelier than a table with no number.
    best = max(runs, key=runs.__getitem__)
    if best in (WHITESPACE, "\t") and runs["\t"] * 2 > len(lines):
        return WHITESPACE if _mixes_tabs_and_spaces(lines, runs[WHITESPACE]) else "\t"
    return best if runs[best] >= min(2, len(lines)) else ","


def _mixes_tabs_and_spaces(lines: list[str], spaced_run: int) -> bool:
    """Whether more rows line up by any white space than by tabs, and not just a title."""
    if spaced_run <= _longest_run([line.count("\t") for line in lines]):
        return False
    tabbed = [line for line in lines if "\t" in line]
    has_spaced_cells = sum(len(line.split()) > line.count("\t") + 1 for line in tabbed)
    return has_spaced_cells * 2 > len(tabbed) or all(map(is_number, tabbed[0].split()))


def _spaced_width(line: str) -> int:
    words = line.split()
    signed = (word for word in words if re.search("[,;|]", word))
    return len(words) if len(words) > 1 and all(map(is_number, signed)) else 0


def _longest_run(values: list[int]) -> int:
    return max((len(list(run)) for value, run in groupby(values) if value), default=0)
