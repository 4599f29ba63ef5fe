import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glmkit.errors import GlmkitError
from glmkit.tables import count, estimate, interval, number, p_value, percent


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        (number(0.1, digits=3), "0.100"),
        (number(-0.0), "0.00"),
        (number(-0.004), "-0.0040"),
        (number(-3.2e-9), "-3.2e-09"),
        (number(1234567.891), "1234567.89"),
        (number(3e15), "3.00e+15"),
        (number(-math.inf), "-Inf"),
        (number(math.nan), "-"),
        (number(1.0004, ratio=True), "1.0004"),
        (number(0.99997, ratio=True), "0.99997"),
        (number(1 + 2e-16, ratio=True), "1.00"),
        (number(np.float64(1e308), ratio=True), "1.00e+308"),
        (count(np.int64(678013)), "678,013"),
        (count(12.5), "12.50"),
        (percent(0.1234), "12.3%"),
        # Excel shows these halves so, and a workbook must agree with the other formats.
        (percent(0.905, digits=0), "91%"),
        (percent(0.145, digits=0), "15%"),
        (number(-2.675), "-2.68"),
        (number(0.995, ratio=True), "0.995"),
        (p_value(0.0625), "0.063"),
        (percent(0.9999), "99.99%"),
        (percent(0.0002), "0.020%"),
        (p_value(0.00099), "<0.001"),
        (p_value(0.001), "0.001"),
        (p_value(0.9996), ">0.999"),
        (interval(4.2, math.inf), "4.20, Inf"),
        (interval(None, math.nan), "-"),
    ],
)
def test_shown(cell, text):
    assert cell.text == text


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ((1.00041, 1.00012, 1.00071), ["1.0004", "1.0001, 1.0007"]),
        ((1.0004, 0.5, 2.0), ["1.00", "0.50, 2.00"]),
        ((2e-7, 1e-7, 4e-7), ["2.0e-07", "1.0e-07, 4.0e-07"]),
    ],
)
def test_interval_sets_the_digits_of_its_estimate(values, texts):
    assert [cell.text for cell in estimate(*values, ratio=True)] == texts


@settings(derandomize=True, database=None, deadline=None)
@given(st.floats(allow_nan=False, min_value=-1e300, max_value=1e300), st.integers(0, 8))
def test_shown_number_keeps_its_sign_and_size(value, digits):
    cell = number(value, digits=digits)
    assert cell.value == value
    assert np.sign(float(cell.text)) == np.sign(value)
    assert abs(float(cell.text) - value) <= abs(value) / 2


@pytest.mark.parametrize("digits", [-1, 2.0, "2", None, True, 99])
def test_bad_digits(digits):
    with pytest.raises(GlmkitError, match="digits"):
        number(1, digits=digits)
