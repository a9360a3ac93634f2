"""The ways in which a subgroup's model may differ from its parent's, and the evidence that it does.

A *correction* is a direction d among the root's coefficients. Its value for a patient with terms x
is x·d. There is one for the intercept, one for the whole fitted score, and up to 40 each for the
fitted effects of predictors with several terms and for single linear, flag or level terms. All but
the first are centred.

In a leaf, let v be a patient's values, m be 1 if they meet the condition and else 0, w their weight
and p their present risk. A split adds z·θ to their log odds. Summing over the leaf:

    r = w·(y − p)      c = w·p·(1 − p)      s = Σ c·m / Σ c      z = (m − s)·v      g = Σ r·z

The prior is θ ~ N(0, V), where V is diagonal and comes from a line of `_PRIORS`. With information H
about θ, Laplace's approximation to the log Bayes factor against θ = 0 is

    evidence = ½·gᵀ(H + V⁻¹)⁻¹g − ½·log det(I + V·H),      at the V that makes it largest.

*Screening* takes the two sides to be alike in v, so one matrix serves every candidate. *Judging*
uses the true sides, net of what the model's present terms x could explain. With A the present
fit's information plus its penalty:

    screening:  H = s·(1 − s)·Σ c·v·vᵀ
    judging:    H = Σ c·z·zᵀ − Bᵀ·A⁻¹·B,      B = Σ c·x·zᵀ

A candidate needs a weight of 10 in each class on each side. Of each predictor's best candidate, the
top 4 are judged if their screening evidence exceeds `needed` − 2. The best of them is *accepted* if
its evidence exceeds `needed`, which the grower sets to log(allowed candidates) + a margin.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from riskcore.arrays import Bools, Floats, Ints
from riskcore.models.additive import Additive
from riskcore.models.basis import TermKind
from riskcore.models.candidates import Candidates
from riskcore.models.sample import Sample
from riskcore.models.tops.corrected_design import CorrectedDesign
from riskcore.stats.design import Design
from riskcore.stats.information import Cholesky
from riskcore.stats.solver import Fit

_MOST_OF_A_KIND = 40
_FEWEST_OF_A_CLASS = 10  # patients with the event, and without it, on each side of a split
_SHORTLIST = 4
# Prior variances of a correction to: the overall level, the strength of the whole score, the
# strength of each predictor's effect, and each predictor's slope. The evidence picks one line.
_PRIORS = np.array(
    [
        [0.1, 0.05, 0.003, 0.001],
        [0.1, 0.05, 0.03, 0.005],
        [0.1, 0.05, 0.2, 0.03],
        [0.3, 0.05, 0.2, 0.5],
    ]
)


@dataclass(frozen=True)
class Split:
    candidate: int
    evidence: float  # log Bayes factor for the sides differing
    share: float  # of the node's information, on the side that meets the condition
    variance: Floats  # of each correction
    step: Floats  # Newton's, for the present coefficients and then the corrections


@dataclass(frozen=True)
class Corrections:
    """The corrections that a split may make, each a direction among the root's coefficients."""

    directions: Floats  # terms × corrections
    values: Floats  # patients × corrections
    variances: Floats  # priors × corrections

    @classmethod
    def of(cls, root: Additive, sample: Sample) -> "Corrections":
        kinds = root.basis.kinds
        predictors = root.basis.predictors
        beta = root.fit.coefficients
        is_effect = kinds != TermKind.INTERCEPT
        many = np.bincount(predictors[is_effect], minlength=1) > 1
        terms = np.flatnonzero(is_effect & many[predictors])
        place = (np.cumsum(many) - 1)[predictors[terms]]
        effects = sparse.csr_array((beta[terms], (place, terms)), (many.sum(), len(beta)))
        straight = np.isin(kinds, (TermKind.LINEAR, TermKind.FLAG, TermKind.LEVEL))
        slopes = sparse.eye_array(len(beta), format="csr")[straight]
        groups = [
            (~is_effect)[:, None] * 1.0,
            (is_effect * beta)[:, None],
            _strongest(effects, root.fit, 1),
            _strongest(slopes, root.fit, 0.1 + beta[straight] ** 2),
        ]
        directions = np.hstack(groups)
        # Centring leaves the level of a subgroup's risk to the first correction alone.
        information = root.fit.information
        directions[-1, 1:] -= information[-1] @ directions[:, 1:] / information[-1, -1]
        kind = np.repeat(np.arange(len(groups)), [group.shape[1] for group in groups])
        values = root.design.times(directions).astype(root.design.dense.dtype, copy=False)
        return cls(directions, values, _PRIORS[:, kind])


def _strongest(directions: sparse.csr_array, fit: Fit, worth: Floats | float) -> Floats:
    """Of these lines, as columns, those along which the score's variance times `worth` is greatest."""
    moved = directions @ fit.information
    spread = directions.multiply(moved).sum(axis=1) - moved[:, -1] ** 2 / fit.information[-1, -1]
    return directions[np.argsort(-spread * worth, kind="stable")[:_MOST_OF_A_KIND]].toarray().T


class SplitSearch:
    """Judges splits against one fitted model, from its gradient and curvature, without refitting."""

    def __init__(
        self,
        candidates: Candidates,
        corrections: Corrections,
        sample: Sample,
        design: CorrectedDesign,
        fit: Fit,
    ) -> None:
        self._candidates = candidates
        self._corrections = corrections
        self._design = design
        likelihood = sample.logistic()
        self._residual = likelihood.residual(fit.score)
        self._curvature = likelihood.curvature(fit.score)
        self._classes = likelihood.weight[:, None] * np.c_[sample.y, 1 - sample.y]
        self._factor = fit.factor
        self.closest: int | None = None  # the best candidate of the latest search, even if too weak

    def best(self, inside: Bools, allowed: Bools, needed: float) -> Split | None:
        """The best `allowed` split of the patients `inside` a leaf, if its evidence beats `needed`."""
        rows = np.flatnonzero(inside)
        rough, share = self._screen(rows)
        rough[~allowed] = -np.inf
        order = np.argsort(-rough.round(6), kind="stable")
        _, first = np.unique(self._candidates.column[order], return_index=True)
        shortlist = [c for c in order[np.sort(first)][:_SHORTLIST] if rough[c] > needed - 2]
        if not shortlist:
            self.closest = int(order[0]) if np.isfinite(rough[order[0]]) else None
            return None
        whole = self._moments(rows)
        splits = [self._judge(c, share[c], rows, whole) for c in shortlist]
        best = max(splits, key=lambda split: round(split.evidence, 6))
        self.closest = best.candidate
        return best if best.evidence > needed else None

    def _screen(self, rows: Ints) -> tuple[Floats, Floats]:
        """Every candidate's screening evidence, and its share s. Too small a side gives −∞."""
        values = self._corrections.values[rows]
        curvature = self._curvature[rows]
        pulls = values * self._residual[rows, None].astype(values.dtype)
        summed = np.hstack([self._classes[rows], curvature[:, None], pulls], dtype=values.dtype)
        met = self._candidates.totals(summed, rows)
        whole = summed.sum(axis=0, dtype=float)
        share = met[:, 2] / whole[2]
        contrast = met[:, 3:] - share[:, None] * whole[3:]
        gram = Design.of(values).gram(curvature)
        evidence = np.full(len(share), -np.inf)
        for scale in np.sqrt(self._corrections.variances):
            sizes, axes = np.linalg.eigh(gram * np.outer(scale, scale))
            precision = 1 + np.outer(share * (1 - share), sizes).clip(0)
            gain = ((contrast * scale) @ axes) ** 2 / precision - np.log(precision)
            evidence = np.maximum(evidence, gain.sum(axis=1) / 2)
        fewest = np.minimum(met[:, :2], whole[:2] - met[:, :2]).min(axis=1)
        return np.where(fewest >= _FEWEST_OF_A_CLASS, evidence, -np.inf), share

    def _moments(self, rows: Ints) -> Floats:
        """Over these patients, Σ c·x·vᵀ, and below it Σ c·v·vᵀ and Σ r·v."""
        design = self._design if len(rows) == len(self._residual) else self._design.take(rows)
        values = design.values
        weighted = values * self._curvature[rows, None].astype(values.dtype)
        pull = self._residual[rows].astype(values.dtype) @ values
        return np.vstack([design.total(weighted), values.T @ weighted, pull])

    def _judge(self, candidate: int, share: float, rows: Ints, whole: Floats) -> Split:
        """A candidate's split with its Laplace log Bayes factor, under the best of the priors.

        Changing sides only changes the sign of z, so the sums are taken over the smaller one.
        """
        met = self._candidates.holds(candidate)[rows]
        smaller, s = (met, share) if share < 0.5 else (~met, 1 - share)
        side, width = self._moments(rows[smaller]), self._design.width
        shared, gradient = side[:width] - s * whole[:width], side[-1] - s * whole[-1]
        information = (1 - 2 * s) * side[width:-1] + s**2 * whole[width:-1]
        explained = self._factor.solve(shared)
        information -= shared.T @ explained
        splits = []
        for variance in self._corrections.variances:
            factor = Cholesky.of(information, 1 / variance)
            cost = factor.log_determinant() + np.log(variance).sum()
            own = factor.solve(gradient)
            step = np.r_[-explained @ own, own if share < 0.5 else -own]
            splits.append(Split(int(candidate), (gradient @ own - cost) / 2, share, variance, step))
        return max(splits, key=lambda split: split.evidence)
