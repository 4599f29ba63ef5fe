"""The library's messages, which name Python's options, in the command line's terms."""

import re
import shlex
from ast import literal_eval

_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")"""
_VALUE = rf"{_QUOTED}|\d+(?:\.\d+)?|\[(?:{_QUOTED}|\d+(?:, \d+)*)\]"
_OPTIONS = (
    "candidates|cluster|criterion|decimal|direction|encoding|enter|errors|event|exclude|exposure|"
    "family|groups|header|interval|keep|labels|level|link|literal|missing|names|offset|remove|"
    "sep|sheet|skip|start|stratify|text|threshold|trials|unseen|weights"
)
_SPELT_OTHERWISE = {"labels": "label"}
# Whole phrases, for advice that is no plain option. The longer of two alike stands first.
_PHRASES = {
    "glm(..., penalty=Firth())": "glmkit fit --firth",
    "glm(..., penalty=Ridge(1.0))": "glmkit fit --ridge 1",
    "penalty=Firth()": "glmkit fit --firth",
    "penalty=Ridge(1.0)": "glmkit fit --ridge 1",
    "a penalty such as Firth()": "glmkit fit --firth",
    "Ridge's strength": "--ridge",
    "labels has": "--label has",
    "see .cooksd in augment()": "--report plots them",
    "PValues has": "The p-value limits are",
    "glmkit.PValues()": "p-values",
    "stepwise(criterion='ebic')": "glmkit stepwise --criterion ebic",
    "summary(errors='HC0')": "--errors HC0",
    "summary()": "--summary",
    "check()": "--check",
    "validate()": "--validate",
    "best_subset": "best-subset",
    "Raise time_limit": "Raise --time-limit",
    "or intercept= for": "or --no-intercept for",
    "Leave out exponentiate=, or see marginal_effects()": "Leave out --exponentiate",
    "Use predict().": "Leave out --threshold.",
    "make it missing (NaN)": "empty the cell (--missing also takes such markers)",
    "fit it with .astype('category') or C()": "fit it as C(column)",
    "convert the column with pd.to_datetime": "write every date in that form",
    "Make it a categorical to keep them apart": "Rename one to keep them apart",
    "Fit on data.compute() or on a sample": "Give the data as one file",
    "Fit on data.compute() to have it": "Give the data as one file",
    "that model.save wrote": "that --save wrote",
    "For a table of data, use glmkit.read": "The model comes first, and then the data",
}
_PYTHON = re.compile(
    rf"(?<![\w-])(?:(?P<phrase>{'|'.join(map(re.escape, _PHRASES))})"
    rf"|(?P<option>{_OPTIONS})=(?:(?P<value>{_VALUE})|(?=[\s.,:;)]|$))"
    rf"|{_QUOTED})"
)


def reworded(message: str) -> str:
    """Whatever stands in quotes is the user's own text, and stays as it is."""
    return _PYTHON.sub(_rewritten, message)


def _rewritten(found: re.Match[str]) -> str:
    if found["phrase"]:
        return _PHRASES[found["phrase"]]
    if not found["option"]:
        return found[0]
    option = "--" + _SPELT_OTHERWISE.get(found["option"], found["option"])
    if not found["value"]:
        return option
    try:
        value = literal_eval(found["value"])
    except (SyntaxError, ValueError):  # A long value is cut short in a message.
        return found[0]
    value = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    # A bare point or comma would pass for the sentence's own.
    return f"{option} {repr(value) if value in ('.', ',') else shlex.quote(value)}"
