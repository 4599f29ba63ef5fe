"""Penalties, each in a file of its own."""

from glmkit.penalties.firth import Firth
from glmkit.penalties.ridge import Ridge
from glmkit.penalties.shrinkage import Shrinkage

PENALTIES = (Ridge, Firth, Shrinkage)
