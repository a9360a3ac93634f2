"""Multiple imputation by chained equations, with scikit-learn's `IterativeImputer`.

Every gap is filled with the value of a *donor*, another patient. So the imputer's cells hold donors'
rows, not values. That lets one chain serve numbers and categories, and ln(x) never meets an x that
nobody had.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.special import expit

from riskcore.arrays import Bools, Floats, Ints
from riskcore.inputs.values import as_levels, as_numbers
from riskcore.models.sample import Sample
from riskcore.models.specified.blueprint import Blueprint
from riskcore.models.specified.variables import column_of, gaps
from riskcore.preparation.formula import names_in
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Cox, Logistic
from riskcore.stats.outcome import CompetingRisks, TimeToEvent
from riskcore.stats.solver import Cholesky, fit_ridge

_IMPUTATIONS = 20
_IMPUTATIONS_OF_MANY = 10
_MANY_ROWS = 10_000
_ROUNDS = 5
_DONORS = 5  # the nearest patients, of whom one is drawn
_MOST_CLASSES = 30  # a category's rarer levels are drawn together
_MOST_PRODUCTS = 40  # for one interaction
_RIDGE = 0.1  # on standardised columns: enough to keep collinear and separated ones finite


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
    count = _IMPUTATIONS if len(frame) <= _MANY_ROWS else _IMPUTATIONS_OF_MANY
    completed = []
    for donors in _donors(chain, missing, count):
        filled = {
            name: frame[name].array.take(rows) for name, rows in zip(frame, donors.T, strict=True)
        }
        completed.append(blueprint.completed(values, pd.DataFrame(filled)))
    return completed


def _donors(chain: "_Chain", missing: Bools, count: int) -> Iterator[Ints]:
    import sklearn
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    rows, columns = missing.shape
    # A cell is column × rows + row. The last column is never missing, and tells whose line it is.
    cells = np.arange((columns + 1) * rows, dtype=float).reshape(columns + 1, rows).T
    cells[:, :-1][missing] = np.nan
    imputer = IterativeImputer(
        _Step(chain),
        max_iter=_ROUNDS if missing.any(axis=0).sum() > 1 else 1,
        tol=0,
        initial_strategy="constant",
        fill_value=-1,
        skip_complete=True,
    )
    for _ in range(count):
        with warnings.catch_warnings(), sklearn.config_context(skip_parameter_validation=True):
            warnings.simplefilter("ignore", ConvergenceWarning)  # draws are not meant to settle
            drawn = imputer.fit_transform(cells)
        yield drawn[:, :-1].astype(np.int64) % rows


@dataclass(frozen=True)
class _Chain:
    """What the imputation models know of each column, by row."""

    features: list[Floats]  # as a predictor; a last line of zeros serves until a donor is drawn
    targets: list[Floats | Ints]  # a number on the scale of the terms, or a class
    outcome: Floats
    interactions: list[tuple[int, int]]
    worth: float  # of a row, where 1 is an unrelated patient
    random: np.random.Generator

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
        for index, source in enumerate(blueprint.sources):
            own = [
                (variable, found)
                for variable, found in zip(blueprint.variables, values.T, strict=True)
                if names_in(variable.formula) == (source.name,)
            ]
            column, known = frame[source.name], ~missing[:, index]
            as_category = any(v.kind == "levels" and column_of(v.formula) for v, _ in own)
            target: Floats | Ints
            if source.levels is not None or as_category or column.nunique() <= 2:
                target = _classes(column)
                shapes = [target[:, None] == np.arange(1, target.max() + 1)]
            else:
                scales = [x for v, x in own if v.kind != "levels" and len(np.unique(x[known])) > 2]
                shapes = [variable.pieces(found) for variable, found in own]
                target = _standard((scales or [as_numbers(column)])[0][:, None], known)[:, 0]
                shapes = shapes if scales else [target[:, None], *shapes]
            shaped = _standard(np.hstack(shapes).astype(float), known)
            features.append(np.vstack([shaped, np.zeros(shaped.shape[1])]))
            targets.append(target)
        pairs = {
            pair
            for term in blueprint.terms
            if len(term.variables) > 1
            for pair in combinations(
                sorted(map(blueprint.names.index, blueprint.columns_read(term))), 2
            )
        }
        random = np.random.default_rng(seed)
        return cls(
            features, targets, _of_outcome(sample), sorted(pairs), sample.independence, random
        )

    def predictors(self, target: int, cells: Floats) -> Floats:
        """Takes the imputer's cells, which lack the target's column."""
        rows = len(self.outcome)
        donors = np.where(cells < 0, rows, cells.astype(np.int64) % rows)
        others = [index for index in range(len(self.features)) if index != target]
        parts = {index: self.features[index][donors[:, at]] for at, index in enumerate(others)}
        # If the target's effect depends on a column, then so does what the outcome says about it.
        parts[target] = self.outcome[donors[:, -1]]
        products = [
            (parts[one][:, :, None] * parts[other][:, None, :]).reshape(len(cells), -1)[
                :, :_MOST_PRODUCTS
            ]
            for one, other in self.interactions
        ]
        return np.hstack([*parts.values(), *products, np.ones((len(cells), 1))])

    def matched(self, known: Floats, target: Floats, wanted: Floats) -> Ints:
        """Predictive mean matching, with coefficients drawn from their posterior."""
        factor = Cholesky.of(known.T @ known, np.full(known.shape[1], _RIDGE))
        best = factor.solve(known.T @ target)
        fitted = known @ best
        freedom = max(self.worth * (len(known) - known.shape[1]), 1.0)
        variance = np.sum((target - fitted) ** 2) / self.random.chisquare(freedom)
        means = wanted @ (best + np.sqrt(variance) * self._noise(factor))
        # Patients who are alike tie. Each gap draws among all of them, not among the same few.
        order = np.argsort(fitted := fitted.round(9), kind="stable")
        ranked = fitted[order]
        reach = min(_DONORS, len(known))
        first = (np.searchsorted(ranked, means) - reach).clip(0, max(len(known) - 2 * reach, 0))
        near = first[:, None] + np.arange(min(2 * reach, len(known)))
        nearest = np.abs(ranked[near] - means[:, None]).argsort(axis=1, kind="stable")
        lines = np.arange(len(wanted))
        chosen = ranked[near[lines, nearest[lines, self.random.integers(reach, size=len(wanted))]]]
        return order[
            self.random.integers(
                np.searchsorted(ranked, chosen), np.searchsorted(ranked, chosen, "right")
            )
        ]

    def classified(self, known: Floats, target: Ints, wanted: Floats) -> Ints:
        """Draws a class by a logistic regression of each against all later ones, and then one of its patients."""
        donors = np.full(len(wanted), -1)
        penalty = np.r_[np.full(known.shape[1] - 1, _RIDGE), 1e-6]
        *classes, last = np.unique(target)
        for each in (*classes, last):
            taken = donors < 0
            if each != last:
                left = target >= each
                likelihood = Logistic(
                    (target[left] == each).astype(float), np.full(left.sum(), self.worth)
                )
                fit = fit_ridge(Design.of(known[left]), likelihood, penalty, tolerance=0.01)
                drawn = fit.coefficients + self._noise(Cholesky.of(fit.information, penalty))
                taken &= self.random.random(len(wanted)) < expit(wanted @ drawn)
            donors[taken] = self.random.choice(np.flatnonzero(target == each), taken.sum())
        return donors

    def _noise(self, precision: Cholesky) -> Floats:
        normal = self.random.standard_normal(len(precision.lower))
        return solve_triangular(precision.lower, normal, lower=True, trans="T", check_finite=False)


class _Step:
    """The estimator that the imputer fits to one column's known cells, and asks for its gaps."""

    def __init__(self, chain: _Chain) -> None:
        self._chain = chain

    def __sklearn_clone__(self) -> "_Step":
        return _Step(self._chain)

    def __sklearn_tags__(self) -> Any:
        from sklearn.base import BaseEstimator

        return BaseEstimator().__sklearn_tags__()

    def fit(self, others: Floats, cells: Floats) -> Self:
        self._others, self._cells = others, cells
        return self

    def predict(self, others: Floats) -> Floats:
        chain = self._chain
        columns, rows = np.divmod(self._cells.astype(np.int64), len(chain.outcome))
        column = int(columns[0])
        known, wanted = (chain.predictors(column, each) for each in (self._others, others))
        target: Any = chain.targets[column][rows]
        draw = chain.classified if target.dtype.kind == "i" else chain.matched
        cells, self._others, self._cells = (
            self._cells,
            others[:0],
            self._cells[:0],
        )  # the imputer keeps every step
        return cells[draw(known, target, wanted)]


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


def _of_outcome(sample: Sample) -> Floats:
    """Each kind of event with its Nelson–Aalen hazard (White and Royston, 2009), and any sampling weight."""
    outcome = sample.outcome
    columns = [sample.y]
    if isinstance(outcome, TimeToEvent):
        cut = outcome.until(sample.horizon)
        columns = []
        for event in (cut.event, *([cut.competing] if isinstance(cut, CompetingRisks) else [])):
            cox = Cox(event, cut.time, sample.count * cut.share)
            hazard = np.r_[0, np.cumsum(np.exp(cox.log_hazard_steps(np.zeros(len(cut)))))]
            columns += [event.astype(float), hazard[np.searchsorted(cox.times, cut.time, "right")]]
    if outcome.sampling and outcome.sampling.drawn is None:
        columns.append(np.log(outcome.share))
    return _standard(np.column_stack(columns), np.ones(len(sample), dtype=bool))
