"""Run the manual's examples, and renew what it shows of them: python -m tools.printouts

A `text` block straight after a `python` block is that block's printout. The pictures are renewed
too, and the one of a Word table needs LibreOffice and Poppler's pdftoppm.
"""

import contextlib
import io
import re
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image, ImageOps

import glmkit

TOP = Path(__file__).parents[1]
DOCS = TOP / "docs"
PAGES = [TOP / "README.md", *sorted(DOCS.glob("*.md"))]
_BODY = r"(?:(?!```).*\n)*"
_EXAMPLE = re.compile(
    rf"^```python\n(?P<code>{_BODY})```\n(?P<shown>\n```text\n{_BODY}```\n)?", re.M
)


def renewed(page: Path) -> str:
    """The page with fresh printouts. Its examples run in order, in the current folder."""
    names: dict = {}

    def run(example: re.Match) -> str:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(compile(example["code"], page.name, "exec"), names)
        if not example["shown"]:
            return example[0]
        printed = "".join(f"{line.rstrip()}\n" for line in output.getvalue().splitlines())
        return f"```python\n{example['code']}```\n\n```text\n{printed}```\n"

    plt.switch_backend("agg")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", glmkit.GlmkitWarning)
        text = _EXAMPLE.sub(run, page.read_text("utf-8"))
    plt.close("all")
    return text


def photograph(document: Path) -> Image.Image:
    """A Word document's first page, cropped to its ink."""
    for command in (
        ["soffice", "--headless", "--convert-to", "pdf", document.name],
        ["pdftoppm", "-png", "-r", "170", "-singlefile", f"{document.stem}.pdf", document.stem],
    ):
        subprocess.run(command, check=True, capture_output=True, cwd=document.parent)
    sheet = Image.open(document.with_suffix(".png")).convert("L")
    return ImageOps.expand(sheet.crop(ImageOps.invert(sheet).getbbox()), 20, fill="white")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for page in PAGES:
            folder = Path(scratch, page.stem)
            folder.mkdir()
            with contextlib.chdir(folder):
                text = renewed(page)
            if text != page.read_text("utf-8"):
                page.write_text(text, encoding="utf-8", newline="\n")
                print(f"Renewed {page.name}. Check that its prose still agrees.")
        shutil.copy(Path(scratch, "walk-through-effect", "subgroups.png"), DOCS)
        photograph(Path(scratch, "README", "table.docx")).save(DOCS / "table.png", optimize=True)


if __name__ == "__main__":
    main()
