"""Files as people save them, read into frames."""

from glmkit.reading.dialect import Dialect
from glmkit.reading.reader import Reading, read, read_file

__all__ = ["Dialect", "Reading", "read", "read_file"]
