"""A progress bar on stderr."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from glmkit.errors import GlmkitError


@contextmanager
def progress_bar(
    wanted: bool | None, title: str, unit: str, total: int | None = None
) -> Iterator[Callable[..., object]]:
    """Yields a function to call after each piece of work, or with a count of them.

    If `wanted` is None, the bar shows only on a terminal, once the work has taken a second.
    """
    if wanted not in (None, True, False):
        raise GlmkitError(f"progress is {wanted!r}. Give True, False or None.")
    if not (wanted or (wanted is None and sys.stderr is not None and sys.stderr.isatty())):
        yield lambda count=1: None
        return
    from tqdm import tqdm

    delay = 0 if wanted else 1
    with tqdm(desc=title, unit=f" {unit}", total=total, delay=delay, leave=bool(wanted)) as bar:
        yield bar.update
