"""What every plot shares: its axes, its colours and its finish. No global setting is touched."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Protocol, TypeAlias
from unicodedata import east_asian_width

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter
from numpy.typing import NDArray

from glmkit.errors import GlmkitError
from glmkit.evaluation.assessment import is_simulated
from glmkit.fitting.record import Record
from glmkit.messages import say
from glmkit.plots.lettering import letter, name_of
from glmkit.tables.lines import display_labels, labels_of

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
BLUE, RED = COLOURS[:2]
GREY, INK, FAINT = "#8A8A8A", "#3A3A3A", "#EBEBEB"
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1, "zorder": 1}
MOST_CLASSES = 24
SQUARE = (5.2, 5.0)
UNIT = (-0.02, 1.02)
_MARKERS = "o^sDvPX"
_DASHES = ("-", "--", ":")

# A flat array of Axes.
Panels: TypeAlias = NDArray[Any]
Labels: TypeAlias = Mapping[str, str] | None


class HasRecord(Protocol):
    record: Record


def record_of(model: HasRecord, labels: Labels = None, data: Any = None) -> Record:
    """Its origin has all the labels for a plot, and says whether it or the `data` is simulated."""
    record = getattr(model, "record", None)
    if not isinstance(record, Record):
        raise GlmkitError(
            f"This plot takes a fitted model first, not a {type(model).__name__}.",
            say("Give the result of {glmkit.glm()} or {glmkit.stepwise()}."),
        )
    own, simulated = labels_of(data) | record.origin.labels, is_simulated(record, data)
    record = replace(record, origin=replace(record.origin, labels=own, simulated=simulated))
    return replace(record, origin=replace(record.origin, labels=display_labels(labels, [record])))


def colour(k: int) -> str:
    return COLOURS[k % len(COLOURS)]


def marker(k: int) -> str:
    """Shifted in each round of the colours, so that no pair of the two comes back."""
    return _MARKERS[(k + k // len(COLOURS)) % len(_MARKERS)]


def stroke(k: int) -> dict[str, Any]:
    """A line's style, different for each of MOST_CLASSES."""
    return {"color": colour(k), "linestyle": _DASHES[k // len(COLOURS) % 3], "linewidth": 1.8}


def check_classes(name: str, count: int) -> None:
    if count > MOST_CLASSES:
        raise GlmkitError(
            f"{name!r} has {count:,} classes, and a plot can tell {MOST_CLASSES} apart. Group them."
        )


def axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.4)) -> Axes:
    return panels(ax, 1, size=size)[0]


def panels(ax: Any, count: int, *, across: int = 1, size: tuple[float, float]) -> Panels:
    """A flat array of the caller's axes, or of new ones in a figure that pyplot will show."""
    if ax is not None:
        given = np.ravel(np.array(ax, dtype=object))
        if len(given) != count or not all(isinstance(each, Axes) for each in given):
            raise GlmkitError(
                say("This plot needs {} matplotlib Axes in {ax=}. Or leave it out.", count)
            )
        return given
    from matplotlib import pyplot

    down = -(-count // across)
    layout = ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.08)
    figure = pyplot.figure(figsize=(size[0] * across, size[1] * down), layout=layout)
    grid = figure.add_gridspec(down, across)
    return np.array([figure.add_subplot(grid[place]) for place in range(count)])


def drawn_before(ax: Axes, gid: str) -> int:
    """How many lines have this `gid`, so that a second model on the axes gets its own colour."""
    return sum(line.get_gid() == gid for line in ax.lines)


def curve(ax: Axes, x: Any, y: Any, gid: str, **style: Any) -> Line2D:
    """A line in the next style for its `gid`."""
    return ax.plot(x, y, gid=gid, **stroke(drawn_before(ax, gid)) | style)[0]


def marks(ax: Axes, x: Any, y: Any, gid: str, **style: Any) -> Line2D:
    """A few points in the next colour and shape for their `gid`."""
    k = drawn_before(ax, gid)
    return ax.plot(x, y, marker(k), color=colour(k), gid=gid, **style)[0]


def dots(ax: Axes, x: Any, y: Any, k: int = 0, among: int = 0, color: str = "") -> Artist:
    """Rows of the k-th class, smaller and fainter the more there are `among` all on the axes."""
    count = max(among, len(x))
    size, alpha = (5.5, 0.8) if count <= 200 else (4.0, 0.5) if count <= 1_500 else (2.8, 0.35)
    style: dict[str, Any] = {"color": color or colour(k), "ms": size, "alpha": alpha, "mew": 0}
    return ax.plot(x, y, marker(k), rasterized=count > 1_500, **style)[0]


def diagonal(ax: Axes, limits: Any = None) -> Artist:
    """Give both axes one range, by default the wider of theirs, and draw the line of equality."""
    ends = *ax.get_xlim(), *ax.get_ylim()
    low, high = (min(ends), max(ends)) if limits is None else limits
    ax.set(xlim=(low, high), ylim=(low, high), aspect="equal")
    return ax.axline((low, low), slope=1, **GUIDE)


def name_ticks(axis: Axis, labels: Sequence[object]) -> None:
    """A name at each of 0, 1, 2 and so on."""
    names = [name_of(label) for label in labels]
    axis.set_ticks(range(len(names)))
    axis.set_major_formatter(FixedFormatter(names))
    if axis.axis_name == "x" and max(map(len, names)) * len(names) > 36:  # type: ignore[attr-defined]
        for text in axis.get_ticklabels():
            text.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")


def name_axis(axis: Axis, title: str, levels: Sequence[object] = (), dates: bool = False) -> None:
    """Dates are days since 1970, which is how matplotlib counts too."""
    axis.set_label_text(title)
    if levels:
        name_ticks(axis, levels)
    elif dates:
        locator = AutoDateLocator(minticks=3, maxticks=7)
        axis.set_major_locator(locator)
        axis.set_major_formatter(ConciseDateFormatter(locator))


def check_bins(bins: object, most: int) -> None:
    if not (isinstance(bins, Integral) and 1 <= int(bins) <= most):
        raise GlmkitError(
            say("{bins} is {}.", repr(bins)), f"Give a whole number from 1 to {most:,}."
        )


def entry(*parts: object) -> str:
    """A legend's entry, from the parts that are given."""
    return ", ".join(name_of(part) for part in parts if part not in (None, ""))


def legend(
    ax: Axes, entries: Iterable[tuple[Any, str]], *, title: str | None = None, loc: Any = "best"
) -> None:
    """Add to any legend that is there. A long one goes beside the axes."""
    handles: dict[str, Any] = {}
    if old := ax.get_legend():
        handles = {t.get_text(): h for t, h in zip(old.texts, old.legend_handles, strict=True)}
    new = [(handle, label) for handle, label in entries if label not in handles]
    every = [*((handle, label) for label, handle in handles.items()), *new]
    if not every:
        return
    place: dict[str, Any] = {"loc": loc}
    if len(every) > 6 or loc == "beside":
        place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "ncols": 1 + len(every) // 17}
    box = ax.legend(
        *zip(*every, strict=True),
        title=title,
        fontsize="small",
        title_fontsize="small",
        edgecolor="none",
        framealpha=0.85,
        **place,
    )
    for handle in box.legend_handles:
        if handle is not None and hasattr(handle, "set_markersize"):
            handle.set(alpha=1, markersize=5.5)


def finish(drawn: Any, simulated: bool, notes: Iterable[str] = ()) -> Any:
    """Tidy one Axes or an array of them, mark simulated data, and write the notes beneath."""
    every: list[Axes] = list(np.ravel(drawn))
    texts = [_caption(every, " ".join(note for note in notes if note))]
    if simulated:
        corner = max(every, key=lambda ax: (round(ax.get_position().y1, 2), ax.get_position().x1))
        corner.set_title("Simulated data", loc="right", fontsize="small", color=INK, style="italic")
    named = []
    for ax in every:
        ax.spines[["top", "right"]].set_visible(False)
        texts += [ax.xaxis.label, ax.yaxis.label, *ax.texts]
        if box := ax.get_legend():
            texts += [*box.texts, box.get_title()]
        for axis in (ax.xaxis, ax.yaxis):
            if isinstance(formatter := axis.get_major_formatter(), FixedFormatter):
                texts += axis.get_ticklabels()
                named.append(formatter)
    blanks = letter(text for text in texts if text is not None)
    for formatter in named:
        formatter.seq = [name.translate(blanks) for name in formatter.seq]
    return drawn


def _caption(every: list[Axes], note: str) -> Text | None:
    if not note:
        return None
    figure = every[0].figure
    shared = len(every) > 1 and isinstance(figure, Figure) and figure.get_constrained_layout()
    if shared and set(figure.axes) == set(every) and not figure.get_supxlabel():
        note = _wrapped(note, 0.95 * figure.bbox.width / figure.dpi)
        return figure.supxlabel(note, x=0.015, horizontalalignment="left", fontsize=8, color=INK)
    ax = min(every, key=lambda ax: (round(ax.get_position().y0, 2), ax.get_position().x0))
    earlier = [text for text in ax.texts if text.get_gid() == "caption"]
    for text in earlier:
        said = text.get_text().replace("\n", " ")
        note = said if note in said else f"{said} {note}"
        text.remove()
    return ax.annotate(
        _wrapped(note, ax.get_position().width * figure.bbox.width / figure.dpi),
        (0, 0),
        xycoords=("axes fraction", ax.xaxis.label),
        xytext=(0, -6),
        textcoords="offset points",
        verticalalignment="top",
        fontsize=8,
        color=INK,
        gid="caption",
    )


def _wrapped(note: str, inches: float) -> str:
    # East Asian characters take about twice the room of others.
    widening = sum(1 + (east_asian_width(character) in "WF") for character in note) / len(note)
    return textwrap.fill(note, max(int(15 * inches / widening), 24), break_on_hyphens=False)
