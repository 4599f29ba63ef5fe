"""Sources of rows: a pandas frame is one partition, and a Dask frame is many."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import pandas as pd

from glmkit.data.cells import Cells, places_of
from glmkit.errors import GlmkitError
from glmkit.messages import say
from glmkit.wording import shown

T = TypeVar("T")
_MOST_COPIED_CELLS = 1_000_000


def is_dask(data: Any) -> bool:
    return hasattr(data, "__dask_graph__") and hasattr(data, "columns") and data.ndim == 2


def as_frame(data: Any) -> Any:
    """A pandas or Dask frame as it is, and a Polars or Arrow table as a pandas frame."""
    if isinstance(data, pd.DataFrame) or is_dask(data):
        return data
    if isinstance(data, str | os.PathLike):
        raise GlmkitError(
            f"The data must be a table, not {shown(data)}.",
            say("Read a file with {glmkit.read(path)}, and mind the order:"),
            say("{glm(formula, data)}, but {stepwise(data, response)}."),
        )
    import narwhals

    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, narwhals.DataFrame):
        raise GlmkitError(
            f"The data must be a pandas, Dask, Polars or Arrow table, not {type(data).__name__}.",
            say("Make one with {pd.DataFrame(...)}, or read a file with {glmkit.read(path)}."),
        )
    return frame.to_pandas()


def merge(first: Any, second: Any) -> Any:
    """Records merge by their own method, containers item by item, and the rest by addition."""
    if first is None or second is None:
        return second if first is None else first
    if hasattr(first, "merge"):
        return first.merge(second)
    if isinstance(first, dict):
        return {key: merge(first.get(key), second.get(key)) for key in first | second}
    if isinstance(first, tuple):
        return tuple(merge(a, b) for a, b in zip(first, second, strict=True))
    return first + second


@dataclass(frozen=True, eq=False)
class Dataset:
    """`cells` keeps the columns read so far, while a design is built from a pandas frame."""

    frame: Any
    cells: Cells | None = None

    @classmethod
    def of(cls, data: Any, *, to_keep: bool = False) -> Dataset:
        frame = as_frame(data)
        if is_dask(frame):
            return cls(frame)
        # While a shallow copy lives, pandas copies any column before the caller writes to it.
        # It cannot see a write to a NumPy array that it shares, so a cheap copy is made in full.
        frame = frame.copy(deep=to_keep and frame.size <= _MOST_COPIED_CELLS)
        return cls(frame, Cells(frame))

    def __reduce__(self) -> tuple[Any, ...]:
        if self.in_memory:
            return Dataset, (self.frame,)
        import cloudpickle

        # A Dask frame is the steps that make its rows, and those often include a lambda.
        return _unpickled, (cloudpickle.dumps(self.frame),)

    @property
    def in_memory(self) -> bool:
        return isinstance(self.frame, pd.DataFrame)

    def narrowed(self, names: Iterable[str]) -> Dataset:
        """A table that need read no other columns from disk."""
        if self.in_memory:
            return self
        places = places_of(self.frame)
        # In any order but their own, pandas would copy the columns of every partition.
        labels = [self.frame.columns[place] for place in sorted({places[name] for name in names})]
        return self if len(labels) == len(self.frame.columns) else Dataset(self.frame[labels])

    def scan(self, function: Callable[[pd.DataFrame], T], merge: Callable[[T, T], T] = merge) -> T:
        """One pass: `function` of each partition, merged in order where the partitions are."""
        if self.in_memory:
            return function(self.frame)
        from glmkit.partitions.graph import Pieces

        return Pieces.of(self.frame).map(function).merged(merge)

    def read(self, function: Callable[[Cells], T]) -> T:
        """As `scan`, for a function of a partition's cells."""
        if self.cells is not None:
            return function(self.cells)
        return self.scan(lambda frame: function(Cells(frame)))

    def map(self, function: Callable[[pd.DataFrame], Any]) -> Any:
        """The Series or frame that `function` makes of the rows; lazy for Dask.

        Dask learns the result's type from a call on a frame with no rows.
        """
        if self.in_memory:
            return function(self.frame)
        return self.frame.map_partitions(partial(_call, function), meta=function(self.frame._meta))


def _unpickled(frame: bytes) -> Dataset:
    return Dataset(pickle.loads(frame))


def _call(function: Callable[[pd.DataFrame], T], frame: pd.DataFrame) -> T:
    return function(frame)
