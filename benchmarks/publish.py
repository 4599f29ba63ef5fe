"""The tables of docs/benchmarks.md and its chart, from the stored rows."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.rows import Row
from benchmarks.suites import CASES, SUITES
from benchmarks.wording import amount, cells, number

DOCS = Path(__file__).resolve().parents[1] / "docs"
START, END = "<!-- results: start -->", "<!-- results: end -->"
OURS, THEIRS = "#0072b2", "#767676"


def publish(rows: list[Row], machines: list[dict[str, str]], docs: Path = DOCS) -> None:
    page = docs / "benchmarks.md"
    before, rest = page.read_text(encoding="utf-8").split(START)
    _, after = rest.split(END)
    rows = [row for name in CASES for row in rows if row.case == name]
    parts = []
    charted = [
        row
        for row in rows
        if row.case.startswith("search/") and row.peer.startswith("R step") and row.ratio
    ]
    if charted:
        chart(charted).savefig(docs / "speedup.png", dpi=150)
        parts.append("![The time of each stepwise search in glmkit and in R](speedup.png)")
    parts += ["\n".join(f"- **{name}:** {fact}" for name, fact in m.items()) for m in machines[:1]]
    for other in machines[1:]:
        changes = [
            f"{name}: {fact}" for name, fact in other.items() if machines[0].get(name) != fact
        ]
        parts.append(f"Some rows come from a run with another set-up. {'. '.join(changes)}")
    for heading, cases in SUITES.items():
        names = {case.name for case in cases}
        if found := [row for row in rows if row.case in names]:
            parts += [f"### {heading}", table(found)]
            notes = {row.title: row.note for row in found if row.note}
            parts += [f"*{title}.* {note}" for title, note in notes.items()]
    page.write_text("\n\n".join([before + START, *parts, END + after]), encoding="utf-8")


def table(rows: list[Row]) -> str:
    titles = [row.title for row in rows]
    # A case's later peers stand under its first, and a column with nothing in it is left out.
    work = [
        "" if title == last else title for last, title in zip(["", *titles], titles, strict=False)
    ]
    texts = [cells(row) for row in rows]
    columns = {"Work": work} | {key: [text[key] for text in texts] for key in texts[0]}
    columns = {key: column for key, column in columns.items() if any(column)}
    rules = ["---:" if key in ("glmkit", "Peer's", "Ratio") else "---" for key in columns]
    lines = [list(columns), rules, *zip(*columns.values(), strict=True)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def chart(rows: list[Row]) -> Figure:
    figure = Figure(figsize=(9, 1.3 + 0.34 * len(rows)), layout="constrained")
    ax = figure.subplots()
    for place, row in enumerate(rows):
        assert row.ours
        assert row.theirs
        ax.plot([row.ours.value, row.theirs.value], [place] * 2, color="#d0d0d0", linewidth=2)
        for side, other, colour, name in [
            (row.ours, row.theirs, OURS, "glmkit"),
            (row.theirs, row.ours, THEIRS, "R's step"),
        ]:
            ax.plot(side.value, place, "o", color=colour, label=None if place else name)
            left = side.value < other.value
            ax.annotate(
                amount(side, row.unit),
                (side.value, place),
                (-7 if left else 7, 0),
                textcoords="offset points",
                ha="right" if left else "left",
                va="center",
                color=colour,
                fontsize=8.5,
            )
    titles = [row.title + " (answers differ)" * row.remark.startswith("DIFFER") for row in rows]
    ax.set_yticks(range(len(rows)), titles)
    ratios = ax.secondary_yaxis("right")
    ratios.set_yticks(range(len(rows)), [f"{number(r.ratio or 0)}×" for r in rows], weight="bold")
    ax.set(xscale="log", ylim=(len(rows) - 0.5, -0.5), xlabel="Seconds, on a logarithmic scale")
    ax.margins(x=0.17)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.spines[["left", "top", "right"]].set_visible(False)
    ratios.spines["right"].set_visible(False)
    for axes in (ax, ratios):
        axes.tick_params(axis="y", length=0)
    figure.suptitle(
        "Stepwise selection, from data frame to model", x=0.01, ha="left", weight="bold"
    )
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure
