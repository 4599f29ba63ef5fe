"""Messages whose advice is data, so that each interface can word it in its own terms."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from string import Formatter
from typing import TypeAlias


@dataclass(frozen=True)
class Code:
    """A piece of the Python API, such as `family='poisson'`, `weights=` or `check()`."""

    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class RowLabel:
    """A row's index label, as it is shown."""

    text: str

    def __str__(self) -> str:
        return self.text


class Remedy(Enum):
    """Advice that takes other words, and not only other options, outside Python."""

    MAKE_MISSING = "make it missing (NaN)"
    MAKE_FACTOR = "fit it with .astype('category') or C()"
    CONVERT_DATES = "convert the column with pd.to_datetime"
    KEEP_APART = "Make it a categorical to keep them apart"
    INTO_MEMORY = "Fit on data.compute() or on a sample"
    SEE_COOKS = "see .cooksd in augment()"
    DATA_NOT_MODEL = "For a table of data, use glmkit.read"

    def __str__(self) -> str:
        return self.value


Symbol: TypeAlias = Code | RowLabel | Remedy


class Message(str):
    """Text in Python's terms that remembers its `parts`. An f-string would forget them."""

    parts: tuple[str | Symbol, ...]

    def __new__(cls, *parts: object) -> Message:
        flat: list[str | Symbol] = []
        for part in parts:
            if isinstance(part, Message):
                flat += part.parts
            else:
                flat.append(part if isinstance(part, Symbol) else str(part))
        message = super().__new__(cls, "".join(map(str, flat)))
        message.parts = tuple(flat)
        return message

    def __add__(self, other: str) -> Message:
        return Message(self, other)

    def __radd__(self, other: str) -> Message:
        return Message(other, self)


def say(template: str, *values: object) -> Message:
    """Each `{}` takes a value, and other braces hold code: `say("{} needs {trials=}.", name)`.

    The template must be a literal. Users' text goes in as values, and is never interpreted.
    """
    parts: list[object] = []
    waiting = iter(values)
    for text, field, _, _ in Formatter().parse(template):
        parts += [text] if field is None else [text, Code(field) if field else next(waiting)]
    return Message(*parts)


def option(name: str, value: object) -> Code:
    """An option with a value that is known only at run time."""
    return Code(f"{name}={value!r}")


def spaced(texts: Iterable[str | None]) -> Message:
    """The texts that are not empty, with a space between them."""
    return Message(*[part for text in texts if text for part in (" ", text)][1:])


def worded(text: str, spell: Callable[[Symbol], str]) -> str:
    """The text with each symbol as `spell` gives it."""
    return "".join(part if isinstance(part, str) else spell(part) for part in Message(text).parts)
