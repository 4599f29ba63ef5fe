"""glmkit on both cores while another process spins, beside itself on an idle machine."""

from dataclasses import replace

from benchmarks.case import Case
from benchmarks.suites import fit, search


def under_load(name: str, work: str, case: Case) -> Case:
    ours = replace(case.ours, busy=True)
    idle = replace(case.ours, name="itself, idle", target=1 / 2.5)
    # One thread would avoid the contention that is being measured.
    return Case(f"busy/{name}", work + case.title, case.data, ours, (idle,), threads=(2,))


CASES = [
    under_load("binomial", "Stepwise: ", search.simulated("binomial", "null")),
    under_load("freMTPL2freq", "Stepwise: ", search.MOTOR_CLAIMS),
    under_load("fit", "One fit: ", fit.MILLION),
]
