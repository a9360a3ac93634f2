"""Fitting the optional boosted trees: small steps on the log loss, until held-out patients stop gaining."""

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.models.encoding import Encoder, Encoding, Number
from riskcore.models.sample import Sample
from riskcore.models.tops.binned_tree import BinnedTree, grow_tree
from riskcore.models.tops.booster import Booster
from riskcore.stats.links import expit, logit, to_risk

_RATE = 0.06
_MOST_ROUNDS = 300
_PATIENCE = 20  # rounds with no gain
_SHARE_OF_COLUMNS = 0.25  # for one tree
_FEWEST_COLUMNS = 3
_SHARE_OF_ROWS = 0.35  # that choose one tree's splits
_ROWS_BY_ROOT = 30  # times the root of the rows, if that is fewer
_MOST_BINS = 32  # of a category
_LEVEL_RIDGE = 10.0


def fit_booster(
    encoding: Encoding, positions: Floats, sample: Sample, held_out: Bools, seed: int
) -> tuple[Booster, Floats]:
    """Gives the booster, and its risks for the rows `held_out`. Those only decide when it stops."""
    weight = sample.weight * ~held_out
    rate = float(np.average(sample.y, weights=weight))
    at_first = _derivatives(sample.y, weight, rate)
    by_predictor = zip(encoding.predictors, positions.T, strict=True)
    inputs = np.concatenate([_slot_bins(*each, *at_first) for each in by_predictor], dtype=float)
    bins = np.empty(positions.T.shape, dtype=np.uint8)
    for index, line in enumerate(bins):
        line[:] = np.ceil(encoding.effect(index, inputs, positions))
    width = max(round(_SHARE_OF_COLUMNS * len(bins)), _FEWEST_COLUMNS)
    rows = np.count_nonzero(weight)
    drawn = min(_SHARE_OF_ROWS * rows, _ROWS_BY_ROOT * rows**0.5)
    random = np.random.default_rng(seed)
    tested = np.flatnonzero(held_out)
    judge = sample.take(tested).logistic()
    baseline = float(logit(rate))
    score = np.full(len(sample), baseline)
    trees: list[BinnedTree] = []
    least, best = np.inf, 0
    while len(trees) < min(best + _PATIENCE, _MOST_ROUNDS):
        residual, curvature = _derivatives(sample.y, weight, expit(score))
        columns = random.permutation(len(bins))[:width]
        tree, leaf = grow_tree(bins, columns, residual, curvature, drawn, random)
        trees.append(tree)
        score += (_RATE * tree.value).take(leaf)
        if (loss := judge.loss(score[tested])) < least:
            least, best = loss, len(trees)
    # The rounds after the best one stay, since an average of boosters that stop there is too timid.
    return _joined(inputs, baseline, trees), to_risk("logistic", score[tested])


def _derivatives(y: Floats, weight: Floats, risk: Floats | float) -> tuple[Floats, Floats]:
    """Each row's residual and curvature."""
    return weight * (y - risk), weight * risk * (1 - risk)


def _slot_bins(predictor: Encoder, position: Floats, residual: Floats, curvature: Floats) -> Floats:
    """Each slot's bin. A missing number comes first, and levels go by their shrunken event rates."""
    ranks = np.arange(predictor.slots, dtype=float)
    if isinstance(predictor, Number):
        return np.roll(ranks, -1)
    slot = position.astype(np.int64)
    excess, size = (np.bincount(slot, x, predictor.slots) for x in (residual, curvature))
    order = np.argsort(excess / (size + _LEVEL_RIDGE), kind="stable")
    if predictor.slots > _MOST_BINS:
        share_below = (np.cumsum(size[order]) - size[order] / 2) / size.sum()
        ranks = np.minimum(np.floor(_MOST_BINS * share_below), _MOST_BINS - 1)
    return ranks[np.argsort(order)]


def _joined(inputs: Floats, baseline: float, trees: list[BinnedTree]) -> Booster:
    feature, cut, left, value = map(np.concatenate, zip(*trees, strict=True))
    sizes = [len(tree.value) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    left += np.repeat(roots, sizes)
    inner = left > np.arange(len(left))
    return Booster(
        inputs=inputs,
        baseline=baseline,
        roots=roots,
        feature=feature,
        threshold=np.where(inner, cut, 0).astype(float),
        left=left * inner,
        right=(left + 1) * inner,
        value=_RATE * value,
    )
