import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Run:
    folder: Path
    printed: str
    errors: str

    def text(self, study, name="lesson.txt"):
        return (self.folder / study / name).read_text(encoding="utf-8")

    def prose(self, study, name="lesson.txt"):
        return " ".join(self.text(study, name).split())

    def metrics(self, study):
        return json.loads(self.text(study, "metrics.json"))

    def files(self, study):
        return sorted(path.name for path in (self.folder / study).iterdir())


@pytest.fixture(scope="session")
def run_command(tmp_path_factory):
    def run(*arguments, hash_seed="1"):
        folder = tmp_path_factory.mktemp("analyses")
        done = subprocess.run(
            [sys.executable, "-m", "analyses", *arguments, "--out", folder],
            cwd=ROOT,
            env=os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        return Run(folder, done.stdout, done.stderr)

    return run


@pytest.fixture(scope="session")
def shipped(run_command):
    """Every study, on the data that comes with glmkit."""
    return run_command()


@pytest.fixture(scope="session")
def originals(original, run_command):
    """The studies that have original data, run on it."""
    return run_command("wine", "ambulance", "quality", "birthweight", "admissions", "--originals")
