"""The `glmkit` command. Nothing slow is imported until there is work to do."""

import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from types import FrameType
from typing import NoReturn

import click

from glmkit.cli.commands import glmkit
from glmkit.cli.console import show_warning, tell
from glmkit.cli.flags import reworded
from glmkit.errors import GlmkitError
from glmkit.progress import WORDING

_INTERRUPTED = 130


def main() -> NoReturn:
    """The whole process."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    # Imports make objects that live to the end, so looking for garbage among them is wasted time.
    gc.set_threshold(200_000)
    try:
        status = run(None)
    except BaseException:
        # An extension module that is interrupted as it loads raises an error of its own.
        if signal.getsignal(signal.SIGINT) is not signal.SIG_DFL:
            raise
        status = _INTERRUPTED
    _drop_unwritten()
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str] | None) -> int:
    """Carry out one command, and give its exit status."""
    WORDING.set(reworded)
    with warnings.catch_warnings():
        warnings.showwarning = show_warning
        try:
            return glmkit.main(arguments, "glmkit", standalone_mode=False) or 0
        except click.ClickException as error:
            error.show()
            return error.exit_code
        except click.Abort:
            tell("Stopped.")
            return _INTERRUPTED
        except GlmkitError as error:
            tell("Error: " + error.message)
        except MemoryError:
            tell("Error: Out of memory. Give the data as a folder of smaller files.")
        except OSError as error:
            tell(f"Error: {error}.")
    return 1


def _drop_unwritten() -> None:
    """What a full disk or a closed pipe refused would be tried again at exit, with a traceback."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _interrupt(number: int, frame: FrameType | None) -> NoReturn:
    # A second Ctrl-C ends the process at once, even while threads are being waited for.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    raise KeyboardInterrupt
