"""How many passes does a search on Dask make, and how many bytes go to and from each partition?

Run it as `python -m benchmarks.large_data`. The rows are simulated.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cloudpickle
import dask.dataframe as dd
import pandas as pd

import glmkit
from benchmarks.data import parquet_files
from glmkit.partitions.held_rows import PartitionedRows
from glmkit.search.selector import Search

ROWS = 2_000_000


def traffic(folder: Path) -> list[dict[str, Any]]:
    """Sums have the same size for one partition as for all, so the total stands for each."""
    stages: list[dict[str, Any]] = []
    sizes: list[tuple[int, int]] = []
    total, steps = PartitionedRows.sum, Search.steps

    def close(stage: str) -> None:
        sent, returned = (sum(size[side] for size in sizes) for side in (0, 1))
        stages.append(
            {"stage": stage, "passes": len(sizes), "bytes sent": sent, "bytes back": returned}
        )
        sizes.clear()

    def measured_sum(rows: PartitionedRows, passes: Any) -> Any:
        sums = total(rows, passes)
        sizes.append((len(cloudpickle.dumps(passes)), len(cloudpickle.dumps(sums))))
        return sums

    def measured_steps(running: Search, **moves: bool) -> Iterator[Any]:
        for number, step in enumerate(steps(running, **moves)):
            close(f"step {number}" if number else "start")
            yield step
        close("no move helps")

    with (
        patch.object(PartitionedRows, "sum", measured_sum),
        patch.object(Search, "steps", measured_steps),
    ):
        glmkit.stepwise(dd.read_parquet(folder), "y", criterion="bic", progress=False)
    close("final fit")
    return stages


def main() -> None:
    for family in ("gaussian", "binomial"):
        with tempfile.TemporaryDirectory() as scratch:
            stages = traffic(parquet_files(Path(scratch, "rows"), family, ROWS))
        print(f"\n{ROWS:,} simulated {family} rows, after the two readings that learn the columns")
        print(pd.DataFrame(stages).to_string(index=False))


if __name__ == "__main__":
    main()
