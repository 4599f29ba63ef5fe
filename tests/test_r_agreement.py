"""glmkit against R, through the public API. tests/reference/README.md describes the cases."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import glmkit
from glmkit import datasets

REFERENCE = Path(__file__).parent / "reference"

# Relative tolerances. What is flat at the optimum agrees more closely than what is not.
LIKELIHOOD = 1e-9  # deviance, null deviance, log-likelihood, AIC, BIC, AICc
ESTIMATE = 1e-6  # errors, dispersion, theta, predictions; coefficients, relative to their errors
LOG_P = 1e-5  # the logarithm of a p-value, so that tiny ones are compared too

SCALAR_TOLERANCES = {"nobs": 0, "df_resid": 0, "dispersion": ESTIMATE, "theta": ESTIMATE}


def cases(file):
    records = json.loads((REFERENCE / file).read_bytes())
    return [pytest.param(case, id=f"{Path(file).stem}-{case['name']}") for case in records]


def as_in_r(case):
    """R leaves out rows with gaps, and counts a weighted row once."""
    meaning = "precision" if "weights" in case["options"] else None
    return {"missing": "drop", "weight_type": meaning, **case["options"]}


def read_data(name):
    factors = json.loads((REFERENCE / "data" / "levels.json").read_bytes())
    if name not in factors:
        return datasets.load(name)
    types = {column: pd.CategoricalDtype(levels) for column, levels in factors[name].items()}
    return pd.read_csv(REFERENCE / "data" / f"{name}.csv", dtype=types)


def canonical(label):
    """One spelling for a:b and b:a, and for I(x^2) and I(x ** 2)."""
    return ":".join(sorted(label.replace(" ", "").replace("**", "^").split(":")))


def floats(values):
    """R's NA, which JSON holds as null, becomes NaN."""
    return np.array(values, dtype=float)


def in_rs_order(found, case):
    # R has its own way to name the columns of these two, so they are matched by position.
    if "poly(" in case["formula"] or "factor(" in case["formula"]:
        return found.to_numpy()
    found = found.rename(index=canonical)
    labels = [canonical(label) for label in case["labels"]]
    assert sorted(found.index) == sorted(labels)
    if "classes" in case:
        assert list(found.columns) == case["classes"]
    return found.loc[labels].to_numpy()


def deviance_tolerance(case):
    # A negative binomial deviance moves with theta, to first order.
    return ESTIMATE if case["family"] == "negative-binomial" else LIKELIHOOD


def assert_same_coefficients(model, case):
    errors = floats(case["bse"])
    params = in_rs_order(model.params, case)
    assert_array_equal(np.isnan(params), np.isnan(errors), err_msg="aliased columns")
    assert_allclose(params / errors, floats(case["params"]) / errors, rtol=0, atol=ESTIMATE)
    assert_allclose(in_rs_order(model.bse, case), errors, rtol=ESTIMATE)


@pytest.mark.parametrize("case", cases("fits.json"))
class TestFit:
    @pytest.fixture
    def model(self, case):
        return glmkit.glm(case["formula"], read_data(case["data"]), **as_in_r(case))

    def test_coefficients(self, model, case):
        assert model.converged
        assert_same_coefficients(model, case)
        if "pvalues" in case:
            found, expected = in_rs_order(model.pvalues, case), floats(case["pvalues"])
            assert_allclose(*np.log(np.maximum([found, expected], 1e-300)), rtol=LOG_P, atol=LOG_P)

    def test_statistics(self, model, case):
        tolerances = SCALAR_TOLERANCES | dict.fromkeys(
            ["deviance", "null_deviance"], deviance_tolerance(case)
        )
        for name, expected in case["scalars"].items():
            tolerance = tolerances.get(name, LIKELIHOOD)
            assert_allclose(getattr(model, name), floats(expected), rtol=tolerance, err_msg=name)

    def test_predictions(self, model, case):
        expected = dict(case["predictions"])
        rows = expected.pop("rows")
        new = read_data(case["data"]).loc[rows]
        for scale, values in expected.items():
            # A linear predictor can be near zero by chance; a mean or a probability cannot.
            floor = ESTIMATE if scale == "link" else 0
            for found in (model.predict(new, scale=scale), model.predict(scale=scale).loc[rows]):
                assert_allclose(found, values, rtol=ESTIMATE, atol=floor)


@pytest.mark.parametrize("case", cases("step_searches.json") + cases("exact_searches.json"))
def test_search(case):
    selection = glmkit.stepwise(read_data(case["data"]), case["formula"], **as_in_r(case))
    path, expected = selection.path, case["path"]

    assert list(map(canonical, path["term"].iloc[1:])) == list(map(canonical, expected["term"][1:]))
    assert list(path["action"]) == expected["action"]
    assert list(path["df"]) == expected["df"]
    assert_allclose(path["deviance"], expected["deviance"], rtol=deviance_tolerance(case))
    # QAIC divides by an estimated dispersion.
    tolerance = ESTIMATE if case["options"].get("criterion") == "qaic" else LIKELIHOOD
    assert_allclose(path["criterion"], expected["criterion"], rtol=tolerance)

    assert selection.nobs == case["nobs"]
    assert sorted(map(canonical, selection.terms)) == sorted(map(canonical, case["terms"]))
    assert_same_coefficients(selection, case)
    criterion = case["options"].get("criterion", "aic")
    if criterion in ("aic", "bic"):
        assert_allclose(getattr(selection, criterion), expected["criterion"][-1], rtol=LIKELIHOOD)


def test_default_search_on_the_quality_data(original):
    selection = glmkit.stepwise(original("quality"), "PoorCare")

    steps = selection.path.iloc[1:]
    assert list(steps["action"]) == ["add"] * 4
    assert list(steps["term"]) == [
        "Narcotics",
        "StartedOnCombination",
        "AcuteDrugGapSmall",
        "TotalVisits",
    ]
    assert selection.aic == pytest.approx(112.0386258, abs=5e-8)
    assert "identifier" in selection.excluded.set_index("term").loc["MemberID", "reason"]


def test_the_textbooks_run_on_the_quality_data(original):
    quality = original("quality")
    train, test = glmkit.split(quality, 66, seed=1)
    candidates = list(quality.loc[:, "InpatientDays":"ClaimLines"])

    selection = glmkit.stepwise(train, "PoorCare", candidates=candidates, intercept=False)
    evaluation = selection.evaluate(test)

    assert sorted(selection.terms) == ["DaysSinceLastERVisit", "MedicalClaims", "Narcotics"]
    assert selection.aic == pytest.approx(49.391608, abs=5e-7)
    assert evaluation.correlation == pytest.approx(0.302083672512, rel=1e-8)
    assert evaluation.sse == pytest.approx(14.4166494065637, rel=1e-8)
