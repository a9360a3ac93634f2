"""Measures with competing events and weights, against literal implementations and other libraries."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import least_squares
from scipy.special import logit
from sklearn.metrics import brier_score_loss, roc_auc_score
from statsmodels.duration.survfunc import CumIncidenceRight

from riskcore import InputError, evaluate
from riskcore.gate.clinic import plan_gate
from riskcore.stats.outcome import outcome_of
from riskcore.stats.sampling import Sampling
from riskcore.validation.observed import Observed
from riskcore.validation.performance import score_models
from tests.simulate import case_control, censored_cohort, competing_cohort, survival

NAMES = ("auc", "brier", "scaled_brier", "oe_ratio", "calibration_intercept", "calibration_slope")
_, Y, COMPETING, RISK = competing_cohort(400, ties=True, leaving=0.7)
STATUS = Y.event + 2 * COMPETING


def aalen_johansen(rows):
    free, total = 1.0, 0.0
    time, status = Y.time[rows], STATUS[rows]
    for moment in np.unique(time[time <= 1]):
        at_risk = (time >= moment).sum()
        total += free * ((time == moment) & (status == 1)).sum() / at_risk
        free *= 1 - ((time == moment) & (status > 0)).sum() / at_risk
    return total


def literal_weights():
    def uncensored_before(end):
        lost = [(t, (Y.time == t) & (STATUS == 0)) for t in np.unique(Y.time[Y.time < end])]
        return np.prod([1 - now.sum() / (now | (Y.time > t)).sum() for t, now in lost])

    known = (STATUS > 0) | (Y.time >= 1)
    return known / np.array([uncensored_before(min(time, 1)) for time in Y.time])


def test_the_observed_risk_is_aalen_johansen():
    with np.errstate(all="ignore"):  # its last standard error divides by zero
        theirs = CumIncidenceRight(Y.time, STATUS)
    outcome = outcome_of(Y.event, Y.time, COMPETING)
    assert ((STATUS == 0) & (Y.time < 1)).mean() > 0.4
    assert outcome.curve(theirs.times) == pytest.approx(theirs.cinc[0])
    assert outcome.rate(1) == pytest.approx(aalen_johansen(slice(None)))
    at = np.searchsorted(theirs.times, 1.1) - 1
    error, _ = Observed(outcome, 1.1).rate.error(None)
    assert error == pytest.approx(theirs.cinc_se[0][at], rel=0.03)


def test_measures_under_heavy_censoring_and_ties():
    result = evaluate(Y, RISK, horizon=1, competing=COMPETING)
    weight, status = literal_weights(), Y.event & (Y.time <= 1)
    rate, flagged = aalen_johansen(slice(None)), aalen_johansen(RISK >= 0.3)
    brier = np.mean(weight * (status - RISK) ** 2)
    assert result.auc.value == pytest.approx(roc_auc_score(status, RISK, sample_weight=weight))
    assert result.brier.value == pytest.approx(brier)
    assert result.scaled_brier.value == pytest.approx(1 - brier / (rate * (1 - rate)))
    assert result.oe_ratio.value == pytest.approx(rate / RISK.mean())
    assert result.net_benefit(0.3).value == pytest.approx(
        np.mean(RISK >= 0.3) * (flagged - (1 - flagged) * 3 / 7)
    )
    later = (Y.time[:, None] < Y.time) | ((Y.time[:, None] == Y.time) & ~Y.event) | COMPETING
    pairs = status[:, None] & later
    assert result.concordance.value == pytest.approx((RISK[:, None] > RISK)[pairs].mean())


def test_calibration_fits_the_pseudo_values_of_leaving_each_patient_out():
    size = len(RISK)
    others = np.array([aalen_johansen(np.arange(size) != row) for row in range(size)])
    pseudo = size * aalen_johansen(slice(None)) - (size - 1) * others
    z = np.log(-np.log(1 - RISK))
    (intercept,) = least_squares(lambda a: pseudo - 1 + np.exp(-np.exp(a + z)), [0.0]).x
    _, slope = least_squares(lambda a: pseudo - 1 + np.exp(-np.exp(a[0] + a[1] * z)), [0.0, 1]).x
    result = evaluate(Y, RISK, 1, competing=COMPETING)
    assert result.calibration_intercept.value == pytest.approx(intercept, abs=0.005)
    assert result.calibration_slope.value == pytest.approx(slope, abs=0.01)


def test_risks_that_ignore_the_competing_event_are_found_too_high():
    frame, y, competing, truth = competing_cohort(40_000)
    naive = -np.expm1(-0.35 * np.exp(frame @ [0.7, -0.4, 0]))
    assert evaluate(y, naive, 1).oe_ratio.value > 0.9
    assert evaluate(y, naive, 1, competing=competing).oe_ratio.high < 0.83
    observed = Observed(outcome_of(y.event, y.time, competing), 1)
    curve = score_models(observed, {"true": [truth]}, 0.2).models["true"].curves.calibration
    assert curve.observed == pytest.approx(curve.predicted, abs=0.025)


def test_a_subgroup_whose_patients_all_died_before_the_horizon_is_still_measured():
    _, y, competing, _ = competing_cohort(300, leaving=1e9)
    late = y.time.max() + 1
    everyone = Observed(outcome_of(y.event, y.time, competing), late)
    assert not everyone.problem and everyone.rate.value == pytest.approx(y.event.mean())
    cut = y.time < 1
    lost = Observed(outcome_of(y.event & cut, y.time.clip(max=1), competing & cut), late)
    assert "beyond the follow-up" in lost.problem


def test_no_competing_event_and_equal_weights_change_nothing():
    _, y, risk = censored_cohort(400, ties=True)
    plain = evaluate(y, risk, 1)
    assert evaluate(y, risk, 1, competing=np.zeros(400, dtype=bool)) == plain
    weighted = evaluate(y, risk, 1, sample_weight=np.full(400, 8))
    assert all(getattr(weighted, name).value == getattr(plain, name).value for name in NAMES)


def test_case_control_measures_are_the_weighted_ones():
    _, y, risk = case_control(150, 250)
    weight = np.where(y, 0.05 / 150, 0.95 / 250)
    result = evaluate(y, risk, prevalence=0.05)
    fit = sm.GLM(y, sm.add_constant(logit(risk)), sm.families.Binomial(), var_weights=weight).fit()
    assert result.calibration_slope.value == pytest.approx(fit.params[1])
    assert result.brier.value == pytest.approx(brier_score_loss(y, risk, sample_weight=weight))
    assert result.oe_ratio.value == pytest.approx(0.05 / (weight @ risk))
    flagged = risk >= 0.1
    benefit = 0.05 * flagged[y == 1].mean() - 0.95 * flagged[y == 0].mean() / 9
    assert result.net_benefit(0.1).value == pytest.approx(benefit)
    plain = evaluate(y, risk).auc
    assert (result.auc.value, result.auc.low) == pytest.approx((plain.value, plain.low), abs=0.002)


@pytest.mark.parametrize("competing", [False, True])
def test_a_weight_counts_like_copies_but_does_not_narrow_an_interval(competing):
    _, y, mask, risk = competing_cohort(20_000)
    copies = np.random.default_rng(0).integers(1, 5, len(y))
    rows = np.repeat(np.arange(len(y)), copies)
    once = evaluate(y, risk, 1, competing=mask & competing, sample_weight=1000 * copies)
    copied = evaluate(y[rows], risk[rows], 1, rows, competing=(mask & competing)[rows])
    for name in (*NAMES, "concordance"):
        a, b = getattr(once, name), getattr(copied, name)
        slack = (
            0.005 if name == "calibration_slope" else 1e-6
        )  # copies tie, and Efron's rule sees that
        assert a.value == pytest.approx(b.value, abs=slack)
        assert a.high - a.low == pytest.approx(b.high - b.low, rel=0.02)


def test_curves_and_the_gate_of_a_sample_are_those_of_its_population():
    found = []
    for cases, controls in ((10_000, 10_000), (10_000, 190_000)):
        _, y, risk = case_control(cases, controls, cases + controls)
        sampling = Sampling.to_prevalence(y > 0, 0.05) if cases == controls else None
        observed = Observed(outcome_of(y > 0, sampling=sampling), None)
        curves = score_models(observed, {"true": [risk]}, 0.05).models["true"].curves
        plan = plan_gate(observed, risk, 0.05)
        assert sum(band.events for band in curves.bands) == cases
        assert all(b.observed == pytest.approx(b.predicted, rel=0.15) for b in curves.bands)
        shares = curves.decisions.at(0.05).shares.values()
        gate = (plan.cut.answered, 10 * plan.error, 10 * plan.target, plan.cut.confidence)
        found.append([*shares, *curves.histogram, *gate])
    assert found[0] == pytest.approx(found[1], abs=0.015)


def test_intervals_in_a_subgroup_of_a_case_control_sample_cover():
    def rate(size, seed):
        frame, y, _ = case_control(size, size, seed)
        outcome = outcome_of(y > 0, sampling=Sampling.to_prevalence(y > 0, 0.05))
        part = Observed(outcome, None).take((frame.x0 > 0).to_numpy())
        return part.as_sampled(part.rate).estimate(None)

    truth = rate(300_000, 10_000).value
    covered = [e.low <= truth <= e.high for e in (rate(300, seed) for seed in range(1000))]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (Y, {"competing": Y.event}, "both the event and the competing event"),
        (Y, {"competing": STATUS}, "False or True"),
        (Y, {"competing": COMPETING[1:]}, "each of the 400 rows"),
        (Y.event, {"competing": COMPETING}, "needs follow-up times"),
        (survival(Y.event, np.where(COMPETING, np.nan, 1)), {"competing": COMPETING}, "missing"),
        (Y.event, {"prevalence": 5}, "between 0 and 1"),
        (Y, {"prevalence": 0.1}, "yes/no outcome"),
        (Y, {"sample_weight": RISK - 0.2}, "negative or missing"),
        (Y, {"sample_weight": np.where(COMPETING, np.nan, 1)}, "negative or missing"),
    ],
)
def test_bad_arguments(y, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(y, RISK, 1 if y.dtype.names else None, **options)
