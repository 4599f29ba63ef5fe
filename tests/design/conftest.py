import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def data():
    """Simulated rows, on an index that is not their position."""
    random = np.random.default_rng(0)
    columns = {
        "y": random.normal(size=60),
        "x": random.uniform(1, 9, 60),
        "z": random.normal(size=60),
        "a": list("qpr") * 20,
        "b": list("uv") * 30,
        "won": random.integers(0, 2, 60),
        "count": random.integers(0, 5, 60),
        "n": random.integers(5, 12, 60),
    }
    return pd.DataFrame(columns, index=range(100, 160))
