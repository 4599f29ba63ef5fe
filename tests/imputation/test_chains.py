"""Imputation on simulated tables, judged against the truth that made them."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from glmkit.errors import GlmkitError
from glmkit.imputation import chains
from glmkit.imputation.chains import impute
from glmkit.imputation.field import Field
from glmkit.imputation.filling import Filler
from glmkit.imputation.options import Impute


def blanked(values, gaps, levels=0):
    return Field(np.where(gaps, -1 if levels else np.nan, values), levels)


def completed(fields, copies=3, **options):
    """Each field's values, with a row for each copy."""
    donors = impute(fields, Impute(copies), **options)
    filled = [np.tile(field.values, (copies, 1)) for field in fields]
    for values, field, rows in zip(filled, fields, donors, strict=True):
        if rows is not None:
            values[:, field.is_gap] = field.values[rows]
    return filled


def mixed(rows=300):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(4, rows)) + rng.normal(size=rows)
    gaps = rng.random((3, rows)) < 0.2
    codes = np.digitize(x[2], [-1, 1]).astype(np.int8)
    return [blanked(x[0], gaps[0]), blanked(x[1], gaps[1]), blanked(codes, gaps[2], 3), Field(x[3])]


def test_a_seed_gives_the_same_donors_on_any_number_of_threads(monkeypatch):
    fields = mixed()
    alone = impute(fields, Impute(4, seed=3))
    monkeypatch.setattr(chains, "_ROWS_FOR_THREADS", 0)
    monkeypatch.setattr("glmkit.threads.thread_count", lambda: 4)
    np.testing.assert_equal(impute(fields, Impute(4, seed=3)), alone)
    assert (impute(fields, Impute(4, seed=4))[0] != alone[0]).mean() > 0.8
    np.testing.assert_equal([f.values for f in fields], [f.values for f in mixed()])


def test_slopes_are_recovered_where_nearly_equal_columns_are_missing_together():
    rng = np.random.default_rng(2)
    rows = 20_000
    a, other = rng.normal(size=(2, rows))
    b, c = a + 0.1 * rng.normal(size=rows), 0.6 * a + 0.8 * other
    y = (a + b) / 2 - c + rng.normal(size=rows)
    pair, third = rng.random((2, rows)) < expit(y - 1)
    copies = completed([blanked(a, pair), blanked(b, pair), blanked(c, third), Field(y)])
    for *x, _ in zip(*copies, strict=True):
        beta = np.linalg.lstsq(np.column_stack([np.ones(rows), *x]), y)[0]
        assert [beta[1] + beta[2], beta[3]] == pytest.approx([1, -1], abs=0.05)


def test_levels_are_drawn_with_their_true_probabilities():
    rng = np.random.default_rng(3)
    rows = 20_000
    x, event = rng.normal(size=rows), rng.random(rows) < 0.15
    logits = np.array([0 * x, x - 2 + 2 * event, -x - event])
    codes = (logits + rng.gumbel(size=logits.shape)).argmax(axis=0)
    gaps = rng.random(rows) < np.where(event, 0.5, 0.2)
    drawn = completed([blanked(codes, gaps, 3), Field(x), Field(event * 1.0)], 5)[0]
    for group in (gaps & event, gaps & (x > 1), gaps & (x < -1)):
        shares = np.bincount(drawn[:, group].ravel()) / drawn[:, group].size
        assert shares == pytest.approx(softmax(logits, axis=0)[:, group].mean(axis=1), abs=0.03)


@pytest.mark.parametrize("levels", [0, 2])
def test_copies_differ_by_the_uncertainty_of_the_parameters(levels):
    # The mean of 400 draws varies by 1/400 of the variance, and by 1/40 more for the 40 seen.
    values = np.arange(440) % 2
    filled = completed([blanked(values, np.arange(440) >= 40, levels)], 150)[0]
    assert filled[:, 40:].mean(axis=1).var() == pytest.approx(0.25 * (1 / 400 + 1 / 40), rel=0.3)


@pytest.mark.parametrize("levels", [0, 2])
def test_donors_count_as_often_as_their_rows_repeat(levels):
    group, values = np.r_[0, 0, 1, 1, np.arange(400) % 2], np.r_[0, 1, 0, 1, np.zeros(400, int)]
    repeats = np.r_[900, 100, 300, 700, np.ones(400)]
    fields = [blanked(values, np.arange(404) >= 4, levels), Field(group, 2)]
    filled = completed(fields, 10, repeats=repeats)[0]
    assert [filled[:, 4::2].mean(), filled[:, 5::2].mean()] == pytest.approx([0.1, 0.7], abs=0.04)


def hard_tables():
    rng = np.random.default_rng(4)
    x, y = rng.normal(size=(2, 600))
    gaps, other = rng.random((2, 600)) < 0.2
    number, rows = blanked(x, gaps), np.arange(600)
    wide = rng.normal(size=(40, 15))
    return {
        "collinear": [number, blanked(2 * x, gaps), blanked(x + y, other), Field(y)],
        "constant": [number, blanked(0 * x + 0.1, other), blanked(0 * rows + 1, other, 3)],
        "one level alone": [blanked(0 * rows, gaps, 1)],
        "rare levels": [number, blanked(np.maximum(rows - 595, 0), other, 9)],
        "separated levels": [Field(x), blanked(np.digitize(x, [-1, 1]), other, 3)],
        "hundreds of levels": [number, blanked(rng.integers(300, size=600), other, 300)],
        "skewed": [blanked(np.exp(8 * x), gaps), blanked(np.maximum(y, 1), other)],
        "extreme units": [blanked(1e200 * x, gaps), blanked(1e-200 * y, other), Field(1e9 + x)],
        "more columns than rows": [blanked(v, rng.random(15) < 0.2) for v in wide],
        "seen in few rows": [number, blanked(y, rows > 2), blanked(x, rows > 0)],
        "never seen together": [number, blanked(y, ~gaps), blanked(rows % 2, rows > 1, 2)],
    }


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", hard_tables())
def test_hard_tables_are_imputed_and_filled(name):
    fields = hard_tables()[name]
    donors = impute(fields, Impute(2))
    filled = Filler.of(fields, donors).fill(fields)
    for field, rows, values in zip(fields, donors, filled, strict=True):
        seen = field.values[~field.is_gap]
        if field.is_gap.any():
            assert rows.shape == (2, field.is_gap.sum())
            assert not field.is_gap[rows].any()
        else:
            assert rows is None
        assert (values[~field.is_gap] == seen).all()
        assert ((seen.min() <= values) & (values <= seen.max())).all()


def test_a_column_that_others_determine_is_recovered():
    fields = hard_tables()["collinear"]
    x, double, total, y = completed(fields)
    assert np.abs(double - 2 * x).mean() < 0.02
    assert np.abs(total - x - y).mean() < 0.02


def test_progress_reaches_its_end(capsys):
    impute(mixed(), Impute(2), progress=True)
    assert "Imputation: 100%" in capsys.readouterr().err


def test_an_empty_column_is_refused():
    with pytest.raises(GlmkitError, match="no values"):
        impute([Field(np.full(3, np.nan)), Field(np.arange(3.0))], Impute())


@pytest.mark.parametrize("given", [{"copies": 1}, {"copies": 2.5}, {"seed": -1}, {"seed": True}])
def test_bad_settings_are_refused(given):
    with pytest.raises(GlmkitError, match=f"Impute's {next(iter(given))} is"):
        Impute(**given)
