"""Faults that show only indirectly, and sound columns that resemble them."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from riskcore.formats.modelfile import study_to_bytes
from riskcore.messages.notices import paragraph, worded
from riskcore.report.content.conclusion import verdict_of
from tests.doubts import planted as faults
from tests.doubts.planted import HORIZON, PATIENTS, PREDICTORS, Case, planted
from tests.preparation.extracts import settings_of
from tests.simulate import trained


def risk_after(case, **truth):
    """Just the questions in `truth` are asked. Gives the risk once they are answered."""
    case.truth = truth
    asked, found = case.answer_truly()
    assert {each.found.code for each in asked} == set(truth)
    assert all(worded(each.notice) for each in (*asked, *found.doubts))
    cohort = found.cohort()
    return cohort.rate(cohort.question.axis[0])


def with_visits(case, rows):
    """Repeats each patient, with a new creatinine. Gives each row's turn, and whether it is the last."""
    frame = case.frame.assign(patient_id=np.arange(PATIENTS))
    frame = frame.loc[frame.index.repeat(rows)].reset_index(drop=True)
    turn = frame.groupby("patient_id").cumcount()
    drift = np.exp(case.random.normal(0, 0.1, len(frame)) * (turn > 0))
    case.frame = frame.assign(creatinine=(frame["creatinine"] * drift).round(2))
    return turn, ~frame.duplicated("patient_id", keep="last")


@pytest.mark.parametrize("order", ["oldest", "newest", "shuffled"])
@pytest.mark.parametrize("name", ["visit_day", "seq"])
def test_start_and_stop_rows_in_any_order(order, name):
    case = Case.clean(0, True)
    truth = risk_after(case)
    turn, last = with_visits(case, np.ceil(case.frame["days"] / 200).astype(int))
    frame = case.frame.assign(**{name: turn * (200 if name == "visit_day" else 1)})
    frame.loc[~last, "days"] = 200 * (turn + 1)
    frame.loc[~last, "status"] = "Alive"
    case.frame = {"oldest": frame, "newest": frame[::-1]}.get(
        order, frame.sample(frac=1, random_state=0)
    )
    (doubt,) = case.review().questions
    assert ("as-it-is" in [each.key for each in doubt.answers]) == (name == "seq")
    assert risk_after(case, repeated_visits="first-row") == pytest.approx(truth)
    cohort = case.review().cohort()
    assert set(cohort.predictors) == set(PREDICTORS) and not cohort.column(name).any()


@pytest.mark.parametrize(
    ("name", "truth"), [("visit", {"visits_until_event": "first-row"}), ("admission_day", {})]
)
def test_an_event_on_the_last_visit_is_asked_about_but_not_on_the_last_admission(name, truth):
    case = Case.clean(1, False)
    by_patient = case.died.mean()
    turn, last = with_visits(case, case.random.integers(1, 6, PATIENTS))
    case.frame = case.frame.assign(**{name: turn}, status=case.frame["status"].where(last, "Alive"))
    assert risk_after(case, **truth) == pytest.approx(by_patient if truth else case.died.mean())


def test_visits_with_no_identifier():
    case = Case.clean(2, True)
    truth = risk_after(case)
    turn, _ = with_visits(case, np.ceil(case.frame["days"] / 150).astype(int))
    case.frame = case.frame.drop(columns="patient_id").assign(visit_day=150 * turn)[::-1]
    case.frame["protime"] = case.random.normal(11, 1, len(turn)).round(1)
    assert risk_after(case, uneven_copies="once") == pytest.approx(truth, abs=0.002)
    cohort = case.review().cohort()
    assert not cohort.column("visit_day").any()
    assert set(cohort.predictors) == {*PREDICTORS, "protime"}


def test_rows_that_differ_in_one_column_stay_together():
    case = Case.clean(0, False, 200)
    noise = pd.DataFrame(case.random.normal(size=(200, 9)).round(2)).add_prefix("x")
    case.frame = pd.concat([noise.assign(status=case.frame["status"])] * 4)
    case.frame["x1"] = case.random.normal(size=800).round(2)
    assert (np.bincount(case.review().cohort().groups) == 4).all()


def test_numbers_that_restart_at_each_site_are_different_patients():
    case = Case.clean(0, False)
    case.frame = case.frame.assign(
        site=np.arange(PATIENTS) // 300, patient_no=np.arange(PATIENTS) % 300
    )
    case.ask(site="site")
    assert case.review().cohort().groups is None


def test_followed_past_the_horizon_is_asked_again_for_a_later_one():
    case = Case.clean(3, True)
    case.frame.loc[case.frame["days"] > 400, ["days", "status"]] = np.nan, "Alive"
    days = case.frame["days"].copy()
    case.ask(horizons=(200.0,))
    assert risk_after(case, lacks_time="followed") == pytest.approx((days <= 200).mean())
    case.ask(horizons=(HORIZON,))
    assert risk_after(case, survivors_end_early="followed") == pytest.approx(
        (days <= HORIZON).mean()
    )


def test_followed_past_the_horizon_counts_from_the_landmark():
    case = Case.clean(3, True)
    case.frame.loc[~case.died, "days"] = np.nan
    days = case.frame["days"].fillna(np.inf)
    faults.undated_start(case)
    risk = risk_after(case, lacks_time="followed", from_first_visit="entered")
    assert risk == pytest.approx((days[days > 10] <= 10 + HORIZON).mean())


def test_no_answer_leaves_out_a_whole_class():
    case = Case.clean(0, True)
    case.frame.loc[case.died, "days"] = np.nan
    (doubt,) = case.review().questions
    assert [each.key for each in doubt.answers] == ["yes-or-no"]
    assert risk_after(case, lacks_time="yes-or-no") == pytest.approx(case.died.mean())


def test_a_few_blank_outcomes_that_have_a_date_of_death():
    case = Case.clean(0, False)
    truth = case.died.mean()
    case.frame["when"] = np.where(case.died, "2021-03-15", None)
    case.frame.loc[case.died & case.some(0.3), "status"] = None
    assert risk_after(case, blank_events="events") == pytest.approx(truth)


def test_an_answer_about_blanks_lapses_when_there_are_far_more():
    case = Case.clean(0, False)
    case.frame.loc[case.some(0.13), "status"] = None
    risk_after(case, blank_outcomes="unknown")
    case.frame.loc[case.some(0.03), "status"] = None
    assert not case.review().questions
    case.frame.loc[~case.died & case.some(0.5), "status"] = None
    assert [each.found.code for each in case.review().questions] == ["blank_outcomes"]


LEAKS = {
    "bleed": lambda case: (case.died & case.some(0.3)) * 1,
    "cause": lambda case: np.where(case.died & case.some(0.4), case.frame["age"] % 9, np.nan),
    "dead_at_5y": lambda case: case.some(np.where(case.died, 0.8, 0.3)) * 1,
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_column_that_gives_away_some_of_the_events(name):
    case = Case.clean(0, False)
    case.frame[name] = LEAKS[name](case)
    assert name not in case.review().cohort().predictors


SOUND = {
    "stage": lambda z: np.digitize(z, [-0.4, 0.3, 1]),
    "gestational_days": lambda z: (200 - 14 * z).round(),
    "months_since_diagnosis": lambda z: (120 * expit(-2 * z)).round(),
    "surv2m": lambda z: expit(-z).round(3),
    "father_died_young": lambda z: (z > 0.8) * 1,
}


@pytest.mark.parametrize("name", SOUND)
def test_a_strong_predictor_is_no_leak(name):
    case = Case.clean(0, False, 3000)
    z = case.random.normal(size=3000)
    case.frame[name] = SOUND[name](z)
    case.frame["status"] = np.where(case.some(expit(1.8 * z - 1.7)), "Died", "Alive")
    assert name in case.review().cohort().predictors


def test_a_verdict_of_no_use_names_what_was_held_back():
    case = Case.clean(0, False, 400)
    case.frame["status"] = case.random.permutation(case.frame["status"])
    case.frame["marker"] = 5 * case.died + case.random.normal(size=400)
    assert "“marker”" in paragraph(verdict_of(trained(case.frame, case.settings).study))


@pytest.mark.parametrize("sign", ["words", "arm", "weights", "sets"])
def test_further_signs_of_a_sample(sign):
    case = Case.clean(0, False)
    cases = case.frame[case.died].assign(pair=lambda each: np.arange(len(each)))
    controls = case.frame[~case.died][: 2 * len(cases) - 7]
    controls = controls.assign(pair=np.arange(len(controls)) // 2)
    frame = pd.concat([cases, controls]).sample(frac=1, random_state=0)
    case.frame = frame if sign == "sets" else frame.drop(columns="pair")
    died = case.died
    if sign == "words":
        case.frame["status"] = np.where(died, "MI case", "Community control")
        case.ask(events=("MI case",))
    elif sign == "arm":
        case.frame["arm"] = np.where(died, "case", "control")
    elif sign == "weights":
        case.frame["Sampling weight"] = np.where(died, 1, 10)
        expected = died.sum() / case.frame["Sampling weight"].sum()
        assert risk_after(case, weights_unused="these-weights") == pytest.approx(expected)
        return
    assert [each.found.code for each in case.review().questions] == ["looks_sampled"]


@pytest.mark.parametrize("way", ["mean", "median", "flag"])
def test_gaps_that_were_filled_or_flagged_before_the_upload(way):
    case = Case.clean(0, False, 2500)
    gaps = case.some(np.where(case.died, 0.55, 0.04))
    measured = case.frame["creatinine"].mask(gaps)
    if way == "flag":
        case.frame = case.frame.assign(
            creatinine=measured, creat_measured=~gaps * 1, smoker=gaps * 1
        )
    else:
        case.frame["creatinine"] = measured.fillna(round(measured.agg(way), 3))
    found = case.review()
    cohort = found.cohort()
    assert not found.learns_missing and cohort.frame["creatinine"][gaps].isna().all()
    assert set(cohort.predictors) - {"smoker"} == set(PREDICTORS)
    assert ("smoker" in cohort.predictors) == (way == "flag")


@pytest.mark.parametrize("column", ["days", "date"])
@pytest.mark.parametrize(("until", "truth"), [(365, {"events_in_window": "drop-table"}), (1, {})])
def test_a_window_past_the_events_of_a_yes_or_no_outcome(column, until, truth):
    case = Case.clean(0, True)
    case.ask(time=None, horizons=(), time_unit="")
    stay = np.arange(PATIENTS)
    start = pd.Timestamp("2020-01-13") + pd.to_timedelta(stay % 300, "D")
    step = {"table": "labs", "key": "stay", "time": "day", "value": "crp", "until": until}
    case.frame["stay"] = stay
    case.tables["labs"] = pd.DataFrame({"stay": stay, "day": 0, "crp": stay % 50})
    if column == "date":
        ended = start + pd.to_timedelta(case.frame.pop("days").to_numpy(), "D")
        case.frame = case.frame.assign(admitted=start, ended=ended.where(case.died))
        case.tables["labs"]["day"] = start
        step |= {"origin": "admitted", "time_unit": "days"}
    case.settings = replace(case.settings, preparation=settings_of({"records": [step]}).preparation)
    assert risk_after(case, **truth) == pytest.approx(case.died.mean())


@pytest.mark.parametrize("fault", [faults.blank_survivors, faults.untimed_survivors, faults.visits])
def test_a_new_file_with_such_a_fault_recalibrates_nothing_until_it_is_confirmed(fault, command):
    case = planted([fault], 1)
    clean = Case.clean(5, True, 600)
    Path("m.riskcore").write_bytes(study_to_bytes(trained(clean.frame, clean.settings).study))
    if fault is faults.visits:
        case.frame.columns = [*case.frame.columns[:-2], "patient_id", "visit"]
    else:  # a few of each class must be left
        case.frame = pd.concat([case.frame, clean.frame])
    case.frame.to_csv("new.csv", index=False)
    asked = (
        "validate",
        "m.riskcore",
        "new.csv",
        "--recalibrate",
        "intercept",
        "--out",
        "r.riskcore",
        "--json",
    )
    ended = command(*asked)
    assert ended.status == 2 and not Path("r.riskcore").exists()
    ((answer,),) = (each["answers"] for each in json.loads(ended.out)["questions"])
    assert "Use the file as it is" in " ".join(
        command(*asked, *shlex.split(answer["option"])).json["warnings"]
    )


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("digits", [1, 2])
def test_the_age_at_the_last_contact_is_the_follow_up_in_disguise(timed, digits):
    case = Case.clean(0, True)
    case.frame["age_last_seen"] = (case.frame["age"] + case.frame["days"] / 365).round(digits)
    case.frame["age_at_onset"] = case.frame["age"] - case.random.integers(0, 20, PATIENTS)
    if not timed:
        case.frame = case.frame.rename(columns={"age_last_seen": "age_at_follow_up"})
        case.ask(time=None, horizons=(), time_unit="", exclude=("days",))
    assert set(case.review().cohort().predictors) == {*PREDICTORS, "age_at_onset"}


def test_a_later_event_is_left_out_with_its_time():
    case = Case.clean(0, True)
    relapsed = case.some(np.where(case.died, 0.7, 0.25))
    part = np.where(relapsed, case.random.uniform(0.5, 0.95, PATIENTS), 1)
    case.frame = case.frame.assign(recur=relapsed * 1, rtime=(case.frame["days"] * part / 30))
    assert set(case.review().cohort().predictors) == set(PREDICTORS)


@pytest.mark.parametrize("answer", ["include", "exclude"])
def test_a_test_that_nearly_rules_the_event_out_is_asked_about(answer):
    case = Case.clean(0, False, 2500)
    positive = case.some(np.where(case.died, 0.975, 0.55))
    case.frame["d_dimer"] = np.where(positive, "Positive", "Negative")
    risk_after(case, may_settle=answer)
    assert ("d_dimer" in case.review().cohort().predictors) == (answer == "include")


@pytest.mark.parametrize("answer", ["real", "missing"])
@pytest.mark.parametrize("name", ["urine", "lactate"])
def test_zeros_that_go_with_the_outcome_are_asked_about(name, answer):
    case = Case.clean(0, False)
    case.frame["urine"] = case.random.normal(1600, 330, PATIENTS).round()
    zero = case.some(np.where(case.died, 0.55, 0.05))
    case.frame.loc[zero, name] = 0
    risk_after(case, telling_zero=answer)
    found = case.review()
    values = found.cohort().frame[name][zero]
    assert (values == 0).all() if answer == "real" else values.isna().all()
    assert found.learns_missing == (answer == "real")


def test_a_score_that_is_often_zero_is_not_asked_about():
    case = Case.clean(0, False)
    scores = np.ceil(np.exp(case.random.normal(4, 1.5, PATIENTS)))
    case.frame["calcium_score"] = scores * case.some(np.where(case.died, 0.9, 0.55))
    risk_after(case)


def test_two_units_that_no_cell_names():
    case = Case.clean(0, False)
    case.frame.loc[case.some(0.35), "creatinine"] *= 88.4
    risk_after(case, two_heaps="exclude")
    assert "creatinine" not in case.review().cohort().predictors


def test_blank_outcomes_that_another_column_calls_deaths():
    case = Case.clean(0, False)
    truth = case.died.mean()
    case.frame["went_to"] = np.where(case.died, "Mortuary", "Home")
    case.frame.loc[case.died & case.some(0.3), "status"] = None
    assert risk_after(case, blank_events="events") == pytest.approx(truth)


def test_no_event_for_a_blank_is_asked_again_of_a_file_that_belies_it():
    case = Case.clean(0, False)
    case.frame.loc[~case.died & case.some(0.7), "status"] = None
    risk_after(case, blank_outcomes="no-events")
    later = Case.clean(1, False)
    truth = later.died.mean()
    later.frame["when"] = np.where(later.died, "2021-03-15", None)
    later.frame.loc[later.died & later.some(0.6), "status"] = None
    assert risk_after(replace(later), blank_events="no-events") < truth / 2  # and is asked once
    later.settings = case.settings
    assert risk_after(later, filled_events="events") == pytest.approx(truth)


def test_one_event_after_all_the_others_have_left_together():
    case = Case.clean(3, True, 200)
    case.frame.loc[case.frame["days"] > 400, ["days", "status"]] = 330, "Alive"
    assert 0 < (days := case.frame["days"][case.died]).between(331, HORIZON).sum() < 20
    risk = risk_after(case, survivors_end_early="followed")
    assert risk == pytest.approx((days <= HORIZON).sum() / 200, abs=0.002)


@pytest.mark.parametrize("name", ["n_patients", "Freq", "Number of patients"])
def test_a_frequency_table(name):
    case = Case.clean(0, False, 8000)
    truth = case.died.mean()
    coarse = case.frame.assign(age=lambda f: f.age // 10, lactate=lambda f: f.lactate // 2)
    case.frame = coarse.drop(columns="creatinine").value_counts().reset_index(name=name)
    assert risk_after(case, counts_unused="these-weights") == pytest.approx(truth)


def test_a_stage_called_n_is_no_count():
    case = Case.clean(0, False)
    case.frame = case.frame[["sex", "status"]].assign(N=case.random.integers(0, 4, PATIENTS))
    risk_after(case)


def test_a_sample_of_cases_recalibrates_nothing_without_its_prevalence(command):
    clean, case = Case.clean(5, False, 600), Case.clean(0, False)
    Path("m.riskcore").write_bytes(study_to_bytes(trained(clean.frame, clean.settings).study))
    case.frame.groupby("status").head(200).to_csv("new.csv", index=False)
    asked = shlex.split("validate m.riskcore new.csv --recalibrate intercept --out r.riskcore")
    assert command(*asked).status == 2 and not Path("r.riskcore").exists()
    assert command(*asked, "--prevalence", "0.2").status == 0


def test_dates_that_were_saved_as_days_are_left_out_whatever_their_names():
    case = Case.clean(0, False)
    random, frame = case.random, case.frame
    frame["a"] = random.integers(10_750, 12_400, PATIENTS)
    frame["b"] = frame["a"] + np.where(case.died, 0, 30) + random.integers(1, 30, PATIENTS)
    frame["cells_low"] = random.lognormal(9, 0.4, PATIENTS).round()
    frame["cells_high"] = frame["cells_low"] + random.integers(0, 900, PATIENTS)
    predictors = set(case.answer_truly()[1].cohort().predictors)
    assert not {"a", "b"} & predictors and {"cells_low", "cells_high"} <= predictors
