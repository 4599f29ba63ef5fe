import re

import pytest

from glmkit.cli import flags
from glmkit.cli.commands import glmkit
from glmkit.cli.names import Names
from glmkit.messages import Code, Message, Remedy, say


@pytest.mark.parametrize(
    ("python", "command"),
    [
        ("Use {family='quasi-poisson'}.", "Use --family quasi-poisson."),
        ("Model it with {exposure=}, or {offset=}.", "Model it with --exposure, or --offset."),
        (
            "Leave it out with {skip=[7]}; or {header=2}.",
            "Leave it out with --skip 7; or --header 2.",
        ),
        ("Give {decimal='.'} or {decimal=','}.", "Give --decimal '.' or --decimal ','."),
        ("Use {text=['unit price']}.", "Use --text 'unit price'."),
        ("The file's row, with {encoding=}. It's", "The file's row, with --encoding. It's"),
        ("Use {glm(..., penalty=Firth())}.", "Use glmkit fit --firth."),
    ],
)
def test_advice(python, command):
    assert flags.reworded(say(python)) == command
    assert say(python) == python.replace("{", "").replace("}", "")


@pytest.mark.parametrize(
    "text", ["No column 'family=2'.", """The level "it's summary()".""", "bs(x, {knots=c(3)}, {})"]
)
def test_the_users_text_stays(text):
    assert flags.reworded(text) == text
    assert flags.reworded(say("{} {link=}", text)) == f"{text} --link"


def test_advice_names_only_options_that_exist():
    known = {name for c in glmkit.commands.values() for p in c.params for name in p.opts}
    said = [flags.reworded(Message(Code(f"{name}="))) for name in flags.OPTIONS]
    named = re.findall(r"--[a-z0-9-]+", " ".join([*said, *flags.SPELLINGS.values()]))
    assert set(named) <= known
    assert set(Remedy) <= flags.SPELLINGS.keys()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("LOG ~ log(AGE) + `unit PRICE`", "Log ~ log(Age) + `Unit price`"),
        ("log ~ C(e5, ref='age') + I(1e5 * age)", "Log ~ C(E5, ref='age') + I(1e5 * Age)"),
        ("log ~ C(age, ref = 2) + I(ref == 2)", "Log ~ C(Age, ref = 2) + I(Ref == 2)"),
        ("unit price:age", "Unit price:Age"),
        ("aB ~ ab", "aB ~ ab"),
    ],
)
def test_only_columns_are_respelt(typed, meant):
    assert Names(["Log", "Age", "Unit price", "E5", "Ref", "ab", "AB"]).term(typed) == meant
