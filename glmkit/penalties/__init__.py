"""Penalties, each in a file of its own."""

from glmkit.penalties.elastic_net import ElasticNet
from glmkit.penalties.firth import Firth
from glmkit.penalties.ridge import Ridge, TunedRidge
from glmkit.penalties.shrinkage import Shrinkage

PENALTIES = (Ridge, TunedRidge, Firth, Shrinkage, ElasticNet)
