"""What is known of Word and Excel files, apart from the libraries that write them."""

import io
import re
import zipfile

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_PROPERTIES = "docProps/core.xml"
_NO_PROPERTIES = (
    '<?xml version="1.0" encoding="UTF-8" standalone="yes"?><cp:coreProperties '
    'xmlns:cp="http://schemas.openxmlformats.org/package/2006/metadata/core-properties"/>'
)


def repeatable(package: io.BytesIO) -> bytes:
    """The file without its dates and authors, so that one table always gives the same bytes."""
    result = io.BytesIO()
    with zipfile.ZipFile(package) as source, zipfile.ZipFile(result, "w") as target:
        for name in source.namelist():
            content = _NO_PROPERTIES if name == _PROPERTIES else source.read(name)
            target.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return result.getvalue()


def sheet_text(text: str) -> str:
    """Excel reads _x0041_ as the letter A, unless the first underscore is itself written so."""
    return re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", text)
