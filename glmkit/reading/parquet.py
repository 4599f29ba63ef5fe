"""Parquet files, by pyarrow."""

import pandas as pd
import pyarrow as pa

from glmkit.labels import with_sorted_categories
from glmkit.reading.contents import Options, Reading
from glmkit.reading.numbers import as_series
from glmkit.reading.unpacking import library_for
from glmkit.reading.variables import from_frame


def read(data: bytes, options: Options) -> Reading:
    """The table in a Parquet file. An index with a name becomes a column."""
    import pyarrow.parquet as pq

    with library_for("Parquet"):
        table = pq.read_table(pa.BufferReader(data))
        frame = as_frame(table, table.schema)
    is_data = any(name is not None and name not in frame for name in frame.index.names)
    return from_frame(frame.reset_index(drop=not is_data), "Parquet", [], options)


def as_frame(table: pa.Table, stored: pa.Schema, **options: bool) -> pd.DataFrame:
    """The table of a file with the schema `stored`, with long integers exact despite gaps."""
    frame = table.to_pandas(**options)
    if not stored.pandas_metadata:  # Only pandas stores categories in an order that was chosen.
        frame = with_sorted_categories(frame)
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_integer(column.type) and name in frame and frame[name].dtype == float:
            frame[name] = as_series(column).array
    return frame
