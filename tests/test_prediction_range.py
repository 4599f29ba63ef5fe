"""A link can take a mean where its family has none, and that is no prediction."""

import numpy as np
import pandas as pd
import pytest

import glmkit


@pytest.mark.parametrize(
    ("family", "link", "far", "safe"),
    [
        ("gamma", "inverse", 50, "log"),
        ("gamma", "identity", -50, "log"),
        ("poisson", "identity", -50, "log"),
        ("poisson", "sqrt", -50, "log"),
        ("binomial", "log", 50, "logit"),
    ],
)
def test_a_mean_out_of_range_is_nan_with_a_warning(family, link, far, safe):
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, 300)
    y = {
        "gamma": random.gamma(9, (2 + 2 * x) / 9),
        "poisson": random.poisson(4 + 4 * x),
        "binomial": random.random(300) < 0.2 + 0.3 * x,
    }[family]
    model = glmkit.glm("y ~ x", pd.DataFrame({"x": x, "y": y}), family=family, link=link)
    rows = pd.DataFrame({"x": [0.5, far]})
    with pytest.warns(glmkit.GlmkitWarning, match=f"1 of these rows.*link='{safe}'"):
        assert model.predict(rows).isna().tolist() == [False, True]
    assert model.predict(rows, scale="link").notna().all()
