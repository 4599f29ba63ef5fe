"""Searches in every family and link, on extreme simulated data, against the plain search."""

import numpy as np
import pandas as pd
import pytest

import glmkit
from tests import sweep
from tests.simulated import EVERY_FAMILY, TWEEDIE

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")


@pytest.mark.parametrize("seed", [*range(len(EVERY_FAMILY)), 70, 377, 445])
def test_each_move_is_the_plain_searchs_and_glm_agrees(seed):
    assert sweep.check_search(seed) is None


@pytest.mark.parametrize("seed", range(6))
def test_so_is_each_move_of_a_tweedie_search(seed):
    assert sweep.check_search(seed, TWEEDIE) is None


def test_negative_binomial_counts_in_the_millions():
    random = np.random.default_rng(2)
    x = random.normal(size=(200, 4))
    y = random.poisson(random.gamma(5, 1e6 * np.exp(0.3 * x[:, 0] + 0.2 * x[:, 1]) / 5))
    frame = pd.DataFrame(x, columns=list("abcd")).assign(y=y)
    selection = glmkit.stepwise(frame, "y", family="negative-binomial")
    assert set(selection.terms) == {"a", "b"}
    assert selection.aic == pytest.approx(5718.945, abs=1e-3)
