"""R's mice on pbc, where a quarter of the patients lack several measurements."""

import json
from pathlib import Path

import numpy as np

from benchmarks.imputation import MAYO, by_glmkit, pbc_deaths

COPIES = 50


def test_pooled_estimates_agree_within_monte_carlo_error():
    mice = json.loads(Path(__file__).with_name("mice.json").read_text())
    ours = by_glmkit(pbc_deaths(MAYO), COPIES)
    error = np.sqrt(ours["between"] / COPIES + np.array(mice["between"]) / mice["copies"])
    np.testing.assert_array_less(np.abs(ours["estimate"] - mice["params"]), 3 * error)
    np.testing.assert_allclose(ours["error"], mice["bse"], rtol=0.1)
