"""How a model fills the gaps in a frame's rows, as plain data."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glmkit.data.cells import Cells, places_of
from glmkit.data.columns import as_dates
from glmkit.design.levels import Matcher
from glmkit.formula.calculator import Calculator
from glmkit.formula.expressions import column
from glmkit.imputation.field import Field
from glmkit.imputation.filling import Filler
from glmkit.labels import Level, spelling

MISSING_LEVEL = "(missing)"


@dataclass(frozen=True)
class Source:
    """A column that predictors are made from: a factor if it has `levels`, and else numbers."""

    name: str
    levels: tuple[Level, ...] | None
    is_date: bool

    @property
    def flag(self) -> str:
        """The name of a column that marks its gaps."""
        return f"{self.name} missing"

    def field(self, cells: Cells) -> Field:
        """Its values. A level that the model does not know counts as a gap."""
        known, node = cells.complete([self.name]), column(self.name)
        calculator, present = Calculator((self.name,) * self.is_date, {}), cells.where(known)
        values = np.full(len(cells), np.nan if self.levels is None else -1)
        if self.levels is None:
            values[known] = calculator.numbers(node, present)
        elif len(present):
            values[known] = Matcher(self.levels).codes(calculator.labels(node, present))
        return Field(values, len(self.levels or ()))

    def written(self, values: NDArray[Any], cells: Cells) -> Any:
        """A field's values as a column. Unknown levels stay, to be refused or passed over."""
        if self.levels is None:
            return as_dates(values) if self.is_date else values
        codes, labels = values.copy(), list(self.levels)
        unseen = cells.complete([self.name]) & self.field(cells).is_gap
        if unseen.any():
            found = Calculator((), {}).labels(column(self.name), cells.where(unseen))
            present, places = np.unique(found.values, return_inverse=True)
            codes[unseen] = len(labels) + places
            labels += [spelling(found.labels[code]) for code in present]
        return pd.Categorical.from_codes(codes, pd.Index(labels, dtype=object))


@dataclass(frozen=True)
class Gaps(ABC):
    kind: ClassVar[str]

    sources: tuple[Source, ...]

    @property
    def flags(self) -> dict[str, str]:
        """The columns that filling adds, each with the name of its source."""
        return {}

    def fill(self, frame: pd.DataFrame) -> pd.DataFrame:
        cells, places = Cells(frame), places_of(frame)
        cells.require_columns(source.name for source in self.sources)
        filled = frame.copy(deep=False)
        for name, values in self._columns(cells).items():
            if name in places:
                filled.isetitem(places[name], values)
            else:
                filled[name] = values
        return filled

    @abstractmethod
    def _columns(self, cells: Cells) -> dict[str, Any]:
        """Those to replace or add."""

    @abstractmethod
    def narrowed(self, names: Collection[str]) -> Self:
        """For a model that reads only these columns."""


@dataclass(frozen=True)
class Regressions(Gaps):
    """Each gap gets what the row's other predictors lead one to expect."""

    kind = "impute"

    filler: Filler

    def _columns(self, cells: Cells) -> dict[str, Any]:
        gappy = [not cells.complete([source.name]).all() for source in self.sources]
        if not any(gappy):
            return {}
        filled = self.filler.fill([source.field(cells) for source in self.sources])
        every = zip(self.sources, filled, gappy, strict=True)
        return {source.name: source.written(x, cells) for source, x, wanted in every if wanted}

    def narrowed(self, names: Collection[str]) -> Self:
        kept = [at for at, source in enumerate(self.sources) if source.name in names]
        sources = tuple(self.sources[at] for at in kept)
        return replace(self, sources=sources, filler=self.filler.narrowed(kept))


@dataclass(frozen=True)
class Indicator(Gaps):
    """A factor's gaps are a level. A number's get its mean, and are marked in a column beside it.

    `stand_ins` has a number or a level's position for each source. `flagged` names the numbers
    that had gaps in the fit.
    """

    kind = "indicator"

    stand_ins: tuple[float, ...]
    flagged: tuple[str, ...]

    @property
    def flags(self) -> dict[str, str]:
        return {source.flag: source.name for source in self.sources if source.name in self.flagged}

    def _columns(self, cells: Cells) -> dict[str, Any]:
        found = {}
        for source, stand_in in zip(self.sources, self.stand_ins, strict=True):
            gaps, values = ~cells.complete([source.name]), source.field(cells).values
            values[gaps] = stand_in
            found[source.name] = source.written(values, cells)
            if source.name in self.flagged:
                # Rows that were filled before, as a model's own are, have only the flag to tell.
                earlier = source.flag in places_of(cells.frame) and cells.numbers(source.flag) != 0
                found[source.flag] = (gaps | earlier).astype(np.int8)
        return found

    def narrowed(self, names: Collection[str]) -> Self:
        kept = [at for at, source in enumerate(self.sources) if source.name in names]
        return replace(
            self,
            sources=tuple(self.sources[at] for at in kept),
            stand_ins=tuple(self.stand_ins[at] for at in kept),
            flagged=tuple(name for name in self.flagged if name in names),
        )
