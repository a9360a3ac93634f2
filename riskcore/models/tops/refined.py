"""Growing the default tree: an additive root, and subgroups that correct it where they must."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.inputs.conditions import Condition
from riskcore.models.basis import TermKind
from riskcore.models.candidates import Candidates
from riskcore.models.encoding import of_rows
from riskcore.models.tops.corrected_design import CorrectedDesign
from riskcore.models.tops.corrections import Corrections, Split, SplitSearch
from riskcore.models.tops.model import Node, Tree
from riskcore.models.tops.path_weights import path_weights
from riskcore.models.training_set import TrainingSet
from riskcore.stats.design import Design
from riskcore.stats.information import Cholesky
from riskcore.stats.likelihoods import Logistic
from riskcore.stats.links import to_risk
from riskcore.stats.solver import Fit, fit_ridge

_BLOCK_ROWS = 30_000
FOLDS = 5
_FEWEST_A_SIDE = 20
_PULL_TO_EQUAL_WEIGHTS = 1.0


@dataclass(frozen=True)
class _Part:
    """A node while the tree grows."""

    path: tuple[int, ...]  # from the root to itself
    condition: Condition | None
    met: bool
    inside: Bools
    sides: dict[int, float]  # for each split above it, the multiple of that split's correction


@dataclass(frozen=True)
class Growth:
    parts: list[_Part]
    leaves: list[int]
    design: Design
    fits: list[Fit]  # the root's, then one after each split
    splits: list[tuple[int, Split]]  # each with the part that it divided
    closest: Condition | None = None  # with no split, the one that had the most evidence

    def stage(self, index: int) -> int:
        """Which of `fits` a node uses: the last for a leaf, else the one that made the node."""
        if index in self.leaves:
            return len(self.fits) - 1
        return max(self.parts[index].sides, default=-1) + 1


class RefinedGrower:
    """Grows trees as one regression of the root and all corrections, refitted after each split."""

    def __init__(self, patients: TrainingSet, horizon: int, seed: int) -> None:
        """A large cohort's tree grows on the root's rows. Its coefficients then learn from the others too."""
        self._everyone = (patients.positions, patients.samples[horizon])
        rows, self.root = patients.additive(horizon)
        self._sample = sample = patients.samples[horizon].take(rows)
        positions = of_rows(patients.positions, rows)
        self._candidates = Candidates(patients.encoding, positions, sample.count, _FEWEST_A_SIDE)
        self._corrections = Corrections.of(self.root, sample)
        self._fold = sample.folds(FOLDS, seed)

    def grow(self, max_depth: int, columns: Bools, margin: float, most_leaves: int) -> Growth:
        """Splits on `columns` while the log Bayes factor beats log(candidates) by `margin`."""
        parts = [_Part((0,), None, True, np.ones(len(self._sample), dtype=bool), {})]
        leaves = [0]
        design = CorrectedDesign.of_root(self.root.design, self._corrections.values)
        fits = [self.root.fit]
        splits: list[tuple[int, Split]] = []
        closest = None
        allowed = columns[self._candidates.column]
        needed = np.log(max(allowed.sum(), 1)) + margin
        growing = [0] if max_depth and allowed.any() else []
        while growing and len(leaves) < most_leaves:
            search = SplitSearch(
                self._candidates, self._corrections, self._sample, design, fits[-1]
            )
            best = {leaf: search.best(parts[leaf].inside, allowed, needed) for leaf in growing}
            found = {leaf: s for leaf, s in best.items() if s}
            if not found:
                if not splits and search.closest is not None:
                    closest = self._candidates[search.closest]
                break
            leaf = max(found, key=lambda leaf: found[leaf].evidence)
            split = found.pop(leaf)
            part = parts[leaf]
            holds = self._candidates.holds(split.candidate)
            condition = self._candidates[split.candidate]
            children = [len(parts), len(parts) + 1]
            for child, met in zip(children, (False, True), strict=True):
                sides = part.sides | {len(fits) - 1: met - split.share}
                inside = part.inside & (holds == met)
                parts.append(_Part((*part.path, child), condition, met, inside, sides))
            leaves = [other for other in leaves if other != leaf] + children
            growing = [*found, *(children if len(part.path) < max_depth else [])]
            design = design.split(part.inside, holds, split.share)
            fits.append(self._refit(design, fits[-1], split))
            splits.append((leaf, split))
        return Growth(parts, leaves, design, fits, splits, closest)

    @property
    def subsampled(self) -> bool:
        return len(self._everyone[1]) > len(self._sample)

    def tree(self, growth: Growth) -> Tree:
        found = [fit.coefficients for fit in growth.fits]
        if self.subsampled:
            found = self._on_everyone(growth, found)
        nodes = [self._node(growth, i, found[growth.stage(i)]) for i in range(len(growth.parts))]
        flexibility = self._flexibility(growth.fits[-1])
        if len(nodes) == 1:
            root = replace(nodes[0], weights=(1.0,))
            return Tree((root,), flexibility=flexibility, closest=growth.closest)
        stages = {growth.stage(index) for index in range(len(nodes))}
        held_out = self.held_out(growth, stages)
        for leaf in growth.leaves:
            part = growth.parts[leaf]
            risks = np.column_stack([held_out[growth.stage(s)][part.inside] for s in part.path])
            y, evidence = self._sample.y[part.inside], self._sample.evidence[part.inside]
            weights = path_weights(risks, y, evidence, pull=_PULL_TO_EQUAL_WEIGHTS)
            nodes[leaf] = replace(nodes[leaf], weights=tuple(weights.tolist()))
        return Tree(tuple(nodes), flexibility=flexibility)

    def _flexibility(self, fit: Fit) -> float:
        """The trace of the hat matrix for the corrections, and for each predictor beyond its straight terms."""
        freedom = 1 - fit.penalty * fit.factor.inverse_diagonal()
        basis = self.root.basis
        width = len(basis.terms)
        is_straight = ~np.isin(basis.kinds, (TermKind.RANK, TermKind.CURVE))
        beyond = np.bincount(basis.predictors[:-1], (freedom[:width] - is_straight)[:-1])
        return round(float(beyond.clip(0).sum() + freedom[width:].sum()), 2)

    def held_out(self, growth: Growth, stages: Collection[int]) -> dict[int, Floats]:
        """At each of these stages, each patient's risk after one Newton step away from their fold.

        A stage's terms are the first of the last stage's, whose curvature serves for all.
        """
        likelihood = self._sample.logistic()
        last = growth.fits[-1]
        curvature = likelihood.curvature(last.score)
        folds = [np.flatnonzero(self._fold == fold) for fold in range(FOLDS)]
        designs = [growth.design.take(rows) for rows in folds]
        grams = [part.gram(curvature[rows]) for part, rows in zip(designs, folds, strict=True)]
        information = sum(grams[1:], grams[0])
        fits = [growth.fits[stage] for stage in stages]
        scores = np.column_stack([fit.score for fit in fits])
        residuals = np.column_stack([likelihood.residual(fit.score) for fit in fits])
        whole = growth.design.total(residuals)
        for rows, part, gram in zip(folds, designs, grams, strict=True):
            factor = Cholesky.of(information - gram, last.penalty)
            pulls, steps = whole - part.total(residuals[rows]), np.zeros_like(whole)
            for fit, pull, step in zip(fits, pulls.T, steps.T, strict=True):
                width = len(fit.penalty)
                gradient = pull[:width] - fit.penalty * fit.coefficients
                step[:width] = factor.leading(width).solve(gradient)
            scores[rows] += part.times(steps)
        return dict(zip(stages, to_risk("additive", scores).T, strict=True))

    def _refit(self, design: Design, before: Fit, split: Split) -> Fit:
        penalty = np.r_[before.penalty, 1 / split.variance]
        start = np.r_[before.coefficients, np.zeros(len(split.variance))] + split.step
        return fit_ridge(design, self._sample.logistic(), penalty, start, tolerance=1.0)

    def _on_everyone(self, growth: Growth, found: list[Floats]) -> list[Floats]:
        """Updates each fit's coefficients by two Newton steps on all rows.

        The gradient is that of all patients, and the curvature is the subsample's, scaled up.
        """
        positions, sample = self._everyone
        evidence = sample.evidence
        scale = evidence.sum() / self._sample.evidence.sum()
        # The added term steadies a level so rare that the subsample misjudges its curvature.
        factors = [Cholesky.of(scale * fit.information, fit.penalty + scale) for fit in growth.fits]
        leaves = {
            leaf: np.flatnonzero(self._inside(growth, leaf, positions)) for leaf in growth.leaves
        }
        for _ in range(2):
            gradients = [-fit.penalty * now for fit, now in zip(growth.fits, found, strict=True)]
            for leaf, inside in leaves.items():
                part = growth.parts[leaf]
                own = np.column_stack([self._within(part, each) for each in found])
                totals = np.zeros_like(own)
                for rows in np.array_split(inside, len(inside) // _BLOCK_ROWS + 1):
                    design = self.root.basis.design(of_rows(positions, rows))
                    likelihood = Logistic(sample.y[rows, None], evidence[rows, None])
                    totals += design.total(likelihood.residual(design.times(own)))
                for stage, (gradient, total) in enumerate(zip(gradients, totals.T, strict=True)):
                    sides = [part.sides.get(split, 0.0) for split in range(stage)]
                    gradient += np.r_[total, np.kron(sides, total @ self._corrections.directions)]
            found = [now + f.solve(g) for now, f, g in zip(found, factors, gradients, strict=True)]
        return found

    def _inside(self, growth: Growth, index: int, positions: Floats) -> Bools:
        """Which of other patients belong to a node."""
        inside = np.ones(len(positions), dtype=bool)
        candidates = {parent: split.candidate for parent, split in growth.splits}
        for parent, child in pairwise(growth.parts[index].path):
            holds = self._candidates.holds_at(candidates[parent], positions)
            inside &= holds == growth.parts[child].met
        return inside

    def _within(self, part: _Part, found: Floats) -> Floats:
        """The root's coefficients, with the corrections that a fit makes for a node's patients."""
        width, count = self._corrections.directions.shape
        blocks = found[width:].reshape(-1, count)
        sides = [part.sides.get(split, 0.0) for split in range(len(blocks))]
        return found[:width] + self._corrections.directions @ (sides @ blocks)

    def _node(self, growth: Growth, index: int, found: Floats) -> Node:
        part = growth.parts[index]
        parent = part.path[-2] if index else None
        slot_scores = self.root.basis.slot_scores(self._within(part, found) + self.root.from_times)
        return Node(parent, part.condition, part.met, "additive", index, slot_scores)
