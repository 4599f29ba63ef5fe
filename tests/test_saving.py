import hashlib
import json
import pickle
import random
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit import GlmkitError
from glmkit.saving import VERSION, save_record
from tests.saved_models.cases import CASES, FOLDER, simulated

pytestmark = pytest.mark.filterwarnings("ignore::glmkit.GlmkitWarning")  # the separated case

DATA, NEW = simulated(), simulated(30, seed=2)
FOLDERS = {version: FOLDER / f"version{version}" for version in range(1, VERSION + 1)}
EXPECTED = {n: json.loads((folder / "expected.json").read_text()) for n, folder in FOLDERS.items()}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Each case's model and its file."""
    folder = tmp_path_factory.mktemp("models")
    models = {name: (fit(DATA), folder / f"{name}.json") for name, fit in CASES.items()}
    for model, path in models.values():
        model.save(path)
    return models


def signed(document):
    """The checksum as docs/saving.md defines it."""
    rest = {name: part for name, part in document.items() if name != "checksum"}
    text = json.dumps(rest, sort_keys=True, separators=(",", ":"))
    return json.dumps(rest | {"checksum": hashlib.sha256(text.encode()).hexdigest()})


def permanent(name, version=VERSION):
    return json.loads((FOLDERS[version] / f"{name}.json").read_bytes())


@pytest.mark.parametrize("name", CASES)
def test_a_loaded_model_is_the_same_model(saved, name, tmp_path):
    model, path = saved[name]
    loaded = glmkit.load(path)
    assert type(loaded) is type(model)
    assert loaded.predict(NEW).equals(model.predict(NEW))
    assert loaded.params.equals(model.params)
    assert loaded.bse.equals(model.bse)
    assert loaded.glance().equals(model.glance())
    assert str(loaded.summary()) == str(model.summary())
    for part in ("origin", "counts", "penalty", "solver"):
        assert getattr(loaded.record, part) == getattr(model.record, part)
    json.loads(path.read_bytes(), parse_constant=pytest.fail)
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == path.read_bytes()


def test_a_search_and_a_descent_keep_their_story(saved):
    for name, parts in {
        "stepwise": ("path", "excluded"),
        "p_values": ("path", "excluded"),
        "best_subset": ("path", "excluded", "models"),
        "descent": ("history",),
    }.items():
        model, path = saved[name]
        for part in parts:
            pd.testing.assert_frame_equal(getattr(glmkit.load(path), part), getattr(model, part))
    assert glmkit.load(saved["best_subset"][1]).proven


def test_a_new_process_predicts_the_same_from_json_pickle_and_joblib(saved, tmp_path):
    for model, path in saved.values():
        path.with_suffix(".pickle").write_bytes(pickle.dumps(model))
        joblib.dump(model, path.with_suffix(".joblib"))
    pd.to_pickle((NEW, [path for _, path in saved.values()]), tmp_path / "job")
    script = """
import sys, glmkit, joblib, pandas as pd
rows, paths = pd.read_pickle(sys.argv[1])
ways = {".json": glmkit.load, ".pickle": pd.read_pickle, ".joblib": joblib.load}
found = {}
for path in paths:
    models = [load(path.with_suffix(suffix)) for suffix, load in ways.items()]
    found[path.stem] = [(m.predict(rows), getattr(m, "excluded", None)) for m in models]
pd.to_pickle(found, sys.argv[1])
"""
    subprocess.run(
        [sys.executable, "-c", script, tmp_path / "job"], check=True, cwd=FOLDER.parents[1]
    )
    found = pd.read_pickle(tmp_path / "job")
    for name, (model, _) in saved.items():
        assert len(found[name]) == 3
        for predictions, excluded in found[name]:
            assert predictions.equals(model.predict(NEW))
            assert not isinstance(model, glmkit.Selection) or excluded.equals(model.excluded)


@pytest.mark.parametrize(("version", "name"), [(n, name) for n in EXPECTED for name in EXPECTED[n]])
def test_files_of_every_version_load_for_ever(version, name, tmp_path):
    folder, expected = FOLDERS[version], EXPECTED[version][name]
    loaded = glmkit.load(folder / f"{name}.json")
    loaded.save(tmp_path / "newest.json")
    for model in (loaded, glmkit.load(tmp_path / "newest.json")):
        found = model.predict(pd.read_csv(folder / "simulated_rows.csv")).dropna()
        np.testing.assert_allclose(found, expected["predictions"], rtol=1e-11)
        np.testing.assert_allclose(model.bse.fillna(-1), expected["bse"], rtol=1e-13)
        assert model.summary().to_dict() == permanent(name, version)["table"]
        assert "simulated" in str(model).lower()


def test_version_1_keeps_its_theta_notes_reasons_and_direction(tmp_path):
    theta = permanent("negative_binomial", 1)["fit"]["theta"]
    assert glmkit.load(FOLDERS[1] / "negative_binomial.json").theta == theta
    document = permanent("stepwise", 1)
    document["notes"] = ["'a{b}' has spellings that were merged into one level."]
    document["origin"]["options"]["direction"] = document["search"]["direction"] = "forward"
    model = load_text(tmp_path, signed(document))
    assert document["notes"][0] in str(model)
    assert model.record.notes[0].kind == "merged spellings"
    assert "forward selection by AIC" in str(model)
    assert model.excluded.to_dict("records") == document["search"]["excluded"]


def test_a_level_of_version_1_that_is_now_a_marker_stays_a_level(tmp_path):
    document = permanent("factors", 1)
    expected = load_text(tmp_path, signed(document)).predict(DATA)
    document["recipe"]["variables"]["group"][0] = "?"
    load_text(tmp_path, signed(document)).save(tmp_path / "again.json")
    marked = DATA.assign(group=DATA["group"].replace("north", "?"))
    assert glmkit.load(tmp_path / "again.json").predict(marked).equals(expected)


def places(value, path=()):
    """Every field of a document, and the first item of every list."""
    items = value.items() if isinstance(value, dict) else enumerate(value[:1])
    for key, item in items:
        yield (*path, key)
        if isinstance(item, dict | list):
            yield from places(item, (*path, key))


def test_the_fields_are_those_of_this_version_and_all_are_documented(saved):
    manual = (FOLDER.parents[1] / "docs" / "saving.md").read_text(encoding="utf-8")
    for name, (_, path) in saved.items():
        now = set(places(json.loads(path.read_bytes())))
        assert {p for p in now if p[0] != "table"} == {
            p for p in places(permanent(name)) if p[0] != "table"
        }
        for *within, field in now:
            if isinstance(field, str) and within[-1:] not in (
                ["evidence"],
                ["fields"],
                ["options"],
                ["states"],
                ["variables"],
            ):
                assert f"`{field}`" in manual


def test_no_cell_or_row_label_is_saved(tmp_path):
    data = DATA[["ill", "x", "group", "地域"]].set_axis([f"SECRET-{i}" for i in range(len(DATA))])
    data.loc["SECRET-5", "x"] = 41.987654  # an influential row
    data.loc["SECRET-7", ["x", "group"]] = [np.nan, "SECRET town"]  # a level with no row in use
    data["remark"] = [f"SECRET {i}" if i % 8 == 0 else str(i % 5) for i in range(len(data))]
    data["name"] = data.index
    data["spelt"] = ["secret a", "secret a", "SECRET A", "secret b"] * 40
    selection = glmkit.stepwise(data, "ill", keep=["x", "group"], criterion="bic")
    assert "spelt" not in selection.terms
    assert "SECRET" in "".join(map(str, selection.record.notes))
    assert "SECRET" in "".join(selection.excluded["reason"])
    for model in (selection, glmkit.glm("ill ~ x + group", data)):
        model.save(tmp_path / "m.json")
        text = (tmp_path / "m.json").read_text(encoding="utf-8")
        assert "secret" not in text.lower()
        assert "41.98" not in text


def test_nothing_learnt_of_a_rejected_candidate_is_saved(tmp_path):
    births = glmkit.datasets.load("birthwt")
    selection = glmkit.stepwise(births, "low ~ scale(lwt) + minmax(ftv)")
    selection.save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text("utf-8")
    states, _ = json.JSONDecoder().raw_decode(text[text.index('"states":') + 9 :].lstrip())
    assert list(states) == selection.terms == ["scale(lwt)"]


def test_the_size_does_not_follow_the_rows(tmp_path):
    for rows in (200, 20_000):
        CASES["factors"](simulated(rows)).save(tmp_path / str(rows))
    assert (tmp_path / "20000").stat().st_size < 1.1 * (tmp_path / "200").stat().st_size


def test_what_needs_the_rows_says_so(saved):
    loaded = glmkit.load(saved["stepwise"][1])
    for use in (loaded.predict, loaded.evaluate, loaded.augment, lambda: loaded.statsmodels):
        with pytest.raises(GlmkitError, match="training rows"):
            use()


def test_numpy_options_and_odd_names_are_kept(tmp_path):
    odd = 'a"\\\n</script>\ud800'
    data = pd.DataFrame({"above": DATA["above"], "z": DATA["y"]})
    data.columns = pd.Index(["above", odd], dtype=object)
    model = glmkit.best_subset(
        data, "above", event=np.int64(0), criterion=np.float32(2.5), time_limit=np.inf
    )
    model.save(tmp_path / "m.json")
    loaded = glmkit.load(tmp_path / "m.json")
    assert (loaded.terms, loaded.event) == ([odd], 0)
    assert loaded.predict(data).equals(model.predict(data))


def test_a_failed_save_leaves_the_earlier_file(saved, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "m.json"
    path.write_text("earlier")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(GlmkitError, match="disk is full"):
        saved["factors"][0].save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def load_text(folder, text):
    (folder / "m.json").write_bytes(text if isinstance(text, bytes) else text.encode())
    return glmkit.load(folder / "m.json")


def test_other_files_and_newer_versions_are_named(tmp_path):
    for text in ("", "{}", "[1, 2]", "x,y\n1,2\n", pickle.dumps({"a": 1})):
        with pytest.raises(GlmkitError, match="not a saved glmkit model"):
            load_text(tmp_path, text)
    for text in ('["glmkit-model"]', '{"format": "glmkit-model", "a": ' + "[" * 200_000):
        with pytest.raises(GlmkitError, match="damaged"):
            load_text(tmp_path, text)
    with pytest.raises(GlmkitError, match=r"version 99.*Upgrade"):
        load_text(tmp_path, '{"format": "glmkit-model", "version": 99}')
    for path in (tmp_path, tmp_path / "absent.json"):
        with pytest.raises(GlmkitError, match="Cannot read"):
            glmkit.load(path)


def test_cuts_and_changed_digits_are_caught(tmp_path):
    content, chance = (FOLDERS[VERSION] / "stepwise.json").read_bytes(), random.Random(0)
    for end in chance.sample(range(len(content) - 1), 100):
        with pytest.raises(GlmkitError, match="damaged"):
            load_text(tmp_path, content[:end])
    digits = [at for at, byte in enumerate(content) if byte in b"12345678"]
    for at in chance.sample(digits, 200):
        changed = content[:at] + bytes([content[at] + 1]) + content[at + 1 :]
        if json.loads(changed) != json.loads(content):  # a 17th digit may spell the same float
            with pytest.raises(GlmkitError, match=r"checksum|Upgrade"):
                load_text(tmp_path, changed)


def test_other_layout_and_line_ends_do_no_harm(tmp_path):
    text = json.dumps(permanent("factors"), indent=4).replace("\n", "\r\n")
    assert load_text(tmp_path, text).params.equals(
        glmkit.load(FOLDERS[VERSION] / "factors.json").params
    )


@pytest.mark.parametrize("name", ["stepwise", "descent", "aliased", "scaling"])
def test_a_wrong_field_under_a_right_checksum_is_refused_or_harmless(name, tmp_path):
    document, refused = permanent(name), 0
    text = json.dumps(document)
    for *within, field in places(document):
        for wrong in (..., None, "text", -1, [], [[1]], {"a": 1}, 10**400):
            owner = changed = json.loads(text)
            for key in within:
                owner = owner[key]
            if wrong is ...:
                del owner[field]
            else:
                owner[field] = wrong
            try:
                model = load_text(tmp_path, signed(changed))
                assert len(model.predict(NEW.head(2))) == 2
                assert str(model.summary())
            except GlmkitError:
                refused += 1
    assert refused > 500


@pytest.mark.parametrize("field", ["coefficients", "covariance"])
def test_a_wrong_shape_is_named(field, tmp_path):
    document = permanent("factors")
    document["fit"][field].pop()
    with pytest.raises(GlmkitError, match=f"fit.{field}"):
        load_text(tmp_path, signed(document))


def test_code_in_a_file_is_not_run(tmp_path):
    document, mark = permanent("factors"), tmp_path / "mark"
    document["recipe"]["offsets"] = [f"open({str(mark)!r}, 'w')"]
    with pytest.raises(GlmkitError, match="damaged"):
        load_text(tmp_path, signed(document))
    assert not mark.exists()


def test_the_stored_table_keeps_its_inclusion(tmp_path):
    selection = glmkit.stepwise(glmkit.datasets.load("birthwt"), "low", exclude="bwt")
    inclusion = selection.validate(10, folds=2, repeats=1, n_jobs=1).inclusion.to_dict()
    save_record(selection.record, tmp_path / "first.json", inclusion)
    glmkit.load(tmp_path / "first.json").save(tmp_path / "second.json")
    table = glmkit.load(tmp_path / "second.json").summary()
    assert table.columns[-1].header == "Selected"
    assert table == selection.summary()


def test_a_validated_selection_is_saved_with_its_inclusion(tmp_path):
    selection = glmkit.stepwise(glmkit.datasets.load("birthwt"), "low", exclude="bwt")
    selection.validate(5, method="bootstrap")
    selection.save(tmp_path / "model.json")
    assert "Selected" in str(glmkit.load(tmp_path / "model.json").summary())
