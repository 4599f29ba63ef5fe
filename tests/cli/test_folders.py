import socket
from pathlib import Path

import pandas as pd
import pytest

import glmkit

pytest.importorskip("dask.dataframe")

SEARCH = ("claims", "--exposure", "years", "--json")


@pytest.fixture
def folder(run, claims):
    """Three files, in which some levels are missing, and the last has its own dialect."""
    Path("parts").mkdir()
    ordered = claims.sort_values("area")
    ordered[:40].to_csv("parts/a.csv", index=False)
    ordered[40:80].iloc[:, ::-1].to_csv("parts/b.csv.gz", index=False)
    ordered[80:].to_csv("parts/c.csv", index=False, sep=";", decimal=",")
    Path("parts/_SUCCESS").touch()


def assert_as_in_memory(found, claims):
    model = glmkit.stepwise(claims, "claims", exposure="years")
    assert (found["formula"], found["nobs"]) == (model.formula, model.nobs)
    assert found["params"] == pytest.approx(model.params.to_dict(), rel=1e-8)


@pytest.mark.parametrize("given", ["parts", "parts/*.csv*", "parts/a.csv parts/[bc]*"])
def test_text_files(run, folder, claims, given):
    result = run("stepwise", *given.split(), *SEARCH)
    assert_as_in_memory(result.json, claims)
    assert "c.csv: separated by semicolons; decimal commas" in result.err


def test_a_stray_cell_is_named_with_its_file(run, folder):
    Path("parts/d.csv").write_text("area,size,noise,years,claims\ncity,1,1,1,1\n\ncity,big,1,1,1\n")
    assert "'big' in row 4 of parts/d.csv" in run("stepwise", "parts", *SEARCH).refusal.replace(
        "\\", "/"
    )


def test_codes_that_look_like_numbers_in_one_file(run):
    Path("a.csv").write_text("code,y\n07,1\n07,2\n12,10\n")
    Path("b.csv").write_text("code,y\n12,11\n,5\n13,20\n13,21\n")
    found = run("fit", "a.csv", "b.csv", "y ~ 0 + code", "--json").json["params"]
    assert found == pytest.approx({"code[07]": 1.5, "code[12]": 10.5, "code[13]": 20.5})


def test_labels_that_look_like_numbers_in_one_file(run):
    Path("a.csv").write_text("code,y\nV1,1\nV1,2\n1.10,10\n")
    Path("b.csv").write_text("code,y\n1.10,11\n1.1,20\n1.1,21\n")
    found = run("fit", "a.csv", "b.csv", "y ~ 0 + C(code)", "--json").json["params"]
    assert sorted(found.values()) == pytest.approx([1.5, 10.5, 20.5])


def test_outputs(run, folder, claims):
    claims.to_csv("test.csv", index=False)
    outputs = ("-o", "t.md", "--save", "m.json", "--report", "r.html", "--test", "test.csv")
    found = run("stepwise", "parts", *SEARCH, *outputs).json
    assert found["evaluation"]["deviance"] == pytest.approx(found["deviance"])
    assert glmkit.load("m.json").terms == found["terms"]


@pytest.mark.parametrize(
    ("name", "typed", "said"),
    [
        ("parts/d.csv", "", "different columns"),
        ("parts/d.parquet", "", "is Parquet and"),
        ("parts/year=2024/d.csv", "", "column in its folder's name"),
        ("d.csv", "--holdout 0.3", "needs the rows in memory"),
        ("d.csv", "parts/a.csv", "count twice"),
    ],
)
def test_refusals(run, folder, name, typed, said):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("a,b\n1,2\n")
    assert said in run("stepwise", "parts", *typed.split(), *SEARCH).refusal


def test_parquet_with_a_column_in_its_folders(run, claims, monkeypatch):
    from glmkit.cli import partitions, sources
    from glmkit.partitions import folders

    monkeypatch.setattr(folders, "CELLS_A_PARTITION", 100)
    claims.to_parquet("lake", partition_cols=["area"], row_group_size=10)
    assert_as_in_memory(run("stepwise", "lake", *SEARCH).json, claims)
    paths = sorted(map(str, Path("lake").rglob("*.parquet")))
    frame = partitions.partitioned(paths, sources.reader_options({}, ()))
    assert max(frame.map_partitions(len).compute()) <= 25


def test_parquet_files_whose_types_differ(run, claims):
    whole = claims[:60].astype({"size": int})
    whole.to_parquet("a.parquet")
    claims[60:].sample(frac=1, random_state=0).to_parquet("b.parquet")
    found = run("stepwise", "*.parquet", *SEARCH).json
    assert_as_in_memory(found, pd.concat([whole, claims[60:]]))


def test_scheduler(run, folder, claims):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **options) as cluster:
        result = run("stepwise", "parts", *SEARCH, "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0
    assert_as_in_memory(result.json, claims)


def test_a_scheduler_that_does_not_answer(run):
    pytest.importorskip("distributed")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        message = run("fit", "births.csv", "low ~ age", "--scheduler", address).refusal
    assert message.startswith(f"Error: Cannot reach a Dask scheduler at '{address}'. Check")
    assert message.count("\n") == 1


def test_stata_files_are_read_unless_they_may_be_copies(run, claims):
    pytest.importorskip("pyreadstat")
    Path("waves").mkdir()
    claims[:60].to_stata("waves/a.dta", write_index=False, variable_labels={"size": "Floor"})
    claims[60:].to_stata("waves/b.dta", write_index=False)
    assert_as_in_memory(run("stepwise", "waves", *SEARCH).json, claims)
    assert run("fit", "waves", "claims ~ size", "--save", "m.json").status == 0
    assert glmkit.load("m.json").record.origin.labels == {"size": "Floor"}
    claims.to_csv("waves/all.csv", index=False)
    result = run("stepwise", "waves", *SEARCH)
    assert_as_in_memory(result.json, claims)
    assert "Passed over" in result.err
