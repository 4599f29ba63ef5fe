"""Selectors, each in a file of its own."""

from glmkit.selectors.average import Average
from glmkit.selectors.best_subset import BestSubset
from glmkit.selectors.lasso import Lasso
from glmkit.selectors.stepwise import Stepwise

SELECTORS = {selector.verb: selector for selector in (Stepwise, BestSubset, Average, Lasso)}
