"""Time, memory and traffic on Dask, with simulated Parquet files of 20 float64 columns.

    python benchmarks/large_data.py [--rows 2000000] [scaling] [passes] [dask-glm] [overhead]

Each measurement runs in a fresh process, on Dask's local scheduler. `scaling` also uses ten times
the rows, which by default takes 3.3 GB in the temporary folder. `dask-glm` needs that package.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import platform
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cloudpickle
import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

import glmkit
from glmkit.partitions.held_rows import PartitionedRows
from glmkit.search.selector import Search

FAMILIES = ("gaussian", "binomial")
PREDICTORS = [f"x{number}" for number in range(1, 20)]
EFFECTS = np.array([0.8, -0.6, 0.4, -0.2, 0.1] + [0.0] * 14)
FILE_ROWS = 250_000
ACCURACY = 1e-8
REPEATS = 3


def simulate(folder: Path, family: str, rows: int) -> None:
    """Five of the predictors matter, and any two have a correlation of 0.2."""
    for number, start in enumerate(range(0, rows, FILE_ROWS)):
        random, count = np.random.default_rng(number), min(FILE_ROWS, rows - start)
        x = random.normal(size=(count, len(PREDICTORS))) + 0.5 * random.normal(size=(count, 1))
        if family == "gaussian":
            y = x @ EFFECTS + random.normal(size=count)
        else:
            y = (random.logistic(size=count) < x @ EFFECTS).astype(np.float64)
        frame = pd.DataFrame(x, columns=PREDICTORS).assign(y=y)
        frame.to_parquet(folder / f"{number:05}.parquet", index=False)


def afresh(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def on_files(family: str, rows: int, *measures: Callable[[Path], Any]) -> list[Any]:
    with tempfile.TemporaryDirectory() as name:
        # A process's peak memory starts from its parent's, so the parent never holds rows.
        afresh(simulate, Path(name), family, rows)
        return [afresh(measure, Path(name)) for measure in measures]


def timed(work: Callable[[], Any], repeats: int = REPEATS) -> tuple[float, Any]:
    """The median time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result


def search(data: Any) -> glmkit.Selection:
    return glmkit.stepwise(data, "y", criterion="bic", progress=False)


def search_files(folder: Path) -> dict[str, Any]:
    seconds, selection = timed(lambda: search(dd.read_parquet(folder)), repeats=1)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return {"steps": len(selection.path) - 1, "seconds": seconds, "peak MB": round(peak / 1e6)}


def stream_files(folder: Path) -> dict[str, Any]:
    with dask.config.set({"glmkit.memory": 0}):
        return search_files(folder)


def scaling(rows: int) -> Iterator[dict[str, Any]]:
    """A search of Parquet files, with the default memory budget and with none."""
    for family in FAMILIES:
        default, streamed = on_files(family, rows, search_files, stream_files)
        (large,) = on_files(family, 10 * rows, search_files)
        yield {"family": family, "rows": rows, "budget": "none"} | streamed
        yield {"family": family, "rows": rows, "budget": "default"} | default
        yield {"family": family, "rows": 10 * rows, "budget": "default"} | large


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
        search(dd.read_parquet(folder))
    close("final fit")
    return stages


def passes(rows: int) -> Iterator[dict[str, Any]]:
    """Passes after the two that learn the columns, and bytes for each partition."""
    for family in FAMILIES:
        (stages,) = on_files(family, rows, traffic)
        yield from ({"family": family} | stage for stage in stages)


def exact_logistic(folder: Path) -> np.ndarray:
    """Plain Newton steps, well past convergence."""
    frame = pd.read_parquet(folder)
    x, y = frame[PREDICTORS].assign(one=1.0).to_numpy(), frame["y"].to_numpy()
    beta = np.zeros(x.shape[1])
    for _ in range(10):
        mean = 1 / (1 + np.exp(-x @ beta))
        beta += np.linalg.solve((x.T * (mean * (1 - mean))) @ x, x.T @ (y - mean))
    return beta


def fit_with_glmkit(folder: Path) -> list[dict[str, Any]]:
    data = dd.read_parquet(folder).persist()
    seconds, model = timed(lambda: glmkit.glm("y ~ .", data))
    error = np.abs(model.params[[*PREDICTORS, "Intercept"]] - exact_logistic(folder)).max()
    return [{"solver": "glmkit", "seconds": seconds, "largest error": error}]


def fit_with_dask_glm(folder: Path) -> list[dict[str, Any]]:
    """Each solver at the loosest tolerance that reaches the accuracy, or else the tightest."""
    from dask_glm.algorithms import lbfgs, newton

    warnings.simplefilter("ignore", FutureWarning)

    data, exact = dd.read_parquet(folder).persist(), exact_logistic(folder)
    x = data[PREDICTORS].assign(one=1.0).to_dask_array(lengths=True).persist()
    y = data["y"].to_dask_array(lengths=True).persist()
    found = []
    for solver in (newton, lbfgs):
        for tolerance in (1e-1, 1e-2, 1e-3, 1e-4, 1e-6, 1e-8):
            if np.abs(solver(x, y, tol=tolerance) - exact).max() <= ACCURACY:
                break
        seconds, beta = timed(lambda solver=solver, tol=tolerance: solver(x, y, tol=tol))
        name = f"dask-glm {solver.__name__}, tol={tolerance:g}"
        found.append({"solver": name, "seconds": seconds, "largest error": max(abs(beta - exact))})
    return found


def beside_dask_glm(rows: int) -> Iterator[dict[str, Any]]:
    """One logistic fit on persisted partitions. Only glmkit's includes standard errors."""
    ours, theirs = on_files("binomial", rows, fit_with_glmkit, fit_with_dask_glm)
    for fit in ours + theirs:
        yield fit | {"times glmkit": fit["seconds"] / ours[0]["seconds"]}


def search_pandas(folder: Path) -> float:
    data = pd.read_parquet(folder)
    return timed(lambda: search(data))[0]


def search_persisted(folder: Path) -> float:
    data = dd.read_parquet(folder).persist()
    return timed(lambda: search(data))[0]


def overhead(rows: int) -> Iterator[dict[str, Any]]:
    """Seconds for a search of rows that are in memory, as one frame and as partitions."""
    for family in FAMILIES:
        whole, parts = on_files(family, rows, search_pandas, search_persisted)
        yield {"family": family, "pandas": whole, "Dask": parts, "ratio": parts / whole}


def main() -> None:
    parts = {
        "scaling": scaling,
        "passes": passes,
        "dask-glm": beside_dask_glm,
        "overhead": overhead,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("parts", nargs="*", help="by default, all")
    options = parser.parse_args()
    if unknown := set(options.parts).difference(parts):
        parser.error(f"There is no part {min(unknown)!r}. Choose from {', '.join(parts)}.")
    machine = f"{platform.machine()}, {os.cpu_count()} cores, Dask {dask.__version__}"
    print(f"{options.rows:,} simulated rows; {machine}")
    for name in options.parts or parts:
        table = pd.DataFrame(parts[name](options.rows))
        text = table.to_string(index=False, float_format="{:.3g}".format)
        print(f"\n{parts[name].__doc__}\n{text}", flush=True)


if __name__ == "__main__":
    main()
