"""The studies' numbers: published figures to their last digit, and other libraries' answers."""

import runpy

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import glmkit
from analyses.ambulance import TRUTH, with_thresholds
from glmkit.datasets import load
from glmkit.datasets.bundled import FOLDER

approx = pytest.approx


def printed(figure):
    """Any number that rounds to this one."""
    return approx(float(figure), rel=0, abs=0.5 * 10 ** -len(figure.partition(".")[2]))


def assert_scores(score, observed, predicted, training):
    assert score["sse"] == approx(((observed - predicted) ** 2).sum())
    assert score["correlation"] == approx(np.corrcoef(observed, predicted)[0, 1])
    assert score["baseline_sse"] == approx(((observed - training.mean()) ** 2).sum())


def plain_firth(x, y):
    """Firth's logistic estimates, by damped scoring on his adjusted score."""
    x, y, beta = x.to_numpy(), y.to_numpy(), np.zeros(x.shape[1])
    for _ in range(500):
        p = expit(x @ beta)
        weighted = x * (p * (1 - p))[:, None]
        covariance = np.linalg.inv(x.T @ weighted)
        leverage = (weighted @ covariance * x).sum(axis=1)
        step = covariance @ x.T @ (y - p + leverage * (0.5 - p))
        if abs(step).max() < 1e-8:
            return beta
        beta += step / 2
    raise AssertionError("The plain fit did not converge.")


def test_linear(shipped):
    slopes = shipped.metrics("linear")["slopes"]
    assert slopes["glmkit.glm"] == printed("3.140")
    assert slopes["glmkit.glm"] == approx(slopes["statsmodels OLS"], rel=1e-12)
    assert slopes["glmkit.glm"] == approx(slopes["statsmodels GLM"], rel=1e-12)


def test_spam_curve(shipped):
    data, found = load("spam_simulated"), shipped.metrics("spam")
    train, test = train_test_split(data, train_size=0.7, random_state=1, stratify=data["spam"])
    fit = smf.logit("spam ~ numwords", train).fit(disp=False)
    assert found["boundary"] == approx(-fit.params["Intercept"] / fit.params["numwords"])
    score = found["curve_held_out"]["spam ~ numwords"]
    assert_scores(score, test["spam"], fit.predict(test), train["spam"])


@pytest.mark.filterwarnings("ignore:overflow:RuntimeWarning")
def test_spam_search(shipped):
    data, found = load("spambase"), shipped.metrics("spam")
    y, x = (data["type"] == "spam").astype(int), sm.add_constant(data[found["terms"]])
    x, new_x, y, new_y = train_test_split(x, y, train_size=0.7, random_state=1, stratify=y)
    assert found["aic"] == approx(sm.GLM(y, x, family=sm.families.Binomial()).fit().aic)
    assert y[x["cs"] > 0].sum() == 0
    assert_scores(found["held_out"]["Stepwise"], new_y, expit(new_x @ plain_firth(x, y)), y)
    assert found["held_out"]["Stepwise"]["accuracy"] > 0.9


def test_wine_stand_in(shipped):
    train, test = load("wine_simulated"), load("wine_test_simulated")
    line = np.polyfit(train["成長期平均気温"], train["価格"], 1)
    score = shipped.metrics("wine")["held_out"]["Temperature"]
    assert_scores(score, test["価格"], np.polyval(line, test["成長期平均気温"]), train["価格"])
    assert "成長期平均気温" in shipped.text("wine", "columns.md")
    assert "Growing season" in shipped.text("wine", "models.md")


@pytest.mark.parametrize(
    ("model", "training", "test"),
    [("Temperature", "5.734875", "0.07135757"), ("+ winter rain, age", "1.740162", "0.06926281")],
)
def test_wine(originals, model, training, test):
    found = originals.metrics("wine")
    assert found["training_sse"][model] == printed(training)
    assert found["held_out"][model]["sse"] == printed(test)


def test_ambulance_stand_in(shipped):
    days, found = load("ambulance_simulated"), shipped.metrics("ambulance")
    days = days.assign(le15=1 * (days["temp"] <= 15), ge25=1 * (days["temp"] >= 25))
    train, test = train_test_split(days, train_size=0.5, random_state=1)
    fit = smf.poisson("no ~ wkday + le15 + ge25", train).fit(disp=False)
    assert found["thresholds"] == approx(fit.params.to_dict())
    score = found["held_out"]["Thresholds"]
    assert_scores(score, test["no"], fit.predict(test), train["no"])
    assert found["family"] == "poisson"
    assert all(each["sse"] < each["baseline_sse"] for each in found["held_out"].values())


def test_the_ambulance_lesson_needs_no_lucky_seed():
    """Other draws also show each effect and beat a constant, and they average to the truth."""
    draw, estimates = runpy.run_path(str(FOLDER / "simulate.py"))["ambulance"], []
    for seed in range(2, 42):
        train, test = glmkit.split(
            with_thresholds(draw(np.random.RandomState(seed)), 15, 25), 0.5, seed=1
        )
        model = glmkit.glm("no ~ wkday + le15 + ge25", train, family="poisson")
        score = model.evaluate(test)
        assert score.sse < score.baseline_sse
        assert (model.pvalues < 0.05).all()
        estimates.append(model.params)
    errors = pd.DataFrame(estimates) - TRUTH
    assert (errors.mean().abs() < 3 * errors.sem()).all()


def test_ambulance(originals):
    found = originals.metrics("ambulance")
    assert found["dispersion"] == printed("13.75")
    for name in ("lesson.txt", "report.html"):
        assert "no ~ temp + wkday has a dispersion of 13.75" in originals.prose("ambulance", name)
    # R 4.2, on the same rows: stepAIC(glm.nb(no ~ 1, train), ~ temp + wkday + le25 + ge33)
    assert (found["family"], found["terms"]) == ("negative-binomial", ["temp", "ge33"])
    assert (found["theta"], found["aic"]) == approx((3.28180660208, 2113.20108526))
    assert found["held_out"]["Stepwise"]["sse"] == approx(435935.171739)


def test_quality(originals):
    found = originals.metrics("quality")
    assert found["textbook"]["terms"] == ["DaysSinceLastERVisit", "Narcotics", "MedicalClaims"]
    assert found["textbook"]["aic"] == printed("49.391608")
    assert found["held_out"]["Textbook"]["correlation"] == approx(0.302083672512, rel=1e-9)
    assert found["held_out"]["Textbook"]["sse"] == approx(14.4166494065637, rel=1e-9)
    terms = ["Narcotics", "StartedOnCombination", "AcuteDrugGapSmall", "TotalVisits"]
    assert found["final"]["terms"] == terms
    assert found["final"]["aic"] == printed("112.0386258")


@pytest.mark.parametrize(
    ("run", "name"), [("shipped", "quality_simulated"), ("originals", "quality")]
)
def test_quality_sets_ordinary_intervals_beside_selective_ones(request, run, name):
    found = request.getfixturevalue(run).metrics("quality")
    ordinary, selective = (rows for _, rows in pd.DataFrame(found["intervals"]).groupby("interval"))
    data = load(name).astype(float)
    fit = smf.logit("PoorCare ~ " + " + ".join(found["final"]["terms"]), data).fit(disp=False)
    assert ordinary[["conf_low", "conf_high"]].to_numpy() == approx(
        np.exp(fit.conf_int()[1:].to_numpy())
    )
    assert (selective["p_value"].to_numpy() > ordinary["p_value"].to_numpy()).all()


def test_quality_lasso_meets_its_optimality_conditions(shipped):
    """Each chosen column pulls equally hard on the residuals, and no other pulls as hard."""
    params = pd.Series(shipped.metrics("quality")["lasso"]).rename(
        lambda name: name.removesuffix("[True]")
    )
    x = load("quality_simulated").drop(columns="MemberID").astype(float)
    y, slopes = x.pop("PoorCare"), params.drop("Intercept")
    residuals = y - expit(params["Intercept"] + x[slopes.index] @ slopes)
    pull = (residuals @ x / x.std()).abs()
    assert list(pull[slopes.index]) == approx([pull.max()] * len(slopes), rel=1e-4)
    assert pull.drop(slopes.index).max() < pull.max()


def test_chd(shipped):
    found = shipped.metrics("chd")
    assert found["even_odds"]["Logistic curve"] == printed("51.0141")
    assert found["even_odds"]["Old ridge"] == printed("49.148")
    assert found["even_odds"]["Separable, old ridge"] == printed("31.673")
    assert found["separable_has_maximum"] is False
    fit = smf.logit("chd ~ age", load("chd")).fit(disp=False)
    expected = fit.predict(pd.DataFrame({"age": [50, 60, 70, 80]}))
    assert found["probabilities"]["Logistic curve"] == approx(list(expected))


def test_insect(shipped):
    found = shipped.metrics("insect")
    assert found["line"] == {"mass": printed("0.74825276"), "Intercept": printed("-0.43007818")}
    assert found["boundary"] == printed("1.147549")
    data = load("insect")
    assert found["auc"] == approx(roc_auc_score(data["sex"], data["mass"]))
    train, test = train_test_split(data, train_size=0.7, random_state=1, stratify=data["sex"])
    called = smf.logit("sex ~ mass", train).fit(disp=False).predict(test) >= 0.5
    truth, score = test["sex"] == 1, found["held_out"]["Logistic"]
    expected = (called == truth).mean(), truth[called].mean(), called[truth].mean()
    assert (score["accuracy"], score["precision"], score["recall"]) == approx(expected)


def test_mushroom(shipped):
    found = shipped.metrics("mushroom")
    assert (found["factors"], found["missing_cells"], found["has_maximum"]) == (22, 2480, False)
    # The chosen factors do decide the class of every mushroom.
    classes = load("mushroom").groupby(found["terms"], observed=True)["class"].nunique()
    assert classes.max() == 1
    score = found["held_out"]["Stepwise"]
    assert (score["nobs"], score["accuracy"]) == (1625, 1)
    assert found["held_out"]["Every factor"]["unscored"] > 0
    assert "veil-type constant" in shipped.prose("mushroom")


@pytest.mark.parametrize("family", ["one-vs-rest", "multinomial"])
@pytest.mark.parametrize(("label", "columns"), [("Sepals", 2), ("All four", 4)])
def test_iris(shipped, family, label, columns):
    data = load("iris")
    x, y = data.iloc[:, :columns], data["Species"].to_numpy()
    x, new_x, y, new_y = train_test_split(x, y, train_size=0.7, random_state=1, stratify=y)
    ridge = LogisticRegression(C=1, solver="newton-cholesky", tol=1e-12)
    ridge = OneVsRestClassifier(ridge) if family == "one-vs-rest" else ridge
    fit = make_pipeline(StandardScaler(), ridge).fit(x, y)
    errors = fit.predict_proba(new_x) - (new_y[:, None] == fit.classes_)
    score = shipped.metrics("iris")["held_out"][f"{label}, {family}"]
    assert (score["sse"], score["accuracy"]) == approx(((errors**2).sum(), fit.score(new_x, new_y)))


def test_birthweight_descent_follows_the_plain_one(shipped):
    data = load("birthweight_simulated")
    train, _ = train_test_split(data, train_size=0.8, random_state=1, stratify=data["LOW"])
    x = sm.add_constant(MinMaxScaler().fit_transform(train.drop(columns=["LOW", "BWT"])))
    model, beta = sm.Logit(train["LOW"].to_numpy(), x), np.zeros(x.shape[1])
    for _ in range(1_500):
        beta += 0.01 * model.score(beta) / len(x)
    found = shipped.metrics("birthweight")["training"]
    # Batches of 25 wander a little about the path of whole-batch descent.
    assert found["Rate 0.01"]["log_loss"] == approx(-model.loglike(beta) / len(x), abs=1e-3)
    assert found["Exact"]["deviance"] == approx(-2 * model.fit(disp=False).llf)


@pytest.mark.parametrize("data", ["shipped", "originals"])
def test_birthweight_bears_out_its_lesson(request, data):
    slow, fast, exact = request.getfixturevalue(data).metrics("birthweight")["training"].values()
    assert exact["log_loss"] < fast["log_loss"] < exact["log_loss"] + 0.005 < slow["log_loss"]
    assert fast["accuracy"] > slow["accuracy"]


def test_birthweight(originals):
    assert originals.metrics("birthweight")["deviance"] == printed("194.992138")


def test_admissions(originals):
    found = originals.metrics("admissions")
    assert found["raw"]["Batch"]["step"] == 5_000
    assert found["raw"]["Batch"]["cost"] == printed("0.6306956")
    assert found["exact"] == {"cost": printed("0.2034977"), "accuracy": approx(0.89)}


@pytest.mark.parametrize("data", ["shipped", "originals"])
def test_admissions_bears_out_its_lesson(request, data):
    found = request.getfixturevalue(data).metrics("admissions")
    lowest = found["exact"]["cost"]
    assert all(end["cost"] > lowest + 0.3 for end in found["raw"].values())
    assert all(lowest < end["cost"] < lowest + 0.005 for end in found["scaled"].values())
    by_steps, by_cost, by_gradient = found["stopping"].values()
    assert by_steps["step"] == 5_000 > by_cost["step"] > by_gradient["step"]
    assert by_steps["cost"] < by_cost["cost"] < by_gradient["cost"]
    assert by_gradient["gradient_norm"] < 0.01
