"""Work on a Dask cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from glmkit.errors import GlmkitError


@contextmanager
def connected(address: str, on_wait: Callable[[], None]) -> Iterator[None]:
    """Send Dask's work inside the block to a cluster. `on_wait` is called if it has no workers."""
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
            on_wait()
            client.wait_for_workers(1)
        try:
            yield
        except KilledWorker:
            raise GlmkitError(
                "The cluster's workers died over this work. Give them more memory, or smaller "
                "files, and the same version of glmkit."
            ) from None
