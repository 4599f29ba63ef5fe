import pickle

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from glmkit.design import Roles, model_design, search_scope
from glmkit.errors import GlmkitError
from glmkit.notes import Note
from tests.plain import dense


def partitioned(frame, cuts, reads=None):
    def piece(start, stop):
        if reads is not None:
            reads.append(start)
        return frame.iloc[start:stop]

    pieces = map(dask.delayed(piece), [0, *cuts], [*cuts, len(frame)])
    return dd.from_delayed(list(pieces), meta=frame.iloc[:0])


@pytest.mark.parametrize("seed", range(6))
def test_partitions_give_the_design_of_the_whole(data, seed):
    random = np.random.default_rng(seed)
    data = data.sort_values("won", ignore_index=True)
    data["counter"] = random.permutation(60)
    data["text"] = data["z"].astype(str)
    data.loc[59, "a"] = "last"
    data.loc[:3, "b"] = None
    data.loc[random.choice(55, 3), "x"] = np.nan
    cuts = sorted([0, 4, *random.integers(0, 60, 4 * seed).tolist(), 59])
    formula = "won ~ . + a:x + poly(x, 4) + scale(center(z)^2) + bs(x, knots=5) + C(count)"
    whole = search_scope(data, formula, Roles(weights="n", weight_type="precision"))
    lazy = search_scope(
        partitioned(data, cuts), formula, Roles(weights="n", weight_type="precision")
    )
    assert lazy.excluded == whole.excluded == {"counter": Note("identifier")}
    assert (lazy.design.counts, lazy.design.notes) == (whole.design.counts, whole.design.notes)
    assert lazy.design.recipe.terms == whole.design.recipe.terms
    assert lazy.design.recipe.response.mean == pytest.approx(whole.design.recipe.response.mean)
    encode = pickle.loads(pickle.dumps(lazy.design.encoder))
    blocks = lazy.design.dataset.scan(lambda rows: [dense(encode(rows).parts)])
    np.testing.assert_allclose(np.vstack(blocks), dense(whole.design.arrays.parts), atol=1e-11)
    assert lazy.design.frame.compute().index.equals(whole.design.frame.index)


def test_two_passes_and_a_lazy_map(data):
    reads = []
    design = search_scope(partitioned(data, [30], reads), "y", Roles()).design
    doubled = design.dataset.map(lambda rows: rows["x"] * 2)
    assert sorted(reads) == [0, 0, 30, 30]
    pd.testing.assert_series_equal(doubled.compute(), data["x"] * 2)


def test_unknown_categories(data):
    lazy = partitioned(data, [1, 2]).astype({"a": "category"})
    assert model_design("y ~ a", lazy, Roles()).recipe.labels == ("Intercept", "a[q]", "a[r]")


def test_refusals(data):
    with pytest.raises(GlmkitError, match="Give the knots"):
        model_design("y ~ bs(x, df=5)", partitioned(data, [1, 30]), Roles())
    many = pd.DataFrame({"y": np.sin(np.arange(12_000)), "key": [f"k{i}" for i in range(12_000)]})
    lazy = partitioned(many, [4_000, 8_000])
    assert search_scope(lazy, "y", Roles()).excluded["key"].message.startswith("identifier")
    with pytest.raises(GlmkitError, match="more than 10,000 levels"):
        model_design("y ~ key", lazy, Roles())


@pytest.mark.parametrize("seed", range(3))
def test_columns_are_screened_alike_however_the_rows_are_split(seed):
    random = np.random.default_rng(seed)
    order = random.permutation(60)
    frame = pd.DataFrame(
        {
            "y": random.normal(size=60),
            "from_zero": order,
            "from_one": order + 1.0,
            "with_a_gap": order + (order > 30),
            "step": np.arange(60) // 30,  # constant within each partition
            "same": 4.0,
            "notes": np.where(order < 15, [f"see {n}" for n in order], (order / 7).astype(str)),
        }
    )
    expected = {"from_zero": "identifier", "from_one": "identifier"}
    expected |= {"same": "constant", "notes": "mixed"}
    for rows in (frame, partitioned(frame, [30, 45])):
        excluded = search_scope(rows, "y", Roles()).excluded
        assert {name: note.kind for name, note in excluded.items()} == expected
