"""The pieces that a page is made of. The template has a rule for each kind."""

from __future__ import annotations

import base64
import io
import threading
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from glmkit.errors import GlmkitError
from glmkit.wording import joined

Prose = Literal["text", "aside", "caution", "quotation", "heading", "code"]
Display = Literal["table", "facts", "findings", "picture"]
Arrangement = Literal["beside", "stack"]  # of other blocks
_WIDTH, _HEIGHT = 4.8, 3.6  # inches
# matplotlib has one style for the whole process, so reports take turns to draw.
_drawing = threading.Lock()


class Block(NamedTuple):
    kind: Prose | Display | Arrangement
    content: Any


class Picture(NamedTuple):
    name: str
    caption: str
    source: str


def pictures(
    captions: dict[str, str],
    draw: Callable[..., Any],
    *,
    lines: int | None = None,
    width: float = _WIDTH,
) -> list[Block]:
    """A picture for each of the axes that `draw(ax=...)` fills, or the reason why it refuses.

    Each has a figure of its own, so that they can stack on a phone. `lines` is the number of
    names down the side.
    """
    import matplotlib.style
    from matplotlib.figure import Figure

    size = (width, _HEIGHT if lines is None else 0.9 + 0.22 * lines)
    # Neither the user's own style nor the random names inside an SVG may change the page.
    with _drawing, matplotlib.style.context(["default", {"svg.hashsalt": "glmkit"}]):
        figures = [Figure(size, layout="constrained") for _ in captions]
        axes = [figure.add_subplot() for figure in figures]
        try:
            draw(ax=axes if len(axes) > 1 else axes[0])
        except GlmkitError as error:
            return [Block("aside", f"Not drawn: {joined(list(captions)).lower()}. {error}")]
        notes = " ".join(note for ax in axes for note in _lifted_notes(ax))
        sources = [_embedded(figure) for figure in figures]
    if len(axes) == 1:
        captions, notes = {name: f"{caption} {notes}" for name, caption in captions.items()}, ""
    drawn = map(Picture, captions, captions.values(), sources)
    return [*(Block("picture", each) for each in drawn), *[Block("aside", notes)] * bool(notes)]


def _lifted_notes(ax: Any) -> Iterator[str]:
    """Take a plot's notes out of it, since they read better as the page's own text."""
    for text in [text for text in ax.texts if text.get_gid() == "caption"]:
        text.remove()
        yield text.get_text().replace("\n", " ")


def _embedded(figure: Any) -> str:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()
