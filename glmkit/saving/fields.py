"""Values on their way into strict JSON, and checked on their way out."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from glmkit.engine.arrays import Floats
from glmkit.engine.descent import GradientDescent
from glmkit.imputation.options import Impute
from glmkit.labels import Level, spelling
from glmkit.penalties import PENALTIES
from glmkit.search.criteria import PValues

# The options that are objects. Each is saved as its kind and its fields.
SETTINGS: dict[str, Any] = {
    setting.kind: setting  # type: ignore[attr-defined]
    for setting in (*PENALTIES, GradientDescent, Impute, PValues)
}
_NOT_FINITE = ("nan", "inf", "-inf")


def number(value: Any) -> float | str:
    """JSON has no NaN or infinity, so those become text."""
    value = float(value)
    return value if math.isfinite(value) else str(value)


def numbers(values: Floats) -> list[Any]:
    return [numbers(row) for row in values] if values.ndim > 1 else [*map(number, values.tolist())]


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
        return self.get(name, type(None), bool, int, float, str, list, dict) is None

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
        return self._number(self.get(name, int, float, str), name)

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

    def vector(self, name: str, size: int) -> Floats:
        return self._vector(self.get(name, list), name, size)

    def matrix(self, name: str, height: int, width: int) -> Floats:
        rows = self.items(name, list)
        self.require(len(rows) == height, name)
        return np.array([self._vector(row, name, width) for row in rows]).reshape(height, width)

    def part(self, name: str) -> Fields:
        return Fields(self.get(name, dict), f"{self.place}{name}.")

    def parts(self, name: str) -> list[Fields]:
        return [Fields(item, f"{self.place}{name}.") for item in self.items(name, dict)]

    def _vector(self, items: list[Any], name: str, size: int) -> Floats:
        self.require(len(items) == size, name)
        return np.array([self._number(item, name) for item in items], dtype=np.float64)

    def _number(self, value: Any, name: str) -> float:
        self.require(type(value) in (int, float) or value in _NOT_FINITE, name)
        return float(value)
