"""Penalties, each in a file of its own."""

from glmkit.penalties.firth import Firth
from glmkit.penalties.ridge import Ridge

PENALTIES = (Ridge, Firth)
