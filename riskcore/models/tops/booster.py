"""The optional boosted trees, as flat arrays."""

from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.models.encoding import Encoding
from riskcore.stats.links import to_risk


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
        walks_end = ((children > inner) & (children < size)).all()
        has_roots = ((self.roots >= 0) & (self.roots < size)).all()
        has_features = ((self.feature >= 0) & (self.feature < len(encoding.predictors))).all()
        if not (walks_end and has_roots and has_features):
            raise ValueError("a booster points outside itself")

    def predict(self, encoding: Encoding, positions: Floats) -> Floats:
        columns = range(len(encoding.predictors))
        inputs = np.column_stack([encoding.effect(i, self.inputs, positions) for i in columns])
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
        return self.value[at].reshape(len(inputs), -1).sum(axis=1)
