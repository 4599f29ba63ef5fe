"""Draw the simulated stand-ins: python data/simulate.py [FOLDER]

Each function states its model. No row describes a real person, vintage, day or message.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import RandomState  # Unlike Generator, its streams never change between releases.
from scipy.special import expit

SEED = 1


def quality(random: RandomState) -> pd.DataFrame:
    """131 patients. Counts are Poisson, with means that share a gamma-distributed frailty.

    logit P(PoorCare) = -3.1 + 0.07 OfficeVisits + 0.09 Narcotics + 2 StartedOnCombination
    + 0.15 AcuteDrugGapSmall.
    """
    n = 131
    frailty = random.gamma(4, 1 / 4, n)

    def counts(mean: float, shape: float) -> np.ndarray:
        return random.poisson(mean * frailty * random.gamma(shape, 1 / shape, n))

    inpatient, emergency, office = counts(2.7, 0.4), counts(1.5, 1.2), counts(13, 6)
    narcotics, gaps, claims = counts(4.5, 0.35), counts(2.7, 0.5), 10 + counts(33, 5)
    combination = random.uniform(size=n) < 0.08
    # The latest of a patient's emergency visits, in a window of 731 days.
    days = np.where(emergency > 0, np.ceil(730 * random.beta(1, np.maximum(emergency, 1))), 731)
    log_odds = -3.1 + 0.07 * office + 0.09 * narcotics + 2 * combination + 0.15 * gaps
    return pd.DataFrame(
        {
            "MemberID": np.arange(1, n + 1),
            "InpatientDays": inpatient,
            "ERVisits": emergency,
            "OfficeVisits": office,
            "Narcotics": narcotics,
            "DaysSinceLastERVisit": days,
            "Pain": counts(15, 0.8),
            "TotalVisits": inpatient + emergency + office,
            "ProviderCount": 4 + counts(20, 8),
            "MedicalClaims": claims,
            "ClaimLines": claims + random.poisson(claims * random.gamma(8, 2.3 / 8, n)),
            "StartedOnCombination": combination,
            "AcuteDrugGapSmall": gaps,
            "PoorCare": random.binomial(1, expit(log_odds)),
        }
    )


def wine(random: RandomState) -> pd.DataFrame:
    """33 vintages with independent weather, priced in 1990.

    log price = -3.6 + 0.6 temperature - 0.004 harvest rain + 0.0012 winter rain + 0.024 age
    + N(0, 0.25²). The population rises with the year and has no effect.
    """
    year = np.arange(1954, 1987)
    n, age = len(year), 1990 - year
    winter = random.normal(605, 130, n).round().astype(int)
    temperature = random.normal(16.5, 0.68, n).round(2)
    harvest = random.gamma(4, 37, n).round().astype(int)
    price = -3.6 + 0.6 * temperature - 0.004 * harvest + 0.0012 * winter + 0.024 * age
    return pd.DataFrame(
        {
            "年": year,
            "価格": random.normal(price, 0.25).round(4),
            "冬季降水量": winter,
            "成長期平均気温": temperature,
            "収穫期降水量": harvest,
            "熟成年数": age,
            "フランス人口": (43500 + random.normal(430, 120, n).cumsum()).round(1),
        }
    )


def exam(random: RandomState) -> pd.DataFrame:
    """100 applicants with uniform scores. logit P(admitted) = -25 + 0.2 exam1 + 0.2 exam2."""
    first, second = random.uniform(30, 100, (2, 100)).round(2)
    admitted = random.binomial(1, expit(-25 + 0.2 * first + 0.2 * second))
    return pd.DataFrame({"exam1": first, "exam2": second, "admitted": admitted})


def birthweight(random: RandomState) -> pd.DataFrame:
    """189 births with independent risk factors. LOW is BWT < 2500.

    BWT = 2850 + 4.5 LWT - 380 RACE - 350 SMOKE - 300 PTL - 550 HT - 500 UI + N(0, 620²).
    """
    n = 189
    age = (14 + random.gamma(3, 3.1, n)).round().astype(int)
    weight = (80 + random.gamma(3, 16.6, n)).round().astype(int)
    shares = {"RACE": 0.49, "SMOKE": 0.39, "PTL": 0.17, "HT": 0.08, "UI": 0.15}
    risks = pd.DataFrame({name: random.binomial(1, share, n) for name, share in shares.items()})
    mean = 2850 + 4.5 * weight - risks.to_numpy() @ [380, 350, 300, 550, 500]
    grams = random.normal(mean, 620).round().astype(int)
    low = (grams < 2500).astype(int)
    return pd.DataFrame({"LOW": low, "AGE": age, "LWT": weight, **risks, "BWT": grams})


def ambulance(random: RandomState) -> pd.DataFrame:
    """1,400 days from a Monday, with temp ~ N(20.4, 3.8²) and a Poisson count.

    log E(no) = 0.55 - 0.55 wkday + 0.6 [temp ≤ 15] + 0.75 [temp ≥ 25].
    Only one day in thirteen is that cool, so it takes this many for half to show every effect.
    """
    n = 1_400
    temp = random.normal(20.4, 3.8, n).round(1)
    wkday = (np.arange(n) % 7 < 5).astype(int)
    rate = np.exp(0.55 - 0.55 * wkday + 0.6 * (temp <= 15) + 0.75 * (temp >= 25))
    return pd.DataFrame({"no": random.poisson(rate), "temp": temp, "wkday": wkday})


def spam(random: RandomState) -> pd.DataFrame:
    """500 messages of gamma-distributed length. logit P(spam) = 2.5 - 0.03 numwords."""
    words = np.ceil(random.gamma(3, 40, 500)).astype(int)
    return pd.DataFrame({"spam": random.binomial(1, expit(2.5 - 0.03 * words)), "numwords": words})


def write_all(folder: Path) -> None:
    # A stream for each model, so that a change to one leaves the others' rows alone.
    tables = {
        model.__name__: model(RandomState(SEED))
        for model in (quality, wine, exam, birthweight, ambulance, spam)
    }
    tables["wine"], tables["wine_test"] = tables["wine"][:25], tables["wine"][25:]
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}_simulated.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    write_all(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "simulated")
