"""Records into columns, by pandas' C parser on threads."""

import io
from collections.abc import Collection
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glmkit.reading.records import Records

_PIECE_BYTES = 1 << 23
_PIECE_BYTES_A_COLUMN = 1 << 16


@dataclass(frozen=True)
class Parser:
    records: Records
    body: np.ndarray
    width: int
    pool: Executor

    def numbers_or_text(
        self, *, text: Collection[int], decimal: str, missing: Collection[str]
    ) -> dict[int, pd.Series]:
        """A column is numbers if every cell is a plain number or missing, and else text."""
        pieces = self._pieces(range(self.width), text, decimal, missing)

        def join(column: int) -> pd.Series | None:
            parts = [piece[column] for piece in pieces]
            is_numbers = all(part.dtype in (np.int64, np.float64) for part in parts)
            is_uniform = len({part.dtype for part in parts}) == 1 and parts[0].dtype != object
            return pd.concat(parts, ignore_index=True) if is_numbers or is_uniform else None

        columns = dict(enumerate(self.pool.map(join, range(self.width))))
        mixed = [at for at, column in columns.items() if column is None]
        return columns | self.text(mixed, missing=missing)

    def text(self, columns: Collection[int], *, missing: Collection[str]) -> dict[int, pd.Series]:
        if not columns:
            return {}
        return dict(pd.concat(self._pieces(columns, columns, ".", missing), ignore_index=True))

    def _pieces(
        self, columns: Collection[int], text: Collection[int], mark: str, missing: Collection[str]
    ) -> list[pd.DataFrame]:
        # A header of full width in each piece lets rows end with more or fewer empty cells.
        header = self.records.sep.join(f"c{at}" for at in range(self.width)).encode() + b"\n"

        def parse(chosen: np.ndarray) -> pd.DataFrame:
            return pd.read_csv(
                io.BytesIO(self.records.text(header, chosen)),
                sep=self.records.sep,
                header=0,
                names=range(self.width),
                usecols=list(columns),
                index_col=False,
                dtype=dict.fromkeys(text, "str") or None,
                decimal=mark,
                na_values=list(missing),
                keep_default_na=False,
                skip_blank_lines=False,
                low_memory=False,
            )

        # Each column of each piece has a fixed cost, so wide files get longer pieces.
        size = max(_PIECE_BYTES, self.width * _PIECE_BYTES_A_COLUMN)
        count = min(len(self.records.data) // size + 1, len(self.body))
        return list(self.pool.map(parse, np.array_split(self.body, count)))
