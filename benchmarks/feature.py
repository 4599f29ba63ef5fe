"""One feature, timed at two sizes and through each interface that has it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from benchmarks.case import Case, Contender, Python
from benchmarks.data import Simulated
from benchmarks.suites.cli import command
from benchmarks.suites.dask import on_dask


@dataclass(frozen=True)
class Feature:
    name: str
    title: str
    data: Simulated  # of the usual size
    ours: Python
    peers: tuple[Contender, ...] = ()
    tolerance: float = 1e-3
    words: str = ""  # that follow `glmkit` on the command line
    estimator: Mapping[str, Any] | None = None  # the parameters of StepwiseClassifier
    dask: bool = False

    def cases(self) -> Iterator[Case]:
        """A case for each size, in each of the suites `feature` and `through`."""
        ways = {f"feature/{self.name}": (self.title, self.ours, self.peers)}
        plain = (replace(self.ours, name="itself, as a function on pandas"),)
        if self.words:
            ours = command(f"glmkit {self.words}")
            ways[f"through/cli-{self.name}"] = (f"`glmkit {self.words}`", ours, ())
        if self.estimator is not None:
            needs = ("sklearn.base", "glmkit.sklearn")
            ours = Python(run=self._classify, answer=self.ours.answer, needs=needs)
            ways[f"through/sklearn-{self.name}"] = (f"scikit-learn: {self.title}", ours, plain)
        if self.dask:
            ways[f"through/dask-{self.name}"] = (f"Dask: {self.title}", on_dask(self.ours), plain)
        for name, (title, ours, peers) in ways.items():
            for times in (1, 10):
                data = replace(self.data, rows=times * self.data.rows)
                sized = f"{title}, simulated {data.rows:,} × {data.columns + bool(data.levels):,}"
                yield Case(
                    f"{name}@{times}", sized, data, ours, peers, self.tolerance, threads=(2,)
                )

    def _classify(self, frame: pd.DataFrame) -> Any:
        from glmkit.sklearn import StepwiseClassifier

        estimator = StepwiseClassifier(**self.estimator or {})
        return estimator.fit(frame.drop(columns="y"), frame["y"]).selection_
