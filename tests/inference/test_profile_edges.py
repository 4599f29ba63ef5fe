"""Profiles that run along the edge of a link's range, on simulated data."""

import numpy as np
import pytest
from scipy import stats

from tests import sweep
from tests.plain import design
from tests.plain_fit import maximise

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


@pytest.mark.parametrize("seed", [31, 50, 181])
def test_the_plain_deviance_has_risen_by_the_quantile_at_each_limit(seed):
    case = sweep.ordinary_case(seed)
    model, y = sweep.glm(case, case.terms), case.frame["y"].to_numpy(float)
    x = np.delete(design(case.frame, case.terms), 4, axis=1)
    limits = model.tidy(interval="profile")[["conf_low", "conf_high"]].to_numpy()
    for (j, _), limit in np.ndenumerate(limits):
        held = maximise(np.delete(x, j, axis=1), y, **case.options, offset=x[:, j] * limit)
        assert held.misfit - model.deviance == pytest.approx(stats.chi2.isf(0.05, 1), abs=1e-3)


@pytest.mark.parametrize("seed", [31, 50, 181])
def test_the_p_value_agrees_with_the_limits(seed):
    case = sweep.ordinary_case(seed)
    table = sweep.glm(case, case.terms).tidy(interval="profile")
    assert table["p_value"].lt(0.05).equals(table["conf_low"].gt(0) | table["conf_high"].lt(0))
