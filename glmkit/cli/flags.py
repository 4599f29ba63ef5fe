"""The library's advice in the command line's terms."""

import shlex
from ast import literal_eval

from glmkit.messages import Code, Remedy, Symbol, worded

# Python's options that have a flag of the same name.
OPTIONS = (
    *("candidates", "cluster", "criterion", "decimal", "direction", "encoding", "enter", "errors"),
    *("event", "exclude", "exponentiate", "exposure", "family", "groups", "header", "interval"),
    *("keep", "level", "link", "literal", "missing", "names", "offset", "remove", "sep", "sheet"),
    *("skip", "start", "stratify", "text", "threshold", "time_limit", "trials", "unseen"),
    *("weight_type", "weights", "strength", "l1_ratio", "folds"),
)
SPELLINGS: dict[Symbol, str] = {
    Code("glm(..., penalty=Firth())"): "glmkit fit --firth",
    Code("glm(..., penalty=Ridge(1.0))"): "glmkit fit --ridge 1",
    Code("glm(..., penalty=Ridge('cv'))"): "glmkit fit --ridge cv",
    Code("penalty=Firth()"): "glmkit fit --firth",
    Code("penalty=Ridge(1.0)"): "glmkit fit --ridge 1",
    Code("Ridge's strength"): "--ridge",
    **{Code(f"missing='{way}'"): f"--gaps {way}" for way in ("drop", "impute", "indicator")},
    **{Code(code): "--crude" for code in ("crude=", "crude=True")},
    Code("counts=True"): "--counts",
    Code("labels="): "--label",
    Code("intercept="): "--no-intercept",
    Code("glmkit.PValues()"): "p-values",
    Code("stepwise(criterion='ebic')"): "glmkit stepwise --criterion ebic",
    Code("summary(errors='HC0')"): "--errors HC0",
    Code("summary()"): "--summary",
    Code("check()"): "--check",
    Code("validate()"): "--validate",
    Code("best_subset"): "best-subset",
    Code("model.save"): "--save",
    Remedy.MAKE_MISSING: "empty the cell (--missing also takes such markers)",
    Remedy.MAKE_FACTOR: "fit it as C(column)",
    Remedy.CONVERT_DATES: "write every date in that form",
    Remedy.KEEP_APART: "Rename one to keep them apart",
    Remedy.INTO_MEMORY: "Give the data as one file",
    Remedy.SEE_COOKS: "--report plots them",
    Remedy.DATA_NOT_MODEL: "The model comes first, and then the data",
}


def reworded(message: str) -> str:
    return worded(message, _spelt)


def _spelt(symbol: Symbol) -> str:
    if symbol in SPELLINGS or not isinstance(symbol, Code):
        return SPELLINGS.get(symbol, str(symbol))
    name, _, given = symbol.text.partition("=")
    if name not in OPTIONS:
        return symbol.text
    flag = "--" + name.replace("_", "-")
    if not given:
        return flag
    value = literal_eval(given)
    value = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    # A bare point or comma would pass for the sentence's own.
    return f"{flag} {repr(value) if value in ('.', ',') else shlex.quote(value)}"
