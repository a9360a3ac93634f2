"""Sample sizes, and the intervals of sensitivity and its kin."""

import math

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit, ndtri
from statsmodels.stats.proportion import proportion_confint

from riskcore import InputError, evaluate
from riskcore.cohort.question import Question
from riskcore.models.additive import fit_additive
from riskcore.models.basis import TermKind
from riskcore.models.encoding import Encoding
from riskcore.models.regression.fitting import fit_regression, score_errors
from riskcore.models.sample import Sample
from riskcore.models.tops.kind import TOPS, ToPsOptions
from riskcore.models.training_set import TrainingSet
from riskcore.report.content.cautions import cautions
from riskcore.report.content.parameters import count_parameters, sample_size
from riskcore.stats.outcome import outcome_of
from riskcore.stats.sampling import Sampling
from riskcore.study.plan import Plan
from riskcore.study.settings import Settings
from riskcore.study.training.train import with_chosen
from riskcore.validation.curves import Flagging
from riskcore.validation.observed import Observed
from riskcore.validation.performance import score_models
from riskcore.validation.planning import (
    WIDTHS,
    Expected,
    needed_for_precision,
    r2_of_auc,
    validation_criteria,
)
from tests.simulate import (
    case_control,
    censored_cohort,
    competing_cohort,
    logistic_cohort,
    trained,
    written,
)


def binormal(patients, rate, auc, seed=0):
    random = np.random.default_rng(seed)
    y = random.random(patients) < rate
    gap = math.sqrt(2) * ndtri(auc)
    return y, expit(logit(rate) + gap * (random.normal(size=patients) + gap * y) - gap**2 / 2)


def test_r2_of_an_auc_is_pmsampsizes_and_a_regressions():
    assert r2_of_auc(0.89, 0.174) == pytest.approx(0.2902, abs=0.002)
    y, risk = binormal(200_000, 0.3, 0.72)
    fit = sm.Logit(y, sm.add_constant(logit(risk))).fit(disp=False)
    assert r2_of_auc(0.72, 0.3) == pytest.approx(1 - np.exp(-fit.llr / len(y)), abs=0.003)


@pytest.mark.slow
@pytest.mark.parametrize("horizon", [0.5, 2.0, 5.0])
def test_with_follow_up_it_is_a_little_under_a_cox_regressions(horizon):
    frame, y, risk = censored_cohort(20_000)
    event = y.event & (y.time <= horizon)
    cox = sm.PHReg(np.minimum(y.time, horizon), frame, event)
    r2 = 1 - np.exp(-2 * (cox.fit().llf - cox.loglike(np.zeros(3))) / len(y))
    auc = evaluate(y, risk, horizon=horizon).auc.value
    by_horizon = outcome_of(y.event, y.time).rate(horizon)
    assert 0.65 * r2 < r2_of_auc(auc, event.mean(), by_horizon) < 1.03 * r2


def test_follow_up_does_not_halve_what_an_auc_needs():
    timed = Plan(0.43, 9, Expected(0.7), horizon=1826, follow_up=1900)
    assert timed.to_develop[0] == Plan(0.43, 9, Expected(0.7)).to_develop[0] == 637


def test_plans_reproduce_pmsampsize():
    assert Plan(0.174, 24, Expected(r2=0.288)).to_develop == [623, 662, 221]
    timed = Plan(-math.expm1(-0.065 * 2), 25, Expected(r2=0.051), horizon=2, follow_up=2.07)
    assert max(timed.to_develop) == 4286
    assert Plan(0.174, 24, Expected(r2=r2_of_auc(0.8, 0.174))).auc == pytest.approx(0.8)


@pytest.mark.parametrize(("rate", "auc"), [(0.1, 0.75), (0.4, 0.85)])
def test_a_validation_of_the_planned_size_has_the_planned_widths(rate, auc):
    planned = validation_criteria(rate, auc)
    for name, patients in planned.items():
        found = [
            getattr(evaluate(*binormal(patients, rate, auc, seed)), name) for seed in range(20)
        ]
        width = np.mean([each.high - each.low for each in found])
        # Riley's O/E takes the expected events as fixed, but they vary with those observed.
        assert 0.75 * WIDTHS[name] < width < 1.08 * WIDTHS[name]
    result = evaluate(*binormal(8000, rate, auc))
    assert needed_for_precision(result, 8000)["calibration_slope"] == pytest.approx(
        planned["calibration_slope"], rel=0.15
    )


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"risk": 12}, "such as 12%"),
        ({"risk": 0.05, "expected": Expected(r2=0.5)}, "cannot reach 0.328"),
        ({"risk": 0.1, "horizon": 5}, "go together"),
        ({"risk": 0.5, "horizon": 5, "follow_up": 1000}, "one unit"),
        ({"risk": 0.1, "parameters": 0}, "whole number"),
    ],
)
def test_an_impossible_plan_is_refused(given, told):
    with pytest.raises(InputError, match=told):
        Plan(**given)


def test_curves_are_charged_by_the_trace_of_the_hat_matrix():
    frame, _ = logistic_cohort(3000, 4)
    y = np.random.default_rng(1).random(3000) < expit(np.sin(2 * frame.x0) + frame.x1**2 - 1.5)
    frame = frame.round(2)
    settings = Settings(question=Question("y", ("1",)), folds=2)
    study = trained(
        frame.assign(y=y * 1), settings.with_options(TOPS, ToPsOptions(max_depth=0))
    ).study
    sample = Sample.of(outcome_of(y.to_numpy()))
    encoding = Encoding.fit(frame, sample.count, True)
    root = fit_additive(encoding, encoding.locate(frame), sample)
    risk = expit(root.fit.score)
    information = root.design.dense.T @ (root.design.dense * (risk * (1 - risk)).reshape(-1, 1))
    freedom = np.diag(np.linalg.solve(information + np.diag(root.fit.penalty), information))
    own = np.where(root.basis.kinds == TermKind.INTERCEPT, -1, root.basis.predictors)
    expected = sum(max(freedom[own == index].sum(), 1) for index in range(4))
    tops = with_chosen(study, "tops")
    assert len(tops.models["tops"].trees[0][0].nodes) == 1 and expected > 10
    assert count_parameters(tops).parameters == pytest.approx(expected, abs=1.1)
    assert count_parameters(with_chosen(study, "regression")).parameters == 4
    assert sample_size(tops).needed > 2.5 * study.description.sample_size.needed


def test_the_same_parameters_need_what_was_said_before_training(either, designed):
    for study in (either.study, designed.study):
        assert sample_size(with_chosen(study, "regression")) == study.description.sample_size


def test_an_expected_strength_changes_the_need_and_the_warning(heart):
    weak, strong, impossible = (
        written(heart.study, expected=each)
        for each in (Expected(0.55), Expected(0.9), Expected(r2=0.89))
    )
    assert sample_size(strong).needed < sample_size(heart.study).needed < sample_size(weak).needed
    assert any("an expected AUC of 0.55" in text for text in cautions(weak))
    assert not any("sample size" in text for text in cautions(strong))
    assert sample_size(impossible) == sample_size(heart.study)


def flagging(outcome, horizon, risk, threshold, groups=None):
    return score_models(Observed(outcome, horizon, groups), {"tops": [risk]}, threshold).flagging(
        "tops", threshold
    )


def test_with_a_yes_or_no_outcome_the_intervals_are_wilsons():
    y, risk = binormal(400, 0.2, 0.8)
    flag = risk >= 0.2
    parts = [(flag & y, y), (~flag & ~y, ~y), (flag & y, flag), (~flag & ~y, ~flag)]
    for found, (right, among) in zip(
        flagging(outcome_of(y), None, risk, 0.2).values(), parts, strict=True
    ):
        expected = proportion_confint(right.sum(), among.sum(), method="wilson")
        assert (found.value, found.low, found.high) == pytest.approx(
            (right.sum() / among.sum(), *expected)
        )


def _censored(patients, seed):
    _, y, risk = censored_cohort(patients, seed)
    return outcome_of(y.event, y.time), 1.0, risk, 0.3


def _competing(patients, seed):
    _, y, competing, risk = competing_cohort(patients, seed)
    return outcome_of(y.event, y.time, competing), 1.0, risk, 0.25


def _case_control(patients, seed):
    _, y, risk = case_control(patients // 2, patients // 2, seed)
    return outcome_of(y > 0, sampling=Sampling.to_prevalence(y > 0, 0.05)), None, risk, 0.05


def coverage(design, runs):
    def found(patients, seed):
        outcome, horizon, risk, threshold = design(patients, seed)
        observed = Observed(outcome, horizon)
        flagged = risk >= threshold
        share = observed.average(flagged)
        caught = share * outcome.risk(horizon, flagged * 1.0)
        return Flagging(share, caught, observed.rate.value).estimates(*observed.effective).values()

    truth = [each.value for each in found(400_000, runs)]
    return np.mean(
        [
            [e.low <= t <= e.high for e, t in zip(found(400, s), truth, strict=True)]
            for s in range(runs)
        ],
        axis=0,
    )


DESIGNS = (_censored, _competing, _case_control)


@pytest.mark.parametrize("design", DESIGNS)
def test_with_censoring_or_sampling_they_cover(design):
    assert coverage(design, 500).min() > 0.92


@pytest.mark.parametrize("timed", [False, True])
def test_the_regressions_effects_have_the_errors_of_statsmodels(timed):
    frame, y, _ = censored_cohort(4000)
    samples = [
        Sample.of(outcome_of(y.event, y.time), y.time.max())
        if timed
        else Sample.of(outcome_of(y.event))
    ]
    encoding = fit_regression(TrainingSet(frame, samples), None).encoding
    errors = score_errors(encoding, encoding.locate(frame), samples)
    x = frame.clip(
        [each.knots[0] for each in encoding.predictors],
        [each.knots[-1] for each in encoding.predictors],
    )
    fit = (
        sm.PHReg(y.time, x, y.event).fit()
        if timed
        else sm.Logit(y.event, x.assign(one=1)).fit(disp=False)
    )
    for index, each in enumerate(encoding.predictors):
        expected = np.asarray(fit.bse)[index] * np.abs(np.array(each.knots) - each.typical)
        assert errors[encoding.span(index)][:-1] == pytest.approx(expected, rel=0.03, abs=1e-4)
