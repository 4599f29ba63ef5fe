"""Work on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from glmkit.cli.console import tell
from glmkit.errors import GlmkitError


@contextmanager
def needing_dask() -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise GlmkitError(
            'Several files and --scheduler need Dask: pip install "dask[dataframe,distributed]"'
        ) from None


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Inside, Dask's work goes to the scheduler at this address, if there is one."""
    if address is None:
        yield
        return
    with needing_dask():
        from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=4)
    except (OSError, ValueError):
        raise GlmkitError(
            f"Cannot reach a Dask scheduler at {address!r}. Check that it is running, "
            "and give its address as tcp://host:8786."
        ) from None
    with client:
        if not client.nthreads():
            tell("Waiting for the cluster's first worker.")
            client.wait_for_workers(1)
        try:
            yield
        except KilledWorker:
            raise GlmkitError(
                "The cluster's workers died over this work. Give them more memory, or smaller "
                "files, and the same version of glmkit."
            ) from None
