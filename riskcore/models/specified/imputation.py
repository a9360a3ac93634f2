"""Multiple imputation by chained equations.

Every gap is filled with the value of a *donor*, another patient. That lets one chain serve numbers
and categories, and ln(x) never meets an x that nobody had.

A stored model's intervals are reproduced from these draws, so their order must not change.
"""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.inputs.values import as_levels, as_numbers
from riskcore.models.sample import Sample
from riskcore.models.specified.blueprint import Blueprint
from riskcore.models.specified.variables import column_of, gaps
from riskcore.preparation.formula import names_in
from riskcore.stats.design import Design
from riskcore.stats.information import Cholesky
from riskcore.stats.likelihoods import Cox, Logistic
from riskcore.stats.outcome import TimeToEvent
from riskcore.stats.solver import fit_ridge

_IMPUTATIONS = 20
_IMPUTATIONS_OF_MANY = 10
_MANY_ROWS = 10_000
_ROUNDS = 5
_DONORS = 5  # the nearest patients, of whom one is drawn
_FEWEST_DONORS = 20  # with one outcome; short of that, all patients are donors
_EVENTS_A_PERIOD = 100
_MOST_PERIODS = 5
_MOST_CLASSES = 30  # a category's rarer levels are drawn together
_MOST_PRODUCTS = 40  # for one interaction
_MOST_EXPECTED = 5.0  # events, for one patient; more would be an outlier
_HAZARD_RIDGE = 5.0
_RIDGE = 0.5  # on standardised columns: enough to keep collinear and separated ones finite


def imputations(
    blueprint: Blueprint, frame: pd.DataFrame, values: Floats, sample: Sample, seed: int
) -> list[Floats]:
    """Gives completed copies of `values`, or just `values` if nothing is missing."""
    lacking = np.isnan(values).any(axis=0)
    if not lacking.any():
        return [values]
    frame = frame[blueprint.names].reset_index(drop=True)
    missing = np.column_stack([gaps(frame[source.name], source) for source in blueprint.sources])
    missing &= ~missing.all(axis=0)  # such a column has no donor, and stays empty
    chain = _Chain.of(blueprint, frame, values, missing, sample, seed)
    if causes := _causes(sample):
        chain = chain.with_hazards(causes, chain.run(missing))
    count = _IMPUTATIONS if len(frame) <= _MANY_ROWS else _IMPUTATIONS_OF_MANY
    completed = []
    for _ in range(count):
        donors = chain.run(missing)
        filled = {n: frame[n].array.take(rows) for n, rows in zip(frame, donors.T, strict=True)}
        completed.append(blueprint.completed(values, pd.DataFrame(filled)))
    return completed


@dataclass(frozen=True)
class _Hazard:
    """A rough Cox model, by row."""

    baseline: Floats  # cumulative, at the end of the row's follow-up
    coefficients: list[Floats]  # of each column's features

    def expected(self, features: dict[int, Floats]) -> Floats:
        """The events that these columns' features lead one to expect in each row."""
        score = sum(self.coefficients[column] @ x for column, x in features.items())
        return np.minimum(self.baseline * np.exp(np.minimum(score, 50)), _MOST_EXPECTED)


@dataclass(frozen=True)
class _Chain:
    """What the imputation models know of each column. The last axis is the row."""

    features: list[Floats]  # as a predictor; zero in a gap, until a donor is drawn
    targets: list[Floats | Ints]  # a number on the scale of the terms, or a class
    outcome: Floats
    interactions: list[tuple[int, int]]
    stratum: Ints  # donors come from the same one
    patient: Ints
    random: np.random.Generator
    hazards: tuple["_Hazard", ...] = ()  # one for each kind of event

    @classmethod
    def of(
        cls,
        blueprint: Blueprint,
        frame: pd.DataFrame,
        values: Floats,
        missing: Bools,
        sample: Sample,
        seed: int,
    ) -> "_Chain":
        features, targets = [], []
        variables = list(zip(blueprint.variables, values.T, strict=True))
        for index, source in enumerate(blueprint.sources):
            own = [(v, found) for v, found in variables if names_in(v.formula) == (source.name,)]
            column, known = frame[source.name], ~missing[:, index]
            as_category = any(v.kind == "levels" and column_of(v.formula) for v, _ in own)
            target: Floats | Ints
            if source.levels is not None or as_category or column.nunique() <= 2:
                target = _classes(column)
                shapes = [target[:, None] == np.arange(1, target.max() + 1)]
            else:
                scales = [x for v, x in own if v.kind != "levels" and len(np.unique(x[known])) > 2]
                scales.sort(key=lambda x: -len(np.unique(x[known])))  # ln(x) before min(x, 5)
                shapes = [variable.pieces(found) for variable, found in own]
                target = _standard((scales or [as_numbers(column)])[0][:, None], known)[:, 0]
                shapes = shapes if scales else [target[:, None], *shapes]
            shaped = _standard(np.hstack(shapes).astype(float), known)
            features.append(np.ascontiguousarray(shaped.T * known))
            targets.append(target)
        pairs: set[tuple[int, int]] = set()
        for term in blueprint.terms:
            if len(term.variables) > 1:
                read = sorted(map(blueprint.names.index, blueprint.columns_read(term)))
                pairs.update(combinations(read, 2))
        outcome, random = _of_outcome(sample).T, np.random.default_rng(seed)
        patient = np.arange(len(sample)) if sample.groups is None else sample.groups
        return cls(features, targets, outcome, sorted(pairs), _strata(sample), patient, random)

    def with_hazards(self, causes: list[tuple[Cox, Floats]], donors: Ints) -> "_Chain":
        """Learns from a trial imputation how much hazard the other columns explain.

        A long survival says more about a patient who is otherwise at high risk. With the Nelson–Aalen
        hazard alone, which is the same for all, strong hazard ratios would be drawn toward 1.
        """
        filled = [x[:, rows] for x, rows in zip(self.features, donors.T, strict=True)]
        design = Design.of(np.vstack(filled).T)
        if not design.width:
            return self
        ends = np.cumsum([len(x) for x in self.features])[:-1]
        hazards = []
        for cox, time in causes:
            fit = fit_ridge(design, cox, np.full(design.width, _HAZARD_RIDGE), tolerance=0.01)
            parts = np.split(fit.coefficients, ends)
            hazards.append(_Hazard(_cumulative(cox, fit.score, time), parts))
        return replace(self, hazards=tuple(hazards))

    def run(self, missing: Bools) -> Ints:
        """Draws one imputation. It gives each cell's donor, who for a known cell is its own row."""
        donors = np.indices(missing.shape)[0]
        filled = [x.copy() for x in self.features]
        counts = missing.sum(axis=0)
        columns = [column for column in np.argsort(counts, kind="stable") if counts[column]]
        parted = {
            c: (np.flatnonzero(~missing[:, c]), np.flatnonzero(missing[:, c])) for c in columns
        }
        for _ in range(_ROUNDS if len(columns) > 1 else 1):
            for column, (rows, lacking) in parted.items():
                predictors = self._predictors(column, filled)
                known, wanted = (_take(predictors, each) for each in (rows, lacking))
                drawn = rows[self._draw(column, known, rows, wanted, lacking)]
                donors[lacking, column] = drawn
                filled[column][:, lacking] = filled[column].take(drawn, axis=1)
        return donors

    def _predictors(self, target: int, filled: list[Floats]) -> Floats:
        """What the outcomes and the other columns, as filled so far, say about the target."""
        parts = {index: x for index, x in enumerate(filled) if index != target}
        expected = [hazard.expected(parts) for hazard in self.hazards]
        # If the target's effect depends on a column, then so does what the outcome says about it.
        parts[target] = self.outcome
        rows = len(self.patient)
        products = [
            (parts[one][:, None] * parts[other]).reshape(-1, rows)[:_MOST_PRODUCTS]
            for one, other in self.interactions
        ]
        return np.vstack([*parts.values(), *products, *expected, np.ones(rows)]).T

    def _draw(self, column: int, known: Floats, rows: Ints, wanted: Floats, gaps: Ints) -> Ints:
        """For each of the rows `gaps`, draws a place among `rows`. `known` and `wanted` are their predictors.

        A Bayesian bootstrap of the patients carries the uncertainty of the model into the draws.
        """
        weight = self.random.exponential(size=self.patient.max() + 1)[self.patient[rows]]
        target: Any = self.targets[column][rows]
        if target.dtype.kind == "i":
            return self._classified(known, target, weight, wanted)
        penalty = np.full(known.shape[1], _RIDGE)
        best, drawn = (
            Cholesky.of((known.T * each) @ known, penalty).solve(known.T @ (each * target))
            for each in (np.ones(len(rows)), weight)
        )
        fitted, means = known @ best, wanted @ drawn
        donors = np.zeros(len(gaps), dtype=np.int64)
        # Donors with the same outcome keep a U-shaped effect, which no straight line would carry.
        for stratum in np.unique(self.stratum[gaps]):
            pool = np.flatnonzero(self.stratum[rows] == stratum)
            pool = pool if len(pool) >= _FEWEST_DONORS else np.arange(len(rows))
            takers = self.stratum[gaps] == stratum
            donors[takers] = pool[self._matched(fitted[pool], weight[pool], means[takers])]
        return donors

    def _matched(self, fitted: Floats, weight: Floats, means: Floats) -> Ints:
        """Predictive mean matching: draws one of the patients whose fitted values are nearest each mean."""
        order = np.argsort(fitted := fitted.round(9), kind="stable")
        ranked = fitted[order]
        reach = min(_DONORS, len(ranked))
        first = (np.searchsorted(ranked, means) - reach).clip(0, max(len(ranked) - 2 * reach, 0))
        near = ranked[first[:, None] + np.arange(min(2 * reach, len(ranked)))]
        by_distance = np.abs(near - means[:, None]).argsort(axis=1)
        nearest = np.take_along_axis(near, by_distance[:, :reach], axis=1)
        # Patients who are alike tie. Each gap draws among all of them, not among the same few.
        low = np.searchsorted(ranked, nearest.min(axis=1))
        high = np.searchsorted(ranked, nearest.max(axis=1), "right")
        totals = np.r_[0, np.cumsum(weight[order])]
        drawn = np.searchsorted(totals, self.random.uniform(totals[low], totals[high]), "right") - 1
        return order[drawn.clip(low, high - 1)]

    def _classified(self, known: Floats, target: Ints, weight: Floats, wanted: Floats) -> Ints:
        """Draws a class from a multinomial model, and then one of its patients.

        The model is a logistic regression of each class against the commonest.
        """
        penalty = np.r_[np.full(known.shape[1] - 1, _RIDGE), 1e-6]
        sizes = np.bincount(target)
        classes = np.flatnonzero(sizes)
        scores = self.random.gumbel(size=(len(classes), len(wanted)))
        for score, each in zip(scores[1:], classes[1:], strict=True):
            pair = np.flatnonzero((target == each) | (target == classes[0]))
            likelihood = Logistic((target[pair] == each).astype(float), weight[pair])
            fit = fit_ridge(Design.of(_take(known, pair)), likelihood, penalty, tolerance=0.1)
            score += wanted @ fit.coefficients
        drawn = classes[scores.argmax(axis=0)]
        order = np.argsort(target.astype(np.uint8), kind="stable")
        high = np.cumsum(sizes)[drawn]
        return order[self.random.integers(high - sizes[drawn], high)]


def _take(columns: Floats, rows: Ints) -> Floats:
    """Keeps each column together in memory, which makes weighting a narrow design far quicker."""
    return columns.T.take(rows, axis=1).T


def _classes(column: pd.Series) -> Ints:
    """Numbers the levels from the commonest."""
    codes, levels = as_levels(column)
    sizes = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.r_[np.minimum(rank, _MOST_CLASSES - 1), 0][codes].astype(np.int64)


def _standard(columns: Floats, known: Bools) -> Floats:
    columns = np.nan_to_num(columns)
    columns = columns / np.abs(columns).max(axis=0, initial=1e-300)
    spread = columns[known].std(axis=0)
    return (columns - columns[known].mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)


def _strata(sample: Sample) -> Ints:
    """0 with no event. With follow-up, events are parted into early and late ones, if there are enough."""
    stratum = sample.y.astype(np.int64)
    if isinstance(sample.outcome, TimeToEvent):
        times = sample.outcome.time[stratum > 0]
        count = min(max(len(times) // _EVENTS_A_PERIOD, 1), _MOST_PERIODS)
        cuts = np.quantile(times, np.arange(1, count) / count)
        stratum[stratum > 0] += np.searchsorted(cuts, times)
    return stratum


def _causes(sample: Sample) -> list[tuple[Cox, Floats]]:
    """For each kind of event that occurs, its likelihood and the follow-up times. None for a yes/no outcome."""
    if not isinstance(sample.outcome, TimeToEvent):
        return []
    cut = sample.outcome.until(sample.horizon)
    events = (event for event in (cut.event, cut.prevented) if event.any())
    return [(Cox(event, cut.time, sample.count * cut.share), cut.time) for event in events]


def _cumulative(cox: Cox, score: Floats, time: Floats) -> Floats:
    hazard = np.r_[0, np.cumsum(np.exp(cox.log_hazard_steps(score)))]
    return hazard[np.searchsorted(cox.times, time, "right")]


def _of_outcome(sample: Sample) -> Floats:
    """Each kind of event with its Nelson–Aalen hazard, and any sampling weight."""
    outcome = sample.outcome
    columns = []
    for cox, time in _causes(sample):
        columns += [cox.event.astype(float), _cumulative(cox, np.zeros(len(time)), time)]
    columns = columns or [sample.y]
    if outcome.sampling and outcome.sampling.drawn is None:
        columns.append(np.log(outcome.share))
    return _standard(np.column_stack(columns), np.ones(len(sample), dtype=bool))
