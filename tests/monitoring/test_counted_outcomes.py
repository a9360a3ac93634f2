"""Whose outcome counts: nobody whom the model learnt from, and only where most due outcomes are in."""

import numpy as np
import pandas as pd
import pytest

from riskcore import InputError
from riskcore.cohort.examples import heart_failure
from riskcore.monitoring import counted_outcomes
from riskcore.monitoring.ledger import history, open_ledger
from riskcore.monitoring.patient_list import list_patients
from riskcore.monitoring.pauses import state_if_adopted
from riskcore.monitoring.recent_cohort import recent_cohort
from riskcore.monitoring.stretches import in_full_stretches
from riskcore.report.content import ledger as in_words
from riskcore.report.content import monitoring as sections
from riskcore.services.record_by_form import record_one_patient
from riskcore.services.transfer import export_project, import_project
from riskcore.study.doubts.doubt import Unanswered
from riskcore.study.updating.recalibration import recalibrate
from riskcore.study.updating.staleness import FROM_THE_LEDGER
from tests.monitoring.clinic import Clinic
from tests.monitoring.recording import record_withdrawal
from tests.scoring.unit import kept, plain, risk, unit

DRIFTED = unit(800, seed=1, odds=8)
SOUND = unit(1000, seed=2)


@pytest.fixture
def ward(workspace):
    return Clinic(plain(), workspace)


@pytest.fixture
def stopped(ward):
    ward.both(DRIFTED)
    assert ward.status.paused
    return ward


def dated(frame, start="2024-01-01"):
    days = pd.Timestamp(start) + pd.to_timedelta(np.arange(len(frame)) // 5, "D")
    return frame.assign(seen=days.strftime("%Y-%m-%d"))


def recalibrated_on(ward, frame):
    cohort = ward.study.settings.cohort(
        ward.study.settings.table(frame.to_csv(index=False).encode())
    )
    return recalibrate(ward.study, cohort, "new.csv", False)


def adopt(ward, made):
    ward.project.add_version(made.study, "recalibrated", ward.project.current(), made.patients)


@pytest.mark.slow
@pytest.mark.parametrize("renamed", [False, True])
@pytest.mark.parametrize("size", [15, 1500])
def test_training_patients_never_count_however_they_are_recorded(stopped, size, renamed):
    frame = unit().assign(id=lambda f: "X" * renamed + f.id)
    for start in range(0, min(3 * size, 1500), size):
        stopped.both(frame[start : start + size])
    assert (stopped.status.state, stopped.status.counted) == ("paused", 800)
    assert len(recent_cohort(stopped.project, stopped.study, 5000)) == 800


@pytest.mark.parametrize("named", [False, True])
def test_training_patients_are_told_from_new_ones_who_are_alike_by_chance(workspace, named):
    def coarse(frame):
        return frame.assign(age=frame.age // 25, lactate=(frame.lactate > 2) * 1)

    made = kept(coarse(unit()) if named else coarse(unit()).drop(columns="id"))
    ward = Clinic(made, workspace)
    ward.both(coarse(unit(1500, seed=3)))
    ward.both(coarse(unit()))
    assert (ward.status.counted, ward.status.accounts.learnt) == (1500, 1500)


def test_recalibration_patients_never_count_even_after_a_further_recalibration(ward):
    adopt(ward, recalibrated_on(ward, first := unit(900, seed=4, odds=2)))
    adopt(ward, recalibrated_on(ward, second := unit(900, seed=5, odds=3)))
    ward.both(pd.concat([first, second, unit(50, seed=6, odds=3)]))
    assert ward.status.counted == 50


def test_a_version_is_judged_on_the_recorded_patients_before_it_answers(ward):
    first = ward.project.current()
    adopt(ward, recalibrated_on(ward, unit(900, seed=4, odds=1.5)))
    ward.both(DRIFTED)
    assert state_if_adopted(ward.project, ward.project.current(), plain().study) == (False, True)
    ward.project.use(first)
    assert (ward.status.state, ward.status.counted) == ("paused", 800)
    assert "judged on 800 patients" in sections.summary(ward.monitoring)[2].text
    assert "800 can be used now" in sections.ways(ward.study, ward.monitoring).recalibrate
    ward.retarget(0.9)
    assert ward.status.paused


def test_a_version_that_suits_the_recorded_patients_answers(ward):
    first = ward.project.current()
    ward.both(SOUND)
    made = recalibrated_on(ward, unit(2000, seed=4, odds=0.05))
    assert state_if_adopted(ward.project, first, made.study, made.patients)[0] is False
    adopt(ward, made)
    ward.project.use(first)
    assert (ward.status.state, ward.status.counted) == ("answering", 1000)


def test_an_update_is_not_judged_on_the_patients_from_before_its_own(ward):
    ward.both(SOUND)
    ward.both(DRIFTED)
    ward.recalibrate(500)
    assert ward.status.counted == 0
    ward.both(unit(60, seed=7, odds=8))
    assert ward.status.counted == 60


@pytest.mark.parametrize("by_date", [False, True])
def test_events_that_are_entered_first_neither_pause_nor_update(ward, by_date):
    frame = dated(SOUND) if by_date else SOUND
    ward.patients(frame, date="seen" if by_date else None)
    ward.outcomes(frame[(frame.died == 1) | (frame.index % 2 == 0)])
    assert (ward.status.state, ward.status.counted) == ("answering", 0)
    for to_train in (False, True):
        with pytest.raises(InputError, match="still due"):
            recent_cohort(ward.project, ward.study, 1000, to_train)
    ward.outcomes(frame)
    assert ward.status.counted == 1000


def test_an_update_takes_the_full_stretch_and_gives_the_true_risk(ward):
    frame = dated(unit(3000, seed=8))
    ward.patients(frame, date="seen")
    full = (frame.index >= 500) & (frame.index < 2000)
    ward.outcomes(frame[full | (frame.died == 1)])
    assert abs(ward.status.counted - 1500) < 15
    ward.recalibrate(5000)
    found = ward.study.scorer.risk("regression", frame[ward.study.scorer.predictors])
    assert found.mean() == pytest.approx(risk(frame).mean(), abs=0.02)


@pytest.mark.parametrize(("share", "least", "most"), [(0.6, 0, 0.01), (0.9, 0.99, 1)])
def test_chance_runs_of_entered_outcomes_are_not_picked_out(share, least, most):
    entered = np.random.default_rng(0).random(20_000) < share
    assert least <= in_full_stretches(np.arange(20_000), entered * 1.0).mean() <= most


def test_stale_follow_up_is_still_due_and_ordinary_censoring_is_not(heart, workspace):
    clinic = Clinic(heart, workspace)
    frame = heart_failure(1500, seed=7).assign(Seen="2020-01-01")
    stale = frame.copy()
    alive = (frame["Status"] == "Alive") | (frame["Days followed"] > 365)
    stale.loc[alive & (frame.index % 2 == 0), ["Status", "Days followed"]] = ["Alive", 5]
    clinic.both(stale, date="Seen")
    assert (clinic.status.state, clinic.status.counted) == ("answering", 0)
    clinic.outcomes(frame, correct=True)
    assert clinic.status.counted > 1450


def test_patients_with_no_outcome_cannot_thin_out_a_pause(ward):
    ward.both(dated(DRIFTED), date="seen")
    ward.patients(dated(SOUND), date="seen")
    assert (ward.status.state, ward.status.counted) == ("paused", 800)


def test_a_pause_that_an_earlier_release_began_on_events_alone_stays(ward, monkeypatch):
    ward.patients(SOUND)
    with monkeypatch.context() as earlier:
        earlier.setattr(counted_outcomes, "in_full_stretches", lambda batch, _: batch >= 0)
        ward.outcomes(SOUND[SOUND.died == 1])
    with open_ledger(ward.project, write=True) as ledger:
        ledger.forget()
    assert ward.status.paused
    ward.outcomes(SOUND)
    assert not ward.status.paused


def questions(enter):
    with pytest.raises(Unanswered) as asked:
        enter()
    return {each.found.code: each.found.count for each in asked.value.questions}


def test_an_odd_date_is_asked_about_and_nothing_is_recorded(ward, clock):
    odd = ["31/02/2026", "unknown", None, "0226-03-01", "2062-03-01", "1970-01-01"]
    frame = SOUND[:40].assign(seen=[*odd, *["2024-03-01"] * 34])
    asked = questions(lambda: ward.patients(frame, date="seen"))
    assert asked == {"undated": 4, "seen_later": 1, "seen_long_ago": 1}
    assert history(ward.project).empty
    answers = ["undated=today", "seen-later=as-it-is", "seen-long-ago=as-it-is"]
    assert ward.patients(frame, date="seen", answers=answers).entries["seen"].iloc[0] == clock.day()


def test_the_form_asks_about_a_date_in_the_future_and_refuses_an_impossible_one(ward):
    def record(day):
        return record_one_patient(ward.project, ward.study, "A", {"age": 70.0}, False, day)

    assert questions(lambda: record("2062-01-05")) == {"seen_later": 1}
    with pytest.raises(InputError, match="year 226"):
        record("0226-01-05")
    assert history(ward.project).empty


@pytest.mark.parametrize(("answer", "recorded"), [("same-patients", 30), ("other-patients", 60)])
def test_an_identifier_in_another_case_is_asked_about(ward, answer, recorded):
    ward.patients(SOUND[:30].assign(id="Mr" + SOUND.id))
    lower = SOUND[:30].assign(id="mR" + SOUND.id.str.lower())
    assert questions(lambda: ward.patients(lower)) == {"other_case": 30}
    assert questions(lambda: ward.outcomes(lower)) == {"other_case": 30}
    ward.patients(lower, answers=[f"other-case={answer}"])
    ward.outcomes(lower, answers=["other-case=same-patients"])
    assert (ward.monitoring.recorded, ward.status.counted) == (recorded, 30)


def test_two_cases_in_one_file_are_asked_about(ward):
    twice = pd.concat([SOUND[:3], SOUND[:1].assign(id=SOUND.id[0].lower())])
    assert questions(lambda: ward.patients(twice)) == {"other_case": 1}


def test_a_withdrawn_entry_is_kept_but_counts_nowhere_and_can_be_made_again(ward, workspace):
    ward.both(SOUND[:100])
    first, second = SOUND.id[:2]
    record_withdrawal(ward.project, ward.study, [first])
    record_withdrawal(ward.project, ward.study, [second], outcome_only=True)
    copy = import_project(workspace, export_project(ward.project))
    for project in (ward.project, copy):
        listed = list_patients(project, ward.study).patients.set_index("patient")
        assert first not in listed.index and listed["due"].sum() == listed["due"][second] == 1
    result = ward.monitoring
    assert (result.recorded, result.status.counted, result.without_outcome) == (99, 98, 1)
    entries = in_words.one_history(ward.project, ward.study, first).rows
    assert [row[1] for row in entries[2:]] == [
        "The patient was withdrawn",
        "The outcome was withdrawn",
    ]
    ward.patients(SOUND[:1].assign(age=50))
    assert (ward.monitoring.recorded, ward.status.counted) == (100, 98)
    with pytest.raises(InputError, match="no such patient"):
        record_withdrawal(ward.project, ward.study, ["nobody"])


@pytest.mark.slow
@pytest.mark.parametrize("outcome_only", [False, True])
@pytest.mark.parametrize("under_an_update", [False, True])
def test_a_withdrawal_does_not_end_a_pause(stopped, outcome_only, under_an_update):
    first = stopped.project.current()
    if under_an_update:
        stopped.recalibrate()
    record_withdrawal(stopped.project, stopped.study, DRIFTED.id, outcome_only)
    stopped.project.use(first)
    assert (stopped.status.state, stopped.status.counted) == ("paused", 0)


def test_a_file_that_was_referred_whole_counts_once_it_is_corrected(ward):
    ward.both(SOUND.assign(sex=SOUND.sex.replace({"F": "W"})))
    assert ward.status.counted == 0
    ward.patients(SOUND, correct=True)
    assert (ward.status.counted, ward.monitoring.doubtful) == (1000, 0)


@pytest.mark.parametrize("corrected", [False, True])
def test_training_patients_are_known_by_their_identifiers_after_rounding(stopped, corrected):
    if corrected:
        stopped.both(unit())
    rounded = unit().assign(lactate=lambda f: f.lactate.round(1), age=lambda f: f.age + 0.5)
    stopped.both(rounded, correct=corrected)
    assert (stopped.status.state, stopped.status.counted) == ("paused", 800)


def measured(patients, seed, odds=1):
    random = np.random.default_rng([seed, 1])
    more = {name: random.normal(80, 15, patients).round(1) for name in ("weight", "pulse")}
    return unit(patients, seed, odds).assign(**more)


@pytest.mark.slow
@pytest.mark.parametrize(
    "exported",
    [
        lambda f: f.round({"lactate": 1}),
        lambda f: f.assign(lactate=f.lactate.round(1), weight=np.floor(f.weight + 0.5)),
        lambda f: f.assign(weight=np.nan),
    ],
    ids=["rounded", "rounded in two ways", "emptied"],
)
def test_training_patients_are_known_in_a_coarser_export_under_new_identifiers(workspace, exported):
    ward = Clinic(kept(measured(1500, 0)), workspace)
    ward.both(measured(800, 1, odds=8))
    ward.both(exported(measured(1500, 0)).assign(id=lambda f: "X" + f.id))
    assert (ward.status.state, ward.status.counted) == ("paused", 800)
    ward.both(exported(measured(1000, 2)))
    assert ward.status.counted == 1800


def test_other_patients_under_the_training_files_identifiers_count(ward):
    ward.both(unit(1500, seed=3).assign(id=unit().id))
    assert ward.status.counted == 1500


def test_an_update_on_what_a_withdrawal_left_takes_the_pause_over(ward):
    ward.both(SOUND)
    ward.both(DRIFTED.assign(id="D" + DRIFTED.id))
    record_withdrawal(ward.project, ward.study, "D" + DRIFTED.id)
    made = recalibrate(
        ward.study, recent_cohort(ward.project, ward.study, 150), FROM_THE_LEDGER, True
    )
    assert any(state_if_adopted(ward.project, ward.project.current(), made.study, made.patients))
    adopt(ward, made)
    assert ward.status.paused
    assert "held after a change of version" in str(sections.pause_history(ward.monitoring))
