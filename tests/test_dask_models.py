"""What a model fitted on Dask can do afterwards."""

import pickle

import dask.dataframe as dd
import pandas as pd
import pytest

import glmkit
from glmkit import GlmkitError
from tests.partitioned import CANDIDATES, SEARCHES, awkward, counted, partitioned, simulated


@pytest.fixture(scope="module", params=SEARCHES)
def pair(request):
    """The rows, and the selections from them on Dask and in memory."""
    response, roles = SEARCHES[request.param]
    frame, options = awkward(response), {"candidates": CANDIDATES, **roles}
    return frame, *(glmkit.stepwise(d, response, **options) for d in (partitioned(frame), frame))


def test_predictions_are_lazy(pair):
    (frame, found, wanted), reads = pair, []
    lazy = found.predict(counted(frame, reads))
    assert isinstance(lazy, dd.Series)
    assert not reads
    pd.testing.assert_series_equal(lazy.compute(), wanted.predict(frame), rtol=1e-8)
    pd.testing.assert_series_equal(found.predict().compute(), wanted.predict(), rtol=1e-8)


@pytest.mark.parametrize("options", [{}, {"errors": "HC3"}, {"interval": "profile"}])
def test_tidy(pair, options):
    _, found, wanted = pair
    pd.testing.assert_frame_equal(found.tidy(**options), wanted.tidy(**options), rtol=1e-5)


def test_tables_and_reasons(pair):
    _, found, wanted = pair
    assert str(found.summary()) == str(wanted.summary())
    assert found.excluded.equals(wanted.excluded)
    assert all(term in str(found) for term in wanted.terms)


def test_evaluate(pair):
    frame, found, wanted = pair
    for lazy, eager in [(None, None), (partitioned(frame[:1000], [0, 10]), frame[:1000])]:
        ours, theirs = found.evaluate(lazy), wanted.evaluate(eager)
        assert (ours.sse, ours.correlation) == pytest.approx((theirs.sse, theirs.correlation))


def test_save_and_report(pair, tmp_path):
    frame, found, wanted = pair
    found.save(tmp_path / "model.json")
    loaded = glmkit.load(tmp_path / "model.json")
    pd.testing.assert_series_equal(loaded.predict(frame), wanted.predict(frame), rtol=1e-8)
    found.report(tmp_path / "report.html")
    assert "x:group" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_what_needs_the_rows_in_memory_says_so(pair):
    frame, found, _ = pair
    for call in (
        lambda: found.statsmodels,
        found.validate,
        lambda: glmkit.split(partitioned(frame), 0.5, seed=0),
        lambda: glmkit.glm("won ~ x", partitioned(frame), solver=glmkit.GradientDescent()),
    ):
        with pytest.raises(GlmkitError, match="in memory"):
            call()


def test_a_pickle_holds_no_rows(tmp_path):
    frame = simulated(20_000)
    frame.to_parquet(tmp_path / "rows.parquet")
    lazy = dd.read_parquet(tmp_path).map_partitions(lambda rows: rows[rows["x"] < 2])
    selection = glmkit.stepwise(lazy, "won", candidates=CANDIDATES)
    pickled = pickle.dumps(selection)
    assert len(pickled) < 4 * len(frame)
    assert pickle.loads(pickled).predict().compute().equals(selection.predict().compute())
