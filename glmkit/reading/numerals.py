"""Numbers as people write them: decimal commas, thousands, signs and full-width digits."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−’\xa0\u202f\u2009\u3000￥", "-'    ¥"
)
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺円元\\]|USD|EUR|GBP|JPY|CHF|kr\.?|zł)"
_SIGNED = re.compile(
    rf"(?P<sign>[-+(]?)(?:(?P<before>{_CURRENCY}) ?(?P<late_sign>[-(]?))?"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf"(?: ?(?P<after>%|{_CURRENCY}))?(?P<close>[-)]?)"
)
# For each decimal mark, the digits that are well formed. Groups of two are Indian.
_WELL_FORMED = {
    ".": re.compile(
        r"(?:\d+|[1-9]\d{0,2}([,' ])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?|\.\d+"
    ),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}([.' ])\d{3}(?:\1\d{3})*)(?:,\d+)?|,\d+"),
}
_PLAIN = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
# A fraction that cannot be a whole number with a point between its thousands.
_POINT_FRACTION = re.compile(r"-?(?:0\.[0-9]+|[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,}))")
_TO_PLAIN = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}


@dataclass(frozen=True, slots=True)
class Numeral:
    """A written number, taken apart. `marks` holds the decimal marks that it could be using."""

    sign: str
    digits: str
    exponent: str
    unit: str
    marks: str

    @property
    def is_code(self) -> bool:
        """Whether it has a leading zero to lose, as 007 does."""
        return bool(re.match("0[0-9]", self.digits)) and "," not in self.digits and not self.unit

    @property
    def is_ambiguous(self) -> bool:
        """Whether its value depends on the decimal mark, as that of 1,234 does."""
        return len(self.marks) == 2 and ("," in self.digits or "." in self.digits)

    def plain(self, mark: str) -> str:
        """The number as Python writes it."""
        return self._plain([self.digits], [self.exponent], mark)[0]

    def all_plain(self, cells: list[str], mark: str) -> list[str]:
        """The same for this number's cell, which comes first, and for others written alike."""
        start = narrow(cells[0]).index(self.digits + self.exponent)
        stop = start + len(self.digits)
        exponents = (narrow(cell[stop : stop + len(self.exponent)]) for cell in cells)
        return self._plain([cell[start:stop] for cell in cells], exponents, mark)

    def _plain(self, digits: list[str], exponents: Iterable[str], mark: str) -> list[str]:
        if self.unit == "%":
            # An exponent divides by 100 with no second rounding.
            exponents = (f"e{int(exponent[1:] or 0) - 2}" for exponent in exponents)
        plain = narrow("\0".join(digits)).translate(_TO_PLAIN[mark]).split("\0")
        return [self.sign + each + end for each, end in zip(plain, exponents, strict=True)]


def narrow(text: str) -> str:
    """Full-width characters and typographic spaces as their ASCII forms."""
    return text if text.isascii() else text.translate(_TO_ASCII)


def numeral(text: str) -> Numeral | None:
    """The number in a cell, or None if the cell holds anything else."""
    match = _SIGNED.fullmatch(narrow(text))
    if match is None:
        return None
    sign, before, late_sign, digits, exponent, after, close = match.groups("")
    sign += late_sign + close
    marks = "".join([mark for mark, form in _WELL_FORMED.items() if form.fullmatch(digits)])
    if not marks or sign not in ("", "+", "-", "()"):
        return None
    return Numeral("-" if sign in ("-", "()") else "", digits, exponent, before + after, marks)


def is_numeral(text: str) -> bool:
    """Whether a cell holds a number, however it is written."""
    return bool(_PLAIN.fullmatch(text) or numeral(text))


def proven_mark(counts: Counter[Numeral]) -> str | None:
    """The decimal mark of most of those numbers that can be read in only one way."""
    votes = {mark: sum(n for each, n in counts.items() if each.marks == mark) for mark in ".,"}
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def shared_mark(columns: Iterable[Sequence[str]]) -> str | None:
    """The decimal mark that the number columns agree on, if they prove one."""
    marks: set[str | None] = set()
    for cells in columns:
        if not re.search("[.,．，]", "".join(cells)):
            continue
        if sum(map(bool, map(_POINT_FRACTION.fullmatch, cells))) * 2 > len(cells):
            marks.add(".")  # The common case, at a tenth of the cost.
            continue
        numerals = [numeral(cell) for cell in cells if cell]
        if numerals.count(None) * 2 <= len(numerals):
            marks.add(proven_mark(Counter(filter(None, numerals))))
    marks.discard(None)
    return marks.pop() if len(marks) == 1 else None
