"""Everything that knows Dask: its graphs, and its partitions as a source of rows."""

from glmkit.errors import GlmkitError


def require_same_rows(found: int, expected: int | None) -> None:
    if found != expected:
        raise GlmkitError(
            "The Dask frame gave different rows when it was read again, so sums over them would "
            "not agree. Seed any random step that makes it, leave its files unchanged, or fix "
            "its rows with data.persist() or data.to_parquet()."
        )
