import pandas as pd

import glmkit


def test_the_flags_give_the_table_of_python(run):
    formula = "low ~ C(race) + ns(age, 2)"
    result = run("fit", "births.csv", formula, "--crude", "--counts", "--hide-intercept")
    model = glmkit.glm(formula, pd.read_csv("births.csv"))
    assert str(model.summary(crude=True, counts=True, intercept=False)) in result.out
    refusal = run("fit", "births.csv", formula, "--crude", "--no-intercept").refusal
    assert "leave out --crude" in refusal
