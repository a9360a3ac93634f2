"""Fitting ToPs: for each horizon, one readable tree or an average of several."""

from dataclasses import replace
from itertools import cycle

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.models.encoding import Encoding
from riskcore.models.sample import Sample
from riskcore.models.tops.boosting import fit_booster
from riskcore.models.tops.kind import ToPsOptions
from riskcore.models.tops.model import ToPsModel, Tree
from riskcore.models.tops.path_weights import path_weights
from riskcore.models.tops.published import PublishedGrower, S, divide
from riskcore.models.tops.refined import FOLDS, RefinedGrower
from riskcore.models.training_set import TrainingSet

_MARGIN = 1.0
# Averaging forgives a doubtful split, so the further trees split sooner, on half of the columns.
_LAXITY = 4.0
_LEAVES_OF_THE_FIRST = 8
_LEAVES_OF_THE_OTHERS = 4
_HALF_LAX_AT = 1000  # patients of the rarer class
_DOUBT = 3.5  # over the root of the rarer class: about the standard error of the blend
_FEWEST_TO_BOOST = 25  # patients with the event, and without it
_PULL_TO_EQUAL_BLEND = 3.0


def fit_tops(
    patients: TrainingSet,
    options: ToPsOptions,
    seed: int = 0,
) -> ToPsModel:
    """Fits the trees of each horizon."""
    samples = patients.samples
    grow = _refined if options.method == "refined" else _published
    trees = tuple(tuple(grow(patients, at, options, seed)) for at in range(len(samples)))
    tilts = tuple(sample.tilt for sample in samples if sample.outcome.sampling)
    return ToPsModel(patients.encoding, tuple(sample.horizon for sample in samples), trees, tilts)


def _refined(patients: TrainingSet, horizon: int, options: ToPsOptions, seed: int) -> list[Tree]:
    encoding, positions, sample = patients.encoding, patients.positions, patients.samples[horizon]
    grower = RefinedGrower(patients, horizon, seed)
    count = len(encoding.predictors)
    random = np.random.default_rng(seed)
    everything = np.ones(count, dtype=bool)
    first = grower.grow(options.max_depth, everything, _MARGIN, _LEAVES_OF_THE_FIRST)
    trees = [grower.tree(first)]
    margin = _MARGIN - _LAXITY * sample.maturity(_HALF_LAX_AT)
    for _ in range(1, options.n_trees):
        half = random.permutation(count) < (count + 1) // 2
        growth = grower.grow(options.max_depth, half, margin, _LEAVES_OF_THE_OTHERS)
        trees.append(grower.tree(growth) if growth.splits or first.splits else trees[0])
    if not (options.boosting and _can_boost(sample)):
        return trees
    fold = sample.folds(FOLDS, seed)
    held_out = [fold == each for each in range(min(len(trees), FOLDS))]
    # So large a cohort hardly flatters a regression that was fitted to it.
    is_large = grower.subsampled
    risk = (
        trees[0].node_risk(0, encoding, positions) if is_large else grower.held_out(first, [-1])[-1]
    )
    return _boost(encoding, positions, sample, trees, held_out, [risk] * len(held_out), seed)


def _published(patients: TrainingSet, horizon: int, options: ToPsOptions, seed: int) -> list[Tree]:
    encoding, positions, sample = patients.encoding, patients.positions, patients.samples[horizon]
    divisions = [divide(sample, seed + index) for index in range(options.n_trees)]
    growers = (PublishedGrower(encoding, positions, sample, d, options.loss) for d in divisions)
    trees = [grower.grow(options.max_depth) for grower in growers]
    if not (options.boosting and _can_boost(sample)):
        return trees
    risks = [tree.node_risk(0, encoding, positions) for tree in trees[:FOLDS]]
    held_out = [division != S for division in divisions[:FOLDS]]
    return _boost(encoding, positions, sample, trees, held_out, risks, seed)


def _can_boost(sample: Sample) -> bool:
    """Whether there are enough separate patients of each class to hold some out."""
    patient = np.arange(len(sample)) if sample.groups is None else sample.groups
    classes = (sample.y > 0, (sample.y == 0) & (sample.weight > 0))
    with_event, without = (np.unique(patient[rows]) for rows in classes)
    return min(len(with_event), len(np.setdiff1d(without, with_event))) >= _FEWEST_TO_BOOST


def _boost(
    encoding: Encoding,
    positions: Floats,
    sample: Sample,
    trees: list[Tree],
    held_out: list[Bools],
    risks: list[Floats],
    seed: int,
) -> list[Tree]:
    """Fits a booster without each of `held_out`, and deals them out to the trees.

    The held-out patients decide the boosters' weight, against their `risks` under the regression.
    """
    fits = (
        fit_booster(encoding, positions, sample, out, seed + i) for i, out in enumerate(held_out)
    )
    boosters, boosted_risks = zip(*fits, strict=True)
    rivals = [
        np.c_[risk[out], boosted]
        for risk, boosted, out in zip(risks, boosted_risks, held_out, strict=True)
    ]
    rows = np.concatenate([np.flatnonzero(out) for out in held_out])
    evidence = (sample.evidence / np.maximum(np.sum(held_out, axis=0), 1))[rows]
    blend = path_weights(np.vstack(rivals), sample.y[rows], evidence, pull=_PULL_TO_EQUAL_BLEND)
    weight = max(float(blend[1]) - _DOUBT / sample.rarer**0.5, 0.0)
    if not weight:
        return trees
    boosted = zip(trees, cycle(boosters))
    return [replace(tree, booster=booster, booster_weight=weight) for tree, booster in boosted]
