import pandas as pd
import pytest

import glmkit
from glmkit.errors import GlmkitError

FRAME = pd.DataFrame(
    {"y": range(8), "x": [1, 3, 2, 5, 4, 4, 9, 6], "g": [*"aabba", "#REF!", *"ab"]}
)


@pytest.mark.parametrize("formula", ["y ~ g", "y ~ C(g)", "g ~ x", "y ~ I(g == 'a')"])
def test_a_spreadsheets_error_is_no_level(formula):
    with pytest.raises(GlmkitError, match="'g' holds '#REF!' in row 5"):
        glmkit.glm(formula, FRAME)


def test_it_does_no_harm_in_a_column_that_is_not_used():
    assert glmkit.glm("y ~ x", FRAME, family="gaussian").nobs == 8
