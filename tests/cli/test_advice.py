"""Advice that names an option is data, or the command line could not word it."""

import ast
import re
from functools import cache
from pathlib import Path

import glmkit
from glmkit.cli import flags
from glmkit.messages import say

PACKAGE = Path(glmkit.__file__).parent
# The command line never shows what these say.
PYTHON_ONLY = {
    "plots",
    "sklearn.py",
    "boundary.py",
    "statsmodels_result.py",
    "bands.py",
    "writing.py",
    "flags.py",
}
ADVICE = re.compile(
    rf"(?<![\w-])(?:{'|'.join(flags.OPTIONS)})=(?!\")|\b(?:summary|check)\(\)(?!\.)"
)


@cache
def strings(path):
    """A file's plain strings, and its templates of advice."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    docs = [node.value for node in nodes if isinstance(node, ast.Expr)]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    marked = {
        name: [c.args[0] for c in calls if getattr(c.func, "id", "") == name]
        for name in ("say", "Code")
    }
    others = set(nodes) - {*docs, *marked["say"], *marked["Code"]}
    return [n.value for n in others if isinstance(getattr(n, "value", 0), str)], marked["say"]


def test_no_option_is_named_in_plain_text():
    paths = [path for path in PACKAGE.rglob("*.py") if PYTHON_ONLY.isdisjoint(path.parts)]
    assert [(p.name, text) for p in paths for text in strings(p)[0] if ADVICE.search(text)] == []


def test_every_template_is_a_literal_that_can_be_worded():
    templates = [node for path in PACKAGE.rglob("*.py") for node in strings(path)[1]]
    assert len(templates) > 50
    for node in templates:
        assert isinstance(node, ast.Constant), ast.unparse(node)
        assert "{" not in flags.reworded(say(node.value, *"123456789"))
