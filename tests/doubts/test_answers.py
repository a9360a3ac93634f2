"""Questions and answers by command, in a project, in the report and in new files."""

import io
import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcore import load_study
from riskcore.editing import columns, question
from riskcore.editing.edit import Edit, of_question
from riskcore.editing.file_replacement import carry_over
from riskcore.formats.modelfile import study_from_bytes
from riskcore.formats.settings import settings_to_json
from riskcore.messages.notices import button_of, worded
from riskcore.monitoring.retraining import retraining
from riskcore.report.content.cautions import cautions
from riskcore.sources.options import ReadOptions
from riskcore.study.doubts.doubt import Unanswered
from riskcore.study.training.train import held_out_patients, train
from riskcore.study.updating.staleness import changes_since
from tests.doubts import planted as faults
from tests.doubts.planted import FAULTS, Case, planted
from tests.editing.desk import Desk
from tests.formats.test_stored import STORED
from tests.monitoring.clinic import Clinic
from tests.preparation.extracts import settings_of
from tests.simulate import Trained, as_csv, trained


@pytest.fixture
def run(command):
    """Trains on a case, or runs another `name` that takes its file and settings."""

    def run(case, *flags, name="train", out="m.riskcore"):
        case.frame.to_csv("t.csv", index=False)
        Path("s.json").write_text(settings_to_json(case.settings), "utf-8")
        for table, frame in case.tables.items():
            frame.to_csv(f"{table}.csv", index=False)
        tables = [f"--table={table}={table}.csv" for table in case.tables]
        return command(name, "t.csv", "--settings", "s.json", *tables, "--out", out, *flags)

    return run


@pytest.mark.usefixtures("blank_charts")
def test_all_questions_are_listed_at_once_and_their_options_answer_them(run, command):
    case = planted([faults.synonyms, faults.unknown_outcomes, faults.visits, faults.leak], 2)
    asked = run(case, "--json")
    assert asked.status == 2 and not Path("m.riskcore").exists()
    questions = json.loads(asked.out)["questions"]
    assert len(questions) >= 3

    def right(each):
        kind = case.truth.get(each["name"], "first-row")
        label = {"events": "The event", "unknown": "Unknown"}.get(kind, "Each patient's first")
        return next(one["option"] for one in each["answers"] if one["answer"].startswith(label))

    options = list(map(right, questions))
    assert all(option in asked.err for option in options)
    assert run(case, *shlex.split(options[0])).status == 2
    found = run(case, *shlex.split(" ".join(options)), "--json").json
    assert (
        found["observed_risk"] == pytest.approx(0.2, abs=0.04)
        and case.leaks[0] in found["left_out"]
    )

    assert command("report", "m.riskcore", "--out", "r.html").status == 0
    report = Path("r.html").read_text("utf-8")
    assert "Doubts, and their answers" in report and "Unknown: leave them out" in report
    assert command("report", "m.riskcore", "--out", "again.json").status == 0
    again = command("train", "t.csv", "--settings", "again.json", "--out", "n.riskcore", "--json")
    assert again.json["models"] == found["models"]


@pytest.mark.parametrize("fault", FAULTS, ids=lambda each: each.__name__)
def test_every_answer_has_words_and_closes_its_question(fault):
    case = planted([fault], 3)
    before = case.settings
    names = [each.name for each in case.review().doubts]
    assert len(names) == len(set(names))
    for doubt in case.review().doubts:
        for answer in doubt.choices:
            assert button_of(doubt.found, answer)
            if answer.change:
                case.settings = answer.change(before)
                after = case.review()
                assert doubt.name not in [each.name for each in after.questions]
                assert all(worded(each.notice) for each in after.doubts)


def test_a_wrong_answer_is_refused_and_a_needless_one_passes(run):
    case = planted([faults.blank_survivors], 0)
    for wrong in ("all", "everything=yes", "blank-outcomes:status=yes"):
        assert "answer" in (ended := run(case, "--answer", wrong)).err and ended.status == 2
    both = [f"--answer=blank-outcomes:status={each}" for each in ("unknown", "no-events")]
    assert "two answers" in run(case, *both).err
    ended = run(Case.clean(1, False, 300), both[0])
    assert ended.status == 0 and "does not raise the question" in ended.out


def test_no_competing_does_not_say_what_a_word_means(run):
    case = planted([faults.synonyms], 1)
    assert "What does “Dead” mean" in run(case, "--no-competing").err


def test_a_leak_is_left_out_until_it_is_included(run):
    case = planted([faults.leak], 0)
    (name,) = case.leaks
    ended = run(case, "--json")
    assert name in ended.json["left_out"] and f"--include {name}" in ended.err
    assert "(--include)" in run(case, "--terms", f"age + {name}").err
    found = run(case, "--include", name, "--json").json
    assert found["models"]["regression"]["auc"] > 0.95 and name in " ".join(found["warnings"])


def test_missingness_is_learnt_only_on_request(run):
    case = planted([faults.telling_gaps], 0)

    def auc(*flags):
        return run(case, *flags, "--json").json["models"]["tops"]["auc"]

    assert auc() == auc("--ignore-missingness") < 0.75 < 0.8 < auc("--learn-missingness")
    case.settings = replace(case.settings, missingness_confirmed=True)
    assert auc() > 0.8


def test_a_word_for_a_gap_and_a_count_of_results_are_not_learnt_from_either():
    case = Case.clean(0, False)
    case.frame["stay"] = np.arange(len(case.frame))
    done = ~case.some(np.where(case.died, 0.55, 0.04))
    case.frame["echo"] = np.where(done, case.random.choice(["Good", "Poor"], len(done)), "Not done")
    assert case.review().cohort().frame["echo"].isna().sum() == (~done).sum()
    case.tables["labs"] = pd.DataFrame({"stay": np.flatnonzero(done), "at": 1, "crp": 50})
    case.tables["labs"]["crp"] += case.random.integers(0, 50, done.sum())
    step = {"table": "labs", "key": "stay", "time": "at", "until": 2, "value": "crp"}
    case.settings = replace(case.settings, preparation=settings_of({"records": [step]}).preparation)
    study = train(case.upload, case.settings)[0]
    assert "crp_count" not in study.scorer.predictors and "echo" in study.scorer.predictors
    assert study.performance.models["tops"].auc.value < 0.78


def test_a_new_patient_with_a_presumed_code_is_referred_until_it_is_confirmed(run):
    case = Case.clean(0, False)
    case.frame.loc[case.some(0.15), "age"] = 999
    new = case.frame.iloc[[0, 0]].assign(age=[999, np.nan])
    assert run(case).status == 0
    coded, blank = (row for _, row in load_study("m.riskcore").predict(new).iterrows())
    assert coded.risk_tops == blank.risk_tops and coded.reason == "check_input" != blank.reason
    assert run(case, "--answer", "far-code:age:999=missing").status == 0
    assert len(load_study("m.riskcore").predict(new).drop_duplicates()) == 1
    assert run(case, "--answer", "far-code:age:999=real").status == 0
    study = load_study("m.riskcore")
    assert study.schema["age"].usual[1] >= 900 and study.settings.reading.column("age").confirmed


def test_a_code_among_results_is_missing_in_that_test_alone():
    case = Case.clean(0, False, 400)
    case.frame["stay"] = stay = np.arange(400)
    weight = np.where(case.some(0.1), -1, case.random.normal(75, 12, 400).round())
    excess = case.random.integers(-6, 6, 400)
    case.tables["labs"] = pd.DataFrame(
        {"stay": np.r_[stay, stay], "at": 1, "test": np.repeat(["kg", "be"], 400)}
    ).assign(value=np.r_[weight, excess])
    step = {
        "table": "labs",
        "key": "stay",
        "time": "at",
        "until": 2,
        "name": "test",
        "value": "value",
    }
    case.settings = replace(case.settings, preparation=settings_of({"records": [step]}).preparation)
    frame = case.review().cohort().frame
    assert (frame["kg_min"].isna() == (weight < 0)).all() and (frame["be_min"] == excess).all()
    study = trained_case(case).study
    scored = study.scorer.with_tables(
        case.settings.own_cells(case.upload.data)[0], case.upload.tables
    )
    assert study.scorer.score(scored).values["kg_min"].equals(frame["kg_min"])


def trained_case(case):
    return Trained(case.frame, case.upload, *train(case.upload, case.settings))


@pytest.mark.parametrize("identifier", ["patient_id", None])
def test_copies_of_noise_stay_noise(identifier):
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(200, 8)).round(2)).add_prefix("x")
    noise = noise.assign(status=np.where(random.random(200) < 0.4, "Died", "Alive"))
    noise = noise.assign(**{identifier: np.arange(200)}) if identifier else noise
    found = trained(pd.concat([noise] * 4), Case.clean(0, False).settings)
    assert max(each.auc.value for each in found.study.performance.models.values()) < 0.6
    assert (
        not found.study.gate.plan.approved and found.study.description.sample_size.patients == 200
    )
    cohort, _ = held_out_patients(found.study, found.upload.data, found.held_out)
    assert (np.bincount(cohort.groups) == 4).all()


def test_many_typing_errors_are_asked_about_and_a_few_are_clipped(run):
    case = Case.clean(0, False, 600)
    case.frame.loc[:1, "creatinine"] = 88
    case.frame.loc[0, "creatinine"] = 120
    assert (
        run(case).status == 0 and "Are these values real" in run(case, "--terms", "creatinine").err
    )
    case.frame.loc[:19, "creatinine"] = np.arange(101, 121)
    assert run(case).status == 2
    assert run(case, "--answer", "many-implausible:creatinine=all-missing").status == 0
    assert load_study("m.riskcore").schema["creatinine"].plausible[1] < 10


def test_prepare_asks_only_about_reading(run):
    case = planted([faults.synonyms, faults.untimed_codes], 0)
    case.frame["born"] = [f"0{1 + at % 9}/0{1 + at % 7}/1950" for at in range(len(case.frame))]
    assert run(case, name="prepare", out="p.csv").status == 0
    derive = settings_of({"derive": [{"name": "x", "formula": "days(born, '1950-12-31')"}]})
    case.settings = replace(case.settings, preparation=derive.preparation)
    case.tables.clear()
    assert "--answer date-order:born=day-first" in run(case, name="prepare", out="p.csv").err
    assert (
        run(case, "--answer", "date-order:born=day-first", name="prepare", out="p.csv").status == 0
    )


def test_another_outcome_by_command_keeps_nothing_of_the_old_one(run):
    case = Case.clean(0, True, 500)
    case.frame["relapse"] = case.some(0.3) * 1
    case.frame["until"] = case.random.integers(1, 900, 500)
    case.ask(event_name="death")
    found = run(case, "--outcome", "relapse", "--event", 1, "--time", "until", "--json").json
    assert found["left_out"].keys() >= {"status", "days"}
    assert load_study("m.riskcore").question.describe(None) == "relapse"
    assert run(case, "--event", "Alive", "--no-event", "Died", "--horizon", 900).status == 0
    assert load_study("m.riskcore").question.event_name == ""


@pytest.fixture
def desk(workspace):
    case = planted([faults.blank_survivors], 1)
    case.frame["relapse"] = case.some(0.3) * 1
    return Desk(workspace, as_csv(case.frame), case.settings)


def review_of(desk):
    return desk.project.file(desk.project.info().data).review(desk.settings)


def test_the_old_outcome_and_its_time_are_left_out_until_they_are_included(desk):
    desk.role("relapse", "outcome")
    desk.apply(question.no_column_as("time"))
    assert {"status", "days"}.isdisjoint(review_of(desk).cohort().predictors)
    desk.role("status", "predictor")
    assert "status" in review_of(desk).cohort().predictors


def test_the_name_goes_with_the_events_value(desk):
    desk.apply(of_question("", event_name="death"))
    desk.apply(question.set_events(["died"]))
    assert desk.settings.question.event_name == "death"
    desk.apply(question.set_events(["Alive"]))
    assert desk.settings.question.event_name == ""


def test_an_answer_follows_a_renamed_column_and_outlives_a_file(desk):
    (doubt,) = review_of(desk).questions
    desk.apply(Edit("", doubt.answers[-1].change, True))
    desk.apply(columns.rename(desk.table, "status", "vital"))
    assert not review_of(desk).questions
    desk.apply(Edit("", lambda old: replace(old, folds=2, repeats=1), True))
    study = desk.train()
    info = desk.project.info()
    assert changes_since(study, info.data, info.settings) == []
    assert changes_since(study, info.data, replace(info.settings, answers=())) == [
        "the answers to questions"
    ]
    old = desk.project.upload(info.data).data
    new = b"\n".join(old.split(b"\n")[:900])
    assert (
        carry_over(info.settings, old, new, ReadOptions()).settings.answers == info.settings.answers
    )
    without = as_csv(pd.read_csv(io.BytesIO(old)).drop(columns="status"))
    assert carry_over(info.settings, old, without, ReadOptions()).settings.answers == ()


def test_an_answer_about_a_window_lapses_with_it():
    case = planted([faults.late_window], 3)
    (doubt,) = case.review().questions
    case.settings = doubt.answers[-1].change(case.settings)
    assert not case.review().questions
    preparation = case.settings.preparation
    longer = replace(preparation.records[0], until=2 * preparation.records[0].until)
    case.settings = replace(case.settings, preparation=replace(preparation, records=(longer,)))
    assert [each.name for each in case.review().questions] == [doubt.name]


def test_an_unknown_outcome_is_none_in_a_new_file_too(run, command):
    case = Case.clean(0, False)
    case.frame.loc[case.some(0.4), "status"] = "Lost"
    found = run(case, "--unknown", "Lost", "--json").json
    validated = command("validate", "m.riskcore", "t.csv", "--json").json
    assert (validated["patients"], validated["events"]) == (found["patients"], found["events"])


def test_retraining_asks_too(workspace):
    case = Case.clean(0, False, 600)
    clinic = Clinic(trained(case.frame.assign(id=np.arange(600)), case.settings), workspace)
    recent = Case.clean(1, False, 400)
    faults.oversampled(recent)
    clinic.both(recent.frame.assign(id=np.arange(len(recent.frame)) + 1000))
    with pytest.raises(Unanswered):
        retraining(clinic.project, clinic.study, 1000)
    upload, settings = retraining(
        clinic.project, clinic.study, 1000, answers=["uneven-copies=once"]
    )
    assert train(upload, settings)[0].description.patients == 400


def test_what_an_earlier_release_trained_in_spite_of_stays_a_warning():
    study = study_from_bytes((STORED / "format-2-awkward.riskcore").read_bytes())
    assert study.learns_missing
    said = [each for each in cautions(study) if "Which values are missing" in each]
    assert len(said) == 1 and "trained in spite of that" in said[0]


@pytest.mark.parametrize("seed", range(4))
def test_what_a_blank_outcome_means_stays_in_view_and_can_be_taken_back(seed):
    case = planted([faults.blank_survivors], seed)
    (asked,), found = case.answer_truly()
    (said,) = (each for each in found.doubts if each.given)
    assert said.found.count == asked.found.count and "A blank means" in worded(said.notice)
    case.settings = said.choices[0].change(case.settings)
    assert [each.found for each in case.review().questions] == [asked.found]
