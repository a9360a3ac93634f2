"""Growing the default tree: an additive root, and subgroups that correct it where they must."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.inputs.conditions import Condition
from riskcore.models.basis import TermKind
from riskcore.models.candidates import Candidates
from riskcore.models.tops.corrections import Corrections, Split, SplitSearch
from riskcore.models.tops.model import Node, Tree
from riskcore.models.tops.path_weights import path_weights
from riskcore.models.training_set import TrainingSet
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Logistic
from riskcore.stats.links import to_risk
from riskcore.stats.solver import Cholesky, Fit, fit_ridge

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
        positions = patients.positions[rows]
        self._candidates = Candidates(patients.encoding, positions, sample.count, _FEWEST_A_SIDE)
        self._corrections = Corrections.of(self.root, sample)
        self._fold = sample.folds(FOLDS, seed)

    def grow(self, max_depth: int, columns: Bools, margin: float, most_leaves: int) -> Growth:
        """Splits on `columns` while the log Bayes factor beats log(candidates) by `margin`."""
        parts = [_Part((0,), None, True, np.ones(len(self._sample), dtype=bool), {})]
        leaves = [0]
        design = self.root.design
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
            design = design.extend(self._corrections.columns(part.inside, holds, split.share))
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
        held_out = {stage: self.held_out(growth, stage) for stage in stages}
        for leaf in growth.leaves:
            part = growth.parts[leaf]
            risks = np.column_stack([held_out[growth.stage(s)][part.inside] for s in part.path])
            y, evidence = self._sample.y[part.inside], self._sample.evidence[part.inside]
            weights = path_weights(risks, y, evidence, pull=_PULL_TO_EQUAL_WEIGHTS)
            nodes[leaf] = replace(nodes[leaf], weights=tuple(weights.tolist()))
        return Tree(tuple(nodes), flexibility=flexibility)

    def _flexibility(self, fit: Fit) -> float:
        """The trace of the hat matrix for the corrections, and for each predictor beyond its straight terms."""
        freedom = 1 - fit.penalty * Cholesky.of(fit.information, fit.penalty).inverse_diagonal()
        basis = self.root.basis
        width = len(basis.terms)
        is_straight = ~np.isin(basis.kinds, (TermKind.RANK, TermKind.CURVE))
        beyond = np.bincount(basis.predictors[:-1], (freedom[:width] - is_straight)[:-1])
        return round(float(beyond.clip(0).sum() + freedom[width:].sum()), 2)

    def held_out(self, growth: Growth, stage: int = -1) -> Floats:
        """Each patient's risk after one Newton step away from their fold."""
        fit = growth.fits[stage]
        whole = growth.design
        design = Design(whole.rare, whole.dense[:, : len(fit.penalty) - whole.rare.shape[1]])
        likelihood = self._sample.logistic()
        residual = likelihood.residual(fit.score)
        curvature = likelihood.curvature(fit.score)
        folds = [np.flatnonzero(self._fold == fold) for fold in range(FOLDS)]
        designs = [design.take(rows) for rows in folds]
        grams = [part.gram(curvature[rows]) for part, rows in zip(designs, folds, strict=True)]
        information = np.sum(grams, axis=0)
        gradient = design.total(residual) - fit.penalty * fit.coefficients
        score = fit.score.copy()
        for rows, part, gram in zip(folds, designs, grams, strict=True):
            factor = Cholesky.of(information - gram, fit.penalty)
            score[rows] += part.times(factor.solve(gradient - part.total(residual[rows])))
        return to_risk("additive", score)

    def _refit(self, design: Design, before: Fit, split: Split) -> Fit:
        penalty = np.r_[before.penalty, 1 / split.variance]
        start = np.r_[before.coefficients, np.zeros(len(split.variance))]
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
        for _ in range(2):
            gradients = [-fit.penalty * now for fit, now in zip(growth.fits, found, strict=True)]
            for start in range(0, len(sample), _BLOCK_ROWS):
                rows = slice(start, start + _BLOCK_ROWS)
                likelihood = Logistic(sample.y[rows], evidence[rows])
                for stage, design in enumerate(self._designs(growth, positions[rows])):
                    residual = likelihood.residual(design.times(found[stage]))
                    gradients[stage] += design.total(residual)
            found = [now + f.solve(g) for now, f, g in zip(found, factors, gradients, strict=True)]
        return found

    def _designs(self, growth: Growth, positions: Floats) -> Iterator[Design]:
        """Yields other patients' design for the root, then their design after each split."""
        design = self.root.basis.design(positions)
        yield design
        inside = [np.ones(len(positions), dtype=bool)]
        values = design.times(self._corrections.directions) if growth.splits else design.dense
        corrections = replace(self._corrections, values=values)
        for part, split in growth.splits:
            holds = self._candidates.holds_at(split.candidate, positions)
            inside += [inside[part] & ~holds, inside[part] & holds]
            design = design.extend(corrections.columns(inside[part], holds, split.share))
            yield design

    def _node(self, growth: Growth, index: int, found: Floats) -> Node:
        part = growth.parts[index]
        width, count = self._corrections.directions.shape
        blocks = found[width:].reshape(-1, count)
        coefficients = found[:width] + self.root.from_times
        for split, side in part.sides.items():
            coefficients += side * self._corrections.directions @ blocks[split]
        parent = part.path[-2] if index else None
        slot_scores = self.root.basis.slot_scores(coefficients)
        return Node(parent, part.condition, part.met, "additive", index, slot_scores)
