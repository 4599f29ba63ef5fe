"""What a cell can hold. A number is rounded once, here, so that every format shows the same."""

import math
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal, localcontext

from glmkit.errors import GlmkitError
from glmkit.wording import printable

MISSING = "-"
_MAX_DIGITS = 15


@dataclass(frozen=True)
class Number:
    """A value at full precision (None if there is none), and how it is shown."""

    value: float | None
    text: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", printable(self.text))


@dataclass(frozen=True)
class Interval:
    """Two limits: one cell on a page, two in a spreadsheet."""

    low: Number
    high: Number

    @property
    def text(self) -> str:
        """Both limits, as a page shows them."""
        if self.low.value is None and self.high.value is None:
            return self.low.text
        return f"{self.low.text}, {self.high.text}"


@dataclass(frozen=True)
class Statistic(Number):
    """A count, mean or median, with its share, SD or quartiles: in brackets, or in columns."""

    beside: Number | Interval

    @classmethod
    def of(cls, main: Number, beside: Number | Interval) -> "Statistic":
        return cls(main.value, f"{main.text} ({beside.text})", beside)

    @property
    def main(self) -> Number:
        return Number(self.value, self.text.partition(" (")[0])


Cell = str | Number | Interval


def absent(text: str = MISSING) -> Number:
    """Words in the place of a number, such as "Reference" or "not estimable".

    Args:
        text: The words.

    Returns:
        A cell with no value.
    """
    return Number(None, text)


def number(value: float | None, *, digits: int = 2, ratio: bool = False) -> Number:
    """A rounded number.

    Args:
        value: The number, or None.
        digits: Its decimals, which grow if it would pass for 0.
        ratio: Whether it must not pass for 1 either.

    Returns:
        A cell.
    """
    _check(digits)
    value = _real(value)
    if ratio and float(_fixed(value, digits)) == 1 and abs(value - 1) > 1e-13:
        digits = max(digits, _decimals(value - 1, figures=1))
    return _rounded(value, digits, ratio)


def estimate(
    value: float | None,
    low: float | None,
    high: float | None,
    *,
    digits: int = 2,
    ratio: bool = False,
) -> tuple[Number, Interval]:
    """An estimate and its interval in one form, with enough decimals to tell the three apart.

    Args:
        value, low, high: The estimate and its limits.
        digits, ratio: As in `number`.

    Returns:
        Two cells.
    """
    _check(digits)
    value, low, high = _real(value), _real(low), _real(high)
    if 0 < high - low < math.inf:
        digits = max(digits, _decimals((high - low) / 2, figures=1))
    elif math.isnan(low) and math.isnan(high):
        return number(value, digits=digits, ratio=ratio), Interval(absent(), absent())
    middle, *limits = _alike([value, low, high], digits, ratio)
    return middle, Interval(*limits)


def coefficient(
    value: float, error: float, low: float, high: float, digits: int
) -> tuple[Number, Number, Interval]:
    """An estimate, its error and its interval, with the decimals for two figures of the error."""
    _check(digits)
    scale = next((abs(x) for x in (error, value) if 0 < abs(x) < math.inf), None)
    decimals = _decimals(scale, figures=min(max(digits, 1), 2)) if scale else None
    values = [*map(_real, (value, low, high, error))]
    middle, below, above, spread = _alike(values, digits, False, decimals)
    return middle, spread, Interval(below, above)


def interval(
    low: float | None, high: float | None, *, digits: int = 2, ratio: bool = False
) -> Interval:
    """An interval without its estimate, with enough decimals to tell the limits apart.

    Args:
        low, high, digits, ratio: As in `estimate`.

    Returns:
        A cell.
    """
    return estimate(None, low, high, digits=digits, ratio=ratio)[1]


def count(value: float | None) -> Number:
    """A whole number, grouped in thousands.

    Args:
        value: The count. A weighted one keeps its decimals.

    Returns:
        A cell.
    """
    value = _real(value)
    if not abs(value) < 1e15 or value != int(value):
        return number(value)
    return Number(int(value), f"{int(value):,}")


def percent(share: float | None, *, digits: int = 1) -> Number:
    """A share, shown in per cent. Only all or none shows as 100% or 0%.

    Args:
        share: A number from 0 to 1.
        digits: The percentage's decimals.

    Returns:
        A cell.
    """
    _check(digits)
    share = _real(share)
    if not math.isfinite(share):
        return number(share)
    if share != 1 and float(_fixed(100 * share, digits)) == 100:
        digits = max(digits, _decimals(100 * (share - 1), figures=1))
    return Number(share, _rounded(100 * share, digits).text + "%")


def p_value(value: float | None, *, digits: int = 3) -> Number:
    """A p-value, shown as a bound when it is too near 0 or 1 for its digits.

    Args:
        value: The p-value.
        digits: Its decimals.

    Returns:
        A cell.
    """
    _check(digits)
    value, digits = _real(value), max(digits, 1)
    if math.isnan(value):
        return absent()
    step = 10.0**-digits
    if value < step:
        return Number(value, f"<{step:.{digits}f}")
    if value > 1 - step:
        return Number(value, f">{1 - step:.{digits}f}")
    return Number(value, _fixed(value, digits))


def _real(value: float | None) -> float:
    # Adding zero turns -0.0 into 0.0.
    return math.nan if value is None else float(value) + 0.0


def _alike(
    values: list[float], digits: int, ratio: bool, decimals: int | None = None
) -> list[Number]:
    """An estimate, its two limits and any more, all with decimals or all with exponents.

    `decimals` is the last place that matters, which is negative for large numbers.
    """
    digits = max(digits, decimals or 0)
    sizes = [abs(x) for x in values if 0 < abs(x) < math.inf] or [1.0]
    limits = [x for x in values[1:3] if math.isfinite(x)]
    # Which side of no effect a limit is on matters most, so it must not be rounded away.
    gaps = [x - ratio for x in limits if x != ratio and float(_fixed(x, digits)) == ratio]
    needed = max([digits, *(_decimals(gap, figures=1) for gap in gaps)])
    digits = min(needed, _MAX_DIGITS if ratio else digits + 3)
    least, most = min(sizes) if ratio else max(sizes), max(sizes)
    if least < 1e-4 or most >= (1e6 if ratio else 1e10):
        half = (limits[-1] - limits[0]) / 2 if limits else 0
        last = _decimals(half or most, figures=1) if decimals is None else decimals
        figures = last - _decimals(most, figures=1)
        figures = min(max(figures, 1), _MAX_DIGITS)
        # A ratio of everyday size reads better plain, whatever stands beside it.
        texts = [
            _fixed(x, digits)
            if ratio and max(0.01, 10.0**-digits) <= x < 1e4
            else f"{x:.{figures}e}"
            for x in values
        ]
    else:
        # Ratios that span powers of ten share their significant figures, and not their decimals.
        small = ratio and least < 10.0**-digits
        own = [_decimals(x, figures=2) if small and 0 < x < math.inf else 0 for x in values]
        texts = [_fixed(x, max(digits, its)) for x, its in zip(values, own, strict=True)]
    return [
        Number(x, text) if math.isfinite(x) else _rounded(x, digits)
        for x, text in zip(values, texts, strict=True)
    ]


def _rounded(value: float, digits: int, ratio: bool = False) -> Number:
    if math.isnan(value):
        return absent()
    size = abs(value)
    if size == math.inf:
        return Number(value, "Inf" if value > 0 else "-Inf")
    lost = 0 < size < 10.0**-digits
    if size >= (1e6 if ratio else 1e10) or (lost and size < 1e-4):
        return Number(value, f"{value:.{1 if lost else 2}e}")
    return Number(value, _fixed(value, _decimals(size, figures=2) if lost else digits))


def _fixed(value: float, decimals: int) -> str:
    """A half goes away from zero, as in Excel, which rounds a workbook's values for itself."""
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(f'{value:.15g}'):.{decimals}f}"


def _decimals(value: float, *, figures: int) -> int:
    """The decimals that show so many significant figures."""
    return figures - 1 - int(f"{value:.{figures - 1}e}".partition("e")[2])


def _check(digits: int) -> None:
    if isinstance(digits, bool | float) or digits not in range(_MAX_DIGITS + 1):
        raise GlmkitError(f"digits is {digits!r}. Give a whole number from 0 to {_MAX_DIGITS}.")
