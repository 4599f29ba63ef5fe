"""Times one Python contender in this process. r/main.R does the same for R."""

import ctypes
import gc
import json
import re
import time
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.case import Case, Python
from benchmarks.suites import CASES


def resident(field: str, status: str = "/proc/self/status") -> int:
    """Bytes in memory: now for VmRSS, and at the peak for VmHWM."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path(status).read_text())[0])


def reset_peak() -> int:
    gc.collect()
    # Memory that was freed but kept by the allocator would hide what the job needs.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return resident("VmRSS")


def timed(contender: Python, state: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = contender.run(state)
    return time.perf_counter() - start, result


def measure(contender: Python, frame: pd.DataFrame, rule: dict[str, float]) -> dict[str, Any]:
    for module in contender.needs:
        import_module(module)
    state = contender.prepare(frame)
    before = reset_peak()
    first, result = timed(contender, state)
    memory = resident("VmHWM", "status") if contender.whole_process else resident("VmHWM") - before
    answer = contender.answer(result)
    del result
    times, start = [first], time.perf_counter()
    while first < rule["once_above"] and time.perf_counter() - start < rule["repeat_for"]:
        state = contender.prepare(frame) if contender.fresh else state
        times.append(timed(contender, state)[0])
    return {"times": times, "memory": memory, "answer": answer}


def main() -> None:
    warnings.simplefilter("ignore")
    order = json.loads(Path("order.json").read_text())
    case = CASES[order["case"]]
    assert isinstance(case, Case)
    contender = case.contenders[order["contender"]]
    assert isinstance(contender, Python)
    outcome = measure(contender, pd.read_pickle("frame.pickle"), order["rule"])
    Path("outcome.json").write_text(json.dumps(outcome, default=lambda array: array.tolist()))


if __name__ == "__main__":
    main()
