"""Least squares is the Gaussian GLM, so three ways to fit a line give one answer."""

import numpy as np
import pandas as pd
import statsmodels.api as sm

import glmkit
from analyses.study import Study
from glmkit import plots


def run(study: Study) -> None:
    random = np.random.RandomState(1)
    x = random.uniform(0, 10, 100)
    data = pd.DataFrame({"x": x, "y": 3.14 * x + random.normal(0, 0.001, len(x))})
    data.attrs.update(simulated=True, source="Simulated here: y = 3.14 x + noise with sd 0.001")
    study.begin("one line, fitted three ways", data)
    train, test = glmkit.split(data, 0.5, seed=1)

    model = glmkit.glm("y ~ x", train, family="gaussian")
    y, columns = train["y"].to_numpy(), sm.add_constant(train["x"].to_numpy())
    fits = {
        "statsmodels OLS": sm.OLS(y, columns).fit(),
        "statsmodels GLM": sm.GLM(y, columns, family=sm.families.Gaussian()).fit(),
        "glmkit.glm": model,
    }
    lines = pd.DataFrame(
        [(name, *fit.params, *fit.bse) for name, fit in fits.items()],
        columns=["Method", "Intercept", "Slope", "Error of intercept", "Error of slope"],
    )
    study.frame("lines", lines, f"y ~ x on {len(train)} training rows", of=train, digits=8)

    spread = np.ptp(lines["Slope"])
    study.say(
        f"The slope is {model.params['x']:.4f}, and the three estimates of it lie within "
        f"{spread:.0e} of each other. A GLM with the Gaussian family and the identity link "
        "minimises the sum of squares, just as ordinary least squares does."
    )
    study.figure("line", plots.fitted_curve(model))
    study.held_out({"y ~ x": model}, test)
    study.metrics["slopes"] = dict(zip(lines["Method"], lines["Slope"], strict=True))
