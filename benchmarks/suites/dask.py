"""The same calls on Dask's local scheduler, with both cores."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import glmkit
from benchmarks.case import Answer, Case, Contender, Data, Python, in_release
from benchmarks.data import Simulated, parquet_files
from benchmarks.suites.fit import estimates
from benchmarks.suites.search import chosen, stepwise

NEEDS = ("dask.dataframe",)


def partitioned(frame: pd.DataFrame) -> Any:
    import dask.dataframe

    return dask.dataframe.from_pandas(frame, npartitions=4).persist()


def on_dask(ours: Python) -> Python:
    return replace(ours, prepare=lambda frame: ours.prepare(partitioned(frame)), needs=NEEDS)


def in_memory(name: str, title: str, rows: Data, ours: Python, target: float | None = None) -> Case:
    peer = replace(ours, name="itself on pandas", target=target)
    return Case(f"dask/{name}", title, rows, on_dask(ours), (peer,), threads=(2,))


def dask_glm(solver: str, tolerance: float) -> Python:
    def arrays(frame: pd.DataFrame) -> list[Any]:
        rows = partitioned(frame.assign(one=1.0).astype(float))
        parts = rows.drop(columns="y"), rows["y"]
        return [part.to_dask_array(lengths=True).persist() for part in parts]

    def run(state: list[Any]) -> Answer:
        from dask_glm import algorithms

        return estimates(np.asarray(getattr(algorithms, solver)(*state, tol=tolerance)))

    needs = ("dask.dataframe", "dask_glm.algorithms")
    name = f"dask-glm {solver}, no errors"
    return Python(name=name, prepare=arrays, run=run, answer=dict, needs=needs, target=2)


def of_files(family: str, share: float = 1, budget: dict[str, int] | None = None) -> Python:
    """A search of Parquet files. The case's frame holds only the number of rows."""

    def prepare(frame: pd.DataFrame) -> Path:
        rows = int(share * frame["rows"].item())
        folder = Path(f"{family}-{rows}")
        return folder if folder.exists() else parquet_files(folder, family, rows)

    def run(folder: Path) -> glmkit.Selection:
        import dask.dataframe

        with dask.config.set(budget or {}):
            found = glmkit.stepwise(dask.dataframe.read_parquet(folder), "y", criterion="bic")
        shutil.copyfile("/proc/self/status", "status")
        return found

    return Python(prepare=prepare, run=run, answer=chosen, needs=NEEDS, whole_process=True)


def twenty_million(family: str, *peers: Contender) -> Case:
    tenth = replace(
        of_files(family, 0.1, {"glmkit.memory": 0}),
        name="itself on a tenth of the rows",
        answer=lambda selection: {},
        target=1 / 12,
    )
    return Case(
        f"dask/parquet-{family}",
        f"Search on Dask, simulated 20,000,000 × 20 of Parquet, {family}",
        lambda smoke: pd.DataFrame({"rows": [20_000 if smoke else 20_000_000]}),
        of_files(family),
        (*peers, tenth),
        threads=(2,),
        memory_limit=lambda frame: ("a limit of 1.5 GB", 1.5e9),
    )


TWO_MILLION = Simulated(2_000_000, 20)
FIT = Python(run=lambda rows: estimates(glmkit.glm("y ~ .", rows).params.to_numpy()), answer=dict)

CASES = [
    in_memory(
        "small",
        "Search, simulated 20,000 × 40 in four partitions",
        Simulated(20_000, 40),
        stepwise("binomial"),
    ),
    in_memory(
        "overhead",
        "Search, simulated 2,000,000 × 20 in four partitions",
        TWO_MILLION,
        stepwise("binomial"),
        1 / 3,
    ),
    Case(
        "dask/dask-glm",
        "One logistic fit on Dask, simulated 2,000,000 × 20",
        TWO_MILLION,
        on_dask(FIT),
        (dask_glm("newton", 1e-4), dask_glm("lbfgs", 1e-8)),
        tolerance=1e-3,
        threads=(2,),
    ),
    twenty_million("gaussian"),
    twenty_million("binomial", in_release(of_files("binomial"), 2)),
]
