"""A pause belongs to the fitted models, and ends only on better outcomes, new risks or an override."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from riskcore import InputError
from riskcore.cohort.examples import heart_failure, intensive_care
from riskcore.inputs.schema import SAME_UNIT, FileMapping
from riskcore.monitoring import pauses
from riskcore.monitoring.ledger import open_ledger
from riskcore.monitoring.pauses import override, state_if_adopted, status_of
from riskcore.report.content import monitoring as sections
from riskcore.services.transfer import export_project, import_project
from riskcore.sources.options import ReadOptions
from riskcore.study.training.train import train, with_chosen
from riskcore.study.updating.recalibration import recalibrate
from riskcore.workspace import cache, ledger_copies
from tests.monitoring.clinic import DIED, NEW, WORSE, Clinic, named
from tests.simulate import trained

DAYS = "Days followed"


def kinds(clinic):
    return [(each.kind, each.cause) for each in clinic.monitoring.changes if each.kind != "adopted"]


@pytest.mark.parametrize("factor", [0.8, 1.2, 8])
def test_no_target_ends_a_pause(paused, factor):
    counted = paused.status.counted
    paused.retarget(min(factor * paused.study.gate.plan.target, 0.9))
    assert (paused.status.state, paused.status.counted) == ("paused", counted)
    assert paused.monitoring.recorded == 600
    assert set(paused.patients(named(NEW[:20], "more")).entries["reason"]) == {"model_paused"}
    paused.outcomes(named(NEW[:20], "more"))
    assert (paused.status.state, paused.status.counted) == ("paused", counted + 20)


def test_outcomes_that_are_no_better_do_not_resume_under_a_raised_target(paused):
    paused.retarget(0.9)
    paused.both(named(WORSE, "as bad"))
    assert paused.status.paused
    paused.both(named(intensive_care(2000, seed=2), "sound"))
    assert (paused.status.paused, paused.status.target) == (False, 0.9)


def test_another_deciding_model_is_judged_by_its_own_risks_on_all_the_patients(
    paused, icu, workspace
):
    for model in set(icu.study.models) - {icu.study.chosen}:
        paused.choose(model)
        direct = Clinic(icu, workspace, model)
        direct.choose(model)
        direct.both(WORSE)
        assert paused.status.paused
        assert paused.status.oe_ratios[-1] == pytest.approx(direct.status.oe_ratios[-1], rel=0.01)
    assert status_of(paused.project, icu.study).paused


def test_a_strict_target_can_begin_a_pause_and_the_user_is_told_first(clinic, icu):
    clinic.both(NEW.assign(**{DIED: np.where(np.arange(600) % 25, NEW[DIED], "Yes")}))
    first = clinic.project.current()
    assert not clinic.status.paused
    gate = replace(icu.study.gate, plan=icu.study.gate.plan.aiming_at(0.005))
    strict = replace(icu.study, key="", gates=icu.study.gates | {icu.study.chosen: gate})
    assert state_if_adopted(clinic.project, first, strict) == (False, True)
    clinic.retarget(0.005)
    assert clinic.status.paused
    clinic.project.use(first)
    assert kinds(clinic) == [("paused", "choices"), ("held", "choices")]


def test_new_names_do_not_make_new_risks(paused, icu):
    settings = icu.study.settings
    renamed = replace(settings, reading=ReadOptions(rename={"Lactate": "A lactate"}), folds=2)
    paused.project.add_version(train(icu.upload, renamed)[0], "trained")
    assert (paused.status.state, paused.monitoring.recorded) == ("paused", 600)


def test_other_headings_and_spellings_in_the_file_do_not_make_new_risks(paused, icu):
    before = paused.status.oe_ratios[-1]
    frame = icu.frame.rename(columns={"Lactate": "Lac"}).replace(
        {"Admission": {"Surgical": "Surgery"}}
    )
    paused.project.add_version(trained(frame, icu.study.settings).study, "trained")
    assert paused.status.paused and paused.status.oe_ratios[-1] == pytest.approx(before)


def test_new_risks_from_old_patients_are_judged_on_those_who_caused_the_pause(paused, icu):
    other = trained(intensive_care(2000, seed=9), replace(icu.study.settings, folds=2, repeats=1))
    paused.project.add_version(other.study, "trained")
    assert paused.status.paused and paused.status.counted > 590


def test_a_version_with_an_input_that_the_ledger_lacks_takes_the_pause_over(paused, icu):
    marker = (icu.frame[DIED] == "Yes") + np.random.default_rng(0).normal(size=len(icu.frame))
    other = trained(
        icu.frame.assign(Marker=marker), replace(icu.study.settings, folds=2, repeats=1)
    )
    paused.project.add_version(other.study, "trained")
    assert (paused.status.why, paused.status.counted) == ("paused_unjudged", 0)
    assert "could not be judged" in sections.why_paused(paused.monitoring)
    override(paused.project, paused.study, "Trained on this year's patients")
    assert paused.status.state == "watch"


@pytest.mark.parametrize("held", [False, True])
def test_patients_from_before_the_drift_do_not_end_a_pause(paused, held):
    if held:
        paused.retarget(0.9)
    paused.both(named(intensive_care(2000, seed=2), "old").assign(Seen="2019-01-01"), date="Seen")
    assert paused.status.paused
    assert paused.status.replay.error[-1] > paused.status.target


def test_the_order_of_rows_changes_nothing(icu, workspace):
    frame = intensive_care(900, seed=11).drop(columns=icu.study.question.date)
    by_outcome = frame.sort_values(DIED)
    found = []
    for name, rows in enumerate((frame, by_outcome, by_outcome[::-1], named(by_outcome, "new"))):
        clinic = Clinic(icu, workspace, str(name))
        clinic.both(rows)
        found.append((clinic.status.state, clinic.status.answer_probability))
        if name < 3:
            clinic.recalibrate(400)
            found[-1] += (clinic.study.key,)
    assert found[0] == found[1] == found[2] and found[3] == found[0][:2]
    assert found[0][0] == "answering"


def test_outcomes_start_to_count_as_days_pass_and_good_ones_resume_the_model(
    heart, workspace, clock
):
    clinic = Clinic(heart, workspace)
    frame = heart_failure(300, seed=7).assign(Status="Died", **{DAYS: 100})
    clinic.both(frame)
    waiting = clinic.status.waiting
    assert (clinic.status.counted, clinic.status.state) == (0, "answering") and waiting > 280
    due = clock.day(365)
    clock.wait(364)
    assert clinic.status.counted == 0
    clock.wait(30)
    assert (clinic.status.counted, clinic.status.state) == (waiting, "paused")
    assert clinic.monitoring.pause.since[:10] == due
    clock.wait(-100)
    assert clinic.status.paused
    clock.wait(100)

    needed = clinic.status.to_resume
    assert clinic.status.fewest_to_resume < needed
    sound = named(heart_failure(3 * needed, seed=8), "later")
    clinic.patients(sound)
    clinic.outcomes(sound.assign(Status="Alive", **{DAYS: 0.5}))
    clock.wait(366)
    assert clinic.status.paused  # patients who were lost at once show nothing
    clinic.outcomes(sound[sound[DAYS] > 1])
    assert not clinic.status.paused
    assert kinds(clinic) == [("paused", "outcomes"), ("resumed", "outcomes")]


def test_the_fewest_outcomes_to_resume_are_just_enough(paused):
    fewest = paused.status.fewest_to_resume
    frame = named(intensive_care(2 * fewest, seed=3), "right")
    flagged = paused.trained.study.predict(frame)["decision"] == "flag"
    frame[DIED] = np.where(flagged, "Yes", "No")
    paused.both(frame[: int(0.9 * fewest)])
    assert paused.status.paused
    paused.both(frame[: int(1.1 * fewest)])
    assert not paused.status.paused


def test_longer_follow_up_of_old_survivors_does_not_count_them_anew(heart, workspace):
    clinic = Clinic(heart, workspace)
    sound = heart_failure(2000, seed=3)
    clinic.both(sound)
    later = named(heart_failure(400, seed=4), "later")
    clinic.both(later.assign(Status="Died", **{DAYS: np.where(np.arange(400), 100, 400)}))
    before = clinic.status.answer_probability
    survivors = sound[(sound["Status"] == "Alive") & (sound[DAYS] >= 365)]
    assert clinic.outcomes(survivors.assign(**{DAYS: survivors[DAYS] + 50})).added > 500
    assert clinic.status.paused and clinic.status.answer_probability == before


def test_corrected_dates_do_not_end_a_pause(clinic):
    good = named(intensive_care(2500, seed=2), "good")
    frame = pd.concat([good.assign(Seen="2025-01-01"), WORSE.assign(Seen="2025-02-01")])
    clinic.both(frame, date="Seen")
    assert clinic.status.paused
    clinic.patients(WORSE.assign(Seen="2024-01-01"), date="Seen", correct=True)
    assert clinic.status.paused and kinds(clinic)[-1] == ("held", "correction")


def test_outcomes_that_were_entered_wrongly_can_be_put_right(paused):
    paused.outcomes(NEW, correct=True)
    assert kinds(paused) == [("paused", "outcomes"), ("resumed", "outcomes")]


def test_an_override_needs_a_reason_is_audited_and_can_be_undone_by_outcomes(paused, workspace):
    with pytest.raises(InputError, match="Say why"):
        override(paused.project, paused.study, " ")
    override(paused.project, paused.study, "An outbreak, now over")
    assert (paused.status.state, paused.status.why) == ("watch", "overridden")
    assert paused.project.audit_trail()[0][2] == "overrode the pause of version 1"
    copy = import_project(workspace, export_project(paused.project))
    assert status_of(copy, paused.study).why == "overridden"
    with pytest.raises(InputError, match="not paused"):
        override(paused.project, paused.study, "Again")
    paused.both(named(WORSE[:100], "again"))
    assert paused.status.paused


def test_a_recalibration_that_changes_no_risk_keeps_the_pause(clinic):
    clinic.both(intensive_care(100, seed=1))
    clinic.both(named(WORSE, "worse"))
    cohort, _ = clinic.project.held_out(clinic.project.current())
    made = recalibrate(clinic.study, cohort, "the training file", False)
    clinic.project.add_version(made.study, "recalibrated")
    assert clinic.status.paused


@pytest.mark.parametrize("change", ["event rate", "discrimination", "case mix"])
def test_a_pause_says_what_changed(clinic, change):
    frame = intensive_care(2000, seed=6)
    random = np.random.default_rng(0)
    if change == "event rate":
        risk = clinic.trained.study.predict(frame)[f"risk_{clinic.study.chosen}"]
        frame[DIED] = np.where(random.random(2000) < 6 * risk / (1 + 5 * risk), "Yes", "No")
    elif change == "discrimination":
        frame[DIED] = random.permutation(frame[DIED].to_numpy())
    else:
        frame["Age"] -= 35
    clinic.both(frame)
    found = sections.findings(clinic.study, clinic.status.drift)
    assert found[change] and found["discrimination"] == (change == "discrimination")
    assert found["case mix"] == (change == "case mix")


def test_training_again_mends_a_damaged_model_and_keeps_its_pause(paused, icu, workspace):
    path = paused.project.path(paused.project.current().model)
    path.write_bytes(path.read_bytes()[:-100])
    cache.forget()
    with pytest.raises(InputError, match="Training again mends"):
        paused.project.study(paused.project.current())
    workspace.keep_trained("study", icu.upload, with_chosen(icu.study, "modular"), icu.held_out)
    assert paused.status.paused
    icu.project(workspace)
    assert paused.project.study(paused.project.versions()[0]).key == icu.study.key
    assert paused.status.paused


def test_reading_a_status_or_recording_a_patient_replays_nothing(paused, monkeypatch):
    before = paused.monitoring.recorded
    monkeypatch.setattr(pauses, "replay_ledger", None)
    monkeypatch.setattr(ledger_copies, "is_whole", None)
    paused.patients(named(NEW[:1], "one"))
    assert (paused.status.state, paused.monitoring.recorded) == ("paused", before + 1)


@pytest.mark.parametrize("column", ["Seen", "Creatinine"])
def test_one_corrected_input_does_not_let_dates_or_doubts_end_a_pause(clinic, column):
    good = named(intensive_care(2500, seed=2), "good").assign(Seen="2025-01-01")
    worse = WORSE.assign(Seen="2025-02-01")
    clinic.both(pd.concat([good, worse]), date="Seen")
    changed = worse.assign(**{column: {"Seen": "2024-01-01", "Creatinine": 9000.0}[column]})
    clinic.patients(pd.concat([good[:1].assign(Age=33), changed]), date="Seen", correct=True)
    assert clinic.status.paused and kinds(clinic)[-1] == ("held", "correction")


def test_a_corrected_date_keeps_what_was_said_and_the_pause_of_the_version_that_said_it(clinic):
    good = named(intensive_care(2500, seed=2), "good").assign(Seen="2025-01-01")
    said = ["risk", "decision", "reason", "model"]
    frame = pd.concat([good, WORSE.assign(Seen="2025-02-01")])
    given = clinic.patients(frame, date="Seen").entries[said][-600:]
    clinic.outcomes(frame)
    first = clinic.project.current()
    clinic.recalibrate(600)
    moved = clinic.patients(WORSE.assign(Seen="2024-01-01"), date="Seen", correct=True)
    assert moved.corrected == 600 and moved.entries[said].to_dict() == given.to_dict()
    assert clinic.monitoring.recorded == 0
    clinic.project.use(first)
    assert (clinic.status.state, clinic.monitoring.recorded) == ("paused", 3100)


def test_calling_the_patients_lost_does_not_end_a_pause(heart, workspace):
    clinic = Clinic(heart, workspace)
    frame = heart_failure(300, seed=7).assign(Status="Died", Seen="2020-01-01", **{DAYS: 100})
    clinic.both(frame, date="Seen")
    clinic.outcomes(frame.assign(Status="Alive"), correct=True)
    assert clinic.status.paused and kinds(clinic)[-1] == ("held", "correction")


def test_one_mistyped_follow_up_does_not_make_early_deaths_count(heart, workspace, clock):
    clinic = Clinic(heart, workspace)
    frame = heart_failure(300, seed=7).assign(Status="Died", Seen=clock.day(-120), **{DAYS: 100})
    clinic.patients(frame, date="Seen")
    clinic.outcomes(frame[1:], mapping=FileMapping(time_unit=SAME_UNIT))
    with pytest.raises(InputError, match="1 question"):
        clinic.outcomes(slip := frame[:1].assign(Status="Alive", **{DAYS: 1000}))
    clinic.outcomes(slip, answers=["past-today=as-it-is"])
    assert (clinic.status.counted, clinic.status.state) == (0, "answering")
    clock.wait(246)
    assert clinic.status.paused


def test_a_pause_points_to_survivors_whose_follow_up_was_not_kept_up(heart, workspace):
    clinic = Clinic(heart, workspace)
    frame = heart_failure(1500, seed=7).assign(Seen="2020-01-01")
    stale = (frame["Status"] == "Alive") | (frame[DAYS] > 365)
    stale &= np.arange(1500) % 10 > 0
    frame.loc[stale, ["Status", DAYS]] = ["Alive", 170]
    clinic.both(frame, date="Seen")
    advice = sections.what_changed(clinic.study, clinic.monitoring)[-1].text
    assert advice.startswith("Follow-up stops before the horizon")


def test_a_status_that_another_release_stored_is_worked_out_again(paused):
    with open_ledger(paused.project, write=True) as ledger:
        assert ledger.recall("status:1:True")
        ledger.remember("status:1:True", '[{"state": "answering"}]')
    assert paused.status.paused
