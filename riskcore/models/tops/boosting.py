"""Fitting the optional boosted trees, with scikit-learn."""

from typing import Any

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.models.encoding import Encoding, Number
from riskcore.models.sample import Sample
from riskcore.models.tops.booster import Booster, booster_inputs

# Trees of several sizes err differently, so their average is better than the best of them.
_SHAPES = (
    {"max_leaf_nodes": 12, "l2_regularization": 5.0, "max_features": 0.25},
    {"max_leaf_nodes": 6, "l2_regularization": 5.0, "max_features": 0.25},
    {"max_leaf_nodes": 24, "l2_regularization": 20.0, "max_features": 0.15},
)


def fit_booster(
    encoding: Encoding, positions: Floats, sample: Sample, effects: Floats, train: Bools, seed: int
) -> Booster:
    """Fits boosted trees to the `train` rows, until the other rows stop gaining.

    A category's levels are put in the order of their `effects`, the slot scores of a regression.
    """
    from sklearn.ensemble import HistGradientBoostingClassifier  # slow, and few runs need it

    slot_scores = effects.copy()
    for index, predictor in enumerate(encoding.predictors):
        if isinstance(predictor, Number):
            slot_scores[encoding.span(index)] = np.r_[np.arange(len(predictor.knots)), -1]
    inputs = booster_inputs(encoding, slot_scores, positions)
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
