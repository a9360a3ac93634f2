"""Growing a tree as ToPs/R does: learners fitted on S, splits judged on V1, weights on V2."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.inputs.conditions import Condition
from riskcore.models.basis import Basis
from riskcore.models.candidates import Candidates
from riskcore.models.encoding import Encoding
from riskcore.models.sample import Sample
from riskcore.models.shrinkage import FREE
from riskcore.models.tops.kind import Loss
from riskcore.models.tops.model import Node, Tree
from riskcore.models.tops.path_weights import loss_of, path_weights
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Linear, Logistic
from riskcore.stats.links import Learner, to_risk
from riskcore.stats.solver import fit_ridge

S, V1, V2 = range(3)
RIDGE = 1.0  # just enough to give separated or collinear data one finite answer
FEWEST_IN_S = 30  # on each side of a split
FEWEST_IN_V1 = 5
_TWENTIETHS = np.array([S, V1, S, V2, S, S, S, V1, S, S, S, S, S, V2, S, V1, S, S, S, S])
_EXHAUSTIVE_UP_TO = 5e7  # candidates × patients × terms²
_SHORTLIST = 8


def divide(sample: Sample, seed: int) -> Ints:
    """Gives each row its set: 75% of the patients go to S, 15% to V1 and 10% to V2."""
    return _TWENTIETHS[sample.folds(len(_TWENTIETHS), seed)]


@dataclass(frozen=True)
class _Fitted:
    learner: Learner
    depth: int  # of the node whose patients it was fitted to
    coefficients: Floats
    risk: Floats  # of the patients in V1


class PublishedGrower:
    def __init__(
        self, encoding: Encoding, positions: Floats, sample: Sample, division: Ints, loss: Loss
    ) -> None:
        self._sample = sample
        self._division = division
        self._loss = loss
        training = division == S
        self.basis = Basis.fit(encoding, positions[training], sample.take(training), curves=False)
        self._design = self.basis.design(positions)
        self._v1 = np.flatnonzero(division == V1)
        self._v1_design, self._v1_sample = self._design.take(self._v1), sample.take(self._v1)
        self._penalty = np.r_[np.full(self._design.width - 1, RIDGE), 1 / FREE]
        self._candidates = Candidates(encoding, positions, sample.count, FEWEST_IN_S)
        self._nodes: list[Node] = []

    def grow(self, max_depth: int) -> Tree:
        everyone = np.ones(len(self._sample), dtype=bool)
        fitted = self._fit(everyone, 0, [])
        self._nodes = []
        self._add(None, True, everyone, [], [self._best(fitted, everyone)], fitted, max_depth)
        return Tree(tuple(self._nodes))

    def _add(
        self,
        condition: Condition | None,
        met: bool,
        inside: Bools,
        ancestors: list[int],
        chosen: list[_Fitted],
        available: list[_Fitted],
        max_depth: int,
    ) -> None:
        """Adds a node and, if a split lowers the loss on V1, the nodes below it.

        `chosen` holds the learner of each node on the path; `available`, all those fitted on it.
        """
        path = [*ancestors, len(self._nodes)]
        own = chosen[-1]
        parent = ancestors[-1] if ancestors else None
        slot_scores = self.basis.slot_scores(own.coefficients)
        self._nodes.append(Node(parent, condition, met, own.learner, path[own.depth], slot_scores))
        best = None
        least = self._judge(own.risk, inside) - 1e-10
        for candidate in self._worth_trying(inside, own) if len(path) <= max_depth else ():
            holds = self._candidates.holds(candidate)
            sides = (inside & ~holds, inside & holds)
            options = [available + self._fit(side, len(path), available) for side in sides]
            for pair in self._pairs(options, sides):
                loss = self._judge(np.where(holds[self._v1], pair[1].risk, pair[0].risk), inside)
                if loss < least:
                    best = (candidate, sides, options, pair)
                    least = loss - 1e-10
        if best is None:
            rows = inside & (self._division == V2)
            risks = np.column_stack([self._risk(predictor)[rows] for predictor in chosen])
            found = path_weights(risks, self._sample.y[rows], self._sample.weight[rows], self._loss)
            self._nodes[-1] = replace(self._nodes[-1], weights=tuple(found.tolist()))
            return
        candidate, sides, options, pair = best
        split = self._candidates.conditions[candidate]
        for side in (0, 1):
            below = [*chosen, pair[side]]
            self._add(split, bool(side), sides[side], path, below, options[side], max_depth)

    def _pairs(
        self, options: list[list[_Fitted]], sides: tuple[Bools, Bools]
    ) -> Iterator[tuple[_Fitted, ...]]:
        if self._loss == "auc":
            yield from product(*options)
        else:  # log loss adds up over the sides, so each can choose alone
            yield tuple(map(self._best, options, sides))

    def _best(self, predictors: list[_Fitted], inside: Bools) -> _Fitted:
        return min(predictors, key=lambda predictor: self._judge(predictor.risk, inside))

    def _judge(self, risk: Floats, inside: Bools) -> float:
        rows, sample = inside[self._v1], self._v1_sample
        return loss_of(self._loss, sample.y[rows], risk[rows], sample.weight[rows])

    def _risk(self, predictor: _Fitted) -> Floats:
        """Of every patient."""
        return to_risk(predictor.learner, self._design.times(predictor.coefficients))

    def _worth_trying(self, inside: Bools, own: _Fitted) -> list[int]:
        """Every split with sides large enough or, on a large input, the best by a score test."""
        rows = np.flatnonzero(inside)
        sample = self._sample
        known = sample.count * (sample.weight > 0)
        sizes = np.column_stack([known * (self._division == part) for part in (S, V1)])[rows]
        met = self._candidates.totals(sizes, rows)
        smaller = np.minimum(met, sizes.sum(axis=0) - met)
        large = np.flatnonzero((smaller >= (FEWEST_IN_S, FEWEST_IN_V1)).all(axis=1))
        if len(large) * len(rows) * self._design.width**2 <= _EXHAUSTIVE_UP_TO:
            return [*map(int, large)]
        rows = np.flatnonzero(inside & (self._division == S))
        dense = self._design.dense[rows]
        gradient = dense * (sample.weight * (sample.y - self._risk(own)))[rows, None]
        share = met[large, :1] / sizes[:, 0].sum()
        contrast = self._candidates.totals(gradient, rows)[large] - share * gradient.sum(axis=0)
        spread = Design.of(gradient).gram(np.ones(len(rows))) + RIDGE * np.eye(dense.shape[1])
        statistic = (contrast * np.linalg.solve(spread, contrast.T).T).sum(axis=1)
        order = large[np.argsort(-statistic / (share * (1 - share))[:, 0], kind="stable")]
        _, first = np.unique(self._candidates.column[order], return_index=True)
        return sorted(map(int, order[np.sort(first)][:_SHORTLIST]))

    def _fit(self, inside: Bools, depth: int, above: list[_Fitted]) -> list[_Fitted]:
        """Fits each learner, starting from its nearest fit among those `above`."""
        start = {each.learner: each.coefficients for each in above}.get
        rows = np.flatnonzero(inside & (self._division == S))
        sample = self._sample.take(rows)
        design = self._design.take(rows)
        fitted: dict[Learner, Floats] = {}
        linear, logistic = Linear(sample.y, sample.weight), Logistic(sample.y, sample.weight)
        fitted["linear"] = fit_ridge(design, linear, self._penalty, steps=1).coefficients
        fit = fit_ridge(design, logistic, self._penalty, start("logistic"), tolerance=1e-5)
        fitted["logistic"] = fit.coefficients
        if sample.horizon and sample.is_plain and sample.y.any() and (cox := sample.cox()):
            fit = fit_ridge(design, cox, self._penalty, start("cox"), tolerance=1e-5)
            fitted["cox"] = fit.coefficients
            fitted["cox"][-1] += cox.log_cumulative_hazard(fit.score, sample.horizon)
        return [
            _Fitted(learner, depth, found, to_risk(learner, self._v1_design.times(found)))
            for learner, found in fitted.items()
        ]
