"""Values on their way into strict JSON, and checked on their way out."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, TypeVar

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.labels import Level, plain, spelling
from glmkit.notes import Note

T = TypeVar("T")
NULL = type(None)
SCALARS = (str, int, float, bool, NULL)
_NOT_FINITE = ("nan", "inf", "-inf")


def encoded(value: Any) -> Any:
    """As strict JSON can hold it, with text for a number that is not finite."""
    if isinstance(value, np.ndarray):
        return value.tolist() if np.isfinite(value).all() else encoded(value.tolist())
    if isinstance(value, Note):  # Its fields hold none of the cells that it quotes.
        return {"kind": value.kind, "fields": {name: plain(x) for name, x in value.fields.items()}}
    if isinstance(value, dict):
        return {name: encoded(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(encoded, value))
    value = value.item() if isinstance(value, np.generic) else value
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def picked(owner: object, *names: str) -> dict[str, Any]:
    """Only named fields are saved, so that no cell of the data can slip into a file."""
    return {name: getattr(owner, name) for name in names}


@dataclass(frozen=True)
class Fields:
    """A JSON object. A field that is absent or of the wrong kind raises a `ValueError`."""

    values: Any
    place: str = ""

    def require(self, good: bool, name: str) -> None:
        if not good:
            raise ValueError(f"{self.place + name!r} is missing or not valid")

    def get(self, name: str, *types: type) -> Any:
        present = isinstance(self.values, dict) and name in self.values
        self.require(present and type(self.values[name]) in types, name)
        return self.values[name]

    def is_null(self, name: str) -> bool:
        return self.get(name, *SCALARS, list, dict) is None

    def optional(self, name: str, read: Callable[..., T], *context: Any) -> T | None:
        """What `read` makes of a part and the `context`, unless the part is null."""
        return None if self.is_null(name) else read(self.part(name), *context)

    def flag(self, name: str) -> bool:
        return self.get(name, bool)

    def text(self, name: str, choices: Collection[str] | None = None) -> str:
        value = self.get(name, str)
        self.require(choices is None or value in choices, name)
        return value

    def whole(self, name: str, *, least: int = 0, below: int = 2**63) -> int:
        value = self.get(name, int)
        self.require(least <= value < below, name)
        return value

    def number(self, name: str) -> float:
        value = self.get(name, int, float, str)
        self.require(_is_number(value), name)
        return float(value)

    def items(self, name: str, *types: type) -> tuple[Any, ...]:
        items = tuple(self.get(name, list))
        self.require(all(type(item) in types for item in items), name)
        return items

    def finite(self, name: str, *types: type) -> tuple[Any, ...]:
        items = self.items(name, *types)
        self.require(all(math.isfinite(item) for item in items if isinstance(item, float)), name)
        return items

    def levels(self, name: str) -> tuple[Level, ...] | None:
        if self.is_null(name):
            return None
        levels = self.finite(name, str, int, float, bool)
        self.require(0 < len(levels) == len(set(map(spelling, levels))), name)
        return levels

    def positions(self, name: str, below: int) -> list[int]:
        items = list(self.items(name, int))
        self.require(all(0 <= item < below for item in items), name)
        return items

    def array(self, name: str, *shape: int | None, finite: bool = False) -> Floats:
        """Nested lists of numbers. A length of None may be any."""
        cells = np.array(self.get(name, list), dtype=object)
        lengths = chain(cells.shape, repeat(0))
        wanted = tuple(own if n is None else n for n, own in zip(shape, lengths, strict=False))
        fits = cells.shape == wanted or cells.size == 0 == math.prod(wanted)
        self.require(fits and all(map(_is_number, cells.flat)), name)
        values = cells.astype(np.float64).reshape(wanted)
        self.require(not finite or bool(np.isfinite(values).all()), name)
        return values

    def note(self) -> Note:
        given = self.part("fields")
        note = Note(self.text("kind"), {x: given.get(x, str, int, float) for x in given.values})
        try:
            str(note)
        except (KeyError, ValueError):
            self.require(False, "fields")
        return note

    def part(self, name: str) -> Fields:
        return Fields(self.get(name, dict), f"{self.place}{name}.")

    def parts(self, name: str) -> list[Fields]:
        return [Fields(item, f"{self.place}{name}.") for item in self.items(name, dict)]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) or value in _NOT_FINITE
