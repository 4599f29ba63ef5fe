"""A progress bar on stderr."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from glmkit.errors import GlmkitError

# How a bar words its messages. The command line sets its own way.
WORDING: ContextVar[Callable[[str], str]] = ContextVar("wording", default=str)


def is_shown(wanted: bool | None) -> bool:
    if wanted not in (None, True, False):
        raise GlmkitError(f"progress is {wanted!r}. Give True, False or None.")
    return sys.stderr is not None and sys.stderr.isatty() if wanted is None else wanted


@contextmanager
def progress_bar(
    wanted: bool | None, title: str, unit: str, total: int | None = None
) -> Iterator[Callable[..., object]]:
    """Yields a function to call after each piece of work, or with a count and a message.

    If `wanted` is None, the bar shows only on a terminal, once the work has taken a second.
    """
    if not is_shown(wanted):
        yield lambda count=1, message="": None
        return
    from tqdm import tqdm

    delay = 0 if wanted else 1
    layout = None if total else "{desc}: {n:,}{unit} in {elapsed}{postfix}"
    with tqdm(
        desc=title, unit=f" {unit}", total=total, delay=delay, leave=bool(wanted), bar_format=layout
    ) as bar:

        def tick(count: int = 1, message: str = "") -> None:
            bar.set_postfix_str(WORDING.get()(message), refresh=False)
            bar.update(count)

        yield tick
