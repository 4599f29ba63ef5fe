"""`glmkit.read` on a clean CSV file: at most four times pandas' time, and linear growth."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import glmkit
from benchmarks import data
from benchmarks.case import Answer, Case, Data, Python
from benchmarks.data import Simulated

HUNDRED_MB = Simulated(1_200_000, 10, levels=20)


def csv_file(frame: pd.DataFrame, decimals: int | None = 4) -> str:
    """The frame, written once for all who ask."""
    import polars  # it writes many times faster than pandas

    path = Path(f"{len(frame)}.csv")
    if not path.exists():
        polars.from_pandas(frame).write_csv(path, float_precision=decimals)
    return str(path)


def contents(frame: pd.DataFrame) -> Answer:
    sums = frame.select_dtypes("number").sum().to_numpy()
    return {"columns": list(frame.columns), "rows": str(len(frame)), "sums": sums}


def reader(run: Callable[[str], pd.DataFrame], **details: Any) -> Python:
    return Python(**{"prepare": csv_file, "run": run, "answer": contents} | details)


def on_one_thread(path: str) -> pd.DataFrame:
    with pd.option_context("mode.max_threads", 1):
        return pd.read_csv(path)


OURS = reader(lambda path: glmkit.read(path), needs=("glmkit.reading", "polars"))
PANDAS = reader(pd.read_csv, name="pandas.read_csv", needs=("polars",), target=1 / 4)
ONE_THREAD = replace(PANDAS, run=on_one_thread, name="pandas.read_csv, not in parallel")


def with_labels(smoke: bool) -> pd.DataFrame:
    frame = Simulated(1_350_000, 10)(smoke)
    for name in frame.columns[:5]:
        frame[name] = pd.cut(
            frame[name], [-9, -0.5, 0.5, 9], labels=["north east", "south", "west"]
        )
    return frame


def like_an_export(smoke: bool) -> pd.DataFrame:
    frame = Simulated(1_000_000, 8)(smoke)
    seconds = pd.to_timedelta(frame.index * 97, unit="s")
    return frame.mask(frame > 1.5).assign(
        customer="C" + frame.index.astype("str"),
        ordered=(pd.Timestamp(2020, 1, 1) + seconds).astype("str"),
        town=pd.cut(frame["x0"], [-9, -0.5, 0.5, 9], labels=["Köln", "São Paulo", "Zürich"]),
    )


def repeated(rows: Data, times: int) -> Data:
    return lambda smoke: pd.concat([rows(smoke)] * (1 if smoke else times), ignore_index=True)


def other_kind(name: str, title: str, rows: Data, decimals: int | None) -> Case:
    prepare = partial(csv_file, decimals=decimals)
    ours, peer = (replace(each, prepare=prepare) for each in (OURS, PANDAS))
    return Case(f"read/{name}", title, rows, ours, (peer,), threads=(2,))


CASES = [
    Case(
        "read/100MB",
        "A simulated CSV file of 100 MB",
        HUNDRED_MB,
        OURS,
        (
            PANDAS,
            ONE_THREAD,
            Python(
                name="itself on a tenth of the rows",
                prepare=lambda frame: csv_file(frame[: len(frame) // 10]),
                run=OURS.run,
                needs=OURS.needs,
                target=1 / 12,
            ),
        ),
    ),
    other_kind("motor", "freMTPL2freq, repeated to 100 MB", repeated(data.motor_claims, 4), None),
    other_kind("bike", "bike_hour, repeated to 100 MB", repeated(data.bike_hour, 140), None),
    other_kind("long-numbers", "Simulated, 100 MB at full precision", Simulated(250_000, 20), None),
    other_kind("labels", "Simulated, 100 MB, half of it labels", with_labels, 4),
    other_kind("wide", "Simulated, 100 MB in 1,000 columns", Simulated(13_500, 1_000), 4),
    other_kind("export", "Simulated, 100 MB with gaps, ids, times and accents", like_an_export, 4),
    Case(
        "read/small",
        "birthwt, 189 rows",
        data.birthwt,
        OURS,
        (replace(PANDAS, target=None),),
        threads=(1,),
    ),
]
