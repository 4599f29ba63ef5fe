"""What a user is told when a search meets a model that cannot be fitted. The data are simulated."""

import pytest

import glmkit
from tests.search.test_failures import FRAME, failing_with


@pytest.mark.parametrize("verb", [glmkit.stepwise, glmkit.best_subset])
def test_one_warning_and_a_reason(verb, monkeypatch, tmp_path):
    failing_with(monkeypatch, column=1)
    with pytest.warns(glmkit.GlmkitWarning, match="could not fit.*'a'") as caught:
        selection = verb(FRAME, "y", family="poisson")
    assert len(caught) == 1
    reasons = selection.excluded.set_index("term")["reason"]
    assert reasons["a"] == "the model with it could not be fitted"
    selection.save(tmp_path / "model.json")
    assert "passed over" in str(glmkit.load(tmp_path / "model.json"))
