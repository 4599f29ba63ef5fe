"""Times the work of this process, as r/main.R does in R. It needs only the standard library."""

import ctypes
import gc
import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def order() -> dict[str, Any]:
    """What the harness asks of this process."""
    return json.loads(Path("order.json").read_text())


def resident(field: str, status: str = "/proc/self/status") -> int:
    """Bytes in memory: now for VmRSS, and at the peak for VmHWM."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path(status).read_text())[0])


def reset_peak() -> int:
    gc.collect()
    # Memory that was freed but kept by the allocator would hide what the job needs.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return resident("VmRSS")


def record(
    prepare: Callable[[], Any],
    run: Callable[[Any], Any],
    answer: Callable[[Any], dict[str, Any]],
    fresh: bool = False,
    whole_process: bool = False,
) -> None:
    """Write the times of `run`, its peak memory and its answer to outcome.json."""

    def timed(state: Any) -> tuple[float, Any]:
        start = time.perf_counter()
        result = run(state)
        return time.perf_counter() - start, result

    rule, state = order()["rule"], prepare()
    before = reset_peak()
    first, result = timed(state)
    memory = resident("VmHWM", "status") if whole_process else resident("VmHWM") - before
    found = answer(result)
    del result
    times, start = [first], time.perf_counter()
    while first < rule["once_above"] and time.perf_counter() - start < rule["repeat_for"]:
        times.append(timed(prepare() if fresh else state)[0])
    outcome = {"times": times, "memory": memory, "answer": found}
    Path("outcome.json").write_text(json.dumps(outcome, default=lambda values: values.tolist()))
