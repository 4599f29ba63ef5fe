"""One column of any pandas type, as NumPy arrays."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from glmkit.engine.arrays import Floats
from glmkit.labels import MARKERS, Level, plain, with_sorted_categories


@dataclass(frozen=True, slots=True)
class ColumnValues:
    """`storage` is number, boolean, date, duration, text, category or other.

    Text and categories have `labels`, and `values` are positions among them. Dates and durations
    are days. `values` mean nothing where `missing` is set.
    """

    storage: str
    values: NDArray[Any]
    missing: NDArray[np.bool_] | None = None
    labels: list[Level] = field(default_factory=list)
    may_be_infinite: bool = False
    ordered: bool = False  # an ordered categorical

    @property
    def is_coded(self) -> bool:
        return self.storage in ("text", "category")

    def take(self, rows: NDArray[np.intp]) -> ColumnValues:
        missing = None if self.missing is None else _if_any(self.missing[rows])
        return replace(self, values=self.values[rows], missing=missing)


def read_column(array: Any, markers: Collection[str] = MARKERS) -> ColumnValues:
    """`array` is a NumPy or pandas extension array. Blank text and `markers` are missing."""
    column = _stored(array)
    gaps = {"", *markers}
    is_gap = [isinstance(label, str) and label.strip() in gaps for label in column.labels]
    if not any(is_gap):
        return column
    return replace(column, missing=_if_any(np.array([*is_gap, True])[column.values]))


def _stored(array: Any) -> ColumnValues:
    dtype = array.dtype
    if isinstance(array, np.ndarray) and dtype.kind in "fiub":
        return numeric_column(array)
    if isinstance(dtype, pd.CategoricalDtype):
        found = _coded("category", array.codes, dtype.categories)
        return replace(found, ordered=bool(dtype.ordered))
    if isinstance(dtype, pd.PeriodDtype):
        return _stored(array.to_timestamp())
    if isinstance(dtype, pd.SparseDtype):
        return _stored(np.asarray(array))
    if dtype.kind in "fiub":
        missing = _if_any(np.asarray(array.isna()))
        gap = np.nan if dtype.kind == "f" else dtype.numpy_dtype.type(0)
        found = numeric_column(array.to_numpy(dtype=dtype.numpy_dtype, na_value=gap))
        return found if dtype.kind == "f" else ColumnValues(found.storage, found.values, missing)
    if dtype.kind in "Mm":
        return numeric_column(days(array), "date" if dtype.kind == "M" else "duration")
    if isinstance(dtype, pd.ArrowDtype) and str(dtype).startswith("dictionary"):
        if dtype.pyarrow_dtype.ordered:
            return _stored(pa.array(array).to_pandas().array)
        cells = pd.DataFrame({0: array.to_numpy(dtype=object, na_value=None)}, dtype="category")
        return _stored(with_sorted_categories(cells)[0].array)
    try:
        codes, labels = pd.factorize(array) if isinstance(array, np.ndarray) else array.factorize()
    except (TypeError, NotImplementedError):  # cells that hold lists and the like
        return ColumnValues("other", np.zeros(len(array)))
    if dtype.kind == "c":
        return ColumnValues("other", codes)
    if isinstance(array, np.ndarray):
        _spell_as_numbers(labels, codes, array)
    return _coded("text", codes.astype(code_type(len(labels))), labels)


def _spell_as_numbers(labels: Any, codes: NDArray[Any], cells: Any) -> None:
    """True equals 1, so a column with both would be labelled by whichever came first."""
    for code, label in enumerate(labels):
        if type(label) in (bool, np.bool_) and infer_dtype(cells[codes == code]) != "boolean":
            labels[code] = int(label)


def numeric_column(values: NDArray[Any], storage: str = "number") -> ColumnValues:
    if values.dtype.kind != "f":
        return ColumnValues("boolean" if values.dtype.kind == "b" else storage, values)
    with np.errstate(all="ignore"):
        if math.isfinite(np.add.reduce(values)):
            return ColumnValues(storage, values)
    return ColumnValues(storage, values, _if_any(np.isnan(values)), may_be_infinite=True)


def days(times: Any) -> NDArray[np.float64]:
    """Days since 1970-01-01 in UTC, or the length of a duration in days."""
    if times.dtype.kind == "m":
        return pd.TimedeltaIndex(times).to_numpy() / np.timedelta64(1, "D")
    moments = pd.DatetimeIndex(pd.to_datetime(times, utc=True)).tz_localize(None).to_numpy()
    return (moments - np.datetime64(0, "D")) / np.timedelta64(1, "D")


def code_type(count: int) -> np.dtype[Any]:
    """The smallest signed type that holds the numbers from -1 to `count`."""
    return np.min_scalar_type(-count - 1)


def _coded(storage: str, codes: NDArray[Any], values: Any) -> ColumnValues:
    labels = values.tolist()
    if not isinstance(values.dtype, pd.StringDtype):
        labels = [plain(label) for label in labels]
    return ColumnValues(storage, codes, _if_any(codes < 0), labels)


def _if_any(mask: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    return mask if np.count_nonzero(mask) else None


def as_dates(days: Floats) -> Any:
    return np.datetime64(0, "us") + (days * 86_400e6).astype("timedelta64[us]")
