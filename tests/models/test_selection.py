"""Choosing a few predictors."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from riskcore import (
    Condition,
    InputError,
    ModularStratifier,
    PointsScore,
    ToPsClassifier,
    ToPsSurvival,
)
from riskcore.models import selection
from riskcore.models.sample import Sample
from riskcore.models.selection import choose_predictors
from riskcore.models.training_set import TrainingSet
from riskcore.stats.outcome import outcome_of
from tests.models.test_designs import DESIGNS
from tests.simulate import censored_cohort, logistic_cohort


def cohort(patients=4000, noise=6):
    """By strength: a slope, which has a noisy twin, then a U, a category and a gap."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(patients, noise))).add_prefix("noise")
    slope, bend, twin = random.normal(size=(3, patients))
    ward, gap = random.choice(list("abc"), patients), random.random(patients) < 0.3
    risk = expit(1.3 * slope + 0.7 * bend**2 + 1.2 * (ward == "b") + 0.7 * gap - 2)
    frame = frame.assign(slope=slope, twin=slope + 0.5 * twin, bend=bend, ward=ward, flat=1.0)
    frame["gap"] = np.where(gap, np.nan, random.normal(size=patients))
    return frame, Sample.of(outcome_of(random.random(patients) < risk))


FRAME, SAMPLE = cohort()
TRUE = ["slope", "bend", "ward", "gap"]


def test_the_true_predictors_come_first_and_each_list_begins_the_next():
    everything = choose_predictors(TrainingSet(FRAME, [SAMPLE]), 100)
    assert everything[:4] == TRUE and sorted(everything) == sorted(FRAME)
    for most in (1, 3, 7):
        assert (
            choose_predictors(TrainingSet(FRAME.iloc[:, ::-1], [SAMPLE]), most) == everything[:most]
        )


def test_it_agrees_with_forward_selection_by_refitting():
    random = np.random.default_rng(0)
    x = random.normal(size=(20_000, 6)) + random.normal(size=(20_000, 1))
    frame = pd.DataFrame(x).add_prefix("x")
    y = random.random(20_000) < expit(x @ [0.3, 0, 0.9, -0.5, 0.15, 0.6] - 1)
    chosen = []

    def loss(name):
        columns = frame[[*chosen, name]]
        return log_loss(y, LogisticRegression().fit(columns, y).predict_proba(columns))

    while len(chosen) < 5:
        chosen.append(min(frame.columns.difference(chosen), key=loss))
    assert choose_predictors(TrainingSet(frame, [Sample.of(outcome_of(y))]), 5) == chosen


def test_forced_predictors_come_first_and_are_allowed_for():
    chosen = choose_predictors(TrainingSet(FRAME, [SAMPLE]), 4, ["twin", "flat", "twin"])
    assert chosen[:3] == ["twin", "flat", "bend"]
    assert choose_predictors(TrainingSet(FRAME, [SAMPLE]), 1, ["noise0"]) == ["noise0"]


def test_a_gap_is_no_reason_unless_it_may_be_learnt_from():
    frame = FRAME.assign(gap=FRAME["gap"] * 0)
    assert "gap" in choose_predictors(TrainingSet(frame, [SAMPLE]), 4)
    assert "gap" not in choose_predictors(TrainingSet(frame, [SAMPLE], learn_missing=False), 8)


@pytest.mark.parametrize("design", ["competing", "weighted"])
def test_other_outcomes(design):
    frame, outcome, horizon, *_ = DESIGNS[design](4000, 0)
    frame = frame.assign(a=np.random.default_rng(5).normal(size=len(frame)))
    assert choose_predictors(TrainingSet(frame, [Sample.of(outcome, horizon)]), 3) == [
        "x0",
        "x1",
        "x2",
    ]


def test_a_long_and_wide_cohort_is_shortlisted(monkeypatch):
    monkeypatch.setattr(selection, "_MOST_WORK", 0)
    monkeypatch.setattr(selection, "_SHORTLIST", 6)
    frame, sample = cohort(noise=80)
    listed, others = selection.shortlist(TrainingSet(frame, [sample]), ["noise7"])
    assert listed[:5] == ["noise7", *TRUE] and len(listed) == 7 and len(others) == 79
    everything = choose_predictors(TrainingSet(frame, [sample]), 1000)
    assert everything[:4] == TRUE and sorted(everything) == sorted(frame)
    card = PointsScore().fit(frame, sample.y).card_
    assert {condition.column for condition in card["condition"]} == set(TRUE)


@pytest.mark.parametrize(
    ("most", "forced", "message"),
    [
        (0, (), "at least 1"),
        (2.5, (), "whole number"),
        (3, ["age"], "none called “age”"),
        (1, ["slope", "bend"], "2 predictors must be kept"),
    ],
)
def test_an_impossible_choice_is_named(most, forced, message):
    with pytest.raises(InputError, match=message):
        choose_predictors(TrainingSet(FRAME, [SAMPLE]), most, forced)


@pytest.mark.parametrize(
    "estimator", [ToPsClassifier(), ModularStratifier(), PointsScore()], ids=str
)
def test_an_estimator_needs_only_its_predictors(estimator):
    frame, y = FRAME[:1500], SAMPLE.y[:1500]
    few = clone(estimator).set_params(max_predictors=3, forced_predictors=["noise2"]).fit(frame, y)
    assert few.predictors_ == ["noise2", "slope", "bend"]
    short = frame[few.predictors_]
    refitted = clone(estimator).fit(short, y)
    assert refitted.predictors_ == list(short)
    assert (few.predict_proba(short) == refitted.predict_proba(frame)).all()
    with pytest.raises(InputError, match="none called “age”"):
        clone(estimator).set_params(forced_predictors=["age"]).fit(frame, y)


def test_survival_and_arrays():
    frame, y, _ = censored_cohort(1500)
    model = ToPsSurvival([1, 2], max_predictors=2).fit(frame, y)
    assert model.predictors_ == ["x0", "x1"]
    assert (model.predict_risk(frame[["x1", "x0"]]) == model.predict_risk(frame)).all()
    assert model.notes(frame[["x1", "x0"]][:5]) == []
    frame, y = logistic_cohort(1500, 6)
    model = ToPsClassifier(max_predictors=1).fit(frame.to_numpy(), y)
    assert model.predictors_ == ["x1"] and model.score(frame.to_numpy(), y) > 0.65


def test_a_given_module_keeps_its_columns():
    modules = {"own": [Condition("noise0", ">=", 0), Condition("noise1", ">=", 0)]}
    model = ModularStratifier(modules, discover=True, max_predictors=3).fit(FRAME, SAMPLE.y)
    assert model.predictors_ == ["noise0", "noise1", "slope"]
    with pytest.raises(InputError, match="limit is 1"):
        model.set_params(max_predictors=1).fit(FRAME, SAMPLE.y)
