"""By command and in the library: a pause follows its model, nothing shared names a patient, and a lost catalogue."""

import io
import json
import os
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskcore import Condition, InputError, load_study
from riskcore.formats.modelfile import study_to_bytes
from riskcore.inputs.schema import FileMapping
from riskcore.models.modular.explanation.handouts import bedside_card
from riskcore.models.published.recalibrating import recalibrated_definition
from riskcore.monitoring.ledger import open_ledger
from riskcore.monitoring.pauses import override, status_of
from riskcore.preparation.steps import Derive
from riskcore.report.grid import FIRST_GREY, Grid, Square
from riskcore.services.predict import predict
from riskcore.services.transfer import open_model
from riskcore.sources.files import cells_of
from riskcore.stats.links import Recalibration
from riskcore.study.training.train import with_chosen
from riskcore.workspace import cache
from riskcore.workspace.workspace import Workspace
from tests.calculator.cases import published
from tests.cli.test_new_files import imported_by
from tests.monitoring.clinic import Clinic
from tests.published import papers
from tests.scoring.unit import OLDER, kept, plain, risk, unit
from tests.simulate import as_csv

NEW = unit(300, seed=9)
PREDICT = ("new.csv", "--out", "risks.csv")


@pytest.fixture
def ward(command):
    """A project in the default workspace."""
    Path("m.riskcore").write_bytes(study_to_bytes(plain().study))
    Path("new.csv").write_bytes(as_csv(NEW))
    return Clinic(plain(), Workspace(), "ward")


@pytest.fixture
def stopped(ward):
    ward.both(unit(800, seed=1, odds=8))
    return ward


def reasons(command, model, *flags):
    ended = command("predict", model, *PREDICT, *flags)
    assert ended.status == 0, ended.err
    return set(pd.read_csv("risks.csv")["reason"].fillna(""))


@pytest.mark.usefixtures("blank_charts")
def test_a_model_is_found_by_its_key_with_no_project_named(command, stopped):
    assert reasons(command, "m.riskcore") == {"model_paused"}
    assert "refers every patient" in command("calculator", "m.riskcore", "--out", "c.html").err
    command("report", "m.riskcore", "--out", "r.html")
    assert "Paused." in Path("r.html").read_text("utf-8")
    study = load_study("m.riskcore")
    folder = stopped.project.catalogue.folder
    for where in ({}, {"project": "ward"}, {"project": "ward", "workspace": folder}):
        assert set(study.predict(NEW, **where)["reason"]) == {"model_paused"}
    with pytest.raises(InputError, match="no project “other”"):
        study.predict(NEW, project="other")


def test_scoring_makes_no_workspace(command, tmp_path):
    Path("m.riskcore").write_bytes(study_to_bytes(plain().study))
    Path("new.csv").write_bytes(as_csv(NEW))
    assert "" in reasons(command, "m.riskcore") and not (tmp_path / "data").exists()


def test_a_pause_travels_with_the_file_until_its_project_resumes(command, stopped, workspace):
    command("update", "ward", "--out", "paused.riskcore")
    elsewhere = ("--workspace", workspace.catalogue.folder)
    Clinic(plain(), workspace, "an older copy")
    assert reasons(command, "paused.riskcore", *elsewhere) == {"model_paused"}
    command("validate", "paused.riskcore", "new.csv", "--out", "again.riskcore", *elsewhere)
    study = load_study("again.riskcore")
    opened = open_model(workspace, "opened", study)
    assert status_of(opened, study).why == "paused_when_saved"
    opened.add_version(with_chosen(study, "tops"), "chose")
    assert status_of(opened, opened.study(opened.current())).paused
    override(stopped.project, stopped.study, "The outbreak is over")
    assert "" in reasons(command, "paused.riskcore")


def test_an_older_file_that_is_opened_beside_its_paused_project_is_paused(stopped):
    study = load_study("m.riskcore")
    assert status_of(open_model(Workspace(), "again", study), study).paused


def test_an_update_with_half_of_the_survivors_due_ends_with_2(command, ward):
    ward.patients(frame := unit(1000, seed=2))
    ward.outcomes(frame[(frame.died == 1) | (frame.index % 2 == 0)])
    ended = command("update", "ward", "--recalibrate", "intercept", "--yes")
    assert ended.status == 2 and "still due" in ended.err and len(ward.project.versions()) == 1


def test_the_order_of_dates_is_a_flag_and_questions_and_withdrawals_are_options(command, ward):
    Path("new.csv").write_bytes(as_csv(NEW[:30].assign(seen=["", *["03/04/2024"] * 29])))
    record = ("monitor", "ward", "--patients", "new.csv", "--date", "seen")
    assert "--day-first" in command(*record).err
    asked = command(*record, "--day-first")
    assert asked.status == 2 and "--answer undated=today" in asked.err
    assert command(*record, "--month-first", "--answer", "undated=today").status == 0
    assert command("monitor", "ward", "--withdraw", NEW.id[0], "--json").json["patients"] == 29
    command("monitor", "ward", "--out", "list.csv")
    assert set(pd.read_csv("list.csv")["Seen"]) == {"2024-03-04"}
    Path("wrong.csv").write_bytes(as_csv(NEW[1:11][["id"]]))
    assert (
        command("monitor", "ward", "--withdraw-file", "wrong.csv", "--json").json["patients"] == 19
    )


def contents(path):
    data = Path(path).read_bytes()
    if not zipfile.is_zipfile(path):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


@pytest.mark.usefixtures("blank_charts", "short_calculator")
@pytest.mark.parametrize("numbered", [False, True])
def test_nothing_that_is_shared_quotes_an_identifier(command, numbered):
    frame = unit().assign(id=np.arange(1500) + 7_654_000) if numbered else unit()
    one, two = frame.id[[42, 43]].tolist()
    formula = Derive("lactate mended", f"if(id = {two!r}, 1, lactate)")
    made = kept(frame, Condition("id", "!=", one), derive=(formula,), exclude=("lactate", "id"))
    Path("m.riskcore").write_bytes(study_to_bytes(made.study))
    Path("old.riskcore").write_bytes(study_to_bytes(made.study, with_corrections=True))
    assert str(one).encode() in contents("old.riskcore")
    shared = {
        "r.html": "report",
        "r.xlsx": "report",
        "c.html": "calculator",
        "c.xlsx": "calculator",
    }
    for name, verb in shared.items():
        assert command(verb, "old.riskcore", "--out", name).status == 0
    for name in ("m.riskcore", *shared):
        assert not [each for each in (one, two) if str(each).encode() in contents(name)], name
    others = frame.drop(43)
    pd.testing.assert_frame_equal(
        load_study("m.riskcore").predict(others), made.study.predict(others)
    )


def test_a_patient_who_was_left_out_by_name_does_not_come_back_with_a_model_files_settings(command):
    frame = unit()
    frame.to_csv("old.csv", index=False)
    Path("m.riskcore").write_bytes(
        study_to_bytes(kept(frame, Condition("id", "!=", frame.id[42])).study)
    )
    command("report", "m.riskcore", "--out", "s.json")
    run = ("train", "old.csv", "--settings", "s.json", "--out", "again.riskcore")
    asked, answer = command(*run), "condition-withheld:id=as-it-is"
    assert asked.status == 2 and answer in asked.err
    assert command(*run, "--answer", answer).status == 0
    assert load_study("again.riskcore").description.patients == 1500
    settings = json.loads(Path("s.json").read_text("utf-8"))
    settings["preparation"]["keep"] = [{"column": "id", "operator": "!=", "value": frame.id[42]}]
    Path("s.json").write_text(json.dumps(settings), "utf-8")
    assert command(*run).status == 0
    assert load_study("again.riskcore").description.patients == 1499


def test_an_identifier_in_a_formula_raises_the_same_question_once(command):
    frame = unit()
    frame.to_csv("old.csv", index=False)
    named = Derive("bad", "id = 'P000042' or id = 'P000043'")
    study = kept(frame, Condition("bad", "==", 0), derive=(named,)).study
    Path("m.riskcore").write_bytes(study_to_bytes(study))
    assert "withheld" not in command("predict", "m.riskcore", "old.csv", "--out", "r.csv").err
    command("report", "m.riskcore", "--out", "s.json")
    asked = command("train", "old.csv", "--settings", "s.json", "--out", "again.riskcore")
    assert asked.status == 2 and "1 question" in asked.err and "condition-withheld:id" in asked.err


@pytest.mark.usefixtures("blank_charts")
def test_patients_are_called_external_only_if_that_is_checked_or_stated(command):
    Path("m.riskcore").write_bytes(study_to_bytes(plain().study))
    Path("most.csv").write_bytes(as_csv(unit()[1:]))
    Path("new.csv").write_bytes(as_csv(NEW))

    def is_called_external(file, *flags):
        said = command("validate", "m.riskcore", file, "--out", "v.riskcore", "--json", *flags).json
        command("report", "v.riskcore", "--out", "r.html")
        text = Path("r.html").read_text("utf-8")
        assert said["external"] == ("xternal cohort" in text) != ("no external validation" in text)
        return said["external"]

    assert [is_called_external("most.csv"), is_called_external("new.csv")] == [False, False]
    assert is_called_external("new.csv", "--external")
    Clinic(plain(), Workspace())
    assert not is_called_external("most.csv", "--external") and is_called_external("new.csv")


def test_a_validation_counts_the_cells_of_its_own_rows(command):
    frame = unit(2500)
    made = kept(frame, OLDER)
    frame.loc[::4, "lactate"] = np.nan
    Path("m.riskcore").write_bytes(study_to_bytes(made.study))
    Path("all.csv").write_bytes(as_csv(frame))
    found = command("validate", "m.riskcore", "all.csv", "--left-out", "--json").json
    (said,) = (each for each in found["warnings"] if "a value is missing" in each)
    assert f"({frame.lactate[frame.age < 65].isna().sum()} cells)" in said


@pytest.mark.parametrize("by", ["project", "model file"])
def test_keeping_a_recalibrated_published_model_keeps_its_risks(command, by):
    paper = papers.written(papers.WARD, equation=papers.WARD["equation"] + " + 0.25")
    for name, seed in (("local.csv", 1), ("train.csv", 0)):
        papers.ward(1600, seed).to_csv(name, index=False)
    command("define", paper, "--out", "p.riskcore", "--project", "ward")
    flags = ("--recalibrate", "intercept", "--out", "r.riskcore", "--project", "ward", "--adopt")
    assert command("validate", "p.riskcore", "local.csv", *flags).status == 0
    beside = (paper, "--project", "ward") if by == "project" else ("r.riskcore",)
    result = command("train", "train.csv", "--out", "t.riskcore", "--json", "--published", *beside)
    assert result.json["deciding"] == "published"
    frame = papers.ward(200, 5, gaps=0)
    before, after = (load_study(f"{n}.riskcore").predict(frame)["risk_published"] for n in "rt")
    np.testing.assert_allclose(after, before, atol=1e-8)


@pytest.mark.parametrize("link", ["logit", "cloglog"])
@pytest.mark.parametrize("slope", [1.0, 0.7])
@pytest.mark.parametrize(
    "paper", [papers.WARD, papers.TIMED, papers.TALLY], ids=lambda p: p["kind"]
)
def test_a_recalibration_written_into_a_definition_gives_the_same_risks(paper, slope, link):
    model = published(paper).models["published"]
    steps = [Recalibration(-0.4, slope, link)] * len(model.places)
    written = replace(model, definition=recalibrated_definition(model, steps, 0.2))
    frame = papers.ward(200, gaps=0)
    exact = slice(1 if (paper["kind"], link) == ("cox", "logit") else None)
    wanted = steps[0].apply(model.predict(frame))
    np.testing.assert_allclose(written.predict(frame)[:, exact], wanted[:, exact], atol=1e-8)


def test_a_card_for_a_second_horizon_makes_no_decisions_and_has_no_flags(heart):
    study = with_chosen(heart.study, "modular")
    for horizon in (0, 1):
        blocks = bedside_card(study, horizon=horizon).sections[0].blocks
        (grid,) = (each for each in blocks if isinstance(each, Grid))
        squares = [c for line in grid.lines for c in line if isinstance(c, Square) and c.risk]
        assert {each.shade >= FIRST_GREY for each in squares} == {bool(horizon)}
        assert ("makes the decisions" in str(blocks)) != bool(horizon)


@pytest.mark.parametrize("earlier_release", [False, True])
def test_a_lost_catalogue_is_reported_and_rebuilt_with_its_pause(command, stopped, earlier_release):
    first = stopped.project.current()
    stopped.recalibrate()
    stopped.project.use(first)
    stopped.patients(NEW[:3])
    before = stopped.project.versions()
    if earlier_release:
        stopped.project.path("project.json").unlink()
    (stopped.project.catalogue.folder / "workspace.sqlite").unlink()
    cache.forget()
    with pytest.raises(InputError, match="was lost"):
        load_study("m.riskcore").predict(NEW)
    ended = command("backup", "--out", "safe")
    assert ended.status == 2 and "1 project." in ended.out and "was lost" in ended.err
    found = command("monitor", stopped.project.id, "--workspace", "safe", "--json").json
    assert (found["status"], found["patients"], found["version"]) == ("paused", 803, 1)
    after = Workspace().project(stopped.project.id).versions()
    assert [replace(each, label="", created="") for each in after] == [
        replace(each, label="", created="") for each in before
    ]
    assert command("backup", "--out", "again").status == 0


@pytest.mark.parametrize("in_a_backup", [False, True])
def test_a_rebuilt_project_has_its_versions_as_they_were(command, stopped, in_a_backup):
    project = stopped.project
    stopped.recalibrate()
    stopped.retarget(0.5)
    project.use(project.versions()[1])
    project.remember(FileMapping({"Alter": "age"}))
    before = replace(project.info(), updated="", revision=0), project.versions()
    folder = Path("safe") if in_a_backup else project.catalogue.folder
    command("backup", "--out", "safe")
    (folder / "workspace.sqlite").unlink()
    for path in folder.glob("projects/*/*"):  # a copy may not keep the files' times
        os.utime(path, (1e9, 1e9))
    assert "was lost" in command("monitor", "ward", "--workspace", folder).err
    found = Workspace(folder).named("ward")
    assert (replace(found.info(), updated="", revision=0), found.versions()) == before


def test_an_update_says_how_many_outcomes_it_leaves_out(command, stopped):
    later = unit(600, seed=4)
    stopped.patients(later)
    stopped.outcomes(deaths := later[later.died == 1])
    said = command("update", "ward", "--recalibrate", "intercept").err
    assert f"{len(deaths)} of the outcomes are not used" in said


def test_a_card_says_whom_it_is_for_and_quotes_only_its_own_results():
    frame = unit(4000).assign(ward=np.resize(list("ABCD"), 4000))
    frame.loc[frame.ward == "D", "died"] = frame.died.sample(frac=1, random_state=0).to_numpy()[
        :1000
    ]
    said = str(bedside_card(kept(frame, OLDER, site="ward").study))
    assert "Only for patients with age ≥ 65" in said and "had not seen, the risk table" in said
    assert "regression" not in said.replace("Plain regression makes the decisions", "")


def test_an_update_during_a_pause_starts_at_the_drift(command, ward):
    ward.both(unit(1000, seed=2))
    ward.both(unit(600, seed=1, odds=8))
    flags = ("--recalibrate", "intercept", "--threshold", 0.5, "--yes", "--json")
    assert command("update", "ward", *flags).json["status"] == "answering"
    true = 8 * risk(NEW) / (1 + 7 * risk(NEW))
    found = ward.study.scorer.risk("regression", NEW[ward.study.scorer.predictors])
    assert found.mean() == pytest.approx(true.mean(), abs=0.04)


def test_a_file_is_paused_if_it_fails_on_the_recorded_patients_or_has_the_same_fit(
    command, stopped
):
    Path("old.csv").write_bytes(as_csv(unit(1500, seed=3, odds=0.7)))
    command(
        "validate", "m.riskcore", "old.csv", "--recalibrate", "intercept", "--out", "r.riskcore"
    )
    Path("other.riskcore").write_bytes(study_to_bytes(with_chosen(plain().study, "tops")))
    assert reasons(command, "r.riskcore") == reasons(command, "other.riskcore") == {"model_paused"}


def test_training_patients_with_a_column_worked_out_anew_are_not_external(command, ward):
    Path("again.csv").write_bytes(as_csv(unit().assign(age=lambda f: f.age + 0.5)))
    found = command("validate", "m.riskcore", "again.csv", "--json").json
    assert not found["external"] and "1,500 training patients" in " ".join(found["warnings"])


@pytest.mark.parametrize("flags", [(), ("--project", "ward")])
def test_a_stored_pause_is_found_with_no_code_that_trains_or_replays(stopped, flags):
    modules = imported_by("predict", "m.riskcore", *PREDICT, *flags)[2]
    assert set(pd.read_csv("risks.csv")["reason"]) == {"model_paused"}
    slow = ("study", "validation", "report", "monitoring.replay", "workspace.project.")
    assert not [m for m in modules if f"{m}.".startswith(tuple(f"riskcore.{s}" for s in slow))]


def test_the_service_finds_a_pause_that_no_stored_status_shows(stopped):
    with open_ledger(stopped.project, write=True) as ledger:
        ledger.forget()
    assert set(predict(plain().study.predictor, cells_of(NEW)).reason) == {"model_paused"}
