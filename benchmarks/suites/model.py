"""What is done with a logistic model once it is fitted. The fit itself is not timed."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import glmkit
from benchmarks import data
from benchmarks.case import Answer, Case, Data, Python, in_r
from benchmarks.data import Simulated
from benchmarks.suites.fit import fit, statsmodels_fit
from benchmarks.suites.search import stepwise

TRAINING_ROWS = 10_000
LOGISTIC = "model <- glm(formula, binomial, frame)"
NUMERIC = Simulated(1_000_000, 10)
MIXED = Simulated(1_000_000, 10, levels=20)


def predict(name: str, title: str, rows: Data, count: int | None) -> Case:
    def contender(fitter: Callable[[pd.DataFrame], Any], **details: Any) -> Python:
        return Python(
            prepare=lambda frame: (fitter(frame[:TRAINING_ROWS]), frame[:count].copy()),
            run=lambda state: state[0].predict(state[1]),
            answer=lambda means: {"predictions": means.to_numpy()[::100]},
            **details,
        )

    peer = contender(statsmodels_fit, name="statsmodels", needs=("statsmodels.api",), target=5)
    ours, threads = contender(fit), (1,) if count else (1, 2)
    return Case(f"model/{name}", f"predict, {title}", rows, ours, (peer,), threads=threads)


def trained(frame: pd.DataFrame) -> tuple[glmkit.Model, pd.DataFrame]:
    return fit(frame[:TRAINING_ROWS]), frame


def our_metrics(state: tuple[glmkit.Model, pd.DataFrame]) -> Answer:
    found = state[0].evaluate(state[1])
    return {"metrics": [found.auc, found.log_loss, found.brier, found.accuracy]}


def sklearn_metrics(state: tuple[glmkit.Model, pd.DataFrame]) -> Answer:
    from sklearn import metrics

    y, means = state[1]["y"].to_numpy(), state[0].predict(state[1]).to_numpy()
    scores = (metrics.roc_auc_score, metrics.log_loss, metrics.brier_score_loss)
    return {"metrics": [*(f(y, means) for f in scores), metrics.accuracy_score(y, means >= 0.5)]}


def evaluate(name: str, title: str, rows: Data) -> Case:
    peer = Python(
        name="scikit-learn, four metrics",
        prepare=trained,
        run=sklearn_metrics,
        answer=dict,
        needs=("sklearn.metrics",),
    )
    ours = Python(prepare=trained, run=our_metrics, answer=dict)
    return Case(f"model/evaluate-{name}", f"evaluate, {title}", rows, ours, (peer,))


def selected_spambase(smoke: bool) -> pd.DataFrame:
    frame = data.spambase(smoke)
    return frame[[*glmkit.stepwise(frame, "y").terms, "y"]]


def summarise(model: glmkit.Model) -> glmkit.Model:
    str(model.summary())
    return model


def intervals(model: glmkit.Model) -> Answer:
    limits = model.tidy(interval="profile")[["conf_low", "conf_high"]]
    return {"intervals": np.ravel(limits, order="F")}


def summary(name: str, title: str, rows: Data, target: float | None = None) -> Case:
    ours = Python(prepare=fit, run=summarise, answer=intervals, fresh=True)
    peer = in_r(
        "R confint",
        setup=f"library(MASS); {LOGISTIC}",
        run="confint(model)",
        answer="list(intervals = result)",
        target=target,
    )
    title = f"summary with profile intervals, {title}"
    # R reads its limits off a spline through a few points of the profile.
    return Case(f"model/summary-{name}", title, rows, ours, (peer,), tolerance=1e-3, threads=(2,))


def draw(plot: Callable[..., Any], selection: glmkit.Selection) -> None:
    from matplotlib import pyplot

    figure = np.ravel(plot(selection))[0].figure
    figure.savefig(io.BytesIO(), format="png")
    pyplot.close(figure)


def drawing(*names: str) -> Callable[[glmkit.Selection], object]:
    return lambda selection: [draw(getattr(glmkit.plots, name), selection) for name in names]


def save_and_load(selection: glmkit.Selection) -> None:
    selection.save("model.json")
    glmkit.load("model.json")


def export(table: glmkit.Table) -> None:
    for suffix in ("txt", "md", "csv", "html", "tex", "xlsx", "docx"):
        table.save(f"table.{suffix}")


def statsmodels_checks(result: Any) -> None:
    from statsmodels.stats.outliers_influence import variance_inflation_factor

    result.get_influence(observed=False).cooks_distance  # noqa: B018
    for column in range(1, result.model.exog.shape[1]):
        variance_inflation_factor(result.model.exog, column)


def sklearn_curves(selection: glmkit.Selection) -> None:
    from sklearn.calibration import CalibrationDisplay
    from sklearn.metrics import RocCurveDisplay

    outcomes = selection.record.design.held.y, selection.predict().to_numpy()
    draw(lambda _: RocCurveDisplay.from_predictions(*outcomes).ax_, selection)
    groups = {"n_bins": 10, "strategy": "quantile"}
    draw(lambda _: CalibrationDisplay.from_predictions(*outcomes, **groups).ax_, selection)


def of_selection(run: Callable[[glmkit.Selection], Any], **details: Any) -> Python:
    return Python(**{"prepare": stepwise("binomial").run, "run": run, "fresh": True} | details)


def small_and_large(
    name: str, title: str, run: Callable[[glmkit.Selection], Any], *peers: Python
) -> list[Case]:
    sizes = [
        ("small", "birthwt", data.birthwt, 1),
        ("large", "simulated 200,000 × 20", Simulated(200_000, 20), 2),
    ]
    ours = of_selection(run)
    return [
        Case(f"model/{name}-{size}", f"{title}, {about}", rows, ours, peers, threads=(count,))
        for size, about, rows, count in sizes
    ]


STATSMODELS_CHECKS = of_selection(
    statsmodels_checks,
    name="statsmodels, Cook's distance and VIF",
    prepare=lambda frame: stepwise("binomial").run(frame).statsmodels,
)
SKLEARN_CURVES = of_selection(sklearn_curves, name="scikit-learn", needs=("sklearn.calibration",))


CASES = [
    predict("predict-one-factor", "one simulated row of 10 numbers and a factor", MIXED, 1),
    predict("predict-million-factor", "simulated 1,000,000 × 10 and a factor", MIXED, None),
    evaluate("small", "birthwt", data.birthwt),
    evaluate("million", "simulated 1,000,000 × 10", NUMERIC),
    summary("birthwt", "birthwt", data.birthwt),
    summary("spambase", "spambase's 44 coefficients", selected_spambase, target=10),
    *small_and_large("check", "check", lambda selection: selection.check(), STATSMODELS_CHECKS),
    *small_and_large("report", "report", lambda selection: selection.report("report.html")),
    *small_and_large(
        "curves", "ROC and calibration plots as PNG", drawing("roc", "calibration"), SKLEARN_CURVES
    ),
    *small_and_large(
        "plots", "Path and residual plots as PNG", drawing("selection_path", "residual_diagnostics")
    ),
    *small_and_large("save", "save and load", save_and_load),
    Case(
        "model/export",
        "A table saved in all seven formats, birthwt",
        data.birthwt,
        Python(prepare=lambda frame: fit(frame).summary(), run=export),
        threads=(1,),
    ),
]
