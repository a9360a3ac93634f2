import sqlite3
from dataclasses import replace

import pandas as pd
import pytest

from riskcore import InputError
from riskcore.cohort.examples import EXAMPLES, heart_failure, intensive_care
from riskcore.monitoring.ledger import history, open_ledger
from riskcore.monitoring.patient_list import list_patients
from riskcore.monitoring.recent_cohort import recent_cohort
from riskcore.monitoring.retraining import retraining
from riskcore.report.content import ledger as sections
from riskcore.services.record_by_form import record_one_outcome, record_one_patient
from riskcore.study.settings import Settings
from riskcore.study.training.train import train
from riskcore.study.updating.recalibration import recalibrate
from tests.monitoring.clinic import NEW, WORSE, Clinic, named
from tests.monitoring.recording import record_withdrawal
from tests.simulate import as_loaded, trained


def test_loading_a_file_twice_changes_nothing(clinic):
    first = clinic.patients(NEW), clinic.outcomes(NEW)
    before = history(clinic.project)
    second = clinic.patients(NEW), clinic.outcomes(NEW)
    assert [(each.added, each.unchanged) for each in (*first, *second)] == [(600, 0)] * 2 + [
        (0, 600)
    ] * 2
    assert history(clinic.project).equals(before)
    assert first[0].entries["risk"].to_numpy() == pytest.approx(
        clinic.trained.study.predict(NEW)[f"risk_{clinic.study.chosen}"]
    )
    assert 0.02 < (first[0].entries["reason"] == "random_check").mean() < 0.08
    assert clinic.status.state == "answering"


def test_unknown_and_conflicting_identifiers_are_listed_and_nothing_is_imported(clinic):
    clinic.patients(NEW[:5])
    clinic.outcomes(NEW[:2].assign(**{"Died in hospital": "No"}))
    for load, message in (
        (lambda: clinic.outcomes(NEW[2:7]), "unknown.*“SIM-0006”, “SIM-0007”"),
        (lambda: clinic.patients(NEW[4:9].assign(Age=1)), "conflicts with the ledger.*“SIM-0005”"),
        (lambda: clinic.patients(NEW[5:9].assign(**{"Patient ID": "X"})), "conflicting rows.*“X”"),
        (lambda: clinic.outcomes(WORSE[:5]), "conflicts with the ledger.*“SIM-0002”"),
        (lambda: clinic.patients(NEW[5:9].assign(**{"Patient ID": None})), "is empty"),
    ):
        with pytest.raises(InputError, match=message):
            load()
    assert len(history(clinic.project)) == 7


def test_a_correction_is_a_new_entry(clinic):
    record_one_patient(
        clinic.project,
        clinic.study,
        "007",
        clinic.study.description.profile.reference(),
        correct=False,
    )
    record_one_outcome(clinic.project, clinic.study, "007", "Yes", None, correct=False)
    record_one_outcome(clinic.project, clinic.study, "007", "No", None, correct=True)
    assert history(clinic.project)["patient"].tolist() == ["007"] * 3
    assert (clinic.status.counted, clinic.status.events) == (1, 0)
    with (
        pytest.raises(sqlite3.IntegrityError, match="append-only"),
        open_ledger(clinic.project, write=True) as ledger,
    ):
        ledger.database.execute("DELETE FROM outcomes")


def test_bad_outcomes_pause_one_version_and_an_update_starts_afresh(clinic):
    clinic.patients(WORSE[:500])
    clinic.outcomes(WORSE[:500])
    assert clinic.status.paused and clinic.status.oe_ratios[-1] > 3
    assert set(clinic.patients(WORSE[500:]).entries["reason"]) == {"model_paused"}
    recalibrated = recalibrate(
        clinic.study, recent_cohort(clinic.project, clinic.study, 400), "the ledger", slope=False
    ).study
    trained = clinic.study
    clinic.project.add_version(recalibrated, "recalibrated")
    assert not clinic.status.paused and clinic.monitoring.recorded == 0
    assert as_loaded(recalibrated).predict(NEW)["risk_tops"].mean() == pytest.approx(0.56, abs=0.04)
    upload, settings = retraining(clinic.project, clinic.study, 300)
    retrained, _ = train(upload, replace(settings, repeats=1, folds=2))
    assert (retrained.description.patients, retrained.required_columns) == (
        300,
        trained.required_columns,
    )


@pytest.mark.slow
@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize(("frame", "state"), [(NEW, "answering"), (WORSE, "paused")])
def test_it_makes_no_difference_whether_deaths_or_survivors_come_first(
    icu, workspace, frame, state, dated
):
    frame = frame if dated else frame.drop(columns=icu.study.question.date)
    died = frame["Died in hospital"] == "Yes"
    found = set()
    for name, parts in enumerate(
        ([frame], [frame[died], frame[~died]], [frame[~died], frame[died]])
    ):
        clinic = Clinic(icu, workspace, str(name))
        clinic.patients(frame)
        for part in parts:
            clinic.outcomes(part)
        found.add((clinic.status.state, clinic.status.answer_probability))
    assert [each for each, _ in found] == [state]


def test_patients_who_may_not_be_new_are_pointed_out(clinic, icu):
    def doubts(frame):
        return {each.code: each.count for each in clinic.patients(frame, preview=True).notices}

    assert doubts(icu.frame[:50])["recorded_training"] == 50
    assert "recorded_training" not in doubts(NEW)


def test_recalibration_patients_are_pointed_out_only_if_they_would_be_recorded_again(paused):
    paused.recalibrate()
    grown = pd.concat([WORSE, named(intensive_care(40, seed=9), "new")])

    def doubts(correct):
        found = paused.patients(
            grown, correct=correct, preview=True, answers=["undated=today"]
        ).notices
        return {each.code: each.count for each in found}

    assert "recorded_recalibration" not in doubts(False)
    assert doubts(True)["recorded_recalibration"] > 550


def test_a_known_patient_is_not_recorded_again_except_as_a_correction(clinic):
    def record(correct, **entered):
        return record_one_patient(
            clinic.project, clinic.study, "A", {"Age": 80.0} | entered, correct
        )

    first = record(False)
    again = record(False)
    assert (again.added, sections.one_patient(clinic.study, again).text[:20]) == (
        0,
        "Nothing was recorded",
    )
    with pytest.raises(InputError, match="tick “This corrects") as refusal:
        record(False, Age=50.0)
    assert "file" not in str(refusal.value) and "--" not in str(refusal.value)
    clinic.choose("modular")
    assert record(False).added == 0
    corrected = record(True)
    assert corrected.corrected == 1
    assert corrected.entries["risk"].iloc[0] != first.entries["risk"].iloc[0]
    assert clinic.monitoring.recorded == 1


def test_a_date_alone_can_be_corrected_and_a_file_with_no_dates_keeps_it(clinic):
    frame = NEW[:3].assign(Seen="2025-03-01")
    clinic.patients(frame, date="Seen")
    later = frame.assign(Seen=["2025-03-01", "2025-04-02", "2025-03-01"])
    with pytest.raises(InputError, match=r"in the date.*“SIM-0002”"):
        clinic.patients(later, date="Seen")
    assert clinic.patients(later, date="Seen", correct=True).corrected == 1
    corrected = clinic.patients(
        NEW[:3].drop(columns=clinic.study.question.date).assign(Age=50), correct=True
    )
    assert corrected.entries["seen"].tolist() == later["Seen"].tolist()


def test_a_blank_field_is_kept_as_not_measured(clinic):
    clinic.both(NEW[:200])
    entered = clinic.study.description.profile.reference() | {"Age": 80.0}
    del entered["Temperature"]
    entry = record_one_patient(clinic.project, clinic.study, "A", entered, False)
    record_one_outcome(clinic.project, clinic.study, "A", "No", None, False)
    risk = entry.entries["risk"].iloc[0]
    measured = recent_cohort(clinic.project, clinic.study, 1000, to_train=True).frame.iloc[-1]
    assert measured.dropna().to_dict() == entered
    scored = recent_cohort(clinic.project, clinic.study, 1000).frame
    assert clinic.study.scorer.risk(clinic.study.chosen, scored)[-1, 0] == pytest.approx(risk)


def test_a_preview_gives_the_warnings_and_the_state_and_writes_nothing(clinic):
    result = clinic.patients(NEW.assign(Creatinine=NEW["Creatinine"] * 88), preview=True)
    assert ("far_outside", "Creatinine") in {(each.code, each.column) for each in result.notices}
    assert history(clinic.project).empty and clinic.monitoring.recorded == 0
    clinic.patients(WORSE)
    trail = clinic.project.audit_trail()
    assert clinic.outcomes(WORSE, preview=True).states == ("answering", "paused")
    assert (clinic.status.counted, clinic.project.audit_trail()) == (0, trail)


def test_outcomes_belong_to_their_question(clinic, icu):
    clinic.both(NEW)
    question = replace(icu.study.settings.question, events=("No",), event_name="")
    other = trained(
        icu.frame[:600], replace(icu.study.settings, question=question, repeats=1, folds=2)
    )
    clinic.project.add_version(other.study, "trained")
    with pytest.raises(InputError, match="No recorded patient has an outcome"):
        recent_cohort(clinic.project, clinic.study, 1000)
    assert (clinic.patients(NEW).added, clinic.outcomes(NEW).added) == (600, 600)
    assert clinic.status.events > 400
    clinic.project.use(clinic.project.versions()[0])
    assert clinic.status.events < 200


def test_patients_are_listed_with_their_corrections_and_who_is_due(heart, workspace, clock):
    clinic = Clinic(heart, workspace)
    assert list_patients(clinic.project, clinic.study).patients.empty
    frame = heart_failure(40, seed=2)[:4].assign(Status="Alive")
    clinic.patients(frame)
    clinic.outcomes(frame[:3].assign(**{"Days followed": 30}))
    clinic.outcomes(frame[:1].assign(**{"Days followed": 400}))
    clinic.outcomes(frame[1:2].assign(**{"Days followed": 20, "Status": "Died"}), correct=True)

    def listed():
        found = list_patients(clinic.project, clinic.study).patients
        return sections.patients_frame(clinic.study, found)

    assert listed()["Outcome"].tolist() == [
        "No event by 400 days",
        "Event at 20 days",
        "No event by 30 days",
        "",
    ]
    assert listed()["Corrections"].tolist() == [0, 1, 0, 0]
    assert set(listed()["Outcome due"]) == {""}
    clock.wait(366)
    assert listed()["Outcome due"].tolist() == ["", "", "Due", "Due"]


def test_a_cohort_with_no_censoring_can_be_updated_from_its_ledger(workspace):
    def all_die(seed):
        frame = heart_failure(900, seed)
        return frame[frame["Status"] == "Died"]

    settings = Settings(question=EXAMPLES["heart_failure"].question, folds=2, repeats=1)
    clinic = Clinic(trained(all_die(1), settings), workspace)
    clinic.both(all_die(2))
    record_one_patient(clinic.project, clinic.study, "A", {}, False)
    record_one_outcome(clinic.project, clinic.study, "A", "No event", 500, False)
    upload, settings = retraining(clinic.project, clinic.study, 1000)
    cohort = settings.cohort(settings.table(upload.data))
    assert (~cohort.outcome.event).sum() == 1
    clinic.recalibrate()
    assert clinic.study.update.after.patients > 100


def test_a_later_moment_is_kept_apart_and_the_gate_counts_each_patient_once(clinic):
    first, later = NEW[:40], NEW[40:80].assign(**{"Patient ID": NEW["Patient ID"][:40].tolist()})
    clinic.both(first)
    before = clinic.monitoring
    for enter in (clinic.patients, clinic.outcomes):
        added = enter(later, moment=6.0)
        assert (added.added, added.corrected) == (40, 0)
        assert enter(later, moment=6.0).unchanged == enter(first).unchanged == 40
    after = clinic.monitoring
    assert (after.decisions, after.status.counted) == (before.decisions, before.status.counted)
    record_withdrawal(clinic.project, clinic.study, first["Patient ID"][:1])
    with open_ledger(clinic.project) as ledger:
        moments = ledger.entries("records", moment=None)["moment"]
    assert moments.value_counts().to_dict() == {0: 39, 6: 39}
