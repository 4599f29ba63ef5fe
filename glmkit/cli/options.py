"""Options in groups. A command receives a dictionary of those that were given."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from glmkit.cli.paths import TABLE_SUFFIXES

Given = dict[str, Any]


class Group:
    def __init__(self, title: str, *options: click.Option) -> None:
        self.title, self.options = title, options

    def plus(self, *options: click.Option) -> "Group":
        return Group(self.title, *self.options, *options)

    def among(self, given: Given) -> Given:
        """The given options that are in this group."""
        names = {option.name for option in self.options}
        return {name: value for name, value in given.items() if name in names}


class Command(click.Command):
    """Shows its options under headings, and passes on only those that were given."""

    def __init__(
        self, function: Callable[..., None], arguments: list[click.Argument], groups: list[Group]
    ) -> None:
        text, _, examples = (function.__doc__ or "").partition("Examples:")
        options = [option for group in groups for option in group.options]
        name = function.__name__.replace("_", "-")
        super().__init__(name, callback=function, params=[*arguments, *options], help=text)
        self.groups, self.examples = groups, examples.strip().splitlines()

    def invoke(self, ctx: click.Context) -> None:
        given = {name: value for name, value in ctx.params.items() if value not in (None, ())}
        assert self.callback is not None
        self.callback(given)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            for line in self.examples:
                formatter.write(f"  {line.strip()}\n")
        for group in self.groups:
            with formatter.section(group.title):
                formatter.write_dl([r for o in group.options if (r := o.get_help_record(ctx))])


class _Plain(click.Option):
    def get_help_extra(self, ctx: click.Context) -> Any:
        """No ranges such as [x>=1] after the help."""
        return {}


def one(names: str, metavar: str, text: str, kind: Any = str) -> click.Option:
    return _Plain(names.split(), metavar=metavar, help=text, type=kind)


def many(names: str, metavar: str, text: str) -> click.Option:
    return click.Option(names.split(), metavar=metavar, help=text, multiple=True)


def flag(names: str, text: str) -> click.Option:
    return click.Option(names.split(), is_flag=True, default=None, help=text)


def choice(names: str, choices: str, text: str) -> click.Option:
    kind = click.Choice(choices.split(), case_sensitive=False)
    return one(names, "NAME", text, kind)


def number_or_word(typed: str) -> float | str:
    with suppress(ValueError):
        return float(typed)
    return typed.strip().lower()


_COUNT, _SEVERAL, _SEED = click.IntRange(1), click.IntRange(2), click.IntRange(0, 2**32 - 1)
_POSITIVE = click.FloatRange(min=0, min_open=True)
_CHANCE = click.FloatRange(0, 1)
# These complete click's message that a value "is not a valid" one.
_COUNT.name, _POSITIVE.name, _CHANCE.name = "whole number", "plain number", "share, such as 0.95"
_FAMILIES = (
    "gaussian, binomial, poisson, gamma, negative-binomial, quasi-poisson, quasi-binomial, "
    "tweedie, 'tweedie(1.5)', ordinal, multinomial or one-vs-rest. "
    "By default it is inferred from the response."
)
_GAPS = "For missing predictors: drop, impute, indicator, or auto (the default of a search)."
_THRESHOLD = one(
    "--threshold", "P", "The probability that counts as the event (default 0.5).", _CHANCE
)

_NO_INTERCEPT = flag("--no-intercept", "Fit no intercept.")
_CRITERIA = "aic (default), aicc, bic, ebic, qaic, qaicc"

_SCOPE = Group(
    "Search (TERMS are parted by commas, or the option is repeated)",
    many("--candidates", "TERMS", "The terms to try. By default, every usable column."),
    many("--exclude", "TERMS", "Never try these."),
    many("--keep", "TERMS", "Always include these."),
    flag("--progress/--no-progress", "By default, long work shows a bar in a terminal."),
)
STEPS = _SCOPE.plus(
    _NO_INTERCEPT,
    one("--criterion", "NAME", f"{_CRITERIA}, p-values or a penalty k."),
    one("--enter", "P", "With p-values, add a term below this (default 0.05).", float),
    one("--remove", "P", "With p-values, drop a term above this (default 0.10).", float),
    choice("--direction", "both forward backward", "both (default), forward or backward."),
    many("--start", "TERMS", "null (default), full, or the first model's terms."),
)
_RANKING = _SCOPE.plus(
    _NO_INTERCEPT,
    one("--criterion", "NAME", f"{_CRITERIA} or a penalty k."),
    one("--time-limit", "SECONDS", "Then give the best so far, as unproven.", _POSITIVE),
)
SUBSETS = _RANKING.plus(one("--top", "N", "How many models to list (default 5).", _COUNT))
AVERAGING = _RANKING.plus(
    one("--within", "DISTANCE", "Average only the models this near to the best.", _POSITIVE),
    one("--top", "N", "The most models to average (default 5000).", _COUNT),
)
PATH = _SCOPE.plus(
    one(
        "--strength", "NUMBER", "cv (default), 1se, or a number on glmnet's scale.", number_or_word
    ),
    one("--l1-ratio", "SHARE", "The lasso's share of the penalty (default 1).", float),
    one("--folds", "N", "For cross-validation (default 10).", _SEVERAL),
)
ROLES = Group(
    "Model",
    one("--family", "NAME", _FAMILIES),
    one("--link", "NAME", "logit, probit, cloglog, log, identity, inverse or sqrt."),
    one("--event", "LABEL", "The outcome whose probability is modelled."),
    one("--weights", "COLUMN", "Weights."),
    one("--weight-type", "NAME", "What they mean: precision, frequency or sampling."),
    one("--cluster", "COLUMN", "Clusters, which the search and every error then respect."),
    choice("--gaps", "auto drop impute indicator", _GAPS),
    one("--copies", "N", "With --gaps impute, so many copies (default 20).", _SEVERAL),
    one("--trials", "COLUMN", "The number of trials behind each binomial response."),
    one("--offset", "COLUMN", "Added to the linear predictor."),
    one("--exposure", "COLUMN", "The time or population behind each count."),
)
FITTING = Group(
    "Fit",
    _NO_INTERCEPT,
    one(
        "--ridge", "STRENGTH", "Shrink standardised coefficients: a number, or cv.", number_or_word
    ),
    flag("--firth", "Firth's bias reduction: finite estimates under separation."),
)
TESTING = Group(
    "Testing",
    one("--test", "FILE", "Evaluate the model on this file."),
    one("--holdout", "SHARE", "Or on random rows left out of the fit: 0.3, or 50.", _POSITIVE),
    one("--stratify", "COLUMN", "Keep this column's shares in the held-out rows."),
    one("--seed", "N", "For random rows, folds and --gaps impute (default 0).", _SEED),
    _THRESHOLD,
    flag("--check", "Look for influential rows, collinearity and other trouble."),
    one("--validate", "N", "Repeat the fit, and any search, on N resamples.", _SEVERAL),
    one("--groups", "COLUMN", "Resample whole clusters."),
    one("--jobs", "N", "Processes for the resamples. By default, one a core.", _COUNT),
)
OUTPUT = Group(
    "Output",
    many("-o --output", "FILE", f"Save the table for a paper: {' '.join(TABLE_SUFFIXES)}."),
    one("--report", "FILE.html", "Write a self-contained report."),
    one("--save", "FILE.json", "Save the model, for glmkit predict."),
    flag("--json", "Print one JSON object in place of the text."),
    flag("--summary", "Print the table for a paper too."),
)
TABLE = Group(
    "The table for a paper",
    one("--level", "P", "The intervals' confidence level (default 0.95).", _CHANCE),
    choice(
        "--interval",
        "selective profile wald",
        "selective (the default after a search), profile or wald.",
    ),
    choice("--errors", "HC0 HC1 HC2 HC3 model", "Robust errors (HC0 to HC3), or the model's own."),
    flag("--exponentiate/--no-exponentiate", "By default, ratios where the link gives them."),
    many("--label", "NAME=TEXT", "Show a column or a level by another name."),
    one("--digits", "N", "Decimal places (default 2).", click.IntRange(0, 15)),
    flag("--crude", "Put crude estimates beside the adjusted ones."),
    flag("--counts", "Show the events and rows at each level."),
    flag("--hide-intercept", "Leave the intercept's row out of the table."),
)
READING = Group(
    "Reading (all found from the file unless given)",
    one("--encoding", "NAME", "Such as utf-8, cp1252 or cp932."),
    one("--sep", "SIGN", "What parts the cells: a sign, tab or space."),
    one("--decimal", "SIGN", "The decimal mark: . or ,"),
    one("--sheet", "NAME", "A workbook's sheet, or its number from 1."),
    one("--header", "ROW", "The row that holds the names, from 1.", _COUNT),
    many("--names", "NAMES", "Names for a file with no header."),
    many("--skip", "ROWS", "Rows to leave out, such as 2,15. Not a count."),
    many("--missing", "TEXTS", "More cells that mean missing, such as -999."),
    many("--literal", "TEXTS", "Usual markers of missing values that are labels here: NA, ?."),
    many("--text", "COLUMNS", "Columns to read as text, whatever they hold."),
)
SPREAD = READING.plus(one("--scheduler", "ADDRESS", "Do the work on this Dask cluster."))
DESCRIBING = Group(
    "The table",
    one("--by", "COLUMN", "Show its groups side by side, with standardised differences."),
    many("--columns", "COLUMNS", "The columns to show. By default, all but identifiers."),
    many("-o --output", "FILE", f"Save the table: {' '.join(TABLE_SUFFIXES)}."),
)
SCORING = Group(
    "Scoring",
    one("-o --output", "FILE", "A text, .xlsx or .parquet file. By default, stdout."),
    _THRESHOLD,
    choice("--scale", "response link", "response (default), or link for the linear predictor."),
    choice("--unseen", "nan raise", "For a new level: nan (default), or raise an error."),
)
