from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from riskcore.gate.clinic import clinic_gate, decision_loss, plan_gate, trust_along
from riskcore.gate.replay import follow, replay, run_stream
from riskcore.gate.safepredict import SafePredict
from riskcore.gate.stress import more_events, scrambled, stress_test
from riskcore.gate.watch import Stream, watch
from riskcore.report.content.gate import stress_results
from riskcore.stats.arguments import parse_outcome
from riskcore.stats.outcome import YesNo
from riskcore.stats.survival import censoring_weights, running_weights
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
    ones = np.ones(len(risk))
    return Stream(np.arange(len(risk)), risk, observed.status, ones, ones)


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
    traces = [replay(PLAN, *clinic(10_000, seed)) for seed in range(1, 11)]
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
    summary = replay(plan, observed, risk).summary()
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


def test_outcomes_that_arrive_in_turn_move_the_gate_as_the_paper_says():
    observed, risk = clinic(1500, 3, odds=2.5)
    trust = 0.95
    for flagged, event in zip(
        (risk >= 0.05)[PLAN.passes(risk)], observed.status[PLAN.passes(risk)], strict=True
    ):
        loss = 1.0 if event and not flagged else 0.05 / 0.95 if flagged and not event else 0.0
        kept = trust * np.exp(-0.5 * loss)
        trust = 1e-4 + (1 - 2e-4) * kept / (kept + (1 - trust) * np.exp(-0.5 * PLAN.target))
    assert watch(PLAN, in_turn(observed, risk)).trust == pytest.approx(trust)


def test_the_patients_that_approval_would_take_do_give_it():
    plans = [(seed, plan_gate(*clinic(400, seed), 0.05)) for seed in range(20)]
    short = [(seed, plan) for seed, plan in plans if 400 < (plan.patients_to_approve or 0) < 10_000]
    assert len(short) > 3 and PLAN.patients_to_approve is None
    for seed, plan in short:
        observed, risk = clinic(400, seed)
        copies = plan.patients_to_approve / 400
        for times, approved in ((int(copies), False), (int(copies) + 1, True)):
            rows = np.tile(np.arange(400), times)
            assert plan_gate(observed.take(rows), risk[rows], 0.05).approved == approved


def test_the_stress_test_never_hides_an_error_above_the_target():
    reactions = stress_test(PLAN, *clinic(50_000, 0), more_events)
    rows = {row[0]: row for row in stress_results(reactions, PLAN.target)[0].rows}
    assert rows["Model alone"][1] == "cannot pause" and "above the target" in rows["Model alone"][4]
    slow = {"SafePredict": replace(reactions["Model alone"], error=1.01 * PLAN.target)}
    assert stress_results(slow, PLAN.target)[0].rows[0][1] == "not within 2,500 patients"


def test_running_weights_are_kaplan_meier_weights_of_the_rows_so_far():
    _, y, _ = censored_cohort(900, ties=True)
    weight, _ = running_weights(y["event"], y["time"], 1.01, np.arange(900) // 300)
    for end in (300, 600, 900):
        expected = censoring_weights(y["event"][:end], y["time"][:end], 1.01)
        assert weight[end - 300 : end] == pytest.approx(expected[-300:])


@pytest.mark.parametrize("steps", [0, 1, 2, 3, 1000, 4097])
def test_trust_along_a_stream_is_that_of_one_update_after_another(steps):
    random = np.random.default_rng(steps)
    losses = random.random(steps) * (np.arange(steps) // 300 % 2)
    gate = clinic_gate(0.2, trust=0.3)
    found = trust_along(gate, losses)
    expected = [*follow(gate, losses, np.ones(steps, dtype=bool)), gate.answer_probability]
    assert found == pytest.approx(expected, rel=1e-11)
