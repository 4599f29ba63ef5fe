"""The data sets that ship with glmkit."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

# A wheel carries the folder inside this package; a checkout has it at the top.
_PACKAGE = Path(__file__).resolve().parent
FOLDER = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parents[1] / "data"


@dataclass(frozen=True)
class Bundled:
    path: str
    source: str


_PUBLIC = {
    "spambase": "Hopkins, Reeber, Forman and Suermondt (1999), Spambase, "
    "UCI Machine Learning Repository, CC BY 4.0",
    "mushroom": "Mushroom (1981), given by Schlimmer, UCI Machine Learning Repository, CC BY 4.0",
    "birthwt": "Hosmer and Lemeshow (1989), Applied Logistic Regression, from R's MASS",
    "insurance": "Baxter, Coutts and Ross (1980), motor insurance claims, from R's MASS",
    "iris": "Anderson (1935) and Fisher (1936), iris measurements, from R's datasets",
    "pbc": "Dickson, Grambsch, Fleming, Fisher and Langworthy (1989), Mayo Clinic patients with "
    "primary biliary cholangitis, from R's survival",
}
_TEXTBOOK = {
    "chd": "A textbook's teaching table of age and coronary heart disease",
    "chd_separated": "A textbook's table of age and heart disease, edited to be separable",
    "insect": "A textbook's teaching table of insects' mass and sex",
}
_NIST = ("Filip", "Longley", "NoInt1", "Wampler1")
_SIMULATED = {
    "quality_simulated": "quality of care for diabetes patients",
    "wine_simulated": "wine prices and weather",
    "wine_test_simulated": "wine prices and weather in later vintages",
    "exam_simulated": "exam scores and admission",
    "birthweight_simulated": "birth weights and risk factors",
    "ambulance_simulated": "daily ambulance dispatches",
    "spam_simulated": "message lengths and spam labels",
}

BUNDLED = {
    **{name: Bundled(f"public/{name}.csv", source) for name, source in _PUBLIC.items()},
    **{name: Bundled(f"textbook/{name}.csv", source) for name, source in _TEXTBOOK.items()},
    **{
        name.lower(): Bundled(f"nist/{name}.csv", f"NIST Statistical Reference Datasets, {name}")
        for name in _NIST
    },
    **{
        name: Bundled(f"simulated/{name}.csv", f"Simulated by glmkit: {subject}")
        for name, subject in _SIMULATED.items()
    },
}


def read_bundled(name: str) -> pd.DataFrame:
    """The table, with each factor's levels in R's order."""
    factors = json.loads((FOLDER / "public" / "levels.json").read_bytes()).get(name, {})
    return pd.read_csv(
        FOLDER / BUNDLED[name].path,
        dtype={column: pd.CategoricalDtype(levels) for column, levels in factors.items()},
    )
