"""A row's figures as text, for the terminal and the docs."""

import numpy as np

from benchmarks.rows import Row, Side


def number(value: float) -> str:
    if value >= 1000:
        return f"{value:,.0f}"
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def size_of(size: float | None) -> str:
    if size is None:
        return "–"
    return f"{size / 1e6:,.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def amount(side: Side | None, unit: str) -> str:
    if side is None:
        return ""
    if unit == "bytes":
        return size_of(side.value)
    return f"{number(side.value)} s" if side.value >= 1 else f"{number(1000 * side.value)} ms"


def cells(row: Row) -> dict[str, str]:
    sides = [side for side in (row.ours, row.theirs) if side]
    peaks = [side.memory for side in sides]
    verdict = {True: " met", False: " MISSED", None: ""}[row.met]
    return {
        "Peer": row.peer,
        "glmkit": amount(row.ours, row.unit),
        "Peer's": amount(row.theirs, row.unit),
        "Ratio": "" if row.ratio is None else f"{number(row.ratio)}×",
        "Target": "" if row.target is None else f"{number(row.target)}×{verdict}",
        "Memory": " / ".join(map(size_of, peaks))
        if any(peak is not None for peak in peaks)
        else "",
        "Threads": " / ".join(str(side.threads) for side in sides if side.threads),
        "Answers": row.remark,
    }


def line(name: str, texts: list[str]) -> str:
    """Fixed widths, so that each row can be printed as soon as it is measured."""
    layout = "{:<33} {:<32} {:>9} {:>9} {:>8}  {:<13} {:<19} {:<7} {}"
    return layout.format(name, *texts).rstrip()
