import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

from analyses import STUDIES
from analyses.__main__ import main

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Run:
    folder: Path
    printed: str

    def text(self, study, name="lesson.txt"):
        return (self.folder / study / name).read_text(encoding="utf-8")

    def prose(self, study, name="lesson.txt"):
        return " ".join(self.text(study, name).split())

    def metrics(self, study):
        return json.loads(self.text(study, "metrics.json"))

    def files(self, study):
        return sorted(path.name for path in (self.folder / study).iterdir())


def run_here(folder, *arguments):
    result = CliRunner().invoke(main, [*arguments, "--out", str(folder)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return Run(folder, result.output)


@pytest.fixture(scope="session")
def shipped(tmp_path_factory):
    """Every study, on the data that comes with glmkit, in a process with a hash seed of its own."""
    folder = tmp_path_factory.mktemp("analyses")
    done = subprocess.run(
        [sys.executable, "-m", "analyses", "--out", folder],
        cwd=ROOT,
        env=os.environ | {"PYTHONHASHSEED": "271828", "PYTHONUTF8": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout
    return Run(folder, done.stdout)


@pytest.fixture(scope="session")
def repeated(tmp_path_factory):
    """The same in reverse order. In place of a picture, each PNG file has its corner titles."""
    save = Figure.savefig

    def note_titles(figure, target, **options):
        if isinstance(target, Path):
            target.write_text("\n".join(axes.get_title("right") for axes in figure.axes), "utf-8")
        else:
            save(figure, target, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "savefig", note_titles)
        return run_here(tmp_path_factory.mktemp("analyses"), *reversed(STUDIES))


@pytest.fixture(scope="session")
def originals(original, tmp_path_factory):
    """The studies that have original data, run on it."""
    studies = "wine", "ambulance", "quality", "birthweight", "admissions"
    return run_here(tmp_path_factory.mktemp("analyses"), *studies, "--originals")
