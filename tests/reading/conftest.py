import pandas as pd
import pytest


@pytest.fixture(params=["pyarrow", "python"])
def either_storage(request):
    """pandas keeps text in Arrow if that is installed, and the reader has a way for each."""
    if request.param == "pyarrow":
        pytest.importorskip("pyarrow")
    with pd.option_context("mode.string_storage", request.param):
        yield
