"""Several files as one Dask frame."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as arrow

from glmkit.errors import GlmkitError
from glmkit.messages import Code, Message, say
from glmkit.reading import read_file
from glmkit.reading.columns import sampled
from glmkit.reading.contents import noted
from glmkit.reading.numbers import is_mostly_numbers
from glmkit.reading.parquet import as_frame
from glmkit.wording import listed

# About 32 MB as float64. Bytes on disk say little, as Parquet may shrink a column a hundredfold.
CELLS_A_PARTITION = 4_000_000
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def read_files(
    files: Mapping[str, int], options: Mapping[str, Any]
) -> tuple[dd.DataFrame, list[Message]]:
    """A partition for each file, and a note for each set of files that were unusual alike.

    `files` has each absolute path, with the number that is added to its row numbers to label them.
    All are read once now, to hear what the reader says.
    """
    paths = list(files)
    shared = os.path.commonpath(paths)
    for path in paths:
        if "=" in os.path.dirname(os.path.relpath(path, shared)):
            raise GlmkitError(
                f"{path!r} has a column in its folder's name, which is read only for Parquet. "
                "Put that column in the files, and the files in one folder."
            )
    look = dask.delayed(partial(_look, options=options))
    heads, remarks, labels = zip(*dask.compute(*map(look, paths)), strict=True)
    _check_columns(paths, [head.columns for head in heads])
    alike: dict[tuple[str, ...], list[str]] = {}
    for path, said in zip(paths, remarks, strict=True):
        alike.setdefault(tuple(said), []).append(path)
    notes = [
        noted(first + f" and {len(more):,} more" * bool(more), said)
        for said, (first, *more) in alike.items()
        if said
    ]
    # Labels in one file are labels in all, so that 1.10 is not 1.1 in a file with no V10.
    typed = {name for head in heads for name, kind in head.dtypes.items() if kind.kind in "if"}
    options = {**options, "text": [*options.get("text", ()), *(typed & set().union(*labels))]}
    read = partial(_read_one, options=options, order=list(heads[0].columns))
    frame = _frame(read, list(files.items()), heads[0])
    frame.attrs = heads[0].attrs  # The variable labels, which Dask does not carry over.
    return frame, notes


def read_parquet_files(files: Mapping[str, int], options: Mapping[str, Any]) -> dd.DataFrame:
    """Cut Parquet files into partitions. A folder named as `year=2024` gives a column."""
    if odd := [name for name, value in options.items() if value and name != "text"]:
        raise GlmkitError(
            say("{} does not apply to several Parquet files. Leave it out.", Code(f"{odd[0]}="))
        )
    paths = list(files)
    base = Path(os.path.commonpath([os.path.dirname(path) for path in paths]))
    try:
        dataset = arrow.dataset(paths, partitioning="hive", partition_base_dir=base.as_posix())
        fragments = list(dataset.get_fragments())
        schemas = [file.physical_schema for file in fragments]
        kept = [[n for n in schema.names if not _UNNAMED_INDEX.fullmatch(n)] for schema in schemas]
        _check_columns(paths, kept)
        schema = pa.unify_schemas([dataset.schema, *schemas], promote_options="permissive")
    except (pa.ArrowException, OSError) as error:
        raise GlmkitError(
            f"The Parquet files are damaged or do not agree ({error}). Write them again, with "
            "the same types in each."
        ) from None
    schema = pa.schema([field for field in schema if not _UNNAMED_INDEX.fullmatch(field.name)])
    offsets = zip(fragments, files.values(), strict=True)
    pieces = [piece for file, offset in offsets for piece in _pieces(file, offset)]
    if not pieces:
        raise GlmkitError("The Parquet files hold no rows.")
    return _frame(_ParquetReader(schema), pieces, schema.empty_table().to_pandas())


def _frame(
    read: Callable[..., pd.DataFrame], pieces: list[Any], meta: pd.DataFrame
) -> dd.DataFrame:
    # Files may differ in a column's type, which the design settles over all the partitions.
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(read, pieces, meta=meta, enforce_metadata=False)


def _check_columns(paths: Sequence[str], columns: Sequence[Sequence[str]]) -> None:
    for path, names in zip(paths, columns, strict=True):
        if odd := sorted(set(names) ^ set(columns[0])):
            raise GlmkitError(
                f"{path!r} and {paths[0]!r} have different columns: only one has {listed(odd)}. "
                "Make them alike, or choose the files with a glob."
            )


def _look(path: str, options: Mapping[str, Any]) -> tuple[pd.DataFrame, list[str], set[str]]:
    """A file's columns and remarks, and which columns hold labels and not a stray word."""
    reading = read_file(path, **options)
    texts = {name: pa.array(cells) for name, cells in reading.frame.items() if cells.dtype == "str"}
    labels = {name for name, cells in texts.items() if not is_mostly_numbers(sampled(cells))}
    return reading.frame.iloc[:0].copy(), reading.remarks, labels


def _read_one(file: tuple[str, int], options: Mapping[str, Any], order: list[str]) -> pd.DataFrame:
    path, offset = file
    reading = read_file(path, **options)
    return reading.frame[order].set_axis(reading.rows.astype("int64") + offset)


def _pieces(file: Any, offset: int) -> Iterator[tuple[Any, int]]:
    """Runs of row groups, which are the least that can be read, each with its first row's label."""
    most = CELLS_A_PARTITION // len(file.physical_schema)
    first, rows = offset + 1, 0
    groups: list[int] = []
    for group in file.row_groups:
        if rows and rows + group.num_rows > most:
            yield file.subset(row_group_ids=groups), first
            first, groups, rows = first + rows, [], 0
        groups.append(group.id)
        rows += group.num_rows
    if rows:
        yield file.subset(row_group_ids=groups), first


class _ParquetReader:
    """Dask passes `columns` to a reader that takes them, so that no other is read from disk."""

    def __init__(self, schema: Any) -> None:
        self.schema = schema

    def __call__(self, piece: tuple[Any, int], columns: list[str] | None = None) -> pd.DataFrame:
        file, first = piece
        try:
            table = file.to_table(schema=self.schema, columns=columns, use_threads=False)
        except (pa.ArrowException, OSError) as error:
            raise GlmkitError(f"Cannot read {file.path} ({error}). Get a new copy.") from None
        frame = as_frame(table, file.physical_schema, split_blocks=True, use_threads=False)
        return frame.set_axis(pd.RangeIndex(first, first + len(frame)))
