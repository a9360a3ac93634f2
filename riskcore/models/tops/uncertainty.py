"""Standard errors for the effects within a leaf."""

from dataclasses import replace

import numpy as np

from riskcore.arrays import Floats
from riskcore.models.basis import Basis
from riskcore.models.encoding import of_rows
from riskcore.models.shrinkage import FREE
from riskcore.models.tops.model import Tree
from riskcore.models.tops.published import RIDGE, S, divide
from riskcore.models.training_set import TrainingSet, most_rows
from riskcore.stats.information import Cholesky


def effect_errors(
    tree: Tree,
    patients: TrainingSet,
    horizon: int,
    positions: Floats,
    references: dict[int, Floats],
) -> dict[int, Floats]:
    """For each leaf, the standard error of each slot's log odds ratio against its reference position.

    It is Laplace's approximation for the leaf's patients alone, under the root's penalty. That leaves
    out what a leaf borrows from the others, which widens it, and the choice of splits, which narrows it.
    """
    encoding, sample = patients.encoding, patients.samples[horizon]
    rows = sample.subsample(most_rows(encoding), seed=0)
    leaf_of = tree.leaf_of(patients.frame.iloc[rows])
    part, positions = sample.take(rows), of_rows(positions, rows)
    evidence = part.evidence * len(sample) / len(part)
    if tree.nodes[0].learner == "additive":
        _, root = patients.additive(horizon)
        basis, penalty = root.basis, root.fit.penalty
    else:
        basis = Basis.fit(encoding, positions, part, curves=False)
        penalty = np.r_[np.full(len(basis.terms) - 1, RIDGE), 1 / FREE]
        evidence *= np.mean(divide(part, seed=0) == S)
    design = basis.design(positions)
    errors = {}
    for leaf, reference in references.items():
        inside = np.flatnonzero(leaf_of == leaf)
        risk = tree.leaf_risk(leaf, encoding, of_rows(positions, inside))
        own = replace(design.take(inside), in_double=True)
        information = own.gram(evidence[inside] * risk * (1 - risk))
        covariance = Cholesky.of(information, penalty).inverse()
        errors[leaf] = basis.slot_errors(covariance, reference)
    return errors
