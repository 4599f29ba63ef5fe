"""The command line's peer for one logistic fit, or for scoring a file.

Its arguments are `fit FILE`, or `predict FILE ROWS` to train on so many rows.
"""

import json
import sys

import pandas as pd
import statsmodels.formula.api as smf


def main() -> None:
    verb, file, *training = sys.argv[1:]
    frame = pd.read_csv(file, dtype={"group": "category"})
    rows = frame[: int(training[0])] if training else frame
    model = smf.logit("y ~ " + " + ".join(frame.columns.drop("y")), rows).fit(disp=False)
    if verb == "predict":
        chances = model.predict(frame)
        scored = frame.assign(probability=chances, predicted_class=(chances >= 0.5).astype(int))
        scored.to_csv("scored.csv", index=False)
    else:
        print(json.dumps({"terms": frame.columns.drop("y").tolist(), "aic": model.aic}))


if __name__ == "__main__":
    main()
