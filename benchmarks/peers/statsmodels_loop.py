"""The command line's peer: a plain logistic stepwise search of the CSV file that is named."""

import json
import sys

import pandas as pd
import statsmodels.api as sm


def main() -> None:
    frame = pd.read_csv(sys.argv[1])
    y = frame.pop("y").to_numpy()

    def aic(terms: set[str]) -> float:
        x = frame[sorted(terms)].assign(Intercept=1.0).to_numpy(float)
        return sm.Logit(y, x).fit(disp=False).aic

    terms: set[str] = set()
    best = aic(terms)
    while True:
        score, term = min((aic(terms ^ {term}), term) for term in frame.columns)
        if score >= best:
            break
        best, terms = score, terms ^ {term}
    print(json.dumps({"terms": list(terms), "aic": best}))


if __name__ == "__main__":
    main()
