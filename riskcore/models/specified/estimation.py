"""Maximum likelihood on one or more completed sets of patients, with what cannot be estimated set apart."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from riskcore.arrays import Bools, Floats, Ints
from riskcore.models.sample import Sample
from riskcore.stats.design import Design
from riskcore.stats.hazards import CoxScores
from riskcore.stats.information import Cholesky
from riskcore.stats.likelihoods import Logistic
from riskcore.stats.outcome import CompetingRisks, TimeToEvent
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.stats.solver import fit_ridge

_ALIASED = 1e-7  # the share of a column's spread that the earlier columns must leave unexplained
_STILL_MOVING = 0.01  # in a patient's score, by a further step once the likelihood stops rising
_UNBOUNDED = 1e4  # times the variance that a coefficient has where all are zero
# The prior deviation of a separated coefficient: for a flag, or two deviations of a number.
_HELD_BACK = 2.5

Designs = Callable[[], Iterator[Floats]]  # makes each imputation's design in turn, to spare memory
Aliases = dict[int, tuple[int, ...]]  # each column that is left out, with those that determine it


@dataclass(frozen=True)
class Target:
    """What is regressed, and how its rows were drawn."""

    event: Bools
    time: Floats | None  # cut at the horizon
    count: Floats
    share: Floats  # sampling weights
    groups: Ints | None  # only if a patient has several rows
    shift: float = 0.0  # of the intercept, to a known prevalence

    @classmethod
    def of(cls, sample: Sample, competing: bool = False) -> "Target":
        outcome, groups = sample.outcome, sample.groups
        if groups is not None and np.bincount(groups).max() == 1:
            groups = None
        if competing and isinstance(outcome, CompetingRisks):
            outcome = outcome.swapped
        if isinstance(outcome, TimeToEvent):
            cut = outcome.until(sample.horizon)
            return cls(cut.event, cut.time, sample.count, outcome.share, groups)
        if outcome.sampling and outcome.sampling.drawn:
            return cls(outcome.event, None, sample.count, np.ones(len(sample)), groups, sample.tilt)
        return cls(outcome.event, None, sample.count, outcome.share, groups)

    def take(self, rows: Bools) -> "Target":
        time = None if self.time is None else self.time[rows]
        groups = None if self.groups is None else self.groups[rows]
        event, count, share = self.event[rows], self.count[rows], self.share[rows]
        return Target(event, time, count, share, groups, self.shift)

    @cached_property
    def weight(self) -> Floats:
        return self.count * self.share

    @cached_property
    def likelihood(self) -> Logistic | CoxScores:
        if self.time is None:
            return Logistic(self.event.astype(float), self.weight)
        return CoxScores(self.event, self.time, self.weight)

    @property
    def weighted(self) -> bool:
        return bool(np.ptp(self.share) > 1e-12)

    @property
    def has_both(self) -> bool:
        """Whether there is an event, and someone to compare it with."""
        return bool(self.event.any() and (self.time is not None or not self.event.all()))

    @property
    def robust(self) -> bool:
        return self.weighted or self.groups is not None

    @cached_property
    def informative(self) -> Bools:
        """A Cox fit learns nothing from those who left before the first event."""
        if self.time is None or not self.event.any():
            return np.full(len(self.event), self.event.any())
        return self.time >= self.time[self.event].min()

    def patients(self, rows: Bools | None = None) -> int:
        chosen = slice(None) if rows is None else rows
        if self.groups is None:
            return round(self.count[chosen].sum())
        return len(np.unique(self.groups[chosen]))

    def spread(self, scores: Floats) -> Floats:
        """The variance of the sum of the rows' scores, where patients are independent."""
        if self.groups is None:
            return scores.T @ (scores / self.count[:, None])
        totals = np.zeros((self.groups.max() + 1, scores.shape[1]))
        np.add.at(totals, self.groups, scores)
        return totals.T @ totals


@dataclass(frozen=True)
class Fits:
    """One line an imputation. A column that is left out has a coefficient of zero."""

    intercepts: Floats  # of a Cox fit, what gives the scores a mean of zero
    coefficients: Floats
    covariances: Floats  # empty unless they were asked for
    aliases: Aliases
    separated: Bools

    @property
    def kept(self) -> Bools:
        return ~np.isin(np.arange(len(self.separated)), list(self.aliases))

    @property
    def estimable(self) -> Bools:
        return self.kept & ~self.separated


def fit_all(
    designs: Designs,
    target: Target,
    known: Aliases | None = None,
    errors: bool = False,
    unbounded: Sequence[int] = (),
) -> Fits:
    """Fits every design with the same columns. A separated coefficient has no maximum, so it is held back."""
    aliases = dict(known or {})
    for design in designs():
        aliases |= aliases_in(design[target.informative], list(aliases))
    width = design.shape[1]
    kept = ~np.isin(np.arange(width), list(aliases))
    held = np.isin(np.flatnonzero(kept), unbounded)
    while True:
        found: list[_Fit] = []
        for design in designs():
            found.append(_fit(design[:, kept], target, held, errors, found[-1] if found else None))
            if (found[-1].unbounded & ~held).any():
                break
        else:
            break
        held = held | found[-1].unbounded
    coefficients = np.zeros((len(found), width))
    coefficients[:, kept] = [fit.coefficients for fit in found]
    covariances = np.zeros((len(found) * errors, width, width))
    for covariance, fit in zip(covariances, found, strict=False):
        covariance[np.ix_(kept, kept)] = fit.covariance
    separated = np.zeros(width, dtype=bool)
    separated[kept] = held
    intercepts = np.array([fit.intercept for fit in found])
    return Fits(intercepts, coefficients, covariances, dict(sorted(aliases.items())), separated)


def standardised(design: Floats) -> tuple[Floats, Floats, Floats]:
    """Gives columns of mean 0 and deviation 1, and their means and deviations. A constant one becomes 0."""
    size = np.abs(design).max(axis=0, initial=1e-300)
    scaled = design / size
    mean = scaled.mean(axis=0)
    scaled -= mean
    spread = np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(scaled))
    varies = spread > 1e-11
    standard = scaled / np.where(varies, spread, np.inf)
    return standard, mean * size, np.where(varies, spread, 1) * size


def root_of(columns: Floats) -> Floats:
    """A small triangular matrix whose columns have the same mean squares and products."""
    return np.asarray(np.linalg.qr(columns / np.sqrt(len(columns)), mode="r"))


def aliases_in(design: Floats, skipped: Sequence[int] = ()) -> Aliases:
    """Finds the columns that are constant, or a sum of multiples of earlier ones."""
    candidates = [index for index in range(design.shape[1]) if index not in skipped]
    if not len(design) or not candidates:
        return dict.fromkeys(candidates, ())
    root = root_of(standardised(design)[0])
    basis = np.zeros((len(root), 0))
    kept: list[int] = []
    aliases = {}
    for index in candidates:
        rest = root[:, index]
        for _ in range(2):  # the second pass removes the first one's rounding error
            rest = rest - basis @ (basis.T @ rest)
        if (size := np.linalg.norm(rest)) > _ALIASED:
            basis = np.c_[basis, rest / size]
            kept.append(index)
        else:
            parts = np.linalg.lstsq(root[:, kept], root[:, index])[0]
            aliases[index] = tuple(np.array(kept, dtype=int)[np.abs(parts) > 1e-5].tolist())
    return aliases


def separated_where_known(columns: Floats, target: Target) -> Bools:
    """Which of one term's columns are separated before imputing. Imputed values would hide that."""
    known = np.asarray(~np.isnan(columns).any(axis=1))
    part = target.take(known)
    if known.all() or not part.has_both:
        return np.full(columns.shape[1], not known.all())
    return fit_all(lambda: iter([columns[known]]), part).separated


def nearly_constant(design: Floats, target: Target) -> Aliases:
    """Finds the columns in which few patients differ from the rest. A coefficient would tell their outcomes."""
    found: Aliases = {}
    for index, column in enumerate(design.T):
        known = ~np.isnan(column)
        differs = known & (column != np.median(column[known])) if known.any() else known
        if target.patients(differs) < FEWEST_PATIENTS:
            found[index] = ()
    return found


def aliases_where_known(design: Floats, skipped: Sequence[int]) -> Aliases:
    """Finds the aliases of a design with gaps. Imputing would blur them, and seem to tell the columns apart."""
    known = ~np.isnan(design)
    complete = known.all(axis=1)
    if complete.all() or complete.sum() <= design.shape[1] + 1:
        return {}
    aliases = {}
    for index, partners in aliases_in(design[complete], skipped).items():
        columns = [*partners, index]
        if len(partners) in aliases_in(design[known[:, columns].all(axis=1)][:, columns]):
            aliases[index] = partners
    return aliases


@dataclass(frozen=True)
class _Fit:
    intercept: float
    coefficients: Floats
    covariance: Floats
    unbounded: Bools


def _fit(columns: Floats, target: Target, held: Bools, errors: bool, near: _Fit | None) -> _Fit:
    """Takes columns with no aliases. `near` is a fit to start from."""
    width = columns.shape[1]
    is_logistic = target.time is None
    if not (width or is_logistic):
        return _Fit(0.0, np.zeros(0), np.zeros((0, 0)), held)
    scaled, mean, spread = standardised(columns)
    # The free columns are made orthogonal, so that age, age^2 and age^3 cost no digits.
    turn = np.eye(width + is_logistic)
    if len(free := np.flatnonzero(~held)):
        root = root_of(scaled[:, free])
        turn[np.ix_(free, free)] = solve_triangular(root, np.eye(len(free)))
    design = Design.of(np.c_[scaled, np.ones((len(scaled), int(is_logistic)))] @ turn)
    penalty = np.r_[_penalties(columns, scaled, held), [0.0] * is_logistic]
    likelihood = target.likelihood
    flat = np.r_[np.zeros(width), [_log_odds(target)] if is_logistic else []]
    start: Floats = flat
    if near:
        level = [near.intercept - target.shift + near.coefficients @ mean] if is_logistic else []
        start = np.linalg.solve(turn, np.r_[near.coefficients * spread, level]).astype(float)

    def inverse_at(score: Floats) -> Floats:
        factor = Cholesky.of(likelihood.information(design, score), penalty)
        return factor.inverse()

    try:
        fit = fit_ridge(design, likelihood, penalty, start, steps=100, tolerance=1e-9)
        inverse = inverse_at(fit.score)
    except np.linalg.LinAlgError:  # the scores ran so far apart that no information is left
        if held.all():
            raise
        return _Fit(0.0, np.zeros(width), np.zeros((width, width)), np.ones(width, dtype=bool))
    unbounded = np.zeros(width, dtype=bool)
    step = inverse @ (design.total(likelihood.residual(fit.score)) - penalty * fit.coefficients)
    if np.abs(design.times(step))[target.informative].max() > _STILL_MOVING:
        now = np.diag(turn @ inverse @ turn.T)[:width]
        at_first = np.diag(turn @ inverse_at(design.times(flat)) @ turn.T)[:width]
        unbounded = (now > _UNBOUNDED * at_first) & ~held
        unbounded = unbounded if unbounded.any() else ~held
    found = turn @ fit.coefficients
    coefficients = found[:width] / spread
    intercept = (found[-1] + target.shift if is_logistic else 0.0) - coefficients @ mean
    covariance = np.zeros((0, 0))
    if errors:
        if target.robust:
            inverse = inverse @ _spread_of_scores(design.dense, fit.score, target) @ inverse
        back = turn[:width] / spread[:, None]
        covariance = back @ inverse @ back.T
    return _Fit(float(intercept), coefficients, covariance, unbounded)


def _log_odds(target: Target) -> float:
    return float(np.log((target.weight @ target.event) / (target.weight @ ~target.event)))


def _penalties(columns: Floats, scaled: Floats, held: Bools) -> Floats:
    penalty = np.zeros(len(held))
    for index in np.flatnonzero(held):
        is_flag = len(np.unique(columns[:, index])) == 2
        penalty[index] = ((np.ptp(scaled[:, index]) if is_flag else 2) / _HELD_BACK) ** 2
    return penalty


def _spread_of_scores(design: Floats, score: Floats, target: Target) -> Floats:
    """The middle of the sandwich. A clustered logistic fit has statsmodels' correction for few patients."""
    likelihood = target.likelihood
    if isinstance(likelihood, CoxScores):
        return target.spread(likelihood.by_row(design, score))
    spread = target.spread(design * likelihood.residual(score)[:, None])
    if target.groups is None:
        return spread
    patients, (rows, width) = target.patients(), design.shape
    return spread * patients / max(patients - 1, 1) * (rows - 1) / max(rows - width, 1)
