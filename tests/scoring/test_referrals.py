"""A patient whose result there is reason to doubt keeps their risks, and is referred with a note."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcore import Condition, InputError, load_study
from riskcore.formats.modelfile import study_to_bytes
from riskcore.formats.settings import settings_to_json
from riskcore.monitoring.recent_cohort import recent_cohort
from riskcore.monitoring.retraining import retrain, retraining
from riskcore.preparation.steps import Derive, Preparation
from riskcore.sources import files
from riskcore.sources.files import cells_of
from riskcore.study.external.new_cohort import new_cohort
from riskcore.study.training.train import Upload, train
from riskcore.study.whatif import assess_patient
from tests.monitoring.clinic import Clinic
from tests.preparation.extracts import clinic_visits, files_of, settings_of
from tests.preparation.test_new_extracts import at_landmark
from tests.scoring.test_thousands import DOUBT, laboratory, result, study_of
from tests.scoring.unit import OLDER, SETTINGS, kept, older, plain, referred, unit
from tests.scoring.ward import scored
from tests.simulate import as_csv, as_loaded

NEW = unit(400, seed=1)


def test_patients_outside_a_condition_are_referred():
    found = older().study.predict(NEW)
    assert (referred(found) == (NEW.age < 65)).all() and found["risk_regression"].notna().all()
    assert found["decision_note"][NEW.age < 65].str.contains("only on patients with age ≥ 65").all()


@pytest.mark.parametrize(
    ("condition", "roles"),
    [
        (Condition("seen", "<", "2021-01-01"), {}),
        (Condition("year", "<=", 2020), {"exclude": ("year",)}),
        (Condition("ward", "!=", "C"), {"site": "ward"}),
        (Condition("hospital", "!=", "C"), {"exclude": ("hospital",)}),
        (Condition("id", "!=", "P100003"), {}),
        (Condition("id", "!=", "P100003"), {"exclude": ("id",)}),
        (Condition("died", "recorded"), {}),
    ],
    ids=["date", "year", "site", "place", "identifier", "excluded identifier", "outcome"],
)
def test_a_condition_that_only_picked_the_studys_rows_refers_nobody(condition, roles):
    def described(frame, years, places):
        random = np.random.default_rng(0)
        year, place = random.choice(years, len(frame)), random.choice(places, len(frame))
        more = {
            "seen": [f"{y}-03-15" for y in year],
            "year": year,
            "ward": place,
            "hospital": place,
        }
        return frame.assign(**{n: x for n, x in more.items() if n == condition.column})

    study = kept(described(unit(), [2019, 2020, 2021], list("ABC")), condition, **roles).study
    found = study.predict(described(NEW, [2024], ["C"]).assign(died=None))
    assert set(found["decision_note"]) == {""}


@pytest.mark.parametrize("formula", ["seen <= '2020-12-31'", "hospital = 'A'"])
def test_a_flag_that_is_made_of_a_date_or_a_site_refers_nobody(formula):
    frame = unit(3000).assign(
        seen=np.resize(["2020-03-15", "2021-03-15"], 3000), hospital=[*"AB"] * 1500
    )
    study = kept(frame, Condition("early", "==", 1), derive=(Derive("early", formula),)).study
    assert not referred(study.predict(NEW.assign(seen="2026-01-01", hospital="B"))).any()


def test_a_form_asks_for_the_column_of_a_condition_that_is_no_predictor():
    study = kept(unit(2500), OLDER, exclude=("age",)).study
    rest = {"shock": 1.0, "lactate": 5.0, "grade": 3.0, "sex": "F"}
    reasons = [
        assess_patient(study, rest | age).reason for age in ({}, {"age": 50.0}, {"age": 70.0})
    ]
    assert reasons == ["check_input", "check_input", ""]


def test_a_file_without_the_column_of_a_condition_is_referred_as_an_empty_cell_is(workspace):
    made = kept(unit(2500), OLDER, exclude=("age",))
    whole, lacking = (made.study.predict(each) for each in (NEW, NEW.drop(columns="age")))
    assert referred(lacking).all() and lacking["decision_note"].str.contains("age ≥ 65").all()
    assert np.array_equal(whole.filter(like="risk"), lacking.filter(like="risk"))
    # The ledger keeps no age, and its patients still count.
    clinic = Clinic(made, workspace)
    clinic.both(NEW)
    assert clinic.status.counted == (NEW.age >= 65).sum()


def test_the_user_may_say_that_a_condition_only_picked_the_studys_rows(command):
    unit().assign(consent=np.resize(["yes", "yes", "no"], 1500)).to_csv("old.csv", index=False)
    keep = Preparation(keep=(Condition("consent", "==", "yes"), OLDER))
    Path("s.json").write_text(settings_to_json(replace(SETTINGS, preparation=keep)), "utf-8")
    answer = "whom-it-is-for:consent=picked-rows"
    run = ("train", "old.csv", "--settings", "s.json", "--out", "m.riskcore")
    said = command(*run).out
    assert answer in said and "whom-it-is-for:age" not in said
    assert referred(load_study("m.riskcore").predict(NEW.assign(consent=None))).all()
    assert command(*run, "--answer", answer).status == 0
    assert (referred(load_study("m.riskcore").predict(NEW)) == (NEW.age < 65)).all()


def test_choosing_an_endpoint_asks_nothing_of_new_patients(command):
    frame = unit(600)
    other = frame.assign(died=np.random.default_rng(0).integers(0, 2, 600))
    pd.concat([frame.assign(etype=2), other.assign(etype=1)]).to_csv("old.csv", index=False)
    Path("s.json").write_text(settings_to_json(SETTINGS), "utf-8")
    run = ("train", "old.csv", "--settings", "s.json", "--out", "m.riskcore")
    assert command(*run, "--answer", "repeated-endpoints:id=etype=2").status == 0
    assert not referred(load_study("m.riskcore").predict(NEW)).any()


def test_retraining_on_the_ledger_keeps_the_condition(workspace):
    clinic = Clinic(older(), workspace)
    clinic.both(later := unit(1500, seed=2))
    upload, settings = retraining(clinic.project, clinic.study, 5000)
    study = as_loaded(retrain(clinic.project, upload, settings, lambda *_: None)[0])
    assert study.description.patients == (later.age >= 65).sum()
    assert (referred(study.predict(NEW)) == (NEW.age < 65)).all()


@pytest.mark.parametrize("rows", [2, 400])
@pytest.mark.parametrize(
    "recoded", [{"shock": NEW.shock + 1}, {"sex": NEW.sex.replace({"F": "W"})}], ids=["1/2", "W/M"]
)
def test_a_new_value_in_place_of_one_of_two_refers_the_whole_file(recoded, rows):
    (name,) = recoded
    frame = NEW.assign(**recoded)
    frame = frame.drop_duplicates(name) if rows == 2 else frame
    found = plain().study.predict(frame)
    assert referred(found).all() and found["decision_note"].str.contains(f"“{name}”").all()


def test_a_new_value_beside_both_known_ones_or_a_word_for_no_value_refers_only_its_own_row():
    for frame in (NEW.assign(shock=[2, *NEW.shock[1:]]), NEW.assign(sex=["unknown", *"F" * 399])):
        assert referred(plain().study.predict(frame)).tolist() == [True, *[False] * 399]


@pytest.mark.parametrize("shift", [-1, 1])
def test_a_scale_that_starts_elsewhere_refers_the_file_and_is_not_validated(shift):
    frame = NEW.assign(grade=NEW.grade + shift)
    assert referred(plain().study.predict(frame)).all()
    with pytest.raises(InputError, match="coded otherwise"):
        new_cohort(plain().study, plain().scores(frame))


@pytest.mark.parametrize(("last", "count"), [(2, 400), (0, 1)])
def test_a_long_file_is_judged_whole_though_it_is_scored_in_parts(
    command, monkeypatch, last, count
):
    Path("m.riskcore").write_bytes(study_to_bytes(plain().study))
    Path("new.csv").write_bytes(as_csv(NEW.assign(shock=[2, *[1] * 398, last])))
    monkeypatch.setattr(files, "_PART_BYTES", 1000)
    assert command("predict", "m.riskcore", "new.csv", "--out", "risks.csv").status == 0
    found = pd.read_csv("risks.csv")
    assert (len(found), referred(found).sum()) == (400, count)


def stays(count, seed):
    random = np.random.default_rng(seed)
    tests = {"GCS": random.integers(3, 16, count), "Urea": random.normal(9, 2, count).round(1)}
    died = random.random(count) < 0.6 - 0.035 * tests["GCS"]
    main = pd.DataFrame(
        {"stay": range(count), "age": random.integers(30, 90, count), "died": died * 1}
    )
    labs = pd.DataFrame(tests | {"Sodium": 140, "stay": main.stay}).melt("stay", var_name="test")
    return main, labs.assign(hour=3)


@pytest.fixture(scope="module", params=[(), ("GCS", "Urea")], ids=["all tests", "named tests"])
def with_labs(request):
    main, labs = stays(900, 0)
    records = {"table": "labs", "key": "stay", "time": "hour", "name": "test", "value": "value"}
    records |= {"until": 24, "summaries": ["min"], "names": request.param}
    settings = settings_of({"records": [records]}, {"outcome": "died", "events": ["1"]})
    upload = Upload("stays.csv", as_csv(main), tables=files_of({"labs": labs}))
    return as_loaded(train(upload, settings)[0])


@pytest.mark.parametrize("count", [1, 10, 60])
def test_a_common_test_under_a_new_name_refers_at_any_size(with_labs, count):
    main, labs = stays(count, 1)
    found = with_labs.predict(main, tables={"labs": labs.replace({"GCS": "Glasgow"})})
    assert referred(found).all() and found["decision_note"].str.contains("GCS").all()
    extra = pd.concat([labs, labs[:count].assign(test="Troponin")])
    assert not referred(with_labs.predict(main, tables={"labs": extra})).any()


def test_a_few_patients_may_lack_a_test_if_their_table_has_no_new_name(with_labs):
    main, labs = stays(5, 1)
    found = with_labs.predict(main, tables={"labs": labs[labs.test != "Urea"]})
    assert not referred(found).any()


@pytest.mark.parametrize("with_labs", [()], indirect=True)
def test_one_sites_name_for_a_test_refers_that_sites_patients(with_labs):
    main, labs = stays(60, 1)
    labs.loc[(labs.stay < 20) & (labs.test == "GCS"), "test"] = "Glasgow"
    found = with_labs.predict(main, tables={"labs": labs})
    assert (referred(found) == (main.stay < 20)).all() and "Glasgow" in found["decision_note"][0]


def test_a_patient_who_has_changed_since_the_landmark_is_referred_and_still_counts(workspace):
    made = at_landmark()
    visits = clinic_visits(200, seed=3).rename(columns={"died": "gone"})
    early, every = (made.study.predict(each) for each in (visits[visits.day <= 365], visits))
    seen_since = (visits.groupby("id", sort=False).day.max() > 365).to_numpy()
    assert np.array_equal(early.filter(like="risk"), every.filter(like="risk"))
    assert (referred(every) == referred(early) | seen_since).all() and seen_since.sum() > 100
    assert every["decision_note"][seen_since].str.contains("seen since the landmark").all()
    again = pd.concat([first := visits[visits.day == 0], first.assign(day=900)])
    assert not made.study.predict(again)["decision_note"].str.contains("seen since").any()
    # They are the survivors, so an update without them would be far too high.
    clinic = Clinic(made, workspace)
    clinic.both(visits)
    at_risk = (visits.groupby("id").futime.max() > 365).sum()
    assert clinic.status.counted == len(recent_cohort(clinic.project, clinic.study, 999)) == at_risk
    assert (clinic.monitoring.doubtful, clinic.monitoring.without_outcome) == (0, 0)


@pytest.mark.parametrize(
    "first",
    [
        "A,unknown,pending,pending,pending,U",
        "Smith,refused,clotted,haemolysed,unclear,Other",
        "Jane Doe,not yet known,awaiting review,sample not received,to be graded,prefers not to say",
    ],
)
def test_a_first_patient_with_words_alone_is_scored_as_they_are_alone(first):
    names, rest = as_csv(NEW.drop(columns="died")).decode().split("\n", 1)
    alone, among = (scored(plain().study, f"{names}\n{first}\n{r}".encode()) for r in ("", rest))
    assert len(among) == 401 and referred(among)[0]
    assert among.filter(like="risk").iloc[0].tolist() == pytest.approx(
        alone.filter(like="risk").iloc[0].tolist()
    )


def test_a_form_gives_no_decision_from_typical_values():
    study = plain().study
    assert assess_patient(study, {}).reason == "check_input"
    few = assess_patient(study, {"shock": 1.0, "lactate": 6.0})
    assert (few.reason, few.warnings[0].code) == ("check_input", "mostly_empty")
    assert assess_patient(study, {"shock": 1.0, "lactate": 6.0, "age": 85.0}).decision == "flag"


def test_thousands_are_trusted_only_if_training_wrote_them_so():
    frame = laboratory(0)
    grouped = frame.assign(marker=frame["marker"].map("{:,.0f}".format))
    assert DOUBT in result(study_of(frame), "1,200")["decision_note"]
    assert DOUBT not in result(study_of(grouped), "1,200")["decision_note"]


def test_a_formula_of_dates_is_a_condition_about_the_patient():
    frame = unit(2500)
    frame = frame.assign(
        born=[f"{2020 - age}-01-01" for age in frame.pop("age")], seen="2020-06-01"
    )
    made = kept(frame, OLDER, derive=(Derive("age", "years(born, seen)"),))
    young = frame.born > "1955-06-01"
    assert (
        made.study.scorer.score(cells_of(frame)).reason == "check_input"
    ).tolist() == young.tolist()


def test_a_formula_is_worked_out_again_for_the_empty_fields_of_a_form():
    frame = unit()
    frame["lactate"] = frame["lactate"].mask(frame["shock"] == 1)
    untested = Derive("severity", "if(missing(lactate), 3, lactate > 2, 2, 1) + grade / 10")
    study = kept(frame.drop(columns="shock"), derive=(untested,), exclude=("lactate",)).study
    entered = {"age": 70.0, "sex": "F", "grade": 2.0}
    typical, unmeasured, empty = (
        assess_patient(study, entered | lactate)
        for lactate in ({"lactate": 1.8}, {"lactate": None}, {})
    )
    assert (typical.decision, unmeasured.decision) == ("no_flag", "flag")
    assert empty.reason == "check_input"
