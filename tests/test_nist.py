"""NIST's certified regressions, to within one digit of what R's glm achieves."""

import json
from pathlib import Path

import numpy as np
import pytest

import glmkit
from glmkit import datasets
from glmkit.datasets.bundled import FOLDER

CERTIFIED = json.loads((FOLDER / "nist" / "certified.json").read_bytes())
R_DIGITS = json.loads((Path(__file__).parent / "reference" / "nist.json").read_bytes())


def correct_digits(found, certified):
    """The log relative error of the worst value; the log absolute error where the truth is 0."""
    found, certified = np.asarray(found), np.asarray(certified)
    assert found.shape == certified.shape
    error = np.abs(found - certified) / np.where(certified == 0, 1, np.abs(certified))
    return -np.log10(np.maximum(error, 1e-15).max())


@pytest.mark.parametrize("quantity", ["coef", "se", "residual_sd"])
@pytest.mark.parametrize("name", CERTIFIED)
def test_certified_values(name, quantity):
    model = glmkit.glm(R_DIGITS[name]["formula"], datasets.load(name.lower()), family="gaussian")
    found = {"coef": model.params, "se": model.bse, "residual_sd": np.sqrt(model.dispersion)}

    digits = correct_digits(found[quantity], CERTIFIED[name][quantity])

    assert digits >= R_DIGITS[name][quantity] - 1
