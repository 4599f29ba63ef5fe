import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture(scope="module")
def data():
    """Simulated rows with a response for every family."""
    rng, n = np.random.default_rng(1), 120
    frame = pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abcd"))
    frame["f"] = rng.choice(list("pqr"), n)
    eta = 0.7 * frame["a"] + 0.25 * frame["b"] + 0.4 * (frame["f"] == "q")
    size, time = rng.integers(1, 9, n), rng.uniform(1, 3, n)
    return frame.assign(
        normal=eta + rng.normal(size=n),
        binary=rng.binomial(1, expit(eta)),
        hits=rng.binomial(size, expit(eta)),
        count=rng.negative_binomial(3, 3 / (3 + time * np.exp(eta))),
        positive=rng.gamma(3, np.exp(eta / 2) / 3),
        kind=pd.cut(
            eta + rng.logistic(size=n), [-99, -0.6, 0.8, 99], labels=list("xyz"), ordered=False
        ),
        size=size,
        time=time,
        w=rng.uniform(0.5, 2, n),
        site=np.arange(n) % 24,
    )
