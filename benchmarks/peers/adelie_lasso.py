"""adelie's cross-validated lasso. It needs NumPy 1, so it can import neither pandas nor glmkit."""

import json
from pathlib import Path

import adelie
import numpy as np

from benchmarks.stopwatch import order, record


def main() -> None:
    rows = json.loads(Path("frame.json").read_text())["rows"]
    table = np.fromfile("frame.bin").reshape(-1, rows).T
    x, y = table[:, :-1], table[:, -1].copy()
    family = getattr(adelie.glm, order()["options"]["family"])
    weakest = 1e-4 if rows > x.shape[1] else 1e-2  # as in glmnet and glmkit

    def run(scaled: np.ndarray) -> np.ndarray:
        outcome, quiet = family(y), {"progress_bar": False}
        found = adelie.cv_grpnet(scaled, outcome, n_folds=10, seed=0, min_ratio=weakest, **quiet)
        return found.fit(scaled, outcome, **quiet).betas[-1].toarray()[0]

    record(
        lambda: np.asfortranarray((x - x.mean(axis=0)) / x.std(axis=0)),
        run,
        lambda slopes: {"slopes": slopes / x.std(axis=0)},
    )


if __name__ == "__main__":
    main()
