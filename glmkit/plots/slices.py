"""A model along one or two of its predictors, with the others held at typical values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axis import Axis

from glmkit.data.cells import Cells, places_of
from glmkit.data.columns import as_dates
from glmkit.design.roles import column_name
from glmkit.engine.arrays import Arrays, Floats
from glmkit.errors import GlmkitError
from glmkit.evaluation.boundary import numeric_predictors
from glmkit.fitting.record import Record
from glmkit.messages import Code, say
from glmkit.plots import canvas, shown_rows
from glmkit.plots.captions import (
    column_title,
)
from glmkit.plots.lettering import name_of
from glmkit.tables.rounding import number
from glmkit.wording import listed

_MOST_NAMED = 4


@dataclass(frozen=True)
class Slice:
    """`held` is one row, with each predictor that is not `free`."""

    record: Record
    free: tuple[str, ...]
    held: pd.DataFrame

    @classmethod
    def of(cls, record: Record, cells: Cells, chosen: list[Any], purpose: str) -> Slice:
        """Along the `chosen` columns. Each None among them is the next numeric predictor."""
        recipe = record.recipe
        numeric = [
            name
            for name in numeric_predictors(recipe)
            if name != recipe.exposure
            and name in recipe.needs
            and (shown_rows.is_numeric(cells, name) or _is_date(record, name))
        ]
        if len(numeric) < len(chosen):
            raise GlmkitError(
                say("{} needs a numeric predictor for each axis", Code(purpose)),
                say("that it draws along, and this model has {}.", len(numeric)),
                say("Try {coefficient_forest()}."),
            )
        names = [None if name is None else column_name(name, "An axis") for name in chosen]
        # A column of two values makes a poor axis, so those come last.
        ranked = sorted(numeric, key=lambda name: _has_two_values(cells, name))
        spare = (name for name in ranked if name not in names)
        free = tuple(next(spare) if name is None else name for name in names)
        if len(set(free) & set(numeric)) < len(free):
            raise GlmkitError(
                say("{} cannot draw along {}.", Code(purpose), listed(free)),
                "Each axis takes its own numeric predictor of the model.",
                f"Choose from {listed(numeric)}.",
            )
        others = [name for name in recipe.predictors if name not in free]
        held = {name: _typical(cells, name, name in numeric) for name in others}
        if recipe.exposure in held:
            held[recipe.exposure] = [1.0]
        return cls(record, free, pd.DataFrame(held, index=[0]))

    def values(self, cells: Cells, name: str) -> Floats:
        return cells.numbers(name, date=_is_date(self.record, name)).astype(np.float64)

    def frame(self, *points: Floats) -> pd.DataFrame:
        frame = self.held.take(np.zeros(len(points[0]), dtype=np.intp)).reset_index(drop=True)
        for name, values in zip(self.free, points, strict=True):
            frame[name] = as_dates(values) if _is_date(self.record, name) else values
        return frame

    def arrays(self, *points: Floats) -> Arrays:
        return self.record.recipe.encode(self.frame(*points), response=False)[0]

    def shown(self, name: str, value: float) -> str:
        if _is_date(self.record, name):
            return f"{self._title(name)} = {as_dates(np.array(value)).astype('datetime64[D]')}"
        return f"{self._title(name)} = {number(value).text}"

    def name_axes(self, *axes: Axis) -> None:
        for axis, name in zip(axes, self.free, strict=True):
            canvas.name_axis(axis, self._title(name), dates=_is_date(self.record, name))

    def _title(self, name: str) -> str:
        return column_title(name, self.record.origin.labels)

    @property
    def notes(self) -> list[str]:
        names = [name for name in self.held if name != self.record.recipe.exposure]
        if len(names) > _MOST_NAMED:
            said = (
                f"The other {len(names)} predictors are held at their medians or commonest levels."
            )
        else:
            held = (f"{self._title(x)} = {name_of(_short(self.held[x].iloc[0]))}" for x in names)
            said = f"Held at {', '.join(held)}." * bool(names)
        separated = "The data is separated, so it does not fix one such fit."
        return [said, separated * bool(self.record.fit.separated)]


def _is_date(record: Record, name: str) -> bool:
    return name in record.recipe.calculator.dates


def _has_two_values(cells: Cells, name: str) -> bool:
    values = cells.column(name).values
    return bool(((values == values.min()) | (values == values.max())).all())


def _short(cell: Any) -> Any:
    return f"{cell:.6g}" if isinstance(cell, float | np.floating) else cell


def _typical(cells: Cells, name: str, numeric: bool) -> Any:
    """The median cell or the commonest, in the column's own type."""
    cells = cells.where(cells.complete([name]))
    column = cells.column(name)
    if numeric and (not column.is_coded or shown_rows.is_numeric(cells, name)):
        middle = (len(cells) - 1) // 2
        place = np.argpartition(shown_rows.numbers(cells, name), middle)[middle]
    else:
        codes = pd.factorize(column.values)[0]
        place = (codes == np.bincount(codes).argmax()).argmax()
    row = place if cells.positions is None else cells.positions[place]
    return cells.frame.iloc[[row], places_of(cells.frame)[name]].array
