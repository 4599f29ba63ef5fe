from glmkit.threads import spread, thread_count


def test_spread_keeps_the_order():
    assert spread(lambda number: number**2, range(100), 3) == [n**2 for n in range(100)]


def test_omp_num_threads_limits_the_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count() == 1
