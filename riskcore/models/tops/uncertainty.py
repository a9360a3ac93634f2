"""Standard errors for the effects within a leaf."""

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.models.additive import fit_additive
from riskcore.models.basis import Basis
from riskcore.models.encoding import Encoding
from riskcore.models.sample import Sample
from riskcore.models.shrinkage import FREE
from riskcore.models.tops.model import Tree
from riskcore.models.tops.published import RIDGE, S, divide
from riskcore.stats.solver import Cholesky

_MOST_ROWS = 60_000


def effect_errors(
    tree: Tree,
    encoding: Encoding,
    positions: Floats,
    leaf_of: Ints,
    sample: Sample,
    references: dict[int, Floats],
) -> dict[int, Floats]:
    """For each leaf, the standard error of each slot's log odds ratio against its reference position.

    It is Laplace's approximation for the leaf's patients alone, under the root's penalty. That leaves
    out what a leaf borrows from the others, which widens it, and the choice of splits, which narrows it.
    """
    rows = sample.subsample(_MOST_ROWS, seed=0)
    part = sample.take(rows)
    evidence = part.evidence * len(sample) / len(part)
    if tree.nodes[0].learner == "additive":
        root = fit_additive(encoding, positions[rows], part)
        basis, design, penalty = root.basis, root.design, root.fit.penalty
    else:
        basis = Basis.fit(encoding, positions[rows], part, curves=False)
        design = basis.design(positions[rows])
        penalty = np.r_[np.full(design.width - 1, RIDGE), 1 / FREE]
        evidence *= np.mean(divide(part, seed=0) == S)
    errors = {}
    for leaf, reference in references.items():
        inside = leaf_of[rows] == leaf
        risk = tree.leaf_risk(leaf, encoding, positions[rows[inside]])
        information = design.take(inside).gram(evidence[inside] * risk * (1 - risk))
        covariance = Cholesky.of(information, penalty).solve(np.eye(design.width))
        errors[leaf] = basis.slot_errors(covariance, reference)
    return errors
