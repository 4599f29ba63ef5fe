"""A search of streamed rows works ahead from a sample, and still takes the steps it would."""

import dask
import numpy as np
import pandas as pd
import pytest

import glmkit
from glmkit.search import rehearsal
from tests.partitioned import counted

# Room for a sample, and not for all the rows.
BUDGET = {"glmkit.memory": "200kB", "scheduler": "sync"}


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(rehearsal, "_SAMPLE_ROWS", 1_000)


def simulated(effects, family="binomial"):
    """The last column stands in for the first two, so it enters early and leaves later."""
    random = np.random.default_rng(0)
    x = random.normal(size=(8_000, len(effects)))
    eta = x @ effects
    y = (
        random.logistic(eta) > 0
        if family == "binomial"
        else random.negative_binomial(2, 2 / (2 + np.exp(eta)))
    )
    proxy = x[:, 0] + x[:, 1] + random.normal(size=len(x)) * 0.7
    return pd.DataFrame(x).add_prefix("x").assign(proxy=proxy, y=y * 1)


def streamed(frame, **options):
    reads = []
    with dask.config.set(BUDGET):
        found = glmkit.stepwise(counted(frame, reads), "y", **options)
    wanted = glmkit.stepwise(frame, "y", **options)
    pd.testing.assert_frame_equal(found.path, wanted.path, rtol=1e-8, atol=1e-12)
    np.testing.assert_allclose(found.params, wanted.params, atol=1e-8)
    return found.path, len(reads)


def test_clear_steps_share_their_passes(monkeypatch):
    frame = simulated([1.6, -1.2, 0.9, -0.7, 0.5, 0, 0]).drop(columns="proxy")
    path, reads = streamed(frame, criterion="bic")
    monkeypatch.setattr(rehearsal, "_SAMPLE_ROWS", len(frame))
    assert len(path) == 6
    assert reads < 0.6 * streamed(frame, criterion="bic")[1]


@pytest.mark.parametrize(
    "options", [{}, {"criterion": glmkit.PValues()}, {"family": "negative-binomial"}]
)
def test_a_wrong_forecast_changes_nothing(options):
    effects = [0.6, 0.6, 0.3, 0.3, 0.3, 0.3, 0.08]
    path, _ = streamed(simulated(effects, options.get("family", "binomial")), **options)
    assert "drop" in path["action"].tolist()
