"""The terms of a regression. Each is a shape over one predictor's slots."""

import math
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import groupby
from operator import attrgetter

import numpy as np
from scipy import sparse

from riskcore.arrays import Floats, Ints
from riskcore.models.encoding import Category, Encoding, Number, look_up
from riskcore.models.sample import Sample
from riskcore.stats.design import Design
from riskcore.stats.percentiles import FEWEST_PATIENTS

MOST_TERMS = 2000  # the solver's cost is cubic in this; past it, the strongest terms are kept
_LARGE = 500_000  # cells of a design
_WIDE = 500  # terms
_BLOCK_VALUES = 30_000  # so that a block stays in the processor's cache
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
class _Terms:
    """All the terms that one predictor could have."""

    kinds: list[TermKind]
    shapes: Floats  # terms × slots
    patients: Floats  # in each slot
    rare: bool = False  # whether its levels are kept sparse

    def term(self, predictor: int, line: int) -> BasisFunction:
        kind = self.kinds[line]
        return BasisFunction(
            predictor, kind, self.shapes[line], self.rare and kind == TermKind.LEVEL
        )

    def strengths(self, position: Floats, residual: Floats) -> Floats:
        """Each term's score statistic, up to a constant."""
        excess = _by_slot(position, residual, len(self.patients))
        return (self.shapes @ excess) ** 2 / (self.shapes**2 @ self.patients + 1e-9)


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
        found = []
        for predictor, position in zip(encoding.predictors, positions.T, strict=True):
            patients = _by_slot(position, sample.count, predictor.slots)
            if isinstance(predictor, Number):
                found.append(_number_terms(predictor, patients, curves, logs))
            else:
                found.append(_category_terms(predictor, patients))
        places = [(at, line) for at, own in enumerate(found) for line in range(len(own.kinds))]
        if len(places) > MOST_TERMS:
            residual = sample.weight * (sample.y - sample.rate)
            each = zip(found, positions.T, strict=True)
            strengths = np.concatenate([own.strengths(at, residual) for own, at in each])
            places = [
                places[i] for i in np.sort(np.argsort(-strengths, kind="stable")[:MOST_TERMS])
            ]
        terms = [found[predictor].term(predictor, line) for predictor, line in places]
        dense = Counter(term.predictor for term in terms if not term.rare)
        ordered = sorted(terms, key=lambda term: 0 if term.rare else dense[term.predictor])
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
        """A large one is in single precision, which halves its memory and the time of a fit."""
        rare = [term for term in self.terms if term.rare]
        size, width = len(positions), len(self.terms)
        is_large = size * (width - len(rare)) > _LARGE or _WIDE < width < 2 * size
        dense = np.empty((size, width - len(rare)), np.float32 if is_large else float)
        for columns, predictors, starts, shapes in self._runs:
            step, shapes = _BLOCK_VALUES // len(predictors) + 1, shapes.astype(dense.dtype)
            for rows in (slice(start, start + step) for start in range(0, size, step)):
                at = positions[rows, predictors] + starts
                dense[rows, columns] = look_up(shapes, at.ravel()).reshape(len(at), -1)
        return Design(self._rare(rare, positions).astype(dense.dtype), dense)

    @cached_property
    def _runs(self) -> list[tuple[slice, Ints, Ints, Floats]]:
        """Neighbouring predictors with as many dense terms each, which are looked up together.

        A run has its columns, its predictors, where each one's slots start, and all their shapes as slots × terms.
        """
        dense = groupby((term for term in self.terms if not term.rare), attrgetter("predictor"))
        tables = [(at, np.array([term.shape for term in terms]).T) for at, terms in dense]
        runs, end = [], 0
        for count, run in groupby(tables, lambda each: each[1].shape[1]):
            predictors, shapes = zip(*run, strict=True)
            columns = slice(end, end := end + count * len(predictors))
            starts = np.cumsum([0, *map(len, shapes[:-1])])
            runs.append((columns, np.array(predictors), starts, np.vstack(shapes).copy()))
        return runs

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
    totals = np.bincount(slot, values, slots).astype(float)
    if (part := position - slot).any():
        passed_on = np.bincount(slot, values * part, slots)
        totals -= passed_on
        totals[1:] += passed_on[:-1]
    return totals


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


def _number_terms(number: Number, patients: Floats, curves: bool, logs: bool) -> _Terms:
    """Each but the missing value's is zero at the typical value, and in the missing value's slot."""
    kinds, at_knots = _shapes(np.array(number.knots), patients[:-1], curves, logs)
    shapes = np.zeros((number.has_missing + len(kinds), number.slots))
    at_typical = look_up(at_knots.T, np.array([number.typical_position])).T
    shapes[int(number.has_missing) :, :-1] = at_knots - at_typical
    shapes[: int(number.has_missing), -1] = 1
    return _Terms([TermKind.MISSING] * number.has_missing + kinds, shapes, patients)


def _shapes(
    knots: Floats, patients: Floats, curves: bool, logs: bool
) -> tuple[list[TermKind], Floats]:
    """The kinds of a number's terms, and their values at its knots."""
    share = patients / max(patients.sum(), 1e-12)

    def standard(at_knots: Floats) -> Floats:
        """Scales a shape to two standard deviations a unit, to compare with a yes/no flag."""
        return at_knots / (2 * math.sqrt(share @ (at_knots - share @ at_knots) ** 2))

    if np.count_nonzero(share) < 2:
        return [], np.zeros((0, len(knots)))
    if len(knots) == 2:
        return [TermKind.FLAG], np.array([[0.0, 1.0]])
    line = _unskewed(knots, share) if logs else knots
    straight = standard((line - line[0]) / (line[-1] - line[0]))
    if not curves:
        return [TermKind.LINEAR], straight[None]
    # Waves over the percentile scale bend where the patients are, and faster ones are damped.
    rank = share.cumsum() - share / 2
    rank = (rank - rank[0]) / (rank[-1] - rank[0])
    wave = np.arange(2, min(_WAVES + 2, len(knots)))[:, None]
    kinds = [TermKind.LINEAR, TermKind.RANK] + [TermKind.CURVE] * len(wave)
    return kinds, np.concatenate(
        [[straight, standard(rank)], np.cos(np.pi * wave * rank) * 2 / wave]
    )


def _category_terms(category: Category, patients: Floats) -> _Terms:
    slots = np.flatnonzero(patients[:-1] >= FEWEST_PATIENTS).tolist()
    kinds = [TermKind.LEVEL] * len(slots)
    if len(slots) == 2:
        kinds, slots = (
            [TermKind.FLAG],
            slots[:1] if slots[1] == category.typical_position else slots[1:],
        )
    elif len(slots) < 2:
        kinds, slots = [], []
    if category.has_missing:
        kinds, slots = [TermKind.MISSING, *kinds], [category.slots - 1, *slots]
    shapes = np.zeros((len(slots), category.slots))
    shapes[range(len(slots)), slots] = 1
    return _Terms(kinds, shapes, patients, kinds.count(TermKind.LEVEL) >= _MANY_LEVELS)
