"""The same calls on Dask's local scheduler. The large measurements are those of large_data.py."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import pandas as pd

from benchmarks.case import Case, UnavailableError
from benchmarks.data import Simulated
from benchmarks.rows import Row, Side, Study
from benchmarks.suites.search import stepwise

ROWS, SMOKE_ROWS = 2_000_000, 2_000


def _collect(part: str, rows: int) -> list[dict[str, Any]]:
    from benchmarks import large_data

    return list(getattr(large_data, part)(rows))


def measured(part: str, smoke: bool, needs: str = "dask") -> list[dict[str, Any]]:
    if find_spec(needs) is None:
        raise UnavailableError(f"{needs} is not installed")
    from benchmarks.large_data import afresh

    # By way of a small process, since a child's peak memory starts from its parent's.
    return afresh(_collect, part, SMOKE_ROWS if smoke else ROWS)


def scaling(blank: Row, smoke: bool, peers: bool) -> Iterator[Row]:
    for family, found in pd.DataFrame(measured("scaling", smoke)).groupby("family", sort=False):
        streamed, kept, large = found.to_dict("records")
        row = replace(blank, title=f"{blank.title}, {family}")
        for peer, small, target in [
            ("a tenth of the rows, streamed", streamed, 1 / 12),
            ("a tenth of the rows, default", kept, None),
        ]:
            ours, theirs = (Side(run["seconds"], 1e6 * run["peak MB"]) for run in (large, small))
            steps = f"{large['steps']} and {small['steps']} steps"
            yield replace(row, peer=peer, ours=ours, theirs=theirs, target=target, remark=steps)
        peak, title = Side(1e6 * large["peak MB"]), f"{row.title}: peak memory"
        yield Row(row.case, title, "a limit of 1.5 GB", "bytes", peak, Side(1.5e9), target=1)


def traffic(blank: Row, smoke: bool, peers: bool) -> Iterator[Row]:
    for family, stages in pd.DataFrame(measured("passes", smoke)).groupby("family", sort=False):
        size = Side(float(stages[["bytes sent", "bytes back"]].sum(axis=None)))
        steps = stages["stage"].str.startswith("step").sum()
        remark = f"{stages['passes'].sum()} passes for {steps} steps"
        title = f"{blank.title}, {family}"
        yield replace(blank, title=title, unit="bytes", ours=size, remark=remark)


def beside_dask_glm(blank: Row, smoke: bool, peers: bool) -> Iterator[Row]:
    if not peers:
        raise UnavailableError("it runs only with its peer")
    ours, *others = measured("beside_dask_glm", smoke, needs="dask_glm")
    for other in others:
        yield replace(
            blank,
            peer=other["solver"],
            ours=Side(ours["seconds"]),
            theirs=Side(other["seconds"]),
            target=2,
            remark=f"errors of {ours['largest error']:.0e} and {other['largest error']:.0e}",
        )


def overhead(blank: Row, smoke: bool, peers: bool) -> Iterator[Row]:
    for found in measured("overhead", smoke):
        yield replace(
            blank,
            title=f"{blank.title}, {found['family']}",
            peer="itself on pandas",
            ours=Side(found["Dask"]),
            theirs=Side(found["pandas"]),
            target=1 / 3,
            remark="not compared",
        )


def partitioned(frame: pd.DataFrame) -> Any:
    import dask.dataframe

    return dask.dataframe.from_pandas(frame, npartitions=4).persist()


SEARCH = stepwise("binomial")

CASES: list[Case | Study] = [
    Case(
        "dask/small",
        "Stepwise, simulated 20,000 × 40 in four partitions",
        Simulated(20_000, 40),
        replace(SEARCH, prepare=partitioned, needs=(*SEARCH.needs, "dask.dataframe")),
        (replace(SEARCH, name="itself on pandas"),),
    ),
    Study("dask/overhead", "Stepwise, simulated 2,000,000 × 20 in memory", overhead),
    Study("dask/dask-glm", "One logistic fit, simulated 2,000,000 × 20", beside_dask_glm),
    Study("dask/traffic", "Bytes to and from each partition in a whole search", traffic),
    Study("dask/scaling", "Stepwise, simulated 20,000,000 × 20 of Parquet", scaling),
]
