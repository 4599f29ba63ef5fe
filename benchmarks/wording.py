"""A row's figures as text, for the terminal and the docs."""

import numpy as np

from benchmarks.rows import Row, Side


def number(value: float) -> str:
    if value >= 1000:
        return f"{value:,.0f}"
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")


def megabytes(size: float | None) -> str:
    return "–" if size is None else f"{size / 1e6:,.0f} MB"


def amount(side: Side | None, unit: str) -> str:
    if side is None:
        return ""
    if unit == "bytes":
        return megabytes(side.value)
    return f"{number(side.value)} s" if side.value >= 1 else f"{number(1000 * side.value)} ms"


def cells(row: Row) -> dict[str, str]:
    sides = [side for side in (row.ours, row.theirs) if side and side.threads]
    verdict = {True: " met", False: " MISSED", None: ""}[row.met]
    return {
        "Peer": row.peer,
        "glmkit": amount(row.ours, row.unit),
        "Peer's": amount(row.theirs, row.unit),
        "Ratio": "" if row.ratio is None else f"{number(row.ratio)}×",
        "Target": "" if row.target is None else f"{number(row.target)}×{verdict}",
        "Memory": " / ".join(megabytes(side.memory) for side in sides),
        "Threads": " / ".join(str(side.threads) for side in sides),
        "Answers": row.remark,
    }


def line(name: str, texts: list[str]) -> str:
    """Fixed widths, so that each row can be printed as soon as it is measured."""
    layout = "{:<31} {:<29} {:>9} {:>9} {:>8}  {:<13} {:<19} {:<7} {}"
    return layout.format(name, *texts).rstrip()
