import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import train_test_split

import glmkit


@pytest.mark.parametrize("stratify", [None, "group"])
@pytest.mark.parametrize("seed", range(15))
def test_the_rows_are_scikit_learns(seed, stratify):
    random = np.random.default_rng(seed)
    n = int(random.integers(40, 200))
    frame = pd.DataFrame({"group": random.choice(list("cab"), n)}, index=random.permutation(n))
    size = int(random.integers(10, n - 10)) if seed % 2 else float(random.uniform(0.2, 0.8))
    strata = stratify and frame[stratify].to_numpy()
    expected = train_test_split(frame, train_size=size, random_state=seed, stratify=strata)
    for ours, theirs in zip(
        glmkit.split(frame, size, seed=seed, stratify=stratify), expected, strict=True
    ):
        assert list(ours.index) == list(theirs.index)


def test_no_row_is_lost_to_a_missing_or_lonely_stratum():
    frame = pd.DataFrame({"group": ["a"] * 6 + [None] * 3 + ["b"]})
    train, test = glmkit.split(frame, 0.5, seed=0, stratify="group")
    assert sorted([*train.index, *test.index]) == list(range(10))
    assert (train["group"] == "a").sum() == 3
    assert frame.attrs == {}


@pytest.mark.parametrize("size", [0, 10, 1.0, -1, 0.01, "half", True])
def test_a_size_that_leaves_a_set_empty_is_refused(size):
    with pytest.raises(glmkit.GlmkitError, match="train_size"):
        glmkit.split(pd.DataFrame({"x": range(10)}), size, seed=0)


def test_a_mistyped_stratum_gets_the_nearest_name():
    with pytest.raises(glmkit.GlmkitError, match="'group'"):
        glmkit.split(pd.DataFrame({"group": [1, 2] * 5}), 5, seed=0, stratify="grup")


@pytest.mark.parametrize("size", [10, 14])
def test_the_parts_can_be_told_apart_and_keep_their_marks_when_joined(size):
    frame = pd.DataFrame({"y": np.sin(range(20))})
    frame.attrs["simulated"] = True
    train, test = glmkit.split(frame, size, seed=0)
    origins = [
        glmkit.glm("y ~ 1", x).record.origin for x in (train, test, pd.concat([train, test]))
    ]
    assert [origin.split["part"] for origin in origins] == ["train", "test", "other"]
    assert all(origin.simulated for origin in origins)
