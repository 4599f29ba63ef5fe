"""What a run was measured on."""

import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import distributions
from itertools import islice
from pathlib import Path

from threadpoolctl import threadpool_info

import glmkit
from benchmarks.case import UnavailableError
from benchmarks.rscript import find_rscript

PACKAGES = (
    "numpy scipy pandas pyarrow statsmodels scikit-learn glum rustystats abess adelie dask "
    "dask-glm tableone"
)
R_INSTALLATIONS = {
    "R": ("GLMKIT_RSCRIPT", "MASS nnet leaps mice survey glmnet ordinal mgcv emmeans rms pROC"),
    "A second R": ("GLMKIT_FASTGLM_RSCRIPT", "fastglm MuMIn"),
}


def describe() -> dict[str, str]:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = models[0] if models else platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    kernels = {
        f"{pool['internal_api']} {pool['version']}, {pool.get('architecture')} kernel"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    folders = [*sys.path, *filter(None, map(os.getenv, ("GLMKIT_RUSTYSTATS", "GLMKIT_ADELIE")))]
    versions = [
        f"{package} {found.version}"
        for package in PACKAGES.split()
        for found in islice(distributions(name=package, path=folders), 1)
    ]
    commit = ["git", "-C", Path(glmkit.__file__).parent, "log", "-1", "--format=%h", "."]
    facts = {
        "glmkit": glmkit.__version__,
        "Commit": subprocess.run(commit, capture_output=True, text=True).stdout.strip(),
        "Machine": f"{processor}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GB, Linux",
        "Python": f"{platform.python_version()}; {', '.join(versions)}",
        "NumPy's BLAS": "; ".join(sorted(kernels)),
    }
    for name, (variable, packages) in R_INSTALLATIONS.items():
        with suppress(UnavailableError):
            facts[name] = _describe_r(find_rscript(variable), packages.split())
    return facts


def _describe_r(rscript: str, packages: list[str]) -> str:
    code = """
        found <- Filter(function(name) nzchar(system.file(package = name)), commandArgs(TRUE))
        versions <- vapply(found, function(name) paste(name, packageVersion(name)), "")
        blas <- basename(extSoftVersion()[["BLAS"]])
        cat(format(getRversion()), toString(versions), blas, sep = "; ")
    """
    done = subprocess.run(
        [rscript, "-", *packages],
        input=code,
        env=os.environ | {"OPENBLAS_VERBOSE": "2"},  # makes OpenBLAS name its kernel
        capture_output=True,
        text=True,
        check=True,
    )
    kernels = re.findall(r"Core: (\w+)", done.stderr)
    return done.stdout + (f", OpenBLAS's {kernels[0]} kernel" if kernels else "")
