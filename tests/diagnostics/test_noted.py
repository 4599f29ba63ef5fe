"""What is noticed as the data is read becomes a finding. The data is simulated."""

import numpy as np
import pandas as pd
import pytest

import glmkit


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    x = random.normal(size=300)
    return pd.DataFrame({"x": x, "y": 2 * x + random.normal(size=300)})


@pytest.mark.parametrize(
    "fit", [lambda d: glmkit.glm("y ~ x", d), lambda d: glmkit.stepwise(d, "y")]
)
def test_a_sentinel_warns_whether_or_not_its_column_is_selected(rows, fit):
    rows.loc[:9, "x"] = -999
    with pytest.warns(glmkit.GlmkitWarning, match=r"-999 .* 'x' \(10 rows\).* make it missing"):
        model = fit(rows)
    assert [(f.kind, f.serious) for f in model.check()] == [("sentinel value", True)]


def test_a_guessed_family_and_a_repeated_identifier(rows):
    rows = rows.assign(y=np.digitize(rows.y, [-1, 1]), ID=rows.index // 5)
    remedies = {f.kind: f.remedy for f in glmkit.glm("y ~ x", rows).check()}
    assert "family='poisson'" in remedies["guessed family"]
    assert "cluster='ID'" in remedies["repeated identifier"]
