import errno
import os
import stat

import pytest

from glmkit.errors import GlmkitError
from glmkit.files import replacing

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


def write(path, content=b"new", error=None):
    with replacing(path) as file:
        file.write(content)
        if error:
            raise error


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "table.txt"
    path.write_bytes(b"old")
    return path


def test_success_replaces_the_file_and_leaves_nothing_else(earlier):
    write(earlier)
    assert earlier.read_bytes() == b"new"
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.parametrize(
    ("error", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), GlmkitError)],
)
def test_failure_leaves_the_earlier_file_whole(earlier, error, seen):
    with pytest.raises(seen):
        write(earlier, error=error)
    assert earlier.read_bytes() == b"old"
    assert list(earlier.parent.iterdir()) == [earlier]


@posix
@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_permissions_are_kept_and_never_wider_meanwhile(earlier, mode):
    earlier.chmod(mode)
    with replacing(earlier) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) & ~mode == 0
    assert stat.S_IMODE(earlier.stat().st_mode) == mode


def test_new_file_has_the_usual_permissions(earlier):
    write(earlier.with_name("new"))
    assert earlier.with_name("new").stat().st_mode == earlier.stat().st_mode


def test_read_only_file_is_refused(earlier, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # The superuser may write to anything.
    with pytest.raises(GlmkitError, match="read-only"):
        write(earlier)
    assert earlier.read_bytes() == b"old"


@posix
def test_symbolic_link_is_followed(earlier):
    link = earlier.with_name("link")
    link.symlink_to(earlier.name)
    write(link)
    assert link.is_symlink()
    assert earlier.read_bytes() == b"new"


@posix
def test_pipe_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(tmp_path / "pipe")
        assert reader.read() == b"new"


@posix
def test_home_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write("~/a.txt")
    assert (tmp_path / "a.txt").read_bytes() == b"new"


@posix
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nowhere/a.txt", "folder does not exist"),
        ("table.txt/a.txt", "folder does not exist"),
        (".", "is a folder"),
        ("x" * 300, "too long"),
        ("a\0b", "not a file name"),
    ],
)
def test_bad_path_names_its_cause(earlier, name, cause):
    with pytest.raises(GlmkitError, match=cause):
        write(earlier.parent / name)
