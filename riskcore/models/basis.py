"""The terms of a regression. Each is a shape over one predictor's slots."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy import sparse

from riskcore.arrays import Floats, Ints
from riskcore.models.encoding import Category, Encoding, Number, look_up
from riskcore.models.sample import Sample
from riskcore.stats.design import Design
from riskcore.stats.percentiles import FEWEST_PATIENTS

MOST_TERMS = 2000  # the solver's cost is cubic in this; past it, the strongest terms are kept
_WAVES = 7
_SKEWED = 1.0  # the usual bound for calling a distribution highly skewed
_MANY_LEVELS = 10  # from here a category's terms are kept sparse


class TermKind(IntEnum):
    """Terms of one kind share a penalty."""

    INTERCEPT = 0
    LINEAR = 1
    RANK = 2
    CURVE = 3
    FLAG = 4
    LEVEL = 5
    MISSING = 6


@dataclass(frozen=True)
class BasisFunction:
    predictor: int
    kind: TermKind
    shape: Floats  # one value a slot
    rare: bool = False  # then the shape is 1 in a single slot


@dataclass(frozen=True)
class Basis:
    """A regression's terms, in the order of the design's columns. The last is the intercept."""

    encoding: Encoding
    terms: tuple[BasisFunction, ...]

    @classmethod
    def fit(
        cls, encoding: Encoding, positions: Floats, sample: Sample, curves: bool, logs: bool = False
    ) -> "Basis":
        """With `logs`, a skewed number's line is straight in its logarithm."""
        terms = []
        strengths = []
        residual = sample.weight * (sample.y - sample.rate)
        for index, predictor in enumerate(encoding.predictors):
            patients = _by_slot(positions[:, index], sample.count, predictor.slots)
            excess = _by_slot(positions[:, index], residual, predictor.slots)
            if isinstance(predictor, Number):
                found = list(_number_terms(index, predictor, patients, curves, logs))
            else:
                found = list(_category_terms(index, predictor, patients))
            terms += found
            strengths += [(t.shape @ excess) ** 2 / (t.shape**2 @ patients + 1e-9) for t in found]
        kept = np.sort(np.argsort(-np.array(strengths), kind="stable")[:MOST_TERMS])
        ordered = sorted((terms[index] for index in kept), key=lambda term: not term.rare)
        # The intercept is a constant shape on the first predictor, so the slot scores include it.
        intercept = BasisFunction(0, TermKind.INTERCEPT, np.ones(encoding.predictors[0].slots))
        return cls(encoding, (*ordered, intercept))

    @property
    def kinds(self) -> Ints:
        return np.array([term.kind for term in self.terms], dtype=np.int64)

    @property
    def predictors(self) -> Ints:
        return np.array([term.predictor for term in self.terms], dtype=np.int64)

    def design(self, positions: Floats) -> Design:
        rare = [term for term in self.terms if term.rare]
        dense = np.empty((len(self.terms) - len(rare), len(positions)))
        for line, term in zip(dense, self.terms[len(rare) :], strict=True):
            line[:] = look_up(term.shape, positions[:, term.predictor])
        return Design(self._rare(rare, positions), np.ascontiguousarray(dense.T))

    def slot_scores(self, coefficients: Floats) -> Floats:
        slot_scores = np.zeros(self.encoding.starts[-1])
        for term, coefficient in zip(self.terms, coefficients, strict=True):
            slot_scores[self.encoding.span(term.predictor)] += coefficient * term.shape
        return slot_scores

    def slot_errors(self, covariance: Floats, reference: Floats) -> Floats:
        """The standard error of each slot's score, against its predictor's `reference` position."""
        variance = np.zeros(self.encoding.starts[-1])
        predictors = self.predictors[:-1]
        for index in np.unique(predictors):
            terms = np.flatnonzero(predictors == index)
            shapes = (self.terms[term].shape for term in terms)
            contrasts = np.array([shape - look_up(shape, reference[[index]]) for shape in shapes])
            spread = covariance[np.ix_(terms, terms)] @ contrasts
            variance[self.encoding.span(index)] = (contrasts * spread).sum(axis=0)
        return np.sqrt(variance.clip(0)).round(5)

    def _rare(self, terms: list[BasisFunction], positions: Floats) -> sparse.csr_array:
        starts = self.encoding.starts
        column_of_slot = np.full(starts[-1], -1)
        for column, term in enumerate(terms):
            column_of_slot[starts[term.predictor] + term.shape.argmax()] = column
        used = sorted({term.predictor for term in terms})
        columns = column_of_slot[positions[:, used].astype(np.int64) + starts[used]]
        present = columns >= 0
        pointers = np.r_[0, np.cumsum(present.sum(axis=1))]
        entries = (np.ones(pointers[-1]), columns[present], pointers)
        return sparse.csr_array(entries, shape=(len(positions), len(terms)))


def dense_width(encoding: Encoding) -> int:
    """About how many dense columns the additive learner's design has."""
    width = 1
    for predictor in encoding.predictors:
        if isinstance(predictor, Number):
            width += min(len(predictor.knots) - 1, _WAVES + 2)
        elif len(predictor.levels) < _MANY_LEVELS:
            width += len(predictor.levels)
    return width


def _by_slot(position: Floats, values: Floats, slots: int) -> Floats:
    """Totals by slot. A patient between two knots is shared between them."""
    slot = position.astype(np.int64)
    upper = values * (position - slot)
    totals = np.bincount(slot, values - upper, slots + 1) + np.bincount(slot + 1, upper, slots + 1)
    return totals[:slots].astype(float)


def _indicator(slots: int, slot: int) -> Floats:
    shape = np.zeros(slots)
    shape[slot] = 1
    return shape


def _skewness(at_knots: Floats, share: Floats) -> float:
    centred = (at_knots - share @ at_knots) / np.ptp(at_knots)
    return float(share @ centred**3 / (share @ centred**2) ** 1.5)


def _unskewed(knots: Floats, share: Floats) -> Floats:
    """The knots' logarithms, if that evens out a long upper tail. The outcome plays no part.

    Where zero occurs, the smallest knot above it is added first, so the unit does not matter.
    """
    if knots[0] < 0 or (skewness := _skewness(knots, share)) <= _SKEWED:
        return knots
    logs = np.log(knots if knots[0] else knots + knots[1])
    return logs if np.ptp(logs) and abs(_skewness(logs, share)) < skewness else knots


def _number_terms(
    index: int, number: Number, patients: Floats, curves: bool, logs: bool
) -> Iterator[BasisFunction]:
    knots = np.array(number.knots)
    share = patients[:-1] / max(patients[:-1].sum(), 1e-12)

    def term(kind: TermKind, at_knots: Floats) -> BasisFunction:
        """Makes a term that is zero at the typical value, and in the missing value's slot."""
        centred = at_knots - np.interp(number.typical, knots, at_knots)
        return BasisFunction(index, kind, np.r_[centred, 0.0])

    def standard(at_knots: Floats) -> Floats:
        """Scales a shape to two standard deviations a unit, to compare with a yes/no flag."""
        return at_knots / (2 * np.sqrt(share @ (at_knots - share @ at_knots) ** 2))

    if number.has_missing:
        yield BasisFunction(index, TermKind.MISSING, _indicator(number.slots, -1))
    if np.count_nonzero(share) < 2:
        return
    if len(knots) == 2:
        yield term(TermKind.FLAG, np.array([0.0, 1.0]))
        return
    line = _unskewed(knots, share) if logs else knots
    yield term(TermKind.LINEAR, standard((line - line[0]) / np.ptp(line)))
    if curves:
        # Waves over the percentile scale bend where the patients are, and faster ones are damped.
        rank = np.cumsum(share) - share / 2
        rank = (rank - rank[0]) / (rank[-1] - rank[0])
        yield term(TermKind.RANK, standard(rank))
        for wave in range(2, min(_WAVES + 2, len(knots))):
            yield term(TermKind.CURVE, np.cos(np.pi * wave * rank) * 2 / wave)


def _category_terms(index: int, category: Category, patients: Floats) -> Iterator[BasisFunction]:
    present = [slot for slot in range(category.slots - 1) if patients[slot] >= FEWEST_PATIENTS]
    if category.has_missing:
        yield BasisFunction(index, TermKind.MISSING, _indicator(category.slots, -1))
    if len(present) == 2:
        unusual = present[0] if present[1] == category.typical_position else present[1]
        yield BasisFunction(index, TermKind.FLAG, _indicator(category.slots, unusual))
    elif len(present) > 2:
        rare = len(present) >= _MANY_LEVELS
        for slot in present:
            yield BasisFunction(index, TermKind.LEVEL, _indicator(category.slots, slot), rare)
