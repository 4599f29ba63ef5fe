"""Files as people save them, read into frames."""

from glmkit.reading.dialect import Dialect
from glmkit.reading.reader import read, read_file
from glmkit.reading.table import Reading, places

__all__ = ["Dialect", "Reading", "places", "read", "read_file"]
