import json
import runpy

import pandas as pd
import pytest

from glmkit import datasets
from glmkit.datasets.bundled import BUNDLED, FOLDER
from glmkit.errors import GlmkitError

# As R counts them.
GAPS = {
    "mushroom": {"stalk-root": 2480},
    "pbc": dict.fromkeys(["trt", "ascites", "hepato", "spiders", "alk.phos", "ast"], 106)
    | {"chol": 134, "copper": 108, "trig": 136, "platelet": 11, "protime": 2, "stage": 6},
}


@pytest.mark.parametrize("name", BUNDLED)
def test_a_frame_has_credit_and_loses_no_cell(name):
    frame = datasets.load(name)
    simulated = BUNDLED[name].path.startswith("simulated/")

    assert frame.attrs["simulated"] is simulated
    assert ("Simulated" in frame.attrs["source"]) is simulated
    assert len(frame.attrs["source"].splitlines()) == 1
    # A value that is not among its factor's levels would become missing.
    missing = frame.isna().sum()
    assert missing[missing > 0].to_dict() == GAPS.get(name, {})


def test_every_shipped_table_can_be_loaded_and_is_credited():
    shipped = {path.relative_to(FOLDER).as_posix() for path in FOLDER.rglob("*.csv")}
    assert shipped == {entry.path for entry in BUNDLED.values()}
    credits = (FOLDER / "README.md").read_text(encoding="utf-8")
    assert [name for name in datasets.names() if f"`{name}`" not in credits] == []


@pytest.mark.parametrize(
    ("name", "shape", "column", "counts"),
    [
        ("spambase", (4601, 58), "type", {"nonspam": 2788, "spam": 1813}),
        ("mushroom", (8124, 23), "class", {"edible": 4208, "poisonous": 3916}),
        ("birthwt", (189, 10), "race", {"white": 96, "black": 26, "other": 67}),
        ("pbc", (418, 20), "sex", {"m": 44, "f": 374}),
        ("iris", (150, 5), "Species", {"setosa": 50, "versicolor": 50, "virginica": 50}),
        ("insurance", (64, 5), "Age", {"<25": 16, "25-29": 16, "30-35": 16, ">35": 16}),
        ("insurance", (64, 5), "District", {"1": 16, "2": 16, "3": 16, "4": 16}),
    ],
)
def test_published_counts_in_rs_level_order(name, shape, column, counts):
    frame = datasets.load(name)
    assert frame.shape == shape
    assert list(frame[column].cat.categories) == list(counts)
    assert frame[column].value_counts().to_dict() == counts


def test_nist_tables_have_their_certified_length():
    for name, certified in json.loads((FOLDER / "nist" / "certified.json").read_bytes()).items():
        assert len(datasets.load(name.lower())) == certified["n"]


def test_changing_a_frame_leaves_the_next_alone():
    first = datasets.load("chd")
    first.loc[0, "age"] = -1
    assert datasets.load("chd").loc[0, "age"] == 22


@pytest.mark.parametrize(
    ("name", "message"),
    [("Spambas", "Did you mean 'spambase'"), ("../README", "Choose from"), (None, "named None")],
)
def test_an_unknown_name_gets_the_choices(name, message):
    with pytest.raises(GlmkitError, match=message):
        datasets.load(name)


def test_the_script_draws_the_committed_stand_ins(tmp_path):
    runpy.run_path(str(FOLDER / "simulate.py"))["write_all"](tmp_path)

    def contents(folder):
        return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}

    assert contents(tmp_path) == contents(FOLDER / "simulated")


def test_simulated_total_visits_is_a_sum():
    quality = datasets.load("quality_simulated")
    parts = quality[["InpatientDays", "ERVisits", "OfficeVisits"]]
    pd.testing.assert_series_equal(quality["TotalVisits"], parts.sum(axis=1), check_names=False)


def test_simulated_wine_is_tested_on_later_vintages():
    train, test = datasets.load("wine_simulated"), datasets.load("wine_test_simulated")
    assert list(train) == list(test)
    assert {"価格", "成長期平均気温"} < set(train)
    assert train["年"].max() < test["年"].min()
