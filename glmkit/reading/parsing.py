"""Records into columns, by pandas' C parser on threads."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from pandas.api.types import infer_dtype

from glmkit.reading.records import Records
from glmkit.threads import spread, thread_count

# A parser's buffers are reused from chunk to chunk, and at this size they stay in cache.
_CHUNK_BYTES = 2 << 20
# Each column of each chunk has a fixed cost, so wide files get more bytes.
_CHUNK_ROWS = 2_000
_NUMBERS = (np.dtype(np.int64), np.dtype(np.float64))

_Cells: TypeAlias = np.ndarray | ExtensionArray


@dataclass(frozen=True)
class Parser:
    records: Records
    width: int

    def values(
        self, *, text: Collection[int], decimal: str, missing: Collection[str]
    ) -> dict[int, pd.Series]:
        """A column is numbers or booleans if every cell plainly is or is missing, and else text."""
        columns = self._parse(range(self.width), text, decimal, missing)
        mixed = [at for at in range(self.width) if at not in columns]
        return dict(sorted((columns | self.text(mixed, missing=missing)).items()))

    def text(self, columns: Collection[int], *, missing: Collection[str]) -> dict[int, pd.Series]:
        return self._parse(columns, columns, ".", missing) if columns else {}

    def _parse(
        self, wanted: Collection[int], text: Collection[int], mark: str, missing: Collection[str]
    ) -> dict[int, pd.Series]:
        """Those of the wanted columns that pandas gave one type throughout."""
        # A header of full width lets rows end with more or fewer empty cells.
        header = self.records.sep.join(f"c{at}" for at in range(self.width)).encode() + b"\n"
        # Asked for "str", pandas would go by way of Python's strings even if it has Arrow.
        kind = "large_string[pyarrow]" if pd.StringDtype().storage == "pyarrow" else object
        # One allocation fills with far fewer page faults. The rows of text are never touched.
        stores = np.empty((len(wanted), len(self.records)))
        columns = {at: _Column(store, missing) for at, store in zip(wanted, stores, strict=True)}
        length = int(self.records.stops[-1] - self.records.starts[0])
        rows = max(_CHUNK_ROWS, len(self.records) * _CHUNK_BYTES // length)
        share = max(rows, -(-len(self.records) // thread_count()))

        def parse(first: int) -> None:
            records = self.records[first : first + share]
            with pd.read_csv(
                _Stream(chain([memoryview(header)], records.runs())),
                sep=records.sep,
                header=0,
                names=range(self.width),
                usecols=list(wanted),
                index_col=False,
                dtype=dict.fromkeys(text, kind) or None,
                decimal=mark,
                na_values=list(missing),
                keep_default_na=False,
                skip_blank_lines=False,
                low_memory=False,
                iterator=True,
            ) as reader:
                for start in range(first, first + len(records), rows):
                    # The public call builds a frame of each chunk, while the other threads wait.
                    _, _, chunk = reader._engine.read(rows)
                    for at, cells in chunk.items():
                        columns[at].put(start, cells)

        spread(parse, range(0, len(self.records), share))
        joined = {at: column.whole() for at, column in columns.items()}
        return {
            at: pd.Series(cells, copy=False) for at, cells in joined.items() if cells is not None
        }


class _Column:
    """A column that comes in parts, in any order. Numbers go straight to their place."""

    def __init__(self, store: np.ndarray, missing: Collection[str]) -> None:
        self._store = store
        self._missing = missing
        self._numbers: dict[int, np.ndarray] = {}
        self._others: dict[int, ExtensionArray | None] = {}

    def put(self, start: int, cells: _Cells) -> None:
        if isinstance(cells, np.ndarray) and cells.dtype in _NUMBERS:
            self._numbers[start] = self._store[start : start + len(cells)].view(cells.dtype)
            self._numbers[start][:] = cells
        else:
            self._others[start] = _text_or_booleans(cells, self._missing)

    def whole(self) -> _Cells | None:
        """The column, or None if its parts are of different kinds."""
        return self._joined_others() if self._others else self._joined_numbers()

    def _joined_numbers(self) -> np.ndarray:
        integers = [place for place in self._numbers.values() if place.dtype == np.int64]
        if len(integers) == len(self._numbers):
            return self._store.view(np.int64)
        for place in integers:
            place.view(np.float64)[:] = place
        return self._store

    def _joined_others(self) -> _Cells | None:
        parts = {start: part for start, part in self._others.items() if part is not None}
        if len(parts) < len(self._others) or len(set(map(type, parts.values()))) > 1:
            return None
        like = next(iter(parts.values()))
        # pandas takes a stretch of missing cells for numbers.
        for start, place in self._numbers.items():
            if not np.isnan(place).all():
                return None
            parts[start] = like.take(np.full(len(place), -1), allow_fill=True)
        cells = like._concat_same_type([parts[start] for start in sorted(parts)])
        return cells.astype(bool) if cells.dtype == "boolean" and not cells.isna().any() else cells


def _text_or_booleans(cells: _Cells, missing: Collection[str]) -> ExtensionArray | None:
    """None stands for integers too long for int64."""
    if isinstance(cells.dtype, pd.ArrowDtype):
        return cells.astype("str")
    if isinstance(cells, np.ndarray):
        kind = infer_dtype(cells)
        if kind == "boolean":
            return pd.arrays.BooleanArray(cells.astype(bool), pd.isna(cells))
        if kind not in ("string", "empty"):
            return None
        cells = pd.array(cells, "str", copy=False)
    # If it meets such an integer before any word, pandas leaves markers such as NA as text.
    if isinstance(first := cells[0], str) and (first in missing or first.strip(" +-").isdigit()):
        cells[cells.isin(list(missing))] = np.nan
    return cells


class _Stream:
    """Stretches of memory as one file, so that they need not be joined."""

    def __init__(self, runs: Iterable[memoryview]) -> None:
        self._runs = iter(runs)
        self._rest = memoryview(b"")

    def read(self, size: int) -> bytes:
        run = self._rest or next(self._runs, self._rest)
        self._rest = run[size:]
        return bytes(run[:size])

    def __iter__(self) -> Iterator[bytes]:
        """pandas takes only what can be iterated for a file."""
        return iter(lambda: self.read(1 << 16), b"")
