"""`help()` and an editor are enough: every public name is documented and typed."""

import doctest
import inspect
import re
from functools import cached_property

import pandas as pd
import pytest

import glmkit
import glmkit.sklearn
import glmkit.tables

# These are for the package's own use, though a user can see them.
MACHINERY = ("glmkit.engine", "glmkit.families", "glmkit.penalties")
MAIN = ["glm", "stepwise", "best_subset", "Model.summary", "Model.predict"]


def public():
    estimators = glmkit.sklearn.StepwiseClassifier, glmkit.sklearn.StepwiseRegressor
    found = {kind.__name__: kind for kind in estimators}
    for module in (glmkit, glmkit.plots, glmkit.tables, glmkit.datasets):
        prefix = module.__name__.removeprefix("glmkit").lstrip(".") + "." * (module is not glmkit)
        found |= {prefix + name: getattr(module, name) for name in module.__all__}
    for name, item in found.items():
        if inspect.isclass(item) or inspect.isfunction(item):
            yield name, item
        if inspect.isclass(item) and not item.__module__.startswith(MACHINERY):
            for member, value in inspect.getmembers(item):
                function = getattr(value, "fget", getattr(value, "func", value))
                ours = str(getattr(function, "__module__", "")).startswith("glmkit")
                if ours and callable(function) and not member.startswith("_"):
                    yield f"{name}.{member}", value


PUBLIC = dict(public())


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_gives_every_parameter_and_a_real_return_type(name):
    item = PUBLIC[name]
    text = inspect.getdoc(item)
    assert text
    assert not text.startswith(f"{name}(")  # as a dataclass writes for itself
    if isinstance(item, property | cached_property):
        assert (
            getattr(item, "fget", getattr(item, "func", None)).__annotations__.get("return")
            != "Any"
        )
    elif not inspect.isclass(item):
        signature = inspect.signature(item)
        arguments = text.partition("Args:")[2].partition("Returns:")[0]
        named = re.findall(r"\w+", " ".join(re.findall(r"^    (\w[\w, *]*):", arguments, re.M)))
        assert set(named) == set(signature.parameters) - {"self"}
        returns = signature.return_annotation
        assert str(returns).removeprefix("typing.") != "Any"
        assert returns in (None, "None") or "Returns:" in text


@pytest.mark.parametrize(
    "name", [n for n in PUBLIC if n in MAIN or ">>>" in str(PUBLIC[n].__doc__)]
)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = vars(glmkit) | {"glmkit": glmkit, "pd": pd}
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, None)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert attempted
    assert not failed
