"""Users' names on a figure: as plain text, in fonts that can draw them."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from functools import cache

from matplotlib import font_manager
from matplotlib.text import Text

from glmkit.errors import GlmkitWarning
from glmkit.labels import plain, spelling
from glmkit.wording import listed, printable

# The usual fonts for Japanese, Korean and Chinese on Linux, macOS and Windows.
_PREFERRED = ("Noto Sans CJK JP", "Noto Sans", "Hiragino Sans", "Yu Gothic", "Malgun Gothic")
_LONGEST = 48


def name_of(label: object) -> str:
    """On one line, and short enough to leave room for the plot."""
    text = printable(spelling(plain(label)))
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 16]}…{text[-15:]}"


def letter(texts: Iterable[Text]) -> dict[int, str]:
    """Turn off mathematics, and add fonts. Gives a stand-in for each character that has none."""
    blanks: dict[int, str] = {}
    names: dict[str, None] = {}
    for text in texts:
        text.set(parse_math=False, usetex=False)
        if text.get_text().isascii():
            continue
        first = font_manager.findfont(text.get_fontproperties())
        lacking = frozenset(map(ord, text.get_text().replace("\n", ""))) - _characters(first)
        families, lacking = _fonts_for(lacking)
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))
        if lacking:
            names[text.get_text()] = None
            blanks |= dict.fromkeys(lacking, "□")
            # Left in, each such character would draw a warning of its own from matplotlib.
            text.set_text(text.get_text().translate(blanks))
    if names:
        warnings.warn(
            f"No installed font can draw all of {listed(names, 3)}, so boxes stand in. Install one "
            "that can, such as Noto Sans CJK, then empty the folder matplotlib.get_cachedir().",
            GlmkitWarning,
            stacklevel=4,
        )
    return blanks


@cache
def _fonts_for(wanted: frozenset[int]) -> tuple[tuple[str, ...], frozenset[int]]:
    """Font families that have the characters between them, and the characters that none has."""
    families = []
    for font in sorted(font_manager.fontManager.ttflist, key=_preference) if wanted else ():
        # The Last Resort font claims every character, and draws a box for each.
        if font.name.startswith("Last Resort") or not os.path.exists(font.fname):
            continue
        if found := wanted & _characters(font.fname):
            families.append(font.name)
            wanted -= found
        if not wanted:
            break
    return tuple(families), wanted


def _preference(font: font_manager.FontEntry) -> tuple[bool, bool, bool, str]:
    regular = font.style == "normal" and font.weight in (400, "normal")
    return not regular, font.name not in _PREFERRED, "Sans" not in font.name, font.name


@cache
def _characters(path: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(path).get_charmap())
