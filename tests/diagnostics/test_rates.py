"""A quick, seeded run of the simulation in benchmarks/checks.py."""

import numpy as np
import pytest

from benchmarks.checks import FAULTS, TRUE_MODELS, rates


def test_under_one_true_model_in_twenty_draws_any_false_alarm():
    alarms = [rates(case, 8, seed=5).get("any", 0) for case in TRUE_MODELS if case.rows <= 5_000]
    assert np.mean(alarms) < 0.05
    assert max(alarms) <= 2 / 8


@pytest.mark.parametrize("case", FAULTS, ids=lambda case: case.name)
def test_a_fault_is_found_and_named(case):
    assert rates(case, 5, seed=5).get(case.kind, 0) >= 0.6
