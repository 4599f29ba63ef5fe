import os

import pytest

from glmkit import datasets

# No test, nor any process that one starts, may download from the real host. This scheme has no
# transport, so an attempt fails before a socket is opened.
os.environ["GLMKIT_MIRROR"] = "offline://tests"


@pytest.fixture(scope="session")
def original():
    """Loads an original data set by name."""
    if not os.environ.get("GLMKIT_DATA"):
        pytest.skip("needs original data, which may not be shipped: set GLMKIT_DATA to its folder")
    return datasets.load
