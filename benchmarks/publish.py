"""Writes the figures of docs/benchmarks.md, its chart and results.md, from the stored rows."""

import re
from collections.abc import Iterable, Sequence
from math import inf
from pathlib import Path

from benchmarks.chart import chart
from benchmarks.highlights import CHARTED, HEADLINES, SHORTFALLS
from benchmarks.rows import Row
from benchmarks.suites import CASES, SUITES
from benchmarks.wording import cells, number, size_of

ROOT = Path(__file__).resolve().parents[1]
NUMBERS = ("glmkit", "Peer's", "Ratio", "glmkit's time", "Peer's time", "glmkit's memory")


def publish(rows: list[Row], setups: list[dict[str, str]], root: Path = ROOT) -> None:
    rows = [row for name in CASES for row in rows if row.case == name]
    searches = [r for r in rows if r.case in CHARTED and r.peer.startswith("R step") and r.ratio]
    if searches:
        searches.sort(key=lambda row: -(row.ratio or 0))
        chart(searches).savefig(root / "docs/speedup.png", dpi=150)
    page = root / "docs/benchmarks.md"
    text = page.read_text(encoding="utf-8")
    for name, block in {
        "searches": f"These searches are {span(r.ratio for r in searches)} as quick as R's `step`.",
        "headlines": headlines(rows),
        "shortfalls": shortfalls(rows),
        "machine": f"Measured on: {'; '.join(sorted({setup['Machine'] for setup in setups}))}.",
    }.items():
        before, rest = text.split(start := f"<!-- {name} -->\n")
        text = f"{before}{start}{block}\n{rest[rest.index('<!-- end -->') :]}"
    page.write_text(text, encoding="utf-8")
    (root / "benchmarks/results.md").write_text(every_row(rows, setups), encoding="utf-8")


def headlines(rows: list[Row]) -> str:
    lines = []
    for case, work in HEADLINES.items():
        found = [row for row in rows if row.case == case and not row.against_itself]
        if found := [row for row in found if row.ours and row.unit == "seconds"]:
            row = min(found, key=lambda row: row.ratio or inf)  # against the quickest peer
            assert row.ours
            text, title = cells(row), work + " (answers differ)" * row.differs
            ours = text["glmkit"], size_of(row.ours.memory)
            lines.append([title, *ours, row.peer, text["Peer's"], text["Ratio"]])
    headings = ["Work", "glmkit's time", "glmkit's memory", "Peer", "Peer's time", "Ratio"]
    return markdown(headings, lines)


def falls_short(row: Row) -> bool:
    """A row misses its target, or loses to another program by more than noise."""
    loses = row.ratio is not None and row.ratio < 0.9 and not row.against_itself
    return loses or row.met is False


def shortfalls(rows: list[Row]) -> str:
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in filter(falls_short, rows):
        known = [why for names, why in SHORTFALLS.items() if re.search(names, row.case)]
        if not known:
            print(f"highlights.py gives no cause for {row.case} against {row.peer}.")
        unknown = f"{row.title}, against {row.peer}", "The cause is not known."
        groups.setdefault(known[0] if known else unknown, []).append(row)
    lines = [
        [work, span(row.ratio for row in found), span(row.target for row in found), why]
        for (work, why), found in groups.items()
    ]
    return markdown(["Work", "Ratio", "Aim", "Why"], lines)


def span(ratios: Iterable[float | None]) -> str:
    known = sorted(filter(None, ratios))
    return " to ".join(dict.fromkeys(f"{number(ratio)}×" for ratio in known[:1] + known[-1:]))


def every_row(rows: list[Row], setups: list[dict[str, str]]) -> str:
    parts = [
        "# Every benchmark",
        "`python -m benchmarks --publish` writes this page from `results.json`. The "
        "[README](README.md) explains its columns, peers and data.",
    ]
    names = dict.fromkeys(name for setup in setups for name in setup)
    facts = {name: sorted({setup[name] for setup in setups if name in setup}) for name in names}
    parts.append("\n".join(f"- **{name}:** {' or '.join(told)}" for name, told in facts.items()))
    for heading, cases in SUITES.items():
        if found := [row for row in rows if row.case in {case.name for case in cases}]:
            parts += [f"## {heading}", table(found)]
    if absent := [f"`{name}`" for name in CASES if name not in {row.case for row in rows}]:
        parts += ["## Not measured on this version", ", ".join(absent)]
    return "\n\n".join(parts) + "\n"


def table(rows: list[Row]) -> str:
    titles = [row.title for row in rows]
    # A case's later peers stand under its first, and a column with nothing in it is left out.
    work = [title * (title != last) for last, title in zip(["", *titles], titles, strict=False)]
    texts = [cells(row) for row in rows]
    columns = {"Work": work} | {key: [text[key] for text in texts] for key in texts[0]}
    columns = {key: column for key, column in columns.items() if any(column)}
    return markdown(list(columns), zip(*columns.values(), strict=True))


def markdown(headings: list[str], lines: Iterable[Sequence[str]]) -> str:
    rules = ["---:" if heading in NUMBERS else "---" for heading in headings]
    return "\n".join(f"| {' | '.join(line)} |" for line in [headings, rules, *lines])
