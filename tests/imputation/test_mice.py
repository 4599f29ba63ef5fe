"""R's mice on the Pima data, where a third of the rows lack a skin fold."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm

from glmkit.imputation.chains import impute
from glmkit.imputation.field import Field
from glmkit.imputation.options import Impute

HERE = Path(__file__).parent
COPIES = 50


def test_pooled_estimates_agree_within_monte_carlo_error():
    mice = json.loads((HERE / "mice.json").read_text())
    frame = pd.read_csv(HERE.parent / "reference/data/pima.csv")
    y, x = (frame.pop("type") == "Yes").to_numpy(float), frame.to_numpy(float, copy=True)
    fields = [Field(column.copy()) for column in x.T]
    donors = impute([*fields, Field(y)], Impute(COPIES))
    fits = []
    for copy in range(COPIES):
        for column, field, rows in zip(x.T, fields, donors, strict=False):
            if rows is not None:
                column[field.is_gap] = column[rows[copy]]
        fits.append(sm.Logit(y, sm.add_constant(x)).fit(disp=False))
    params = np.array([fit.params for fit in fits])
    between = params.var(axis=0, ddof=1)
    bse = np.sqrt(np.mean([fit.bse**2 for fit in fits], axis=0) + (1 + 1 / COPIES) * between)
    error = np.sqrt(between / COPIES + np.array(mice["between"]) / mice["copies"])
    np.testing.assert_array_less(np.abs(params.mean(axis=0) - mice["params"]), 3 * error)
    np.testing.assert_allclose(bse, mice["bse"], rtol=0.1)
