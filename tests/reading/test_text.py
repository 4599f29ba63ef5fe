import random

import pandas as pd
import pytest

from glmkit.reading.text import Text

pytestmark = pytest.mark.usefixtures("either_storage")


def random_column(seed):
    """Short cells in several chunks, of which one is a slice and one is all missing."""
    rng = random.Random(seed)
    letters = "tal.計é" + rng.choice(["", " ", "\t", "\xa0", "\u3000"])
    cells = ["".join(rng.choices(letters, k=rng.randrange(5))) or None for _ in range(60)]
    chunks = [pd.Series(part, dtype="str") for part in (cells[:30], [None] * 3, cells[30:])]
    return pd.concat([chunks[0][7:], *chunks[1:]], ignore_index=True)


@pytest.mark.parametrize("seed", range(20))
def test_no_cell_with_an_ending_is_ruled_out(seed):
    column = random_column(seed)
    for ending in ["l", "al", "tal", "ttal", "計", "é."]:
        expected = {cell for cell in column.dropna() if cell.endswith(ending)}
        assert expected <= set(Text(column).may_end_in([ending]))


@pytest.mark.parametrize("seed", range(20))
def test_cells_are_stripped_as_python_does(seed):
    column = random_column(seed)
    expected = [cell.strip() or "?" for cell in column.fillna("")]
    assert Text(column).stripped([""]).column.fillna("?").tolist() == expected


def test_other_cells_are_ruled_out():
    column = pd.Series(["north", "south", "east", "Total"])
    assert Text(column).may_end_in(["Total", "."]).tolist() == ["Total"]
