"""Models whose R calls have been run in R.

`python -m tests.report.r_cases` runs them again, and pins each call and R's answer in r_calls.json.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import glmkit
from glmkit.report.r_call import r_call
from tests.saved_models.cases import CASES as SAVED
from tests.saved_models.cases import simulated

PINNED = Path(__file__).with_name("r_calls.json")
ODD = {"a b": "x", "if": "z", "2020": "noise", "q`\\\"'": "group", "data": "years", "T": "flag"}


def table():
    frame = simulated()
    odd = {name: frame[column] for name, column in ODD.items()}
    quotes = frame["地域"].map({"東京": 'say "a"', "大阪": "b\\c"})
    return frame.assign(share=frame["wins"] / frame["tries"], quotes=quotes, **odd)


def _glm(formula, **options):
    return lambda data: glmkit.glm(formula, data, **options)


def _stepwise(response, **options):
    return lambda data: glmkit.stepwise(data, response, **options)


_WITHOUT_R = (
    *("splines", "imputed", "flagged", "one_vs_rest", "descent"),
    *("shrunk", "lasso", "average"),
)
CASES = {name: fit for name, fit in SAVED.items() if name not in ("stepwise", *_WITHOUT_R)} | {
    "splines": _glm("y ~ bs(x, df=5, lower_bound=-5) + ns(z, df=3) + bs(years, knots=[1, 2])"),
    "arithmetic": _glm(
        "log(cost) ~ I(x**2) + I(2 * tries % 3) + np.square(z + 1) + cbrt(noise) + log(years, 2)"
        " + I(tries // 2) + ifelse(group == 'west', x, 0) + I(1 / power(years, 2)) + C(ceil(years))"
    ),
    "no_margins": _glm("y ~ group:x + group:flag"),
    "no_slope": _glm("cost ~ z:x + x:group", family="gamma"),
    "truths": _glm("y ~ flag + I(flag * z) + pmax(flag, x > 0):group + x:I(x)"),
    "large_integers": _glm(f"y ~ I({' * '.join(['tries'] * 12)})"),
    "search_without_margins": _stepwise("y ~ flag:group + group:z + x:z", start="full"),
    "firth_factor": _glm("ill ~ x + z + group", penalty=glmkit.Firth()),
    "firth_probit": _glm("ill ~ x + group", link="probit", penalty=glmkit.Firth()),
    "proportions": _glm("share ~ x", trials="tries", link="cloglog"),
    "cbind": _glm("cbind(wins, tries - wins) ~ x", family="quasi-binomial", weights="w"),
    "log_binomial": _glm("ill ~ flag + group", link="log"),
    "inverse_gamma": _glm("cost ~ x + group", family="gamma"),
    "log_gaussian": _glm("cost ~ x", link="log"),
    "odd_names": _stepwise("ill", candidates=[*ODD, "quotes", "地域"], keep=["quotes", "T"]),
    "backward": _stepwise("y ~ (x + z + group)^2 + noise", direction="backward", criterion="bic"),
    "categories": lambda data: glmkit.stepwise(
        data.astype({"tries": "category"}), "y", candidates=["tries", "地域", "x"], start="full"
    ),
    "offsets": _stepwise("claims ~ x + z + noise + group", exposure="years", criterion=3.5),
}
_ANSWER = """
answer <- list(deviance = deviance(model), coefficients = I(c(coef(model))),
  searched = if (exists("chosen")) deviance(chosen))
jsonlite::write_json(answer, "out", digits = NA, auto_unbox = TRUE, na = "null", null = "null")
"""


def run_in_r(code, data):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data.to_csv(folder / "data.csv", index=False)
        read = 'data <- read.csv("data.csv", check.names = FALSE)'
        (folder / "run.R").write_text("\n".join([read, code, _ANSWER]), encoding="utf-8")
        subprocess.run(["Rscript", "run.R"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return json.loads((folder / "out").read_text())


if __name__ == "__main__":
    calls = {name: r_call(fit(table()).record) for name, fit in CASES.items()}
    pinned = {name: {"code": code} | run_in_r(code, table()) for name, code in calls.items()}
    PINNED.write_text(json.dumps(pinned, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
