"""Several files as one Dask frame."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as arrow

from glmkit.cli.console import tell
from glmkit.cli.flags import reworded
from glmkit.cli.options import Given
from glmkit.cli.paths import PARQUET_SUFFIXES, ROWS_A_FILE
from glmkit.cli.reading import reader_options
from glmkit.errors import GlmkitError
from glmkit.reading import read_file
from glmkit.reading.columns import is_mostly_numbers
from glmkit.reading.text import sampled
from glmkit.wording import listed

# About 32 MB as float64. Bytes on disk say little, as Parquet may shrink a column a hundredfold.
CELLS_A_PARTITION = 4_000_000
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def partitioned(paths: Sequence[str], options: Given) -> Any:
    # A cluster's workers have other working folders.
    paths = [os.path.abspath(path) for path in paths]
    kinds = {path.lower().endswith(PARQUET_SUFFIXES): path for path in paths}
    if len(kinds) > 1:
        raise GlmkitError(
            f"{kinds[True]!r} is Parquet and {kinds[False]!r} is not. "
            "Choose one kind with a glob, such as 'folder/*.parquet'."
        )
    read, pieces, meta = (_parquet if True in kinds else _text)(paths, options)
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


def _text(paths: Sequence[str], options: Given) -> tuple[Any, list[Any], pd.DataFrame]:
    """A partition for each file. All are read once at the start, to hear what the reader says."""
    shared = os.path.commonpath(paths)
    for path in paths:
        if "=" in os.path.dirname(os.path.relpath(path, shared)):
            raise GlmkitError(
                f"{path!r} has a column in its folder's name, which is read only for Parquet. "
                "Put that column in the files, and the files in one folder."
            )
    look = dask.delayed(partial(_look, options=options))
    heads, notes, labels = zip(*dask.compute(*map(look, paths)), strict=True)
    by_note: dict[str, list[str]] = {}
    for path, note in zip(paths, notes, strict=True):
        if note:
            by_note.setdefault(note.removeprefix(f"Read {path}: "), []).append(path)
    for note, (first, *more) in by_note.items():
        tell(f"Read {first}{f' and {len(more):,} more' * bool(more)}: {reworded(note)}")
    _check_columns(paths, [head.columns for head in heads])
    # Labels in one file are labels in all, so that 1.10 is not 1.1 in a file with no V10.
    typed = {name for head in heads for name, kind in head.dtypes.items() if kind.kind in "if"}
    options = options | {"text": [*options["text"], *(typed & set().union(*labels))]}
    read = partial(_read_text, options=options, order=list(heads[0].columns))
    return read, list(enumerate(paths, 1)), heads[0]


def _look(path: str, options: Given) -> tuple[pd.DataFrame, str, set[str]]:
    """A file's columns and note, and which columns hold labels and not a stray word."""
    reading = read_file(path, **options)
    samples = {
        name: sampled(cells) for name, cells in reading.frame.items() if cells.dtype == "str"
    }
    labels = {name for name, cells in samples.items() if not is_mostly_numbers(cells)}
    return reading.frame.iloc[:0].copy(), reading.note, labels


def _read_text(piece: tuple[int, str], options: Given, order: list[str]) -> pd.DataFrame:
    number, path = piece
    reading = read_file(path, **options)
    return reading.frame[order].set_axis(reading.rows.astype("int64") + number * ROWS_A_FILE)


def _parquet(paths: Sequence[str], options: Given) -> tuple[Any, list[Any], pd.DataFrame]:
    """Folders named as `year=2024` give a column, as Spark and Arrow write them."""
    plain = reader_options({}, options["text"])
    if odd := [name for name, value in options.items() if value != plain.get(name)]:
        raise GlmkitError(f"{odd[0]}= does not apply to Parquet files. Leave it out.")
    base = Path(os.path.commonpath([os.path.dirname(path) for path in paths]))
    try:
        dataset = arrow.dataset(paths, partitioning="hive", partition_base_dir=base.as_posix())
        files = list(dataset.get_fragments())
        schemas = [file.physical_schema for file in files]
        kept = [[n for n in schema.names if not _UNNAMED_INDEX.fullmatch(n)] for schema in schemas]
        _check_columns(paths, kept)
        schema = pa.unify_schemas([dataset.schema, *schemas], promote_options="permissive")
    except (pa.ArrowException, OSError) as error:
        raise GlmkitError(
            f"The Parquet files are damaged or do not agree ({error}). Write them again, with "
            "the same types in each."
        ) from None
    schema = pa.schema([field for field in schema if not _UNNAMED_INDEX.fullmatch(field.name)])
    pieces = [piece for number, file in enumerate(files, 1) for piece in _pieces(file, number)]
    if not pieces:
        raise GlmkitError("The Parquet files hold no rows.")
    return _ParquetReader(schema), pieces, schema.empty_table().to_pandas()


def _pieces(file: Any, number: int) -> Iterator[tuple[Any, int]]:
    """Runs of row groups, which are the least that can be read, each with its first row's label."""
    most = CELLS_A_PARTITION // len(file.physical_schema)
    first, rows = number * ROWS_A_FILE + 1, 0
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
        frame = table.to_pandas(split_blocks=True, use_threads=False)
        return frame.set_axis(pd.RangeIndex(first, first + len(frame)))
