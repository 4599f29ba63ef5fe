"""Worked studies on glmkit's public API. Run them with `python -m analyses`."""

STUDIES = (
    "linear",
    "spam",
    "wine",
    "ambulance",
    "quality",
    "chd",
    "insect",
    "mushroom",
    "iris",
    "birthweight",
    "admissions",
)
