"""Dask frames give the answers that the same simulated rows give in memory."""

import gc
import os
import pickle
import time
import weakref
from contextlib import contextmanager, nullcontext

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

import glmkit
from glmkit import GlmkitError
from glmkit.design import Roles, model_design
from glmkit.fitting.design_rows import rows_of
from glmkit.partitions import graph, held_rows
from tests.partitioned import CANDIDATES, ROWS, SEARCHES, awkward, counted, partitioned, simulated

STREAM = {"glmkit.memory": 0}


def assert_same_fit(found, wanted):
    assert (found.formula, found.nobs, found.event) == (wanted.formula, wanted.nobs, wanted.event)
    assert found.params.index.equals(wanted.params.index)
    np.testing.assert_allclose(found.params, wanted.params, rtol=0, atol=1e-8)
    np.testing.assert_allclose(found.bse, wanted.bse, rtol=1e-7)
    np.testing.assert_allclose(found.aic, wanted.aic, rtol=1e-11)
    np.testing.assert_allclose(found.null_deviance, wanted.null_deviance, rtol=1e-11)


def assert_same_search(found, wanted):
    assert len(wanted.path) > 2
    pd.testing.assert_frame_equal(found.path, wanted.path, rtol=1e-10)
    assert_same_fit(found, wanted)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": "1GB"}
    # Even with no dashboard the scheduler opens a port for its health, so let that be any free one.
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(params=["local-held", "local-streamed", "cluster-held", "cluster-streamed"])
def anywhere(request):
    settings = STREAM if "streamed" in request.param else {}
    with running(request, on_cluster="cluster" in request.param), dask.config.set(settings):
        yield


def running(request, on_cluster):
    return request.getfixturevalue("client").as_current() if on_cluster else nullcontext()


@pytest.mark.parametrize("family", SEARCHES)
@pytest.mark.usefixtures("anywhere")
def test_the_search_is_the_one_in_memory(family):
    response, roles = SEARCHES[family]
    frame, options = awkward(response), {"candidates": CANDIDATES, **roles}
    found = glmkit.stepwise(partitioned(frame), response, **options)
    assert found.family == family
    assert "group[a]" in found.params
    assert_same_search(found, glmkit.stepwise(frame, response, **options))


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("cost ~ x + group", {"family": "gamma", "link": "log"}),
        ("spread ~ x + z", {"family": "negative-binomial"}),
        ("spread ~ x + offset(log(years))", {"family": "quasi-poisson"}),
        ("kind ~ x + flag", {}),
        ("cbind(claims, spread) ~ scale(x) + poly(z, 2)", {"link": "probit"}),
        ("won ~ x + group", {"penalty": glmkit.Firth()}),
        ("won ~ x + group", {"penalty": glmkit.Ridge(2.0)}),
        ("size ~ x + z + I(x + z) + I(1e6 + noise)", {}),
        ("claims ~ x + I(claims_are_zero)", {"family": "poisson"}),
    ],
)
@pytest.mark.filterwarnings("ignore:Separation")
def test_other_fits_on_many_partitions(formula, options):
    frame = simulated().assign(claims_are_zero=lambda rows: (rows["claims"] == 0) & rows["flag"])
    found = glmkit.glm(formula, partitioned(frame, range(0, ROWS, 70)), **options)
    wanted = glmkit.glm(formula, frame, **options)
    np.testing.assert_allclose(found.params, wanted.params, rtol=1e-8, atol=1e-8)
    np.testing.assert_allclose(found.bse, wanted.bse, rtol=1e-6)
    np.testing.assert_allclose(found.deviance, wanted.deviance, rtol=1e-10)


def test_best_subset():
    frame = simulated()
    found = glmkit.best_subset(partitioned(frame), "won", candidates=CANDIDATES)
    wanted = glmkit.best_subset(frame, "won", candidates=CANDIDATES)
    assert found.proven
    pd.testing.assert_frame_equal(found.models, wanted.models, rtol=1e-8)


@pytest.mark.parametrize("budget", ["4MB", "1GB"])
@pytest.mark.parametrize("on_cluster", [False, True])
def test_a_fit_large_enough_to_start_from_a_sample(request, budget, on_cluster):
    frame = simulated(150_000)[["won", "x", "z", "flag"]].sort_values("won")
    lazy, formula = partitioned(frame, [0, 20_000, 140_000]), "won ~ x + z + flag"
    with running(request, on_cluster), dask.config.set({"glmkit.memory": budget}):
        assert_same_fit(glmkit.glm(formula, lazy), glmkit.glm(formula, frame))


def test_a_sample_stands_for_sorted_rows():
    frame = simulated(40_000).sort_values("claims")
    design = model_design("claims ~ x", partitioned(frame, [0, 1_000, 39_000]), Roles())
    sample = rows_of(design, many_passes=False).sample(4_000)
    ((rows, weight, claims),) = sample.sum(
        [lambda block: (len(block), block.weights.sum(), block.weights @ block.y)]
    )
    assert 4_000 <= rows <= 4_003
    assert weight == pytest.approx(40_000)
    assert claims == pytest.approx(frame["claims"].sum(), rel=0.05)


def wide(signals, columns=12):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(2_000, columns))).add_prefix("x")
    return frame.assign(y=frame.iloc[:, :signals].sum(axis=1) + random.normal(size=2_000))


def steps_and_reads(frame, settings):
    reads = []
    with dask.config.set(settings):
        return len(glmkit.stepwise(counted(frame, reads), "y", criterion="bic").path), len(reads)


def test_a_gaussian_search_reads_the_rows_a_fixed_number_of_times():
    (few, short), (many, long) = (steps_and_reads(wide(n), STREAM) for n in (1, 12))
    assert (few, many) == (2, 13)
    assert short == long <= 7


def test_candidates_share_a_steps_passes():
    def reads(columns):
        frame = wide(2, columns)
        return steps_and_reads(frame.assign(y=frame["y"] > 0), STREAM)

    (steps, narrow), (same_steps, broad) = reads(3), reads(40)
    assert steps == same_steps == 3
    assert broad <= narrow + steps


def test_rows_that_fit_are_read_once_after_the_recipe():
    frame = wide(5)
    assert steps_and_reads(frame.assign(y=frame["y"] > 0), {}) == (6, 3)


@pytest.mark.parametrize("source", ["files", "pandas", "persisted"])
def test_past_the_budget_only_rows_already_in_memory_are_held(source, tmp_path, monkeypatch):
    monkeypatch.setattr(held_rows, "_LOCAL_BUDGET", 1_000)
    packed, pack, frame = [], held_rows._packed, wide(2)
    monkeypatch.setattr(held_rows, "_packed", lambda *given: packed.append(1) or pack(*given))
    frame.to_parquet(tmp_path / "rows.parquet")
    lazy = dd.from_pandas(frame, npartitions=2) if source == "pandas" else dd.read_parquet(tmp_path)
    glmkit.stepwise(lazy.persist() if source == "persisted" else lazy, "I(y > 0) ~ x0 + x5")
    assert bool(packed) == (source != "files")


def test_only_the_needed_columns_are_read():
    frame, asked = simulated(), set()

    def read(number, columns=None):
        asked.update(columns or frame.columns)
        return frame[columns or frame.columns]

    glmkit.glm("size ~ x + group", dd.from_map(read, [0], meta=frame[:0]))
    assert asked == {"size", "x", "group"}


@contextmanager
def no_garbage_collection():
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def test_partitions_are_freed_once_packed_and_blocks_after_the_search(monkeypatch):
    blocks, sources, frame = [], [], wide(2)
    pack = held_rows._packed

    def read():
        values = frame.to_numpy(copy=True)
        sources.append(weakref.ref(values))
        return pd.DataFrame(values, columns=frame.columns, copy=False)

    def watched_pack(*arguments):
        piece = pack(*arguments)
        blocks.extend(map(weakref.ref, piece.blocks))
        return piece

    monkeypatch.setattr(held_rows, "_packed", watched_pack)
    lazy = dd.from_delayed([dask.delayed(read)()], meta=frame[:0])
    with no_garbage_collection(), dask.config.set(scheduler="sync"):
        rows = rows_of(model_design("y ~ .", lazy, Roles()), many_passes=True)
        assert rows.sum([lambda block: (len(block),)]) == [(len(frame),)]
        assert blocks[0]() is not None
        assert [source() for source in sources] == [None] * 3
        selection = glmkit.stepwise(lazy, "I(y > 0) ~ .")
        assert selection.terms
        assert blocks[1]() is None


def held_by(client):
    """The workers that hold something of glmkit's."""
    return sorted(name for name, keys in client.has_what().items() if "glmkit" in str(keys))


def test_a_cluster_is_left_empty(client):
    with no_garbage_collection(), client.as_current():
        selection = glmkit.stepwise(partitioned(simulated()), "won", candidates=CANDIDATES)
        # A release is a message that nothing answers.
        for _ in range(200):
            if not held_by(client):
                break
            time.sleep(0.05)
        assert selection.terms
        assert not held_by(client)


def test_a_worker_may_die_in_mid_search(client, monkeypatch):
    frame, passes, killed = awkward("won"), [], []
    total = held_rows.HeldRows.sum

    def fatal_sum(rows, functions):
        passes.append(1)
        if len(passes) == 8:
            killed.append(client.run(os.getpid)[held_by(client)[0]])
            psutil.Process(killed[0]).kill()
        return total(rows, functions)

    monkeypatch.setattr(held_rows.HeldRows, "sum", fatal_sum)
    with client.as_current():
        found = glmkit.stepwise(partitioned(frame), "won", candidates=CANDIDATES)
    assert len(passes) > 12
    client.wait_for_workers(2, timeout=60)
    assert killed[0] not in client.run(os.getpid).values()
    assert_same_search(found, glmkit.stepwise(frame, "won", candidates=CANDIDATES))


@pytest.mark.parametrize("settings", [{}, STREAM])
@pytest.mark.parametrize(
    "change",
    [
        lambda rows, random: rows.sample(frac=0.5, random_state=random),
        lambda rows, random: rows.assign(x=random.permutation(rows["x"])),
        lambda rows, random: rows.assign(group=random.permutation(rows["group"].tolist())),
    ],
)
def test_rows_that_change_between_readings_are_refused(change, settings):
    frame, seeds = simulated(), iter(range(100))

    def read():
        return change(frame, np.random.default_rng(next(seeds)))

    lazy = dd.from_delayed([dask.delayed(read)()], meta=frame[:0])
    with dask.config.set(settings):
        with pytest.raises(GlmkitError, match=r"different rows.*persist"):
            glmkit.glm("size ~ x + group", lazy)
        fixed = lazy.persist()
        formula = "size ~ x + group"
        assert_same_fit(glmkit.glm(formula, fixed), glmkit.glm(formula, fixed.compute()))


def test_rows_that_change_after_the_fit_are_not_evaluated_as_its_own(tmp_path):
    frame, path = simulated(), tmp_path / "rows.parquet"
    frame.to_parquet(path)
    lazy = dd.from_delayed([dask.delayed(pd.read_parquet)(path)], meta=frame[:0])
    model = glmkit.glm("size ~ x", lazy)
    frame.assign(x=frame["x"] + 1).to_parquet(path)
    with pytest.raises(GlmkitError, match="different rows"):
        model.evaluate()


@pytest.mark.parametrize(("on_cluster", "settings"), [(False, STREAM), (True, {})])
def test_the_order_of_rows_may_change(request, on_cluster, settings):
    frame = simulated()
    lazy = partitioned(frame).map_partitions(pd.DataFrame.sample, frac=1.0, meta=frame[:0])
    formula = "size ~ x + z + group"
    with running(request, on_cluster), dask.config.set(settings):
        assert_same_fit(glmkit.glm(formula, lazy.shuffle("claims")), glmkit.glm(formula, frame))


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_files(tmp_path, kind):
    frame = awkward("won")
    for number, start in enumerate(range(0, ROWS, 499)):
        getattr(frame[start : start + 499], f"to_{kind}")(
            tmp_path / f"{number}.{kind}", index=False
        )
    lazy = getattr(dd, f"read_{kind}")(tmp_path / f"*.{kind}")
    found = glmkit.stepwise(lazy, "won", candidates=CANDIDATES)
    assert_same_search(found, glmkit.stepwise(frame, "won", candidates=CANDIDATES))


def test_an_error_on_a_worker_names_its_cause(client):
    frame = simulated()
    frame.loc[1_234, "x"] = np.inf
    with client.as_current(), pytest.raises(GlmkitError, match="inf in row 1234"):
        glmkit.glm("won ~ x", partitioned(frame))


def test_rows_persisted_on_a_cluster(client):
    frame = simulated()
    with client.as_current():
        found = glmkit.glm("won ~ x + group", client.persist(partitioned(frame)))
        pickled = pickle.dumps(found)
    assert len(pickled) < 8 * len(frame)
    assert_same_fit(pickle.loads(pickled), glmkit.glm("won ~ x + group", frame))


def test_a_bad_budget():
    with dask.config.set({"glmkit.memory": "plenty"}), pytest.raises(GlmkitError, match="'8GB'"):
        glmkit.glm("won ~ x", partitioned(simulated()))


def test_large_partitions_are_read_by_fewer_threads(tmp_path, monkeypatch):
    dd.from_pandas(simulated(), npartitions=6).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path)
    monkeypatch.setattr(graph, "CPU_COUNT", 4)
    assert graph.Pieces.of(lazy).threads is None
    monkeypatch.setattr(graph, "_CELLS_A_CORE", lazy.partitions[0].compute().size // 2 + 1)
    assert graph.Pieces.of(lazy).threads == 2
    assert_same_fit(glmkit.glm("size ~ x", lazy), glmkit.glm("size ~ x", simulated()))
    with dask.config.set(num_workers=4):
        assert graph.Pieces.of(lazy).threads is None
