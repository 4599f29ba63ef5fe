"""Numbers that show whether rows are the same as when they were first read."""

from __future__ import annotations

from collections.abc import Iterable
from zlib import crc32

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells
from glmkit.data.columns import ColumnValues

_LANES = 1021  # a prime, so that no regular rearrangement leaves every row in its lane


def seal(column: ColumnValues) -> int:
    """A digest of a column in its order, at the cost of one sum over it."""
    digest = crc32(ascii(column.labels).encode())
    for values in (column.values, column.missing):
        if values is not None:
            values = values.astype(np.float64) if values.itemsize > 8 else values
            bits, tail = values.view(f"u{values.itemsize}"), len(values) % _LANES + _LANES
            sums = bits[:-tail].reshape(-1, _LANES).sum(axis=0, dtype=bits.dtype)
            digest = crc32(sums.tobytes() + bits[-tail:].tobytes(), digest)
    return digest


def checksum(cells: Cells, names: Iterable[str]) -> int:
    """The sum of a hash of each row. Order does not count, since a shuffle does not fix it."""
    rows = np.ones(len(cells), dtype=np.uint64)
    for name in names:
        column = cells.column(name)
        if column.is_coded:
            # Codes depend on the order of the rows, and labels do not. The last is for gaps.
            hashes = [crc32(ascii(label).encode()) for label in (*column.labels, None)]
            bits = np.array(hashes, dtype=np.uint64)[column.values]
        elif column.storage == "other":
            continue
        else:
            bits = column.values.astype(np.float64, copy=False).view(np.uint64)
        rows += bits if column.missing is None else bits * ~column.missing
    # Halved in width, hashes add up without overflow however the rows are partitioned.
    return int((pd.util.hash_array(rows) >> np.uint64(32)).sum())
