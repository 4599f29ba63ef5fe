import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from glmkit.engine.blas import serial_blas


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_the_callers_blas_setting_returns_after_nested_use_and_an_error():
    def fail_inside():
        with serial_blas():
            with serial_blas():
                pass
            assert 1 in blas_threads()
            raise KeyboardInterrupt

    with threadpool_limits(2, user_api="blas"):
        before = blas_threads()
        with pytest.raises(KeyboardInterrupt):
            fail_inside()
        assert blas_threads() == before
