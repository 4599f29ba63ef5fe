"""What a benchmark is made of: data, glmkit's way to do a job on it, and its peers' ways."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

# Texts and numbers, or lists of them. Two answers are compared on the keys that both have.
Answer = dict[str, Any]
# Called with True in a smoke run, which wants only a little data.
Data = Callable[[bool], pd.DataFrame]


class UnavailableError(Exception):
    """A peer or a data set is not on this machine."""


@dataclass(frozen=True, kw_only=True)
class Contender:
    name: str = "glmkit"
    # How many times faster than this peer glmkit should be; perhaps a function of the peer's time.
    target: float | Callable[[float], float | None] | None = None
    repeats: int = 1  # of the work within one call; the time shown is for one of them
    busy: bool = False  # another process spins while this runs
    library: str = ""  # an environment variable that names a folder of packages to import first


@dataclass(frozen=True, kw_only=True)
class Python(Contender):
    """Only `run` is timed in `answer(run(prepare(frame)))`. The working folder is scratch space."""

    run: Callable[[Any], Any]
    prepare: Callable[[pd.DataFrame], Any] = lambda frame: frame
    answer: Callable[[Any], Answer] = lambda result: {}
    needs: tuple[str, ...] = ()  # imported before the clock starts
    fresh: bool = False  # prepare again for each call, so that none finds another's cache
    whole_process: bool = False  # `run` starts one, which copies /proc/self/status to `status`


@dataclass(frozen=True, kw_only=True)
class R(Contender):
    """A script in the folder r. See r/main.R for what it must define."""

    script: str
    options: Mapping[str, Any] = field(default_factory=dict)
    needs: tuple[str, ...] = ()
    probed: bool = True  # too slow to run at each thread setting, so its `probe` picks one
    variable: str = "GLMKIT_RSCRIPT"  # names its Rscript, if that is not the one on the path


@dataclass(frozen=True, kw_only=True)
class Script(Contender):
    """A module in the folder peers, for a package that cannot share a process with glmkit."""

    module: str
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    data: Data
    ours: Python
    peers: tuple[Contender, ...] = ()
    tolerance: float = 1e-6
    threads: tuple[int, ...] = (1, 2)
    lean: bool = False  # glmkit should need no more memory than the fastest peer
    memory_limit: Callable[[pd.DataFrame], tuple[str, float]] | None = None  # its name and bytes

    @property
    def contenders(self) -> tuple[Contender, ...]:
        return (self.ours, *self.peers)


def threads() -> int:
    """This process's thread setting, for libraries that take it as an argument."""
    return int(os.environ["OMP_NUM_THREADS"])


def in_r(name: str, *, setup: str, run: str, answer: str, **details: Any) -> R:
    """Only `run` is timed. All see `frame` and `formula`, and `answer` sees `result`."""
    needs = tuple(re.findall(r"library\((\w+)\)", setup))
    options = {"setup": setup, "run": run, "answer": answer}
    return R(name=name, script="call.R", options=options, needs=needs, probed=False, **details)


def in_release(ours: Python, target: float | None = None) -> Python:
    """The same work by the release before this one, for an aim that has no other peer."""
    return replace(ours, name="glmkit 0.1.0", library="GLMKIT_RELEASE", target=target)
