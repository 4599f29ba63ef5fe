"""The chart of searches beside R's."""

from matplotlib.figure import Figure

from benchmarks.rows import Row
from benchmarks.wording import amount, number

OURS, THEIRS = "#0072b2", "#767676"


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
    titles = [row.title + " (answers differ)" * row.differs for row in rows]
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
