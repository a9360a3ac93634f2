import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve
from statsmodels.stats.meta_analysis import combine_effects

from riskcore import InputError, evaluate
from riskcore.stats.arguments import parse_outcome
from riskcore.stats.outcome import YesNo
from riskcore.stats.survival import censoring_weights
from riskcore.validation import curves, measures
from riskcore.validation.calibration import calibration_curve
from riskcore.validation.existing_score import compare_with_score
from riskcore.validation.observed import Observed
from riskcore.validation.performance import score_models
from riskcore.validation.resampling import cross_validation
from riskcore.validation.subgroups import random_effects
from tests.simulate import case_control, censored_cohort, competing_cohort, survival

NAMES = ("auc", "brier", "scaled_brier", "oe_ratio", "calibration_intercept", "calibration_slope")


def binary(patients, seed=0):
    """Outcomes, and miscalibrated risks with ties."""
    random = np.random.default_rng(seed)
    score = random.normal(-1.2, 1.2, patients).round(1)
    return (random.random(patients) < expit(0.3 + 0.8 * score)).astype(int), expit(score)


def test_yes_no_measures_equal_other_libraries():
    y, risk = binary(500)
    slope = sm.Logit(y, sm.add_constant(logit(risk))).fit(disp=0, cov_type="HC0")
    intercept = sm.GLM(y, np.ones(500), sm.families.Binomial(), offset=logit(risk)).fit()
    brier = brier_score_loss(y, risk)
    result = evaluate(y, risk)
    expected = [
        roc_auc_score(y, risk),
        brier,
        1 - brier / y.var(),
        y.sum() / risk.sum(),
        intercept.params[0],
        slope.params[1],
    ]
    assert [getattr(result, name).value for name in NAMES] == pytest.approx(expected)
    assert (result.calibration_slope.low, result.calibration_slope.high) == pytest.approx(
        slope.conf_int()[1], abs=1e-3
    )
    flagged = risk >= 0.2
    assert result.net_benefit(0.2).value == pytest.approx(
        (y[flagged].sum() - (1 - y[flagged]).sum() / 4) / 500
    )


def test_the_paired_auc_interval_is_delongs():
    y, first = binary(300)
    second = expit(logit(first) + np.random.default_rng(1).normal(size=300))
    kernels = [np.sign(risk[y == 1, None] - risk[y == 0]) / 2 for risk in (first, second)]
    gap = kernels[0] - kernels[1]
    error = np.sqrt(gap.mean(1).var(ddof=1) / y.sum() + gap.mean(0).var(ddof=1) / (1 - y).sum())
    found = (
        score_models(Observed(YesNo(y > 0), None), {"a": [first], "b": [second]}, 0.2)
        .difference("a", "b")
        .auc
    )
    assert (found.value, found.high - found.value) == pytest.approx(
        (gap.mean(), 1.96 * error), rel=0.01
    )


def test_censored_measures_equal_other_libraries():
    _, y, risk = censored_cohort(600, ties=True)
    result = evaluate(y, risk, horizon=1)
    status = y.event & (y.time <= 1)
    weight = censoring_weights(y.event, y.time, 1)
    z = np.log(-np.log(1 - risk))

    def kaplan_meier(rows):
        curve = sm.SurvfuncRight(y.time[rows], y.event[rows])
        return 1 - curve.surv_prob[curve.surv_times <= 1][-1]

    assert result.auc.value == pytest.approx(roc_auc_score(status, risk, sample_weight=weight))
    assert result.brier.value == pytest.approx(brier_score_loss(status, risk, sample_weight=weight))
    assert result.oe_ratio.value == pytest.approx(kaplan_meier(risk > 0) / risk.mean())
    assert result.calibration_slope.value == pytest.approx(
        sm.PHReg(y.time.clip(max=1), z[:, None], status * 1, ties="efron").fit().params[0]
    )
    assert np.mean(1 - np.exp(-np.exp(z + result.calibration_intercept.value))) == pytest.approx(
        kaplan_meier(risk > 0)
    )
    among = kaplan_meier(risk >= 0.3)
    assert result.net_benefit(0.3).value == pytest.approx(
        np.mean(risk >= 0.3) * (among - (1 - among) * 3 / 7)
    )


def test_follow_up_that_ends_at_the_horizon_gives_the_yes_no_results():
    y, risk = binary(400)
    timed = evaluate(survival(y, np.where(y, np.arange(400) % 30 + 1, 30)), risk, horizon=30)
    plain = evaluate(y, risk)
    for name in NAMES[:4]:
        assert vars(getattr(timed, name)) == pytest.approx(vars(getattr(plain, name)))


DESIGNS = ("yes/no", "censored", "competing", "case-control", "weighted", "weighted, competing")
RARE = {"case-control, 2%": 0.02, "case-control, 0.2%": 0.002}


def evaluated(patients, seed, design):
    if design == "yes/no":
        return evaluate(*binary(patients, seed))
    if design == "censored":
        return evaluate(*censored_cohort(patients, seed)[1:], horizon=1)
    if design == "case-control":
        return evaluate(*case_control(patients // 2, patients // 2, seed)[1:], prevalence=0.05)
    if prevalence := RARE.get(design):
        _, y, risk = case_control(patients // 2, patients // 2, seed, prevalence, strength=1.5)
        return evaluate(y, risk, prevalence=prevalence)
    if design == "competing":
        _, y, competing, risk = competing_cohort(patients, seed)
        return evaluate(y, risk, 1, competing=competing)
    frame, y, competing, risk = competing_cohort(2 * patients, seed)
    weight = np.where(y.event, 1, np.where(frame.x0 > 0, 2, 4))
    drawn = np.random.default_rng([seed, 1]).random(len(y)) < 1 / weight
    mask = competing[drawn] if design == "weighted, competing" else None
    return evaluate(y[drawn], risk[drawn], 1, competing=mask, sample_weight=weight[drawn])


def estimates(patients, seed, design):
    result = evaluated(patients, seed, design)
    names = (*NAMES, *["concordance"] * result.concordance.estimable)
    found = {name: getattr(result, name) for name in names}
    threshold = RARE.get(design, 0.05) if "case-control" in design else 0.25
    return found | {"net_benefit": result.net_benefit(threshold)}


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
def test_intervals_cover_the_truth(design):
    truth = estimates(300_000, 10_000, design)
    runs = [estimates(500, seed, design) for seed in range(400)]
    covered = [[e.low <= truth[name].value <= e.high for name, e in run.items()] for run in runs]
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.035)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


@pytest.mark.slow
def test_brier_intervals_cover_when_high_risk_controls_are_too_rare_to_be_drawn():
    truth = evaluated(1_000_000, 10_000, "case-control, 0.2%")
    runs = [evaluated(500, seed, "case-control, 0.2%") for seed in range(400)]
    for name in ("brier", "scaled_brier"):
        found, value = [getattr(run, name) for run in runs], getattr(truth, name).value
        assert np.mean([e.low <= value <= e.high for e in found]) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("risk", [[0.0, 0.0], [0.3, 0.3], [0.0, 1.0], [0.1, 0.9], [1.0, 0.0]])
def test_a_samples_brier_score_keeps_a_sound_interval_if_each_class_has_one_risk(risk):
    y = np.repeat([0, 1], 20)
    found = evaluate(y, np.repeat(risk, 20), prevalence=0.1).brier
    expected = 0.9 * risk[0] ** 2 + 0.1 * (1 - risk[1]) ** 2
    assert found.value == pytest.approx(expected)
    assert 0 <= found.low <= found.high <= min(found.low + 0.02, 1)


def test_copies_of_a_patient_do_not_narrow_an_interval():
    y, risk = binary(200)
    rows = np.repeat(np.arange(200), 3)
    once = evaluate(y, risk)
    thrice = evaluate(y[rows], risk[rows], groups=rows)
    for name in NAMES:
        assert vars(getattr(thrice, name)) == pytest.approx(vars(getattr(once, name)))


def test_repeats_are_scored_alone_and_then_averaged():
    y, risk = binary(300)
    other = risk[::-1]
    scored = score_models(Observed(YesNo(y > 0), None), {"a": [risk, other]}, 0.2).models["a"]
    assert scored.auc.value == pytest.approx((roc_auc_score(y, risk) + roc_auc_score(y, other)) / 2)


@pytest.mark.parametrize(
    ("events", "reason"), [(0, "no patients had the event"), (2, "fewer than 5")]
)
def test_too_few_events_give_no_number(events, reason):
    observed = Observed(YesNo(np.arange(50) < events), None)
    scored = score_models(observed, {"a": [np.linspace(0.1, 0.9, 50)]}, 0.1).models["a"]
    for estimate in (getattr(scored, name) for name in (*NAMES, "net_benefit")):
        assert np.isnan(estimate.value) and reason in estimate.text()


def test_a_tiny_example_gets_values_but_no_intervals():
    auc = evaluate([0, 1, 0, 1], [0.1, 0.35, 0.4, 0.8]).auc
    assert auc.value == 0.75 and np.isnan(auc.low) and "fewer than 5" in auc.reason
    assert evaluate(
        survival([1, 0, 1, 0], [1, 1, 2, 3]), [0.8, 0.1, 0.3, 0.4], 3
    ).auc.value == pytest.approx(0.4)
    assert not evaluate([0, 0], [0.1, 0.2]).auc.estimable


def test_a_constant_risk_has_no_slope_and_extreme_risks_do_no_harm():
    y, _ = binary(100)
    assert "same risk" in evaluate(y, np.full(100, 0.3)).calibration_slope.reason
    perfect = evaluate(y, y)
    assert (perfect.auc.value, perfect.brier.value, perfect.calibration_slope.estimable) == (
        1,
        0,
        False,
    )


@pytest.mark.parametrize(
    ("y", "risk"),
    [([0, 2], [0.1, 0.2]), ([0, 1], [0.1]), ([0, 1], [0.1, 20]), ([0, 1], [0.1, np.nan])],
)
def test_bad_input(y, risk):
    with pytest.raises(InputError):
        evaluate(y, risk)


@pytest.mark.parametrize("censored", [False, True])
def test_curves_agree_with_the_measures(censored):
    y, risk = censored_cohort(6000)[1:] if censored else binary(6000)
    observed = Observed(parse_outcome(y), 1.0 if censored else None)
    decisions = curves.Decisions.of(observed, risk, 0.255)
    assert decisions.net_benefit[::9] == pytest.approx(
        [measures.net_benefit(observed, risk, p).value for p in decisions.thresholds[::9]]
    )
    false, caught, _ = roc_curve(observed.status, risk, sample_weight=observed.weight)
    assert curves.roc_curve(observed, risk)[1:] == pytest.approx(
        np.interp(curves.FALSE_ALARM_GRID, false, caught)[1:], abs=2e-3
    )
    curve = calibration_curve(observed, risk)
    truth = curve.predicted if censored else expit(0.3 + 0.8 * logit(curve.predicted))
    assert np.mean((curve.low <= truth) & (truth <= curve.high)) > 0.8
    assert np.median(curve.high - curve.low) < 0.05
    assert sum(band.patients for band in curves.risk_bands(observed, risk)) == 6000


def test_an_existing_score_may_run_backward_and_have_gaps():
    y, risk = binary(300)
    score = np.where(np.arange(300) < 50, np.nan, -10 * risk)
    observed = Observed(YesNo(y > 0), None)
    folds = cross_validation(observed, 5, 0)
    found = compare_with_score(observed, {"a": [risk]}, "score", score, 0.3, [folds])
    assert (found.patients, found.reversed, found.gains["a"].value) == (250, True, 0)


def test_random_effects_equal_statsmodels():
    values = np.array([0.2, 0.9, 0.5, 1.4])
    errors = np.array([0.1, 0.2, 0.15, 0.3])
    peer = combine_effects(values, errors**2, method_re="dl")
    pooled = random_effects(values, errors)
    assert (pooled.mean.low, pooled.mean.high) == pytest.approx(peer.conf_int()[1])
    assert pooled.new_site.high == pytest.approx(
        peer.mean_effect_re + 4.302653 * np.hypot(peer.sd_eff_w_re, peer.tau2**0.5)
    )
