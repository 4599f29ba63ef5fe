"""A number that shows whether two readings of a Dask frame gave the same rows."""

from __future__ import annotations

from collections.abc import Iterable
from zlib import crc32

import numpy as np
import pandas as pd

from glmkit.data.cells import Cells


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
