"""The option --scheduler, and the extra that it needs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from glmkit.cli.console import tell
from glmkit.errors import GlmkitError
from glmkit.partitions.scheduler import connected


@contextmanager
def needing_dask() -> Iterator[None]:
    """Inside, a failed import is told as the missing extra."""
    try:
        yield
    except ImportError:
        raise GlmkitError(
            'Several files and --scheduler need Dask: pip install "dask[dataframe,distributed]"'
        ) from None


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Inside, Dask's work goes to the scheduler at this address, if there is one."""
    with ExitStack() as stack:
        if address is not None:
            with needing_dask():
                waiting = "Waiting for the cluster's first worker."
                stack.enter_context(connected(address, lambda: tell(waiting)))
        yield
