"""Which of two labels an analyst would take for the event."""

from __future__ import annotations

import re

from glmkit.labels import Level, as_number, content, folded

# A label that opens with one of these is the event, as in "1. Yes, often".
_AFFIRMING = {"yes", "true", "case", "positive", "pos", "event", "success", "present"}
# A label with one of these anywhere is not, as in "Does not smoke".
_NEGATING = {
    *("no", "not", "non", "none", "never", "without", "false", "negative", "neg", "absent"),
    *("nein", "nee", "nej", "nei", "nie", "não", "nicht", "kein", "keine", "нет"),
    *("いいえ", "なし", "無", "无", "否"),
}
# Nor is a label that is the other with one of these before or after it, as in "nonsmoker".
_PREFIXES = ("no", "not", "non", "un", "in", "im", "ir", "il", "dis", "a", "非", "不", "未", "無")
_SUFFIXES = ("free", "less")
_LETTERS = {"yn": "y", "ny": "y", "tf": "t", "ft": "t"}
_SPELT_OUT = (
    (re.compile("n['\u2019]t\\b"), " not"),
    (re.compile(r"\+(?=ve$|\)?$)"), " positive "),
    (re.compile("[-\u2212](?=ve$|\\)?$)"), " negative "),
)


def is_the_event(label: Level, other: Level) -> bool:
    """Whether `label` has the better claim. If neither has, this is False both ways."""
    if all(content(each) in ("number", "code", "boolean") for each in (label, other)):
        return as_number(label) > as_number(other)
    words, others = _words(label), _words(other)
    return _claim(words, others) > _claim(others, words)


def _words(label: Level) -> list[str]:
    """Without punctuation, or the number of a questionnaire's answer."""
    text = folded(re.sub("(?<=[a-z])(?=[A-Z])", " ", str(label)))
    for sign, word in _SPELT_OUT:
        text = sign.sub(word, text)
    return re.findall(r"[^\W\d_]+", text)


def _claim(words: list[str], others: list[str]) -> int:
    text, other = "".join(words), "".join(others)
    derived = [prefix + other for prefix in _PREFIXES] + [other + end for end in _SUFFIXES]
    negates = bool(_NEGATING.intersection(words)) or (len(other) > 2 and text in derived)
    if negates and words[0] != "yes":
        return -1
    return int(bool(_AFFIRMING.intersection(words[:1])) or _LETTERS.get(text + other) == text)
