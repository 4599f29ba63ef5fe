import io
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from glmkit import cli

ROOT = Path(__file__).parents[2]


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def refusal(self):
        assert self.status != 0
        return self.err


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in a folder that holds births.csv."""
    monkeypatch.chdir(tmp_path)
    Path("births.csv").write_bytes((ROOT / "data/public/birthwt.csv").read_bytes())

    def command(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = cli.run([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return command


@pytest.fixture
def start(run, monkeypatch):
    """Starts a command as a process of its own."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def process(*arguments, python=(), **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        return subprocess.Popen([sys.executable, *python, "-m", "glmkit", *arguments], **streams)

    return process


@pytest.fixture
def births(run):
    return pd.read_csv("births.csv")


@pytest.fixture
def claims():
    """Simulated counts, with a factor whose level "None" is no missing value."""
    random = np.random.default_rng(4)
    frame = pd.DataFrame(
        {
            "area": random.choice(["None", "city", "farm"], 120),
            "size": random.uniform(200, 2400, 120).round(2),
            "noise": random.normal(size=120).round(2),
            "years": random.integers(1, 6, 120),
        }
    )
    rate = np.exp(frame["size"] / 1500 + 0.8 * (frame["area"] == "city") - 1)
    return frame.assign(claims=random.poisson(rate * frame["years"]))
