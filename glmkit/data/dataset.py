"""Sources of rows: a pandas frame is one partition, and a Dask frame is many."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass, is_dataclass, replace
from functools import partial
from typing import Any, TypeVar

import pandas as pd

from glmkit.data.cells import Cells, places_of
from glmkit.data.checksum import seal
from glmkit.data.gap_marks import with_marks
from glmkit.errors import GlmkitError
from glmkit.labels import with_sorted_categories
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
    try:
        return with_sorted_categories(frame.to_pandas())
    except (ValueError, NotImplementedError):
        columns = {column.name: _as_series(column) for column in frame.iter_columns()}
        return with_sorted_categories(pd.DataFrame(columns))


def _as_series(column: Any) -> pd.Series:
    """A type that pandas lacks, such as Int128, comes as Python's own objects."""
    try:
        return column.to_pandas()
    except (ValueError, NotImplementedError):
        return pd.Series(column.to_list(), dtype=object)


def merge(first: Any, second: Any) -> Any:
    """By a `merge` method, else field by field or item by item. Sets unite, and the rest add."""
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, pd.DataFrame):  # of totals, with a row for each label
        return pd.concat([first, second]).groupby(level=0, sort=False, dropna=False).sum()
    if hasattr(first, "merge"):
        return first.merge(second)
    if is_dataclass(first) and not isinstance(first, type):
        return replace(first, **merge(vars(first), vars(second)))
    if isinstance(first, dict):
        return {key: merge(first.get(key), second.get(key)) for key in first | second}
    if isinstance(first, tuple):
        return tuple(merge(a, b) for a, b in zip(first, second, strict=True))
    return first | second if isinstance(first, frozenset) else first + second


@dataclass(frozen=True, eq=False)
class Dataset:
    """`cells` keeps the columns read so far, while a design is built from a pandas frame.

    A frame that shares its memory with the user's has `seals`: a digest of each column in use.
    """

    frame: Any
    cells: Cells | None = None
    seals: dict[str, int] | None = None

    @classmethod
    def of(cls, data: Any, *, to_keep: bool = False) -> Dataset:
        frame = as_frame(data)
        if is_dask(frame):
            return cls(frame)
        # While a shallow copy lives, pandas copies any column before the caller writes to it.
        # It cannot see a write to a NumPy array that it shares, so a cheap copy is made in full.
        shared = to_keep and frame.size > _MOST_COPIED_CELLS
        frame = frame.copy(deep=to_keep and not shared)
        return cls(frame, Cells(frame), {} if shared else None)

    def afresh(self) -> Dataset:
        """The same rows, without what has been computed from them."""
        return self if self.cells is None else Dataset(self.frame, Cells(self.frame), self.seals)

    def sealed(self, names: Iterable[str]) -> Dataset:
        """The rows for a model to keep, able to tell whether these columns change later."""
        if self.cells is None or self.seals is None:
            return Dataset(self.frame)
        return Dataset(self.frame, None, {name: seal(self.cells.column(name)) for name in names})

    def require_unchanged(self) -> None:
        for name, expected in (self.seals or {}).items():
            if seal(Cells(self.frame).column(name)) != expected:
                raise GlmkitError(
                    f"Column {name!r} was overwritten in place after the fit, and a frame of over "
                    f"{_MOST_COPIED_CELLS:,} cells is not copied.",
                    say("Fit the model again, on {data.copy()} if the data will change."),
                )

    def __reduce__(self) -> tuple[Any, ...]:
        if self.in_memory:
            return Dataset, (self.frame, None, self.seals)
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
        names = with_marks(names, places)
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
        # Categories that Dask does not know beforehand are those that a partition came upon.
        known = [dtype for dtype in self.frame.dtypes if isinstance(dtype, pd.CategoricalDtype)]
        return self.scan(lambda frame: function(Cells(with_sorted_categories(frame, known))))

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
