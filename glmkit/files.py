"""Writing a file so that a failure leaves the earlier one whole."""

import errno
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from glmkit.errors import GlmkitError

_NO_FOLDER = "its folder does not exist. Create the folder, or choose another path"
_ADVICE = {
    errno.ENOENT: _NO_FOLDER,
    errno.ENOTDIR: _NO_FOLDER,
    errno.EISDIR: "it is a folder. Give the name of a file",
    errno.EACCES: "it is read-only or open in another program. Close it, or choose another path",
    errno.ENOSPC: "the disk is full. Free some space, or choose another path",
}


def as_path(path: str | os.PathLike[str]) -> Path:
    """A user's path, with `~` expanded."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise GlmkitError(f"{path!r} is not a file name. Give a string or a Path.")
    return Path(os.path.expanduser(path))


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` only if the block succeeds.

    An existing file keeps its permissions, and a symbolic link keeps pointing at it.
    """
    target = as_path(path)
    try:
        # Pipes and devices hold nothing to lose, and must not be replaced by a file.
        special = target.exists() and not target.is_file()
        with target.open("wb") if special else _draft(Path(os.path.realpath(target))) as file:
            yield file
    except OSError as error:
        advice = _ADVICE.get(error.errno or 0, f"{error.strerror or error}. Choose another path")
        raise GlmkitError(f"Cannot write {os.fspath(path)!r}: {advice}.") from error


@contextmanager
def _draft(target: Path) -> Iterator[BinaryIO]:
    try:
        earlier = target.stat()
    except FileNotFoundError:
        earlier = None
    if earlier and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    mode = stat.S_IMODE(earlier.st_mode) if earlier else 0o666
    # Beside the target, since a rename is atomic only within one file system.
    draft = target.with_name(f".glmkit-{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if earlier:
            draft.chmod(mode)  # The umask may have removed some of its bits.
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
