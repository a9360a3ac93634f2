"""Fitting a points score: the additive model, then the card that follows it best, then the table."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from riskcore.inputs.values import as_numbers
from riskcore.models.candidates import Candidates
from riskcore.models.encoding import Encoder, Encoding, Number
from riskcore.models.modular.teacher import Teacher
from riskcore.models.points.items import items_of
from riskcore.models.points.kind import PointsOptions
from riskcore.models.points.model import PointsModel, total_of
from riskcore.models.points.ranking import rerank
from riskcore.models.points.search import find_card
from riskcore.models.points.table import risk_table
from riskcore.models.points.target import BlendedTarget
from riskcore.models.sample import Sample
from riskcore.models.selection import shortlist
from riskcore.models.training_set import TrainingSet
from riskcore.stats.percentiles import FEWEST_PATIENTS

_TIED_SHARE = 0.1  # of the patients, with one value
_LEAST_COST = 0.1  # of an item, in log-likelihood
_HALF_TRUST_AT = 400  # patients of the rarer class, with whom the outcomes count for half


def fit_points(
    patients: TrainingSet,
    options: PointsOptions,
    seed: int = 0,
) -> PointsModel:
    """Fits a card and its table. `seed` has no effect, and the first horizon fixes the card."""
    frame, samples = patients.frame, patients.samples
    sample = samples[0]
    listed, _ = shortlist(patients)
    patients = patients.only(listed)
    measured, seen = patients.encoding, patients.seen
    teacher = Teacher.of(patients)
    target = BlendedTarget.of(teacher, _HALF_TRUST_AT)
    with_cuts = (_with_cuts_after_ties(each, frame, sample) for each in measured.predictors)
    encoding = Encoding(tuple(with_cuts))
    positions = encoding.locate(seen)
    candidates = Candidates(encoding, positions, sample.count, FEWEST_PATIENTS, with_gaps=True)
    cost = _cost(teacher, target, len(candidates))
    card = rerank(candidates, target, find_card(candidates, target, options.max_items, cost), cost)
    items = items_of(card, candidates, encoding)
    highest = sum(item.points for item in items)
    teachers = chain([teacher], (Teacher.of(patients, later) for later in range(1, len(samples))))
    risk = risk_table(total_of(seen, items), highest, teachers)
    counts = np.bincount(total_of(frame, items), sample.count, highest + 1).astype(float)
    return PointsModel(tuple(each.horizon for each in samples), items, risk, counts)


def _with_cuts_after_ties(predictor: Encoder, frame: pd.DataFrame, sample: Sample) -> Encoder:
    """Lets a card ask for "any" of a count that is mostly 0. Rounded percentiles can skip from 0 to 2."""
    if not isinstance(predictor, Number):
        return predictor
    numbers = as_numbers(frame[predictor.name])
    known = ~np.isnan(numbers)
    values, place = np.unique(numbers[known], return_inverse=True)
    patients = np.bincount(place, sample.count[known])
    after_a_tie = patients[:-1] >= _TIED_SHARE * patients.sum()
    added = values[1:][after_a_tie & (patients[1:] >= FEWEST_PATIENTS)]
    inside = (float(x) for x in added if predictor.knots[0] < x < predictor.knots[-1])
    return replace(predictor, knots=tuple(sorted({*predictor.knots, *inside})))


def _cost(teacher: Teacher, target: BlendedTarget, candidates: int) -> float:
    """What an item must add to the log-likelihood.

    On the outcomes alone, the best of k useless candidates adds about log k. The target holds the
    share `trust` of their noise, and is all noise if the additive model has found nothing.
    """
    noise = target.trust + (1 - target.trust) * float(expit(-_log_bayes_factor(teacher)))
    return _LEAST_COST + noise**2 * float(np.log(max(candidates, 1)))


def _log_bayes_factor(teacher: Teacher) -> float:
    """The evidence for the additive model against one risk for all, by Laplace's approximation."""
    fit = teacher.additive.fit
    sample = teacher.sample.take(teacher.fitted_on)
    likelihood = sample.logistic()
    gain = likelihood.loss(np.full(len(sample), logit(sample.rate))) - likelihood.loss(fit.score)
    volume = fit.factor.log_determinant()
    volume -= np.log(fit.penalty[:-1]).sum() + np.log(fit.information[-1, -1] + fit.penalty[-1])
    return float(gain - (fit.penalty @ fit.coefficients**2 + volume) / 2)
