"""Files as people save them, read into frames."""

from glmkit.reading.dialect import Dialect
from glmkit.reading.reader import read, read_file
from glmkit.reading.table import Reading

__all__ = ["Dialect", "Reading", "read", "read_file"]
