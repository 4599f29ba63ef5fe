"""Whole processes, from start-up to exit."""

import json
import subprocess
import sys
from typing import Any

import pandas as pd

from benchmarks import data
from benchmarks.case import Answer, Case, Data, Python
from benchmarks.suites.fit import fit
from benchmarks.suites.model import TRAINING_ROWS
from benchmarks.suites.read import HUNDRED_MB, csv_file

SCRIPT = "a statsmodels script"

# `python -m`, but leaving its peak memory on record. getrusage would mix in its parent's.
LAUNCHER = """
import atexit, runpy, sys

@atexit.register
def record():
    with open("/proc/self/status") as source, open("status", "w") as copy:
        copy.write(source.read())

runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
"""


def command(template: str, **details: Any) -> Python:
    """`python -m` with these words, where FILE is the frame as CSV."""

    def run(file: str) -> str:
        words = [file if word == "FILE" else word for word in template.split()]
        process = [sys.executable, "-c", LAUNCHER, *words]
        return subprocess.run(process, stdout=subprocess.PIPE, text=True, check=True).stdout

    usual: dict[str, Any] = {"prepare": csv_file, "needs": ("polars",)}
    return Python(run=run, whole_process=True, **usual | details)


def model_in(output: str) -> Answer:
    model = json.loads(output)
    return {"terms": sorted(model["terms"]), "AIC": model["aic"]}


def stepwise(name: str, title: str, rows: Data, target: float | None = None) -> Case:
    ours = command("glmkit stepwise FILE y --json", answer=model_in)
    peer = command(
        "benchmarks.peers.statsmodels_loop FILE",
        name=SCRIPT,
        answer=model_in,
        target=target,
    )
    return Case(f"cli/stepwise-{name}", f"glmkit stepwise --json, {title}", rows, ours, (peer,))


def saved_model(frame: pd.DataFrame) -> str:
    file = csv_file(frame)
    fit(pd.read_csv(file, nrows=TRAINING_ROWS)).save("model.json")
    return file


def scores_in(output: str) -> Answer:
    return {"predictions": pd.read_csv("scored.csv")["probability"].to_numpy()[::100]}


CASES = [
    Case("cli/help", "glmkit --help", data.birthwt, command("glmkit --help"), threads=(2,)),
    stepwise("quality", "quality", data.quality, target=1),
    Case(
        "cli/outputs",
        "glmkit stepwise, printed, with a Word table and a report, birthwt",
        data.birthwt,
        command("glmkit stepwise FILE y -o table.docx --report report.html"),
        threads=(2,),
    ),
    Case(
        "cli/fit",
        "glmkit fit --json, a simulated file of 100 MB",
        HUNDRED_MB,
        command("glmkit fit FILE y~. --json", answer=model_in),
        (command("benchmarks.peers.statsmodels_fit fit FILE", name=SCRIPT, answer=model_in),),
        threads=(2,),
    ),
    Case(
        "cli/predict",
        "glmkit predict, a simulated file of 100 MB",
        HUNDRED_MB,
        command(
            "glmkit predict model.json FILE -o scored.csv", prepare=saved_model, answer=scores_in
        ),
        (
            command(
                f"benchmarks.peers.statsmodels_fit predict FILE {TRAINING_ROWS}",
                name=SCRIPT,
                answer=scores_in,
            ),
        ),
        threads=(2,),
    ),
]
