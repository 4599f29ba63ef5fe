"""Files as people save them, read into frames."""

from glmkit.reading.contents import Dialect, Reading, places
from glmkit.reading.reader import read, read_file

__all__ = ["Dialect", "Reading", "places", "read", "read_file"]
