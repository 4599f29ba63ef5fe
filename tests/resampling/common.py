import numpy as np

import glmkit
from glmkit.resampling.resamples import Sampler

TERMS = ["a", "b", "c", "d", "f"]


def select(frame, response, verb=glmkit.stepwise, **options):
    return verb(frame, response, **{"candidates": TERMS} | options)


def resample(frame, number, seed=0):
    rows = np.random.default_rng([seed, number]).integers(len(frame), size=len(frame))
    return frame.iloc[np.sort(rows)]


def folds_of(selection, repeat, count=10, groups=None):
    return Sampler.of(selection.record.search_history.plan.scope.design, groups, 0).folds(
        count, repeat
    )
