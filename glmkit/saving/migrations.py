"""From the sections of an earlier format version to those of the next."""

from __future__ import annotations

from typing import Any

from glmkit.saving.fields import Fields

# Version 1 kept notes as sentences. Those whose kind still matters are known by these words.
_KINDS = {" merged into one level": "merged spellings", " as a number of days.": "duration"}


def _from_version_1(file: Fields) -> None:
    def note(text: str) -> dict[str, Any]:
        kind = next((kind for words, kind in _KINDS.items() if words in text), "text")
        return {"kind": kind, "fields": {"text": text}}

    file.values["notes"] = [note(text) for text in file.items("notes", str)]
    file.part("origin").values["labels"] = {}
    recipe, fit = file.part("recipe"), file.part("fit")
    meaning = None if recipe.is_null("weights") else "precision"
    recipe.values.update(cluster=None, weight_type=meaning, weight_unit=1.0, gaps=None)
    recipe.values["markers"] = []  # "?" was a level like any other
    fit.part("sums").values["observations"] = file.part("rows").whole("used")
    fit.values["extras"] = [] if fit.is_null("theta") else [fit.values["theta"]]
    file.values["evidence"] = {}
    # Pearson's statistic is no guide to the sandwich where exposures or weights differ.
    alike = not any(map(recipe.values.get, ("exposure", "offset", "offsets", "weights")))
    ratio = fit.number("pearson") / file.part("rows").whole("used", least=1)
    fit.values["sandwich_ratio"] = ratio if alike else "nan"
    wald_tests = file.is_null("penalty")  # Firth's fits had likelihood-ratio tests already
    file.values["inference"] = {
        "robust": None,
        "copies": 0,
        "averaged": None,
        "selection": None,
        "wald_tests_in_table": wald_tests,
    }
    if not file.is_null("search"):
        file.part("search").values.update(floor=None, mean_charge=1.0)
        for candidate in file.part("search").parts("excluded"):
            candidate.values["reason"] = note(candidate.text("reason"))


# Each changes a file in place, from the version that is its place in this list, counting from 1.
MIGRATIONS = (_from_version_1,)
