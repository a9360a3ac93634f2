"""The optional boosted-tree learner: fitted by scikit-learn, kept as flat arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.models.encoding import Encoding, Number
from riskcore.models.sample import Sample
from riskcore.stats.links import to_risk

# Trees of several sizes err differently, so their average is better than the best of them.
_SHAPES = (
    {"max_leaf_nodes": 12, "l2_regularization": 5.0, "max_features": 0.25},
    {"max_leaf_nodes": 6, "l2_regularization": 5.0, "max_features": 0.25},
    {"max_leaf_nodes": 24, "l2_regularization": 20.0, "max_features": 0.15},
)


@dataclass(frozen=True)
class Booster:
    inputs: Floats  # slot scores that turn each predictor's position into what the trees test
    baseline: float
    roots: Ints
    feature: Ints
    threshold: Floats
    left: Ints  # taken at or below the threshold; 0 in a leaf
    right: Ints
    value: Floats

    def check(self, encoding: Encoding) -> None:
        encoding.check_slots(self.inputs)
        size = len(self.value)
        arrays = (self.feature, self.threshold, self.left, self.right, self.value)
        if self.roots.ndim != 1 or any(array.shape != (size,) for array in arrays):
            raise ValueError("a booster's arrays differ in length")
        inner = np.flatnonzero(self.left)
        children = np.stack([self.left[inner], self.right[inner]])
        if not (
            ((children > inner) & (children < size)).all()  # so that every walk ends
            and ((self.roots >= 0) & (self.roots < size)).all()
            and ((self.feature >= 0) & (self.feature < len(encoding.predictors))).all()
        ):
            raise ValueError("a booster points outside itself")

    def predict(self, encoding: Encoding, positions: Floats) -> Floats:
        inputs = _inputs(encoding, self.inputs, positions)
        score = np.empty(len(inputs))
        block = max(1, 250_000 // max(len(self.roots), 1))
        for start in range(0, len(inputs), block):
            score[start : start + block] = self._walk(inputs[start : start + block])
        return to_risk("logistic", self.baseline + score)

    def _walk(self, inputs: Floats) -> Floats:
        """Takes every patient down every tree at once."""
        at = np.tile(self.roots, len(inputs))
        moving = np.flatnonzero(self.left[at])
        while len(moving):
            node = at[moving]
            low = inputs[moving // len(self.roots), self.feature[node]] <= self.threshold[node]
            at[moving] = np.where(low, self.left[node], self.right[node])
            moving = moving[self.left[at[moving]] > 0]
        score: Floats = self.value[at].reshape(len(inputs), -1).sum(axis=1)
        return score


def fit_booster(
    encoding: Encoding, positions: Floats, sample: Sample, effects: Floats, train: Bools, seed: int
) -> Booster:
    """Fits boosted trees to the `train` rows, until the other rows stop gaining.

    A category's levels are put in the order of their `effects`, the slot scores of a regression.
    """
    from sklearn.ensemble import HistGradientBoostingClassifier  # slow, and scoring does without

    slot_scores = effects.copy()
    for index, predictor in enumerate(encoding.predictors):
        if isinstance(predictor, Number):
            slot_scores[encoding.span(index)] = np.r_[np.arange(len(predictor.knots)), -1]
    inputs = _inputs(encoding, slot_scores, positions)
    stop = ~train & (sample.weight > 0)
    train = train & (sample.weight > 0)
    fitted = HistGradientBoostingClassifier(
        **_SHAPES[seed % len(_SHAPES)],
        learning_rate=0.04,
        max_iter=600,
        max_bins=63,
        early_stopping=True,
        n_iter_no_change=30,
        random_state=seed,
    ).fit(
        inputs[train],
        sample.y[train],
        sample.weight[train],
        X_val=inputs[stop],
        y_val=sample.y[stop],
        sample_weight_val=sample.weight[stop],
    )
    return export(fitted, slot_scores)


def export(fitted: Any, inputs: Floats) -> Booster:
    """Copies scikit-learn's trees into a `Booster`. A test pins the private attributes it reads."""
    trees = [predictors[0].nodes for predictors in fitted._predictors]
    sizes = [len(tree) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    nodes = np.concatenate(trees)
    offset = np.repeat(roots, sizes)
    inner = nodes["is_leaf"] == 0
    return Booster(
        inputs=inputs,
        baseline=float(fitted._baseline_prediction.item()),
        roots=roots,
        feature=nodes["feature_idx"].astype(np.int64),
        threshold=nodes["num_threshold"].astype(float),
        left=(nodes["left"] + offset) * inner,
        right=(nodes["right"] + offset) * inner,
        value=nodes["value"].astype(float),
    )


def _inputs(encoding: Encoding, slot_scores: Floats, positions: Floats) -> Floats:
    columns = range(len(encoding.predictors))
    return np.column_stack([encoding.effect(index, slot_scores, positions) for index in columns])
