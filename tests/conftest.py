import os

import pytest

from glmkit import datasets

# No test, nor any process that one starts, may download from the real host. This scheme has no
# transport, so an attempt fails before a socket is opened.
os.environ["GLMKIT_MIRROR"] = "offline://tests"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep tests that share fitted models in one process: those of a file, or of all studies."""
    for item in items:
        folder = item.path.parent.name
        group = folder if folder == "analyses" else f"{folder}.{item.path.stem}"
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def original():
    """Loads an original data set by name."""
    if not os.environ.get("GLMKIT_DATA"):
        pytest.skip("needs original data, which may not be shipped: set GLMKIT_DATA to its folder")
    return datasets.load
