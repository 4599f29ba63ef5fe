"""Filling new rows, against plain least squares."""

import json
from dataclasses import asdict

import numpy as np
import pytest

from glmkit.imputation.field import Field
from glmkit.imputation.filling import Filler


def table(rows, seed=0):
    """Four simulated numbers and a factor, all related."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(5, rows)) + rng.normal(size=rows)
    return [*(Field(10 * v + 3) for v in x[:4]), Field(np.digitize(x[4], [-0.5, 0.5]), 3)]


def with_gaps(fields, share=0.4):
    rng = np.random.default_rng(1)
    return [
        Field(
            np.where(rng.random(len(f.values)) < share, -1 if f.levels else np.nan, f.values),
            f.levels,
        )
        for f in fields
    ]


def columns(field):
    return np.eye(field.levels)[field.values] if field.levels else field.values[:, None]


def learnt(fields, repeats=None):
    return Filler.of(fields, [None] * len(fields), repeats)


def test_a_gap_gets_the_regression_on_what_its_row_has():
    training, new = table(5_000), with_gaps(table(100, seed=2))
    filled = learnt(training).fill(new)
    for row in range(100):
        seen = [j for j, field in enumerate(new) if not field.is_gap[row]]
        x = np.hstack([np.ones((5_000, 1)), *(columns(training[j]) for j in seen)])
        own = np.hstack([1, *(columns(new[j])[row] for j in seen)])
        for j in set(range(5)) - set(seen):
            expected = own @ np.linalg.lstsq(x, columns(training[j]))[0]
            answer = expected.argmax() if new[j].levels else expected[0]
            assert filled[j][row] == pytest.approx(answer, abs=1e-3)


def test_numbers_stay_within_the_range_seen():
    x = np.linspace(1, 2, 50)
    new = [Field(np.array([-100.0, 100.0])), Field(np.full(2, np.nan))]
    assert learnt([Field(x), Field(x**2)]).fill(new)[1].tolist() == [1, 4]


def test_a_row_is_filled_alike_alone_and_in_batches(monkeypatch):
    monkeypatch.setattr("glmkit.imputation.normal._CELLS", 60)
    filler, new = learnt(table(200)), with_gaps(table(60, seed=2))
    alone = [filler.fill([Field(f.values[[row]], f.levels) for f in new]) for row in range(60)]
    np.testing.assert_allclose(np.hstack(alone), filler.fill(new))


def test_narrowing_is_learning_from_those_fields_alone():
    training, new = table(200), with_gaps(table(60, seed=2))
    kept = [4, 0, 2]
    np.testing.assert_allclose(
        learnt(training).narrowed(kept).fill([new[j] for j in kept]),
        learnt([training[j] for j in kept]).fill([new[j] for j in kept]),
    )
    assert learnt(training).narrowed([]).fill([]) == []


def test_repeats_count_as_rows():
    training, new = table(200), with_gaps(table(60, seed=2))
    repeats = np.arange(200) % 4 + 1
    expanded = [Field(f.values.repeat(repeats), f.levels) for f in training]
    np.testing.assert_allclose(learnt(training, repeats).fill(new), learnt(expanded).fill(new))


def test_moments_are_those_of_all_the_copies():
    fields = [Field(np.array([1, 2, 6, np.nan])), Field(np.array([0.0, 3, 1, 5]))]
    filler = Filler.of(fields, [np.array([[0], [2]]), None])
    stacked = np.array([[1, 2, 6, 1, 1, 2, 6, 6], [0, 3, 1, 5] * 2])
    np.testing.assert_allclose(filler.means, stacked.mean(axis=1))
    np.testing.assert_allclose(filler.scales, stacked.std(axis=1))
    np.testing.assert_allclose(filler.correlations, np.corrcoef(stacked))


def test_a_filler_survives_json():
    filler, new = learnt(table(200)), with_gaps(table(60, seed=2))
    text = json.dumps(asdict(filler), default=np.ndarray.tolist, allow_nan=False)
    loaded = Filler(**{name: np.array(value) for name, value in json.loads(text).items()})
    np.testing.assert_equal(loaded.fill(new), filler.fill(new))
