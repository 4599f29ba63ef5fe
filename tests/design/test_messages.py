"""Errors carry their row labels and options as data, for the command line to word."""

import pickle

import numpy as np
import pytest

from glmkit import GlmkitError, glm
from glmkit.design.levels import UnseenLevelError
from glmkit.limits import LimitError
from glmkit.messages import Code, Remedy, RowLabel


def changed(data, name, cell):
    return data.assign(**{name: data[name].astype(object).mask(data.index == 107, cell)})


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda d: glm("y ~ x", changed(d, "x", np.inf)), Remedy.MAKE_MISSING),
        (lambda d: glm("y ~ x", changed(d, "x", "oops")), Remedy.MAKE_FACTOR),
        (lambda d: glm("y ~ log(x)", changed(d, "x", -1.0)), RowLabel("107")),
        (lambda d: glm("won ~ x", changed(d, "won", 11)), Code("family='poisson'")),
        (lambda d: glm("y ~ a", d).predict(changed(d, "a", "new")), Code("unseen='nan'")),
    ],
)
def test_rows_and_advice_survive_into_the_error(data, call, advice):
    with pytest.raises(GlmkitError) as caught:
        call(data)
    sent = pickle.loads(pickle.dumps(caught.value))  # as from a Dask worker
    assert str(sent) == str(caught.value)
    assert {RowLabel("107"), advice} <= set(sent.message.parts)


def test_an_unseen_level_gives_its_cause_apart(data):
    with pytest.raises(UnseenLevelError) as caught:
        glm("y ~ b", data).predict(changed(data, "b", "new"))
    assert caught.value.cause.endswith("not fitted on. It knows 'u', 'v'.")


@pytest.mark.parametrize("terms", ["(" * 40 + "x" + ")" * 40, "x + " * 60_000 + "x"], ids=len)
def test_limits_have_their_own_error(data, terms):
    with pytest.raises(LimitError):
        glm(f"y ~ {terms}", data)
