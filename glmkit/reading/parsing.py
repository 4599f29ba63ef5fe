"""Records into columns, by pandas' C parser on threads."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from glmkit.reading.records import Records
from glmkit.threads import spread, thread_count

# A parser's buffers are reused from chunk to chunk, and at this size they stay in cache.
_CHUNK_CELLS = 500_000
# Each column of each chunk has a fixed cost, so wide files get more cells.
_CHUNK_ROWS = 4_000
_NUMBERS = (np.int64, np.float64)


@dataclass(frozen=True)
class Parser:
    records: Records
    width: int

    def numbers_or_text(
        self, *, text: Collection[int], decimal: str, missing: Collection[str]
    ) -> dict[int, pd.Series]:
        """A column is numbers if every cell is a plain number or missing, and else text."""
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
        # One allocation fills with far fewer page faults. The rows of text are never touched.
        stores = np.empty((len(wanted), len(self.records)))
        columns = dict(zip(wanted, map(_Column, stores), strict=True))
        rows = max(_CHUNK_ROWS, _CHUNK_CELLS // self.width)
        share = max(rows, -(-len(self.records) // thread_count()))

        def parse(start: int) -> None:
            runs = self.records[start : start + share].runs()
            with pd.read_csv(
                _Stream(chain([memoryview(header)], runs)),
                sep=self.records.sep,
                header=0,
                names=range(self.width),
                usecols=list(wanted),
                index_col=False,
                dtype=dict.fromkeys(text, "str") or None,
                decimal=mark,
                na_values=list(missing),
                keep_default_na=False,
                skip_blank_lines=False,
                low_memory=False,
                chunksize=rows,
            ) as chunks:
                for chunk in chunks:
                    for at, part in chunk.items():
                        columns[at].put(start, part)
                    start += len(chunk)

        spread(parse, range(0, len(self.records), share))
        joined = {at: column.whole() for at, column in columns.items()}
        return {at: column for at, column in joined.items() if column is not None}


class _Column:
    """A column that comes in parts, in any order. Numbers go straight to their place."""

    def __init__(self, store: np.ndarray) -> None:
        self._store = store
        self._numbers: list[np.ndarray] = []
        self._others: dict[int, pd.Series] = {}

    def put(self, start: int, part: pd.Series) -> None:
        if part.dtype in _NUMBERS:
            place = self._store[start : start + len(part)].view(part.dtype)
            place[:] = part.to_numpy()
            self._numbers.append(place)
        else:
            self._others[start] = part

    def whole(self) -> pd.Series | None:
        """The column, or None if its parts are of different kinds."""
        if self._others:
            parts = [self._others[start] for start in sorted(self._others)]
            kinds = {str(part.dtype) for part in parts}
            is_uniform = not self._numbers and len(kinds) == 1 and kinds != {"object"}
            return pd.concat(parts, ignore_index=True) if is_uniform else None
        integers = [place for place in self._numbers if place.dtype == np.int64]
        if len(integers) == len(self._numbers):
            return pd.Series(self._store.view(np.int64), copy=False)
        for place in integers:
            place.view(np.float64)[:] = place
        return pd.Series(self._store, copy=False)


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
