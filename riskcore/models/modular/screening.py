"""Which predictors of a wide table are worth searching for conditions."""

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.models.encoding import Encoder, Number
from riskcore.models.modular.teacher import Teacher
from riskcore.stats.survival import ratio

_BY_EFFECT = 20
_BY_EACH_CONTRAST = 6


def worth_searching(teacher: Teacher, rows: Ints, given_row: Ints) -> Ints:
    """The predictors with the largest effects in the additive model, and those that alone say most.

    The second kind are judged within the given modules' rows, once on the model's risks and once on
    the outcomes. They can stand in for several others, or act in a way that the model has missed.
    """
    encoding = teacher.encoding
    everyone = np.arange(len(encoding.predictors))
    if len(everyone) <= _BY_EFFECT + 2 * _BY_EACH_CONTRAST:
        return everyone
    positions = np.asfortranarray(teacher.positions[rows])
    sample = teacher.sample.take(rows)
    effects = [encoding.effect(i, teacher.slot_scores, positions).var() for i in everyone.tolist()]
    kept = _strongest(np.array(effects), _BY_EFFECT)
    for target, weight in ((teacher.risk[rows], sample.count), (sample.y, sample.weight)):
        totals = (np.bincount(given_row, x).astype(float) for x in (weight * target, weight))
        excess = weight * (target - ratio(*totals)[given_row])
        columns = zip(encoding.predictors, positions.T, strict=True)
        contrasts = np.array([_best_contrast(each, at, weight, excess) for each, at in columns])
        contrasts[kept] = -1
        kept = np.r_[kept, _strongest(contrasts, _BY_EACH_CONTRAST)]
    return np.sort(kept)


def _strongest(strengths: Floats, count: int) -> Ints:
    return np.argsort(-strengths.round(10), kind="stable")[:count]


def _best_contrast(predictor: Encoder, position: Floats, weight: Floats, excess: Floats) -> float:
    """The score statistic of a predictor's best level or cut-point, up to a constant."""
    slot = position.astype(np.int64)
    patients, total = (np.bincount(slot, x, predictor.slots) for x in (weight, excess))
    whole = patients.sum()
    if isinstance(predictor, Number):
        patients, total = (np.r_[x[:-1].cumsum(), x[-1]] for x in (patients, total))
    return float((total**2 / (patients * (1 - patients / whole) + 5)).max())
