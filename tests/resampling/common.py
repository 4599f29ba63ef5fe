import numpy as np

import glmkit
from glmkit.resampling.validating import sampler_of

TERMS = ["a", "b", "c", "d", "f"]


def select(frame, response, verb=glmkit.stepwise, **options):
    return verb(frame, response, **{"candidates": TERMS} | options)


def resample(frame, number, seed=0):
    rows = np.random.default_rng([seed, number]).integers(len(frame), size=len(frame))
    return frame.iloc[np.sort(rows)]


def folds_of(selection, repeat, count=10, groups=None):
    sampler = sampler_of(selection.record.design, groups, 0)
    return np.argmax([sampler.fold(number, count, repeat) for number in range(count)], axis=0)
