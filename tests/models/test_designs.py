"""The models with competing events, and on sampled patients."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from riskcore import InputError, ToPsSurvival
from riskcore.models.modular.kind import MODULAR, ModularOptions
from riskcore.models.registry import MODELS
from riskcore.models.regression.kind import REGRESSION
from riskcore.models.sample import Sample
from riskcore.models.specified.kind import SpecifiedOptions
from riskcore.models.tops.kind import TOPS, ToPsOptions
from riskcore.models.training_set import TrainingSet
from riskcore.stats.outcome import outcome_of
from riskcore.stats.sampling import Sampling
from tests.simulate import case_control, competing_cohort, survival

FITTED = [key for key in MODELS if key != "published"]
OPTIONS = {"specified": SpecifiedOptions("x0 + x1 + x2")}


def competing(patients, seed, ties=False):
    """Predictors, the outcome and its horizon; then new patients, and their true risks."""
    frame, y, mask, _ = competing_cohort(patients, seed, ties)
    new, *_, truth = competing_cohort(40_000, 10**6)
    return frame, outcome_of(y.event, y.time, mask), 1.0, new, truth


def sampled_cases(patients, seed):
    frame, y, _ = case_control(patients // 2, patients // 2, seed)
    new, _, truth = case_control(2000, 38_000, 10**6)
    return frame, outcome_of(y > 0, sampling=Sampling.to_prevalence(y > 0, 0.05)), None, new, truth


def weighted(patients, seed):
    frame, outcome, *rest = competing(2 * patients, seed)
    weight = np.where(outcome.event, 1.0, np.where(frame.x0 > 0, 2, 4))
    drawn = np.random.default_rng([seed, 1]).random(len(frame)) < 1 / weight
    return frame[drawn], replace(outcome, sampling=Sampling(weight)).take(drawn), *rest


DESIGNS = {
    "competing": competing,
    "tied": lambda patients, seed: competing(patients, seed, ties=True),
    "case-control": sampled_cases,
    "weighted": weighted,
}


def fitted(kind, frame, outcome, horizons, options=None):
    samples = [Sample.of(outcome, horizon) for horizon in horizons]
    return kind.fit(
        TrainingSet(frame, samples), options or OPTIONS.get(kind.key) or kind.options(), 0
    )


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("key", FITTED)
def test_risks_are_the_true_ones(key, design):
    frame, outcome, horizon, new, truth = DESIGNS[design](30_000, 0)
    risk = fitted(MODELS[key], frame, outcome, [horizon]).predict(new)[:, 0]
    assert risk.mean() == pytest.approx(truth.mean(), abs=0.01)
    assert np.abs(risk - truth).mean() < (0.3 if MODELS[key].few_risks else 0.08) * truth.mean()


@pytest.mark.slow
@pytest.mark.parametrize("design", ["competing", "case-control", "weighted"])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (TOPS, ToPsOptions("published", max_depth=1)),
        (TOPS, ToPsOptions(n_trees=2, boosting=True)),
        (MODULAR, ModularOptions("published")),
    ],
)
def test_so_are_those_of_the_other_methods(kind, options, design):
    frame, outcome, horizon, new, truth = DESIGNS[design](12_000, 0)
    risk = fitted(kind, frame, outcome, [horizon], options).predict(new)
    assert risk.mean() == pytest.approx(truth.mean(), abs=0.015)


@pytest.mark.parametrize("key", FITTED)
def test_risks_never_fall_with_the_horizon(key):
    frame, outcome, _, new, _ = weighted(400, 1)
    risk = fitted(MODELS[key], frame, outcome, [1.0, 2.0, 0.9, 1.1]).predict(new)
    assert (np.diff(risk[:, [2, 0, 3, 1]], axis=1) >= 0).all()


def test_the_competing_risk_is_the_true_one():
    frame, outcome, _, new, _ = competing(30_000, 0)
    model = fitted(REGRESSION, frame, outcome, [1.0])
    own, other = 0.35 * np.exp(new @ [0.7, -0.4, 0]), 0.4 * np.exp(new @ [0.5, 0, 0.8])
    found = (model.competing_share(new) * (1 - model.predict(new)))[:, 0]
    assert np.abs(found - other / (own + other) * -np.expm1(-own - other)).mean() < 0.01


def test_with_no_predictor_regression_is_aalen_johansen_even_with_ties():
    frame, outcome, *_ = competing(3000, 0, ties=True)
    risk = fitted(REGRESSION, frame[["x0"]] * 0, outcome, [1.0, 0.4]).predict(frame)[0]
    assert risk == pytest.approx([outcome.rate(1.0), outcome.rate(0.4)], abs=0.001)


def test_one_competing_event_after_the_horizon_changes_nothing():
    frame, outcome, *_ = competing(500, 0)
    late = (np.arange(500) == outcome.time.argmax()) & ~outcome.event
    risks = [
        fitted(REGRESSION, frame, outcome_of(outcome.event, outcome.time, mask), [1.0]).predict(
            frame
        )
        for mask in (late, None)
    ]
    assert late.any() and risks[0] == pytest.approx(risks[1], abs=1e-9)


@pytest.mark.parametrize("key", FITTED)
def test_a_prevalence_only_moves_the_log_odds(key):
    frame, outcome, *_ = sampled_cases(600, 0)
    frame = frame.round().clip(-1, 1).astype(str)  # so that the typical patient changes no fit
    risks = [fitted(MODELS[key], frame, each, [None]) for each in (outcome, outcome.unweighted)]
    moved, plain = (logit(model.predict(frame)) for model in risks)
    assert moved - plain == pytest.approx(logit(0.05), abs=0.01)


def test_the_estimator_takes_a_mask():
    frame, y, mask, truth = competing_cohort(8000)
    model = ToPsSurvival([1]).fit(frame, y, competing=mask)
    plain = ToPsSurvival([1]).fit(frame, y).predict(frame)
    assert model.predict(frame).mean() == pytest.approx(truth.mean(), abs=0.015)
    assert plain.mean() > truth.mean() + 0.03
    assert (ToPsSurvival([1]).fit(frame, y, competing=mask & False).predict(frame) == plain).all()
    with pytest.warns(UserWarning, match="Pass competing"):
        assert model.score(frame, y) != model.score(frame, y, competing=mask)
    with pytest.raises(InputError, match="both the event and the competing"):
        model.fit(frame, survival(y.event | mask, y.time), competing=mask)
