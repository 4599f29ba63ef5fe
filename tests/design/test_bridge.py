import pickle
from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf

from glmkit.design import Roles, model_design
from glmkit.inference.patsy_model import keep_to_patsy, statsmodels_model


@pytest.mark.parametrize(
    ("formula", "roles", "theirs", "family"),
    [
        ("y ~ a * x", {"weights": "n"}, "y ~ a * x", sm.families.Gaussian()),
        ("y ~ 1", {}, "y ~ 1", sm.families.Gaussian()),
        ("b ~ x", {"event": "u"}, "b ~ x", sm.families.Binomial()),
        ("count ~ x", {"trials": "n"}, "count + I(n - count) ~ x", sm.families.Binomial()),
        ("count ~ 0 + a", {"exposure": "n"}, "count ~ 0 + a", sm.families.Poisson()),
        ("n ~ z", {"family": "negbin"}, "n ~ z", sm.families.NegativeBinomial(alpha=0.25)),
    ],
)
def test_the_model_is_the_one_statsmodels_would_build(data, formula, roles, theirs, family):
    design = model_design(formula, data, Roles(**roles))
    model, _ = statsmodels_model(design, family=replace(design.recipe.response.family, extras=(4,)))
    columns = {"var_weights": roles.get("weights"), "exposure": roles.get("exposure")}
    options = {option: data[name] for option, name in columns.items() if name}
    found, expected = model.fit(), smf.glm(theirs, data, family=family, **options).fit()
    np.testing.assert_allclose(found.params, expected.params, rtol=1e-9)
    np.testing.assert_allclose(found.bse, expected.bse, rtol=1e-9)
    np.testing.assert_allclose(found.llf, expected.llf, rtol=1e-9)
    np.testing.assert_allclose(found.predict(data[:4]), expected.predict(data[:4]), rtol=1e-9)
    assert pickle.loads(pickle.dumps(found)).predict(data[:4]).equals(found.predict(data[:4]))


@pytest.mark.parametrize("engine", ["patsy", "formulaic"])
def test_odd_names_aliases_and_engines(data, engine, monkeypatch):
    monkeypatch.setattr(statsmodels.formula.options, "formula_engine", engine)
    frame = data[["y", "x", "a"]].rename(columns={"x": "Q", "a": "体重（kg）"})
    frame[7] = 2 * frame["Q"]
    frame.loc[101, "Q"] = np.nan
    design = model_design("y ~ . + poly(Q, 1):`7`", frame, Roles())
    model, columns = statsmodels_model(design, family=design.recipe.response.family, aliased=[4])
    result = keep_to_patsy(model.fit())
    assert columns.tolist() == [0, 1, 2, 3, 5]
    assert result.params.index.tolist() == [design.recipe.labels[j] for j in columns]
    predicted = result.predict(frame.drop(columns="y"))
    np.testing.assert_allclose(predicted, result.fittedvalues.reindex(frame.index))
    assert result.get_prediction(frame[2:4]).predicted_mean == pytest.approx(
        predicted[2:4].tolist()
    )
    assert "体重（kg）" in result.wald_test_terms(scalar=True).table.index
    assert "体重（kg）[q]" in str(result.summary())
    assert statsmodels.formula.options.formula_engine == engine
