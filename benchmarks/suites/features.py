"""What surrounds a plain search: other selectors and families, real data, and a model's uses."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import glmkit
from benchmarks import data
from benchmarks.case import Answer, Case, Python, Script, in_r, threads
from benchmarks.data import Simulated
from benchmarks.feature import Feature
from benchmarks.suites.fit import fit
from benchmarks.suites.model import LOGISTIC, draw
from benchmarks.suites.search import chosen, step, stepwise

SURVEY = {"weights": "weight", "weight_type": "sampling", "cluster": "site"}
RMS = "library(rms); model <- lrm(formula, frame, x = TRUE, y = TRUE)"
# Where each side draws its own folds, resamples or imputations, answers can only be close.
BY_CHANCE = 0.1


def estimated(model: glmkit.Model) -> Answer:
    return {"coefficients": model.params.to_numpy(), "errors": model.bse.to_numpy()}


def slopes(model: glmkit.Model) -> Answer:
    """Of every candidate, including those that are not in the model."""
    return {"slopes": model.params.reindex(pd.read_pickle("frame.pickle").columns[:-1]).fillna(0)}


def fitting(answer: Callable[[Any], Answer] = estimated, **options: Any) -> Python:
    return Python(run=partial(fit, **options), answer=answer)


def selecting(selector: str, answer: Callable[[Any], Answer] = slopes, **options: Any) -> Python:
    return Python(run=lambda rows: getattr(glmkit, selector)(rows, "y", **options), answer=answer)


def using(run: Callable[[Any], Any], prepare: Callable[[Any], Any] = fit, **details: Any) -> Python:
    return Python(prepare=prepare, run=run, fresh=True, **details)


def drawing(plot: str, *arguments: str, prepare: Callable[[Any], Any] = fit) -> Python:
    def run(model: glmkit.Model) -> None:
        draw(lambda model: getattr(glmkit.plots, plot)(model, *arguments), model)

    return using(run, prepare, needs=("glmkit.plots",))


def glmnet(family: str, alpha: float = 1) -> Any:
    return in_r(
        "cv.glmnet",
        setup="library(glmnet); x <- as.matrix(frame[predictors])",
        run=f"cv.glmnet(x, frame$y, family = '{family}', alpha = {alpha})",
        answer="list(slopes = coef(result, 'lambda.min')[-1, 1])",
    )


def lasso_peers(family: str) -> tuple[Any, ...]:
    options = {"family": family}
    adelie = Script(name="adelie", module="adelie_lasso", options=options, library="GLMKIT_ADELIE")
    return glmnet(family), adelie


def ridge(frame: pd.DataFrame) -> glmkit.Model:
    return fit(frame, penalty=glmkit.Ridge("cv"))


def table_one(frame: pd.DataFrame) -> Answer:
    from tableone import TableOne

    table = TableOne(frame, categorical=["group"], include_null=False, groupby="y", smd=True)
    return {"differences": table.smd_table.loc[frame.columns[:-2]].iloc[:, 0].abs().to_numpy(float)}


def differences(table: glmkit.Table) -> Answer:
    rows = table.to_frame()
    return {"differences": rows.loc[rows.iloc[:, 0].str.fullmatch(r"x\d+, [^:]*"), "SMD"]}


MUMIN = in_r(
    "MuMIn",
    setup="library(MuMIn); model <- glm(formula, binomial, frame, na.action = na.fail)",
    run="model.avg(dredge(model, rank = 'AIC'))",
    answer="list(slopes = coef(result, full = TRUE)[predictors])",
    variable="GLMKIT_FASTGLM_RSCRIPT",
)
SEARCH = stepwise("binomial")

FEATURES = [
    Feature(
        "selective",
        "Intervals that allow for the search",
        Simulated(6_000, 35),
        using(lambda found: found.tidy(), SEARCH.run, answer=lambda rows: {"p": rows["p_value"]}),
        (Python(name="itself, the search alone", run=SEARCH.run, target=1),),
        dask=True,
    ),
    Feature(
        "impute",
        "A fit pooled over 20 imputations",
        Simulated(800, 9, gaps=0.1),
        fitting(missing="impute"),
        (
            in_r(
                "mice",
                setup="library(mice)",
                run="""copies <- complete(mice(frame, m = 20, printFlag = FALSE), 'all')
                    summary(pool(lapply(copies, function(copy) glm(formula, binomial, copy))))""",
                answer="list(coefficients = result$estimate)",
            ),
        ),
        BY_CHANCE,
    ),
    Feature(
        "impute-search",
        "A search over 20 imputations",
        Simulated(2_500, 14, levels=4, gaps=0.07),
        selecting("stepwise", chosen),
        words="stepwise FILE y",
        estimator={},
    ),
    Feature(
        "survey",
        "A fit with sampling weights and clusters",
        Simulated(12_000, 18, survey=True),
        fitting(**SURVEY),
        (
            in_r(
                "survey",
                setup="library(survey)",
                run="svyglm(formula, svydesign(~site, weights = ~weight, data = frame), "
                "family = quasibinomial)",
                answer="list(coefficients = coef(result), errors = SE(result))",
            ),
        ),
    ),
    Feature(
        "survey-search",
        "A search with sampling weights and clusters",
        Simulated(12_000, 18, survey=True),
        selecting("stepwise", chosen, **SURVEY),
        words="stepwise FILE y --weights weight --cluster site",
        estimator=SURVEY,
        dask=True,
    ),
    Feature(
        "lasso",
        "The lasso, cross-validated",
        Simulated(3_000, 45),
        selecting("lasso"),
        lasso_peers("binomial"),
        BY_CHANCE,
        words="lasso FILE y",
        estimator={"selector": "lasso"},
    ),
    Feature(
        "lasso-wide",
        "The lasso on wide data, Gaussian",
        Simulated(150, 1_600, "gaussian", effect=1.5, most_active=8),
        selecting("lasso"),
        lasso_peers("gaussian"),
        BY_CHANCE,
    ),
    Feature(
        "lasso-fixed",
        "The lasso at one strength",
        Simulated(30_000, 25),
        selecting("lasso", strength=0.01),
        (
            in_r(
                "glmnet",
                setup="library(glmnet); x <- as.matrix(frame[predictors])",
                run="glmnet(x, frame$y, 'binomial', lambda = 0.01)",
                answer="list(slopes = coef(result)[-1, 1])",
            ),
        ),
        dask=True,
    ),
    Feature(
        "ridge",
        "Ridge, cross-validated",
        Simulated(3_000, 45),
        Python(run=ridge, answer=slopes),
        (glmnet("binomial", alpha=0),),
        BY_CHANCE,
        words="fit FILE y~. --ridge cv",
    ),
    Feature(
        "average",
        "Model averaging",
        Simulated(700, 10, effect=0.6),
        selecting("average"),
        (MUMIN,),
        words="average FILE y",
        estimator={"selector": "average"},
        dask=True,
    ),
    Feature(
        "average-noise",
        "Model averaging with no real effect",
        Simulated(500, 10, effect=0),
        selecting("average"),
        (MUMIN,),
    ),
    Feature(
        "ordinal",
        "An ordinal search",
        Simulated(2_200, 12, "ordinal"),
        stepwise("ordinal"),
        (step("ordinal"),),
        words="stepwise FILE y --family ordinal",
        estimator={"family": "ordinal"},
        dask=True,
    ),
    Feature(
        "tweedie",
        "A Tweedie fit at a given power",
        Simulated(15_000, 16, "tweedie"),
        fitting(family="tweedie(1.5)"),
        (
            in_r(
                "R glm with statmod",
                setup="library(statmod)",
                run="coef(summary(glm(formula, tweedie(1.5, 0), frame)))",
                answer="list(coefficients = result[, 1], errors = result[, 2])",
            ),
        ),
        dask=True,
    ),
    Feature(
        "tweedie-power",
        "A Tweedie fit that estimates the power",
        Simulated(4_000, 12, "tweedie"),
        fitting(family="tweedie"),
        (
            in_r(
                "mgcv",
                setup="library(mgcv)",
                run="gam(formula, tw(), frame, method = 'ML')",
                answer="list(coefficients = coef(result))",
            ),
        ),
    ),
    Feature(
        "tweedie-search",
        "A Tweedie search that estimates the power",
        Simulated(1_500, 10, "tweedie"),
        stepwise("tweedie"),
        words="stepwise FILE y --family tweedie",
    ),
    Feature(
        "contrast",
        "Odds ratios of all pairs of six levels",
        Simulated(9_000, 7, levels=6),
        using(
            lambda model: model.contrast("group", pairs=True),
            answer=lambda rows: {"contrasts": np.sort(np.abs(np.log(rows["estimate"])))},
        ),
        (
            in_r(
                "emmeans",
                setup=f"library(emmeans); {LOGISTIC}",
                run="summary(pairs(emmeans(model, 'group')), infer = TRUE)",
                answer="list(contrasts = sort(abs(result$estimate)))",
            ),
        ),
    ),
    Feature(
        "means",
        "Standardised risks of six levels",
        Simulated(4_000, 7, levels=6),
        using(
            lambda model: model.means("group"),
            answer=lambda rows: {"risks": np.sort(rows["estimate"])},
        ),
        (
            in_r(
                "R predict loop, no errors",
                setup=LOGISTIC,
                run="""sapply(levels(frame$group), function(level)
                    mean(predict(model, transform(frame, group = level), type = 'response')))""",
                answer="list(risks = sort(result))",
            ),
        ),
    ),
    Feature(
        "describe",
        "Table 1",
        Simulated(7_000, 19, levels=5, gaps=0.05),
        Python(run=lambda frame: glmkit.describe(frame, by="y"), answer=differences),
        (Python(name="tableone", run=table_one, answer=dict, needs=("tableone",)),),
        words="describe FILE --by y",
    ),
    Feature(
        "validate",
        "validate of a fit, by 200 resamples",
        Simulated(600, 11),
        using(
            lambda model: model.validate(method="bootstrap", n_jobs=threads()),
            answer=lambda found: {"AUC": found.performance.loc["auc", "corrected"]},
        ),
        (
            in_r(
                "rms",
                setup=RMS,
                run="validate(model, B = 200)",
                answer="list(AUC = (1 + result['Dxy', 'index.corrected']) / 2)",
            ),
        ),
        0.01,
        words="fit FILE y~. --validate 200",
    ),
    Feature(
        "shrink",
        "shrink, which refits 70 times",
        Simulated(600, 11, effect=0.5),
        using(lambda model: model.shrink(), answer=slopes),
        (
            in_r(
                "rms, 70 resamples",
                setup=RMS,
                run="coef(model)[-1] * validate(model, B = 70)['Slope', 'index.corrected']",
                answer="list(slopes = result)",
            ),
        ),
        BY_CHANCE,
    ),
    Feature(
        "evaluate",
        "evaluate, with all its intervals",
        Simulated(25_000, 8),
        using(
            lambda model: model.evaluate().intervals,
            answer=lambda rows: {"AUC limits": rows.loc["auc", ["conf_low", "conf_high"]]},
        ),
        (
            in_r(
                "pROC, the AUC's alone",
                setup=f"library(pROC); {LOGISTIC}",
                run="ci.auc(frame$y, fitted(model))",
                answer="list(`AUC limits` = result[c(1, 3)])",
            ),
        ),
        dask=True,
    ),
    Feature("plot-effect", "plots.effect as PNG", Simulated(8_000, 9), drawing("effect", "x0")),
    Feature(
        "plot-decision",
        "plots.decision_curve as PNG",
        Simulated(8_000, 9),
        drawing("decision_curve"),
    ),
    Feature(
        "plot-lasso",
        "plots.lasso_path as PNG",
        Simulated(1_000, 30),
        drawing("lasso_path", prepare=selecting("lasso").run),
    ),
    *(
        Feature(
            f"plot-{plot.partition('_')[0]}",
            f"plots.{plot} of counts as PNG",
            Simulated(8_000, 9, "poisson"),
            drawing(plot, prepare=partial(fit, family="poisson")),
        )
        for plot in ("calibration", "residual_diagnostics")
    ),
]

_ALL = [case for feature in FEATURES for case in feature.cases()]
CASES = [case for case in _ALL if case.name.startswith("feature/")]
CASES.append(
    Case(
        "feature/lasso-spambase",
        "The lasso, cross-validated, spambase",
        data.spambase,
        selecting("lasso"),
        lasso_peers("binomial"),
        BY_CHANCE,
        threads=(2,),
    )
)
INTERFACES = [case for case in _ALL if case.name.startswith("through/")]
