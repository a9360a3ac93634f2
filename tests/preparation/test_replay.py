"""Every step is in the model, and holds in commands, forms, the ledger and later versions."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import riskcore
from riskcore.cohort.example_extract import EXTRACT, ward
from riskcore.editing import forms
from riskcore.editing.patient import as_typed, read_form
from riskcore.exports.result_tables import to_csv
from riskcore.formats.modelfile import study_to_bytes
from riskcore.formats.settings import settings_to_json
from riskcore.inputs.schema import InputSchema
from riskcore.inputs.table import apply_schema
from riskcore.models.modular.explanation.handouts import bedside_card
from riskcore.monitoring.ledger import open_ledger
from riskcore.preparation.steps import Derive
from riskcore.report.documents import report
from riskcore.report.render.html import to_html
from riskcore.services.record_by_form import record_one_patient, recorded_form
from riskcore.services.transfer import export_project, import_project
from riskcore.sources.files import cells_of, read_cells
from riskcore.sources.options import ReadOptions
from riskcore.study.form_inputs import form_inputs
from riskcore.study.settings import Settings
from riskcore.study.training.prepared_table import prepared_frame
from riskcore.study.training.train import Upload, train
from riskcore.study.whatif import assess_patient, sweep, values_in_row
from riskcore.workspace.workspace import Workspace
from tests.monitoring.recording import record_patients
from tests.preparation.extracts import VISITS_ASKED, clinic_visits, files_of, prepared, settings_of
from tests.simulate import Trained, as_csv, as_loaded, trained

STAYS, RESULTS = ward(400)
FORMULAS = (
    Derive("bmi", "[Weight (kg)] / ([Height (cm)] / 100) ^ 2"),
    forms.groups("Lactate band", "Lactate_max", [2]),
    *forms.split(["Systolic"], "Blood pressure", "/"),
)
SETTINGS = Settings(
    preparation=replace(EXTRACT.preparation, derive=EXTRACT.preparation.derive + FORMULAS),
    question=replace(EXTRACT.question, exclude=("Height (cm)", "Blood pressure")),
    folds=2,
    repeats=1,
)
RISKS = ["risk_tops", "risk_modular", "risk_regression"]


def learnt(results):
    upload = Upload("stays.csv", as_csv(STAYS), tables=files_of({"Results": results}))
    study, held_out = train(upload, SETTINGS)
    return Trained(STAYS, upload, as_loaded(study), held_out)


@pytest.fixture(scope="module")
def extract():
    return learnt(RESULTS)


@pytest.fixture
def run(command, extract):
    Path("m.riskcore").write_bytes(study_to_bytes(extract.study))
    Path("s.json").write_text(settings_to_json(SETTINGS), "utf-8")
    STAYS.to_csv("stays.csv", index=False)
    RESULTS.to_csv("results.csv", index=False)
    return lambda line: command(*line.split())


def risks(extract, stays=STAYS, results=RESULTS):
    return extract.study.predict(stays, tables={"Results": results})[RISKS]


def test_changing_later_records_changes_no_risk(extract):
    admitted = pd.to_datetime(STAYS.set_index("Stay").Admitted[RESULTS.Stay]).to_numpy()
    late = pd.to_datetime(RESULTS.Taken) - admitted > pd.Timedelta(hours=48)
    changed = RESULTS.assign(
        Result=RESULTS.Result.mask(late, 999), Test=RESULTS.Test.mask(late, "Lactate")
    )
    assert late.mean() > 0.5
    assert risks(extract, results=changed).equals(risks(extract))
    assert risks(learnt(changed)).equals(risks(extract))
    assert not risks(
        extract, results=RESULTS.assign(Result=RESULTS.Result.where(late, 999))
    ).equals(risks(extract))


def test_a_patients_risk_depends_on_their_own_records_alone(extract):
    for rows in (STAYS[7:8], STAYS[::-3]):
        own = RESULTS[RESULTS.Stay.isin(rows.Stay)]
        np.testing.assert_allclose(risks(extract, rows, own), risks(extract).loc[rows.index])


def test_the_commands_agree_and_a_prepared_file_is_scored_as_it_is(run, extract):
    table = "--table results=results.csv"
    assert run(f"prepare stays.csv --settings s.json {table} --out ready.csv").status == 0
    assert run(f"predict m.riskcore stays.csv {table} --out a.csv").status == 0
    pd.read_csv("ready.csv").drop(columns=["Born", "Height (cm)"]).to_csv("less.csv", index=False)
    for name in ("ready", "less"):
        assert run(f"predict m.riskcore {name}.csv --out {name}-risks.csv").status == 0
    for name in ("a", "ready-risks", "less-risks"):
        np.testing.assert_allclose(pd.read_csv(f"{name}.csv")[RISKS], risks(extract))
    trained = run(f"train stays.csv --settings s.json {table} --out again.riskcore --json").json
    assert riskcore.load_study("again.riskcore").key == extract.study.key
    assert run(f"validate m.riskcore stays.csv {table} --json").json["events"] == trained["events"]
    listed = run(f"inspect stays.csv --settings s.json {table} --json").json["columns"]
    assert [each["name"] for each in listed] == list(pd.read_csv("ready.csv"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict m.riskcore stays.csv --out a.csv", "--table Results=FILE"),
        ("train stays.csv --settings s.json --out n.riskcore", "--table Results=FILE"),
        ("predict m.riskcore stays.csv --table labs=results.csv --out a.csv", "They use “Results”"),
        ("predict m.riskcore stays.csv --table results.csv --out a.csv", "as in labs=labs.csv"),
        ("predict m.riskcore stays.csv --table Results=no.csv --out a.csv", "cannot be opened"),
        (
            "prepare stays.csv --settings s.json --table Results=results.csv --out results.csv",
            "one of the inputs",
        ),
    ],
)
def test_a_command_says_what_table_it_needs(run, line, message):
    ended = run(line)
    assert (ended.status, message in ended.err) == (2, True), ended.err


def test_a_doubtful_source_refers_and_a_files_own_column_gives_way(extract):
    stays = STAYS[:40].assign(bmi=1.0)
    scored = extract.study.predict(stays, tables={"Results": RESULTS})
    assert scored[RISKS].equals(risks(extract)[:40])
    assert any("formula was used (40 cells)" in note for note in scored.attrs["notes"])
    stays.loc[0, "Height (cm)"] = 1.7
    scored = extract.study.predict(stays, tables={"Results": RESULTS[RESULTS.Test != "Sodium"]})
    assert "“Height (cm)”: “1.7” lies far outside" in scored.decision_note[0]
    assert any("no result of “Sodium”" in note for note in scored.attrs["notes"])


def test_a_test_under_another_name_refers_until_it_is_matched(run, extract):
    RESULTS.replace("Lactate", "Lactic acid").to_csv("results.csv", index=False)
    line = "predict m.riskcore stays.csv --table Results=results.csv --out a.csv"
    assert "Nobody in the table “Results”" in run(line).err
    assert set(pd.read_csv("a.csv").reason) == {"check_input"}
    RESULTS.replace("Lactate", "LACT").to_csv("results.csv", index=False)
    assert run(f"{line} --map-level results:lact=lactate").status == 0
    np.testing.assert_allclose(pd.read_csv("a.csv")[RISKS], risks(extract))


@pytest.mark.usefixtures("blank_charts")
def test_the_model_and_the_report_hold_the_steps_and_no_patient(extract):
    html = to_html(report(extract.study)).decode()
    for part in ("years(Born, Admitted)", "up to 48 hours after “Admitted”", "Formulas gave"):
        assert part in html
    assert "48 hours" in to_html(bedside_card(extract.study)).decode()
    kept = repr(extract.study.schema) + repr(extract.study.description)
    assert not any(
        text in kept for text in ("SIM-", STAYS.Born[0], STAYS["Blood pressure"].mode()[0])
    )


def test_the_form_asks_for_the_sources_and_gives_the_files_risk(extract, workspace):
    study = extract.study
    assert {"Born", "Admitted", "Height (cm)", "Blood pressure"} <= set(form_inputs(study))
    assert not {"Age", "bmi", "Systolic"} & set(form_inputs(study))
    project = extract.project(workspace)
    table = project.held_out(project.current())[0].table
    texts = as_typed(values_in_row(study, table, 5), study.schema)
    entered, problems = read_form(study, texts)
    patient = assess_patient(study, entered)
    assert (problems, patient.assumed) == ({}, 0)
    assert patient.risks["regression"][0] == pytest.approx(risks(extract).risk_regression[5])
    weights, curves = sweep(study, entered, "Weight (kg)")
    heavier = read_form(study, texts | {"Weight (kg)": str(weights[-1])})[0]
    assert curves["regression"][-1] == pytest.approx(
        assess_patient(study, heavier).risks["regression"][0]
    )
    record_one_patient(project, study, "A", entered, False)
    again = read_form(study, as_typed(recorded_form(project, study, "A"), study.schema))[0]
    assert assess_patient(study, again).risks["regression"] == pytest.approx(
        patient.risks["regression"]
    )


def test_half_a_formulas_sources_are_never_ignored(extract):
    study = extract.study
    assert list(read_form(study, {"Born": "1940-01-01"})[1]) == ["Admitted"]
    assert "year first" in read_form(study, {"Born": "01/02/1940"})[1]["Born"]
    patient = assess_patient(study, read_form(study, {"Weight (kg)": "120"})[0])
    assert patient.stand_ins["bmi"] == pytest.approx(
        120 / (study.schema["Height (cm)"].typical / 100) ** 2
    )


def test_the_ledger_and_a_model_retrained_on_it_take_the_raw_tables(run, extract, workspace):
    project = extract.project(workspace)
    there = f"--workspace {workspace.catalogue.folder}"
    stays, results = ward(300, seed=9)
    stays.to_csv("new.csv", index=False)
    results.to_csv("results.csv", index=False)
    table = "--table Results=results.csv"
    state = run(f"monitor study --patients new.csv --outcomes new.csv {table} {there} --json").json
    assert state["patients"] == 300
    assert run(f"update study --retrain --yes --out new.riskcore {there}").status == 0
    new = riskcore.load_study("new.riskcore")
    cohort, _ = project.held_out(project.current())
    from_files = new.predict(stays, tables={"Results": results}).risk_regression
    from_ledger = new.scorer.risk("regression", cohort.frame)[:, 0]
    np.testing.assert_allclose(from_files.set_axis(stays.Stay)[cohort.column("Stay")], from_ledger)
    moved = import_project(workspace, export_project(project))
    assert len(moved.held_out(moved.versions()[0])[0]) == len(STAYS)


@pytest.fixture
def landmark(command):
    preparation = {
        "visits": {"time": "day", "at": 365},
        "derive": [{"name": "r", "formula": "weight / height"}],
    }
    Path("s.json").write_text(settings_to_json(settings_of(preparation, VISITS_ASKED)), "utf-8")
    clinic_visits().to_csv("visits.csv", index=False)

    def run(line):
        return command(*line.split())

    return run, run("train visits.csv --settings s.json --out m.riskcore --project p --json").json


def test_a_landmark_is_replayed_once_and_later_visits_change_no_risk(landmark):
    run, trained = landmark
    run("prepare visits.csv --settings s.json --out ready.csv")
    raw, ready = (
        run(f"validate m.riskcore {name}.csv --json").json for name in ("visits", "ready")
    )
    assert raw["models"] == ready["models"]
    assert (raw["patients"], raw["events_by_horizon"]) == (
        trained["patients"],
        trained["events_by_horizon"],
    )
    assert len(pd.read_csv("ready.csv")) == trained["patients"]
    study, visits = riskcore.load_study("m.riskcore"), clinic_visits()
    scored = study.predict(visits)
    assert visits.id[scored.index].tolist() == visits.id.unique().tolist()
    assert (
        (visits.futime[scored.index] <= 365)
        == scored.decision_note.str.contains("no longer at risk")
    ).all()
    early = study.predict(visits[visits.day <= 365].drop(columns=["futime", "died"]))
    assert early.risk_tops_1000.equals(scored.risk_tops_1000)
    for lacking, message in (("day", "when each visit was"), ("id", "lacks “id”")):
        with pytest.raises(riskcore.InputError, match=message):
            study.predict(visits.drop(columns=lacking))


def test_the_ledger_counts_follow_up_from_the_landmark(landmark, clock):
    run, _ = landmark
    visits = clinic_visits(seed=1)
    visits.to_csv("new.csv", index=False)
    ends = visits.drop_duplicates("id")[["id", "died", "futime"]]
    ends.to_csv("ends.csv", index=False)
    at_risk = ends[ends.futime > 365].set_index("id")
    assert run("monitor p --patients new.csv --json").json["patients"] == len(at_risk)
    clock.wait(4000)
    assert run("monitor p --outcomes ends.csv").status == 0
    with open_ledger(Workspace().named("p")) as ledger:
        entered = ledger.entries("outcomes").set_index("patient").time
    assert entered[at_risk.index].tolist() == (at_risk.futime - 365).tolist()
    assert run("update p --retrain --yes --out new.riskcore").status == 0
    again = run("validate new.riskcore new.csv --json").json
    assert (again["patients"], again["events_by_horizon"]) == (
        len(at_risk),
        (at_risk.died * (at_risk.futime <= 1365)).sum(),
    )
    assert "trained on the recorded patients" in run("update p --recalibrate intercept --yes").err


def test_an_outcome_by_formula_is_validated_and_other_codes_are_refused(command):
    frame = clinic_visits().drop_duplicates("id").drop(columns="day")
    frame = frame.assign(status=np.where(frame.died, "Dead", "Alive"), months=frame.futime / 30)
    frame = frame.drop(columns=["died", "futime"])
    formulas = [
        {"name": "died", "formula": "status = 'Dead'"},
        {"name": "futime", "formula": "months * 30"},
    ]
    record = {
        "folds": 2,
        "repeats": 1,
        "preparation": {"derive": formulas},
        "question": VISITS_ASKED,
    }
    Path("s.json").write_text(json.dumps(record), "utf-8")
    frame.to_csv("a.csv", index=False)
    frame.replace("Dead", "Deceased").to_csv("b.csv", index=False)
    trained = command(
        "train", "a.csv", "--settings", "s.json", "--out", "m.riskcore", "--json"
    ).json
    assert {"status", "months"} <= set(trained["left_out"])
    for file, more in (("a.csv", ()), ("b.csv", ("--map-level", "status:Deceased=Dead"))):
        found = command("validate", "m.riskcore", file, *more, "--json").json
        assert found["events_by_horizon"] == trained["events_by_horizon"]
    assert "“status” holds “Deceased”" in command("validate", "m.riskcore", "b.csv").err


def test_a_prepared_table_reads_back_as_it_was():
    text = "dose;big;smokes;y\n1,234;123456789012;Yes;1\n2,5;123456789019;;0\n1.500,5;3;refused;0\n"
    columns = {"smokes": {"blank_as": "No", "missing": ["refused"]}}
    table = prepared(text, {}, reading={"columns": columns})
    written = to_csv(prepared_frame(table)[0])
    again = apply_schema(InputSchema(table.inputs), read_cells(written, ReadOptions()))
    pd.testing.assert_frame_equal(again.frame, table.frame)
    assert b"123456789012" in written


def test_a_patient_is_seen_at_the_landmark(workspace):
    visits = clinic_visits().assign(entry=pd.Timestamp("2010-01-01"))
    visits = visits.assign(end=visits.entry + pd.to_timedelta(visits.pop("futime"), "D"))
    preparation = {
        "visits": {"time": "day", "at": 365},
        "follow_up": {"start": "entry", "end": "end"},
    }
    made = trained(visits, settings_of(preparation, VISITS_ASKED | {"time": "Follow-up (days)"}))
    cells = cells_of(visits[:30].drop(columns=["end", "died"]))
    entered = record_patients(made.project(workspace), made.study, cells)
    assert set(entered.entries.seen) == {"2011-01-01"}
