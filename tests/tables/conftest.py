import math

import pytest

from glmkit.tables import Column, Row, Table, absent, count, estimate, number, p_value


def term(label, value, low, high, p, indent=False):
    return Row([label, *estimate(value, low, high, ratio=True), p_value(p)], indent=indent)


@pytest.fixture
def summary():
    """Made-up figures, with one row of each kind."""
    return Table(
        [Column("Term"), Column("OR", "Full"), Column("95% CI", "Full"), Column("p", "Full")],
        [
            term("体重", 0.97123, 0.9, 1.04, 0.41),
            Row(["race"]),
            Row(["white", absent("Reference")], indent=True),
            term("black", 13.5, 1.25, math.inf, 1e-7, indent=True),
            Row(["Rows", count(1890)], rule=True),
            Row(["Slope", number(-1.5)]),
        ],
        title="Odds ratios",
        notes=["Made-up figures."],
    )
