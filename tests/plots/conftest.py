import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure


@pytest.fixture(autouse=True)
def no_windows():
    pyplot.switch_backend("agg")
    pyplot.close("all")  # A test in another folder may have left a figure open.
    yield
    pyplot.close("all")


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()
