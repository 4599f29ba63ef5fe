"""What Word and Excel files have in common."""

import io
import zipfile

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
