"""The commands. Their docstrings are their help."""

from collections.abc import Callable

import click

from glmkit.cli import options
from glmkit.cli.options import Command, Given, Group
from glmkit.cli.request import checked_request
from glmkit.version import __version__

_EXAMPLES = """\b
Examples:
  glmkit stepwise quality.csv PoorCare -o table.docx
  glmkit fit births.xlsx "low ~ age + smoke" --save model.json
  glmkit predict model.json new.csv -o scored.csv
  glmkit stepwise --help
"""
_SETTINGS = {
    "help_option_names": ["-h", "--help"],
    "token_normalize_func": str.lower,
    "max_content_width": 100,
}
_FILES = click.Argument(["files"], metavar="FILE", nargs=-1)
_FORMULA = click.Argument(["subject"], metavar="FORMULA")
_RESPONSE = click.Argument(["subject"], metavar="RESPONSE")
_FILE, _MODEL = click.Argument(["file"]), click.Argument(["model"], metavar="MODEL.json")
_SHARED = [options.TESTING, options.OUTPUT, options.TABLE, options.SPREAD]


@click.group(context_settings=_SETTINGS, epilog=_EXAMPLES)
@click.version_option(__version__, "--version", message="glmkit %(version)s")
def glmkit() -> None:
    """Generalized linear models and exact stepwise selection, from a CSV or a spreadsheet."""


def _command(
    arguments: list[click.Argument], *groups: Group
) -> Callable[[Callable[..., None]], None]:
    return lambda function: glmkit.add_command(Command(function, arguments, list(groups)))


@_command([_FILES, _RESPONSE], options.STEPS, options.ROLES, *_SHARED)
def stepwise(given: Given) -> None:
    """Choose a model's terms step by step.

    FILE is text, a workbook, Parquet, or a file of Stata, SPSS, SAS or R; a folder or glob of
    such files; or - for stdin.
    RESPONSE is a column, or a formula for the largest model.

    Examples:
    glmkit stepwise quality.csv PoorCare
    glmkit stepwise births.xlsx low --exclude bwt --keep age,smoke -o table.docx
    glmkit stepwise births.csv "low ~ (age + lwt + smoke)^2" --criterion bic
    glmkit stepwise births.csv low --validate 200 --report report.html
    glmkit stepwise policies/ claims --exposure years --save model.json
    """
    _model("stepwise", given)


@_command([_FILES, _RESPONSE], options.SUBSETS, options.ROLES, *_SHARED)
def best_subset(given: Given) -> None:
    """Find the model with the provably lowest criterion.

    FILE is any file that stepwise reads. RESPONSE is a column, or a formula for the largest model.

    Examples:
    glmkit best-subset wine.csv Price --criterion bic
    glmkit best-subset spam.csv spam --top 10 --time-limit 60
    """
    _model("best_subset", given)


@_command([_FILES, _RESPONSE], options.AVERAGING, options.ROLES, *_SHARED)
def average(given: Given) -> None:
    """Average all the models by their Akaike weights.

    FILE is any file that stepwise reads. RESPONSE is a column, or a formula for the largest model.

    Examples:
    glmkit average plots.csv species --criterion aicc
    glmkit average nests.csv eggs --family poisson --criterion qaicc --within 6
    """
    _model("average", given)


@_command([_FILES, _RESPONSE], options.PATH, options.ROLES, *_SHARED)
def lasso(given: Given) -> None:
    """Choose terms and shrink them, by the lasso or the elastic net.

    FILE is any file that stepwise reads. RESPONSE is a column, or a formula for the largest model.

    Examples:
    glmkit lasso spam.csv spam --strength 1se --save model.json
    glmkit lasso births.csv low --exclude bwt --keep age --l1-ratio 0.5
    """
    _model("lasso", given)


@_command([_FILES, _FORMULA], options.ROLES, options.FITTING, *_SHARED)
def fit(given: Given) -> None:
    """Fit the model that a formula gives.

    FILE is text, a workbook, Parquet, or a file of Stata, SPSS, SAS or R; a folder or glob of
    such files; or - for stdin.
    FORMULA is written as in R, in quotes. A name that holds spaces goes in backticks.

    Examples:
    glmkit fit births.csv "low ~ age + C(race) + smoke" -o table.docx
    glmkit fit calls.csv "calls ~ temp + weekday" --family poisson --holdout 0.3 --seed 1
    glmkit fit trial.xlsx 'cured ~ `dose (mg)`' --firth --json
    """
    _model("glm", given)


@_command([_MODEL, _FILE], options.SCORING, options.READING)
def predict(given: Given) -> None:
    """Add a saved model's predictions to a file's rows.

    MODEL.json is what --save wrote. FILE is any file that fit reads, or - for stdin.
    A row with a new level gets empty cells, as does one with a gap that the model cannot fill.

    Examples:
    glmkit predict model.json new.csv -o scored.csv
    glmkit predict model.json patients.xlsx --threshold 0.3 -o scored.xlsx
    """
    from glmkit.cli.scoring import score_file

    score_file(given)


@_command([_FILE], options.DESCRIBING, options.READING)
def describe(given: Given) -> None:
    """Make Table 1: counts, means or medians, and gaps.

    FILE is one file of any kind that fit reads, or - for stdin.

    Examples:
    glmkit describe births.csv --by low --columns age,race,smoke -o table1.docx
    """
    from glmkit.cli.describing import describe_file

    describe_file(given)


def _model(verb: str, given: Given) -> None:
    request = checked_request(verb, given)

    from glmkit.cli.modelling import carry_out

    carry_out(request)
