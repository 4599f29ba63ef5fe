"""The rows that a command works on, labelled so that messages name the file's own rows."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from glmkit.cli.cluster import needing_dask
from glmkit.cli.console import tell
from glmkit.cli.names import Names
from glmkit.cli.options import Given
from glmkit.cli.paths import ROWS_A_FILE, STDIN, Files
from glmkit.cli.reading import reader_options
from glmkit.errors import GlmkitError
from glmkit.messages import Message, RowLabel
from glmkit.reading import Reading, places, read_file
from glmkit.wording import listed, nearest


@dataclass(frozen=True)
class Source:
    frame: Any
    files: Files

    def with_columns(self, wanted: Iterable[str]) -> "Source":
        """The same rows, with names that differ only in letter case spelt as a model has them."""
        names, needed = Names(self.frame.columns), set(wanted)
        new = {found: name for name in needed if (found := names.column(name)) not in needed}
        return replace(self, frame=self.frame.rename(columns=new)) if new else self

    def located(self, message: str) -> str:
        """With each row named by its own file and number."""

        def place(part: object) -> object:
            if not (self.files.spread and isinstance(part, RowLabel)):
                return part
            file, row = divmod(int(part.text), ROWS_A_FILE)
            return f"{row} of {self.files.paths[file - 1]}"

        return Message(*map(place, Message(message).parts))

    @contextmanager
    def blamed(self, prefix: str = "") -> Iterator[None]:
        """Errors inside say which file they are about."""
        try:
            yield
        except GlmkitError as error:
            raise GlmkitError(prefix + self.located(error.message)) from None


def load(files: Files, given: Given, *, labels: Iterable[str] = ()) -> Source:
    """`labels` are columns that a model knows to be text, whatever this file's cells look like."""
    if not files.spread:
        return Source(read_one(files.paths[0], given, labels=labels).frame, files)
    with needing_dask():
        from glmkit.cli.partitions import partitioned

    return Source(partitioned(files.paths, reader_options(given, labels)), files)


def read_one(path: str, given: Given, *, labels: Iterable[str] = ()) -> Reading:
    if path == STDIN and sys.stdin is None:
        raise GlmkitError("Standard input is closed. Give a file.")
    source = sys.stdin.buffer if path == STDIN else path
    options = reader_options(given, labels)
    reading = read_file(source, **options)
    names = Names(reading.frame.columns)
    for name in (item for text in given.get("text", ()) for item in names.items(text)):
        if not places([name], reading.frame):
            hint = nearest(name, map(str, reading.frame.columns))
            raise GlmkitError(f"--text has {name!r}, which is no column. {hint}")
    if skipped := options["skip"]:
        tell(f"Left out row{'s' * (len(skipped) > 1)} {listed(skipped)}, as --skip asks.")
    if reading.note:
        tell(reading.note)
    return replace(reading, frame=reading.frame.set_axis(reading.rows))
