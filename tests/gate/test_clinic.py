import numpy as np
import pytest
from scipy.special import expit

from riskcore.gate.clinic import decision_loss, plan_gate
from riskcore.gate.replay import replay, run_stream
from riskcore.gate.safepredict import SafePredict
from riskcore.gate.stress import more_events, scrambled, stress_test
from riskcore.gate.watch import Stream, watch
from riskcore.stats.outcome import YesNo, parse_outcome
from riskcore.validation.observed import Observed
from tests.simulate import censored_cohort


def clinic(patients, seed, odds=1.0):
    """3% events and an AUC of 0.8."""
    random = np.random.default_rng(seed)
    score = random.normal(-4.15, 1.25, patients)
    return Observed(YesNo(random.random(patients) < expit(score + np.log(odds))), None), expit(
        score
    )


def in_turn(observed, risk):
    return Stream.in_turn(risk, observed.status)


PLAN = plan_gate(*clinic(50_000, 0), 0.05)


def test_the_loss_follows_the_threshold():
    flagged = np.array([False, True, True, False])
    event = np.array([True, False, True, False])
    assert decision_loss(flagged, event, 0.2) == pytest.approx([1, 0.25, 0, 0])
    assert decision_loss(flagged, event, 0.8) == pytest.approx([0.25, 1, 0, 0])


def test_the_default_cut_is_the_widest_that_answers_enough():
    _, risk = clinic(50_000, 0)
    passed = PLAN.passes(risk)
    assert min(passed.mean() - 0.9, passed[risk >= 0.05].mean() - 0.8) == pytest.approx(0, abs=1e-3)
    assert PLAN.aiming_at(0.8 * PLAN.cut.error).cut.answered < PLAN.cut.answered
    decision, reason = PLAN.decide(np.array([0.001, 0.05, 0.5]))
    assert (decision.tolist(), reason.tolist()) == (
        ["no_flag", "refer", "flag"],
        ["", "close_call", ""],
    )


def test_a_model_that_flags_nobody_is_not_approved():
    observed, risk = clinic(5000, 1)
    plan = plan_gate(observed, risk / 100, 0.05)
    assert PLAN.approved and not plan.approved
    assert set(plan.decide(risk)[1]) == {"not_approved"}


def test_a_sound_model_keeps_answering():
    traces = [replay(PLAN, *clinic(10_000, seed))[0] for seed in range(1, 11)]
    assert np.mean([trace.probability[trace.passed].mean() for trace in traces]) >= 0.9


def test_a_drift_pauses_it_and_it_recovers():
    observed, risk = clinic(50_000, 0)
    reactions = stress_test(PLAN, observed, risk, more_events)
    assert reactions["Model alone"].to_pause == np.inf
    assert reactions["Both (in use)"].to_pause < 500
    assert reactions["Both (in use)"].to_resume < 2500
    assert stress_test(PLAN, observed, risk, scrambled)["Both (in use)"].answered < 0.6


def test_the_status_goes_from_answering_through_watch_to_paused():
    assert watch(PLAN, in_turn(*clinic(1000, 2))).state == "answering"
    assert watch(PLAN, in_turn(*clinic(3000, 2, odds=0.1))).state == "watch"
    assert watch(PLAN, in_turn(*clinic(1000, 2, odds=6))).state == "paused"


def test_censoring_does_not_pause_a_sound_model():
    _, y, risk = censored_cohort(4000)
    observed = Observed(parse_outcome(y), 1.0)
    plan = plan_gate(observed, risk, 0.3)
    summary = replay(plan, observed, risk)[0].summary()
    assert plan.approved and summary.answered[-1] > 0.85
    assert summary.error[-1] == pytest.approx(plan.cut.error, rel=0.05)


@pytest.mark.parametrize("amnesic", [False, True])
def test_only_an_amnesic_stream_gets_over_a_change(amnesic):
    label = np.arange(1600) >= 1000

    def fit(past):
        return lambda rows: ((label[rows] != (label[past].mean() > 0.5)) * 1.0, rows >= 0)

    trace = run_stream(
        np.arange(100, 1600),
        fit,
        SafePredict(0.1, alpha=0.01, learning_rate=1),
        100,
        amnesic=amnesic,
    )
    assert (trace.answered[-100:].mean() > 0.9) == amnesic
