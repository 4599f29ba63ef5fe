"""Runs a contender in fresh processes, and keeps its best thread setting."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.case import Answer, Case, Python, R, Script, UnavailableError
from benchmarks.rscript import find_rscript, write_doubles

HERE = Path(__file__).resolve().parent
# A first call that takes less than `once_above` seconds is a warm-up, and more calls follow.
RULE = {"once_above": 3.0, "repeat_for": 1.0}
SMOKE_RULE = {"once_above": 0.5, "repeat_for": 0.001}
PATIENCE_SECONDS = 400
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "POLARS_MAX_THREADS",
)


class FailedError(Exception):
    """A contender's process ended with an error, or took too long."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    first_seconds: float
    calls: int
    threads: int
    memory: float | None
    answer: Answer


def measure(case: Case, number: int, folder: Path, smoke: bool) -> Measurement:
    """Of `case.contenders[number]`, on the frame that is pickled in `folder`."""
    contender = case.contenders[number]
    order: dict[str, Any] = {"rule": RULE, "repeats": contender.repeats, "smoke": smoke}
    if smoke:
        order |= {"rule": SMOKE_RULE, "repeats": min(contender.repeats, 2)}
    settings = case.threads[-1:] if smoke else case.threads
    library = os.environ.get(contender.library, "")
    if contender.library and not library:
        raise UnavailableError(f"set {contender.library} to a folder that holds {contender.name}")
    if not isinstance(contender, Python) and not (folder / "frame.bin").exists():
        write_doubles(pd.read_pickle(folder / "frame.pickle"), folder)

    def launch(order: dict[str, Any], threads: int) -> Measurement:
        return _launch(command, json.dumps(order), folder, threads, library)

    match contender:
        case R():
            command = (find_rscript(contender.variable, contender.needs), str(HERE / "r/main.R"))
            order |= {"script": str(HERE / "r" / contender.script), "options": contender.options}
            if contender.probed and len(settings) > 1:
                probe = order | {"probe": True}
                settings = (min(settings, key=lambda threads: launch(probe, threads).seconds),)
        case Script():
            command = (sys.executable, "-m", f"benchmarks.peers.{contender.module}")
            order |= {"options": contender.options}
        case Python():
            for package in (module.partition(".")[0] for module in contender.needs):
                if not library and find_spec(package) is None:
                    raise UnavailableError(f"{package} is not installed")
            command = (sys.executable, "-m", "benchmarks.worker")
            order |= {"case": case.name, "contender": number}
    with _busy_core() if contender.busy else nullcontext():
        tried = [launch(order, threads) for threads in settings]
    return min(tried, key=lambda measurement: measurement.seconds)


@cache  # Two cases of one run may ask R for the same slow work on the same data.
def _launch(
    command: tuple[str, ...], order: str, folder: Path, threads: int, library: str
) -> Measurement:
    (folder / "order.json").write_text(order)
    path = os.pathsep.join(filter(None, [library, str(HERE.parent)]))
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads))
    environment |= {"PYTHONPATH": path, "MPLBACKEND": "agg"}
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise FailedError(f"stopped after {PATIENCE_SECONDS} s") from None
    if done.returncode:
        print(done.stderr, file=sys.stderr)
        raise FailedError(f"exit status {done.returncode}")
    outcome = json.loads((folder / "outcome.json").read_text())
    times = [seconds / json.loads(order)["repeats"] for seconds in outcome["times"]]
    answer = outcome["answer"] or {}
    return Measurement(min(times), times[0], len(times), threads, outcome["memory"], answer)


@contextmanager
def _busy_core() -> Iterator[None]:
    # It also ends by itself if this process is killed.
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"
    with subprocess.Popen([sys.executable, "-c", spin]) as process:
        try:
            yield
        finally:
            process.kill()
