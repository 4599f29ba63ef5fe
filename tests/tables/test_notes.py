"""A note that changes what a row means is under the table. The data is simulated."""

import numpy as np
import pandas as pd

import glmkit


def test_how_the_data_was_read_is_under_the_table(tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"y": random.poisson(2, 90), "unit": ["mM", "MM", "g"] * 30})
    model = glmkit.glm("y ~ unit", rows)
    model.save(tmp_path / "model.json")
    for each in model, glmkit.load(tmp_path / "model.json"):
        assert "'unit' has spellings that were merged into one level." in each.summary().notes
        assert "'y' holds small whole numbers and was taken as Gaussian." in each.summary().notes
    unselected = glmkit.stepwise(rows, "y", criterion=1e3)
    assert "merged" not in str(unselected.summary())
