"""Finding R, and handing it a frame."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pandas as pd

from benchmarks.case import UnavailableError


@cache
def find_rscript(variable: str = "GLMKIT_RSCRIPT", needs: tuple[str, ...] = ()) -> str:
    """The Rscript that the environment variable names, or else the one on the path."""
    program = shutil.which(os.environ.get(variable, "Rscript"))
    if program is None:
        raise UnavailableError(f"no Rscript; install R or set {variable}")
    for package in ("jsonlite", *needs):
        code = f'quit(status = system.file(package = "{package}") == "")'
        if subprocess.run([program, "-e", code], capture_output=True).returncode:
            raise UnavailableError(f"R lacks {package}; install it or set {variable}")
    return program


def evaluate_in_r(code: str, needs: tuple[str, ...] = ()) -> str:
    command = [find_rscript(needs=needs), "-"]
    return subprocess.run(command, input=code, capture_output=True, text=True, check=True).stdout


def write_doubles(frame: pd.DataFrame, folder: Path) -> None:
    """Columns as raw doubles, so that a peer gets the very same numbers. Factors go as codes."""
    levels = {name: list(frame[name].cat.categories) for name in frame.select_dtypes("category")}
    layout = {"rows": len(frame), "columns": list(frame.columns), "levels": levels}
    (folder / "frame.json").write_text(json.dumps(layout))
    with open(folder / "frame.bin", "wb") as file:
        for name, column in frame.items():
            (column.cat.codes if name in levels else column).to_numpy(float).tofile(file)
