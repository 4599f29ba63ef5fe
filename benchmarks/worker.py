"""Times one of a case's Python contenders in this process."""

import warnings
from importlib import import_module

import pandas as pd

import glmkit
from benchmarks.case import Python
from benchmarks.stopwatch import order, record
from benchmarks.suites import CASES


def main() -> None:
    warnings.simplefilter("ignore")
    contender = CASES[order()["case"]].contenders[order()["contender"]]
    assert isinstance(contender, Python)
    glmkit.glm  # noqa: B018  (glmkit imports its modules on first use)
    for module in contender.needs:
        import_module(module)
    frame = pd.read_pickle("frame.pickle")
    record(
        lambda: contender.prepare(frame),
        contender.run,
        contender.answer,
        contender.fresh,
        contender.whole_process,
    )


if __name__ == "__main__":
    main()
