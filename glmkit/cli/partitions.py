"""The files of a folder, a glob or a list, handed to the partitioned readers."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from glmkit.cli.console import tell
from glmkit.cli.flags import reworded
from glmkit.cli.options import Given
from glmkit.cli.paths import PARQUET_SUFFIXES, ROWS_A_FILE
from glmkit.errors import GlmkitError
from glmkit.partitions.folders import read_files, read_parquet_files

if TYPE_CHECKING:
    from dask.dataframe import DataFrame


def partitioned(paths: Sequence[str], options: Given) -> "DataFrame":
    """One frame of all the files, in which a row's label tells its file and its row there."""
    # A cluster's workers have other working folders.
    files = {os.path.abspath(path): number * ROWS_A_FILE for number, path in enumerate(paths, 1)}
    kinds = {path.lower().endswith(PARQUET_SUFFIXES): path for path in files}
    if len(kinds) > 1:
        raise GlmkitError(
            f"{kinds[True]!r} is Parquet and {kinds[False]!r} is not. "
            "Choose one kind with a glob, such as 'folder/*.parquet'."
        )
    if True in kinds:
        return read_parquet_files(files, options)
    frame, notes = read_files(files, options)
    for note in notes:
        tell(reworded(note))
    return frame
