"""Which files a command reads, and whether it may write the ones that it was asked to."""

import glob
import os
import stat
import sys
from collections.abc import Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glmkit.cli.console import tell
from glmkit.errors import GlmkitError
from glmkit.files import as_path

STDIN = "-"
TABLE_SUFFIXES = (".docx", ".xlsx", ".html", ".tex", ".md", ".csv", ".txt")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".gz")
PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
DATA_SUFFIXES = (*TEXT_SUFFIXES, ".xlsx", *PARQUET_SUFFIXES)
# A folder is searched for one of these only if it has none above, since it may hold copies.
_OTHER_SUFFIXES = (
    ".dta",
    ".sav",
    ".zsav",
    ".sas7bdat",
    ".xpt",
    ".rds",
    ".rda",
    ".rdata",
    ".xls",
    ".ods",
)
# Among several files, a row's label is this times its file's number from 1, plus its own number.
ROWS_A_FILE = 10**12


@dataclass(frozen=True)
class Files:
    """`spread` says that they came as a folder, a glob or a list, and are read through Dask."""

    paths: tuple[str, ...]
    spread: bool


@dataclass(frozen=True)
class Target:
    """A file that an option asks for, and the suffixes that its name may have."""

    option: str
    path: str
    suffixes: Collection[str]


def find_files(given: Sequence[str]) -> Files:
    """The files that these paths, folders and globs stand for."""
    paths = [path for name in given for path in _expanded(name, among_others=len(given) > 1)]
    spread = paths != [os.path.expanduser(given[0])]
    if spread and STDIN in paths:
        raise GlmkitError("Standard input (-) cannot be read along with other files.")
    seen: dict[Hashable, str] = {}
    for path in paths if spread else ():
        if (identity := _identity(path)) in seen:
            raise GlmkitError(
                f"{seen[identity]!r} and {path!r} are one file, whose rows would count twice. "
                "Give it once."
            )
        seen[identity] = path
    return Files(tuple(paths), spread)


def _expanded(name: str, *, among_others: bool) -> list[str]:
    path = os.path.expanduser(name)
    if name != STDIN and os.path.isdir(path):
        return _data_files(path)
    if name == STDIN or os.path.exists(path):
        return [path]
    if matches := sorted(glob.glob(path, recursive=True)):
        is_deep = "**" in path  # Such a glob gives a folder's files as well as the folder.
        matches = [match for match in matches if not (is_deep and os.path.isdir(match))]
        return [file for match in matches for file in _expanded(match, among_others=False)]
    remedy = "Put a formula, or a name with spaces, in quotes, and part a list with commas."
    raise GlmkitError(f"There is no file {name!r}. {remedy if among_others else 'Check the path.'}")


def _data_files(folder: str) -> list[str]:
    def refuse(error: OSError) -> None:
        raise GlmkitError(f"Cannot read {error.filename!r}: {error.strerror}.")

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = filter(_is_shown, folders)
        found += [os.path.join(parent, name) for name in names if _is_shown(name)]
    for suffixes in (DATA_SUFFIXES, *_OTHER_SUFFIXES):
        if data := sorted(path for path in found if path.lower().endswith(suffixes)):
            break
    else:
        raise GlmkitError(f"The folder {folder!r} holds no CSV, xlsx, Parquet or other data file.")
    if others := sorted(set(found) - set(data)):
        more = f" and {len(others) - 1:,} more" if others[1:] else ""
        tell(f"Passed over {others[0]!r}{more}: not of the same kind as {data[0]!r}.")
    return data


def _is_shown(name: str) -> bool:
    """Not a hidden file, Spark's bookkeeping, or the lock of an open workbook."""
    return not name.startswith((".", "_", "~$"))


def check_targets(targets: Iterable[Target], inputs: Sequence[str]) -> None:
    """Refuse, before any work, an output that would fail or would destroy something."""
    if inputs.count(STDIN) > 1:
        raise GlmkitError("Standard input (-) can be read only once. Give the other as a file.")
    taken = {
        _stream(sys.stdin) if path == STDIN else _identity(path): f"the input {path!r}"
        for path in inputs
    }
    if (printed := _stream(sys.stdout)) is not None:
        if printed in taken:
            raise GlmkitError(f"The output is redirected to {taken[printed]}. Send it elsewhere.")
        taken[printed] = "where the printed output goes"
    for target in targets:
        identity = _identity(target.path)
        fault = f"it is also {taken[identity]}" if identity in taken else _fault(target)
        if fault:
            raise GlmkitError(
                f"Cannot write {target.path!r} for {target.option}: {fault}. Choose another name."
            )
        taken[identity] = f"the file for {target.option}"


def _fault(target: Target) -> str | None:
    path = Path(os.path.realpath(as_path(target.path)))
    if path.is_dir() or target.path.endswith(("/", os.sep)):
        return "it is a folder"
    if Path(target.path).suffix.lower() not in target.suffixes:
        return f"the name must end with {' or '.join(target.suffixes)}"
    if not path.parent.is_dir():
        return "its folder does not exist"
    if path.exists() and not os.access(path, os.W_OK):
        return "it is read-only"
    is_device = path.exists() and not path.is_file()
    return None if is_device or os.access(path.parent, os.W_OK) else "its folder is read-only"


def _identity(name: str) -> Hashable:
    """The same for every name and link of a file, or of a file to come on any file system."""
    path = as_path(name)
    with suppress(OSError):
        if (found := path.stat()).st_ino:  # Some network drives give every file the number 0.
            return found.st_dev, found.st_ino
    return os.path.realpath(path).casefold()


def _stream(stream: Any) -> Hashable:
    """The identity of the file that a standard stream is redirected to, if there is one."""
    with suppress(AttributeError, OSError, ValueError):
        found = os.fstat(stream.fileno())
        return (
            (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) and found.st_ino else None
        )
    return None
