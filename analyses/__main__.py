"""python -m analyses [STUDY...] [--out DIR] [--originals]"""

from importlib import import_module
from pathlib import Path

import click

from analyses import STUDIES
from glmkit import GlmkitError


@click.command(epilog=f"Studies: {', '.join(STUDIES)}.")
@click.argument("names", nargs=-1, type=click.Choice(STUDIES), metavar="[STUDY]...")
@click.option(
    "--out",
    default="out",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Each study writes its files to a folder of its own in this one.",
)
@click.option(
    "--originals",
    is_flag=True,
    help="Use the real data in place of simulated stand-ins. It is read from the folder that "
    "GLMKIT_DATA names, or else downloaded.",
)
def main(names: tuple[str, ...], out: Path, originals: bool) -> None:
    """Run the named studies, or all of them."""
    # Imported here, so that --help and a mistyped name are answered at once.
    import matplotlib

    from analyses.study import Study

    matplotlib.use("agg")
    for name in dict.fromkeys(names or STUDIES):
        try:
            Study(out / name, originals=originals).conduct(import_module(f"analyses.{name}").run)
        except (GlmkitError, OSError) as error:
            raise click.ClickException(f"The {name} study stopped. {error}") from error


if __name__ == "__main__":
    main()
