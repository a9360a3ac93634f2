"""Commands write workbooks, which mean to riskcore what their CSV files mean."""

import json
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from riskcore.exports import xlsx_table
from riskcore.formats.modelfile import study_to_bytes
from riskcore.monitoring.ledger import history
from riskcore.report.content.ledger import ledger_frame
from riskcore.scoring.scorer import Scorer
from riskcore.sources import files
from tests.monitoring.clinic import NEW, WORSE
from tests.preparation.extracts import VISITS_ASKED, clinic_visits
from tests.scoring import ward
from tests.simulate import as_csv

RESULTS = "^(risk_[a-z]+|risk_.*\\d|decision|reason)$"


@pytest.fixture(autouse=True)
def models(command, icu, german):
    Path("icu.riskcore").write_bytes(study_to_bytes(icu.study))
    Path("ward.riskcore").write_bytes(study_to_bytes(german))


def columns(name):
    return {head.value: [c.value for c in cells] for head, *cells in sheet(name).columns}


def sheet(name):
    return openpyxl.load_workbook(name).active


def results(name):
    return pd.read_csv(name, dtype=str).filter(regex=RESULTS)


def predicted(command, model, file, *flags):
    """Checks that the workbook, scored again, gives what the file gave."""
    for source, out in ((file, "out.csv"), (file, "out.xlsx"), ("out.xlsx", "again.csv")):
        ended = command("predict", model, source, "--out", out, *flags)
        assert ended.status == 0, ended.err
    first = results("out.csv")
    pd.testing.assert_frame_equal(results("again.csv")[first.columns], first)
    return columns("out.xlsx")


def test_a_german_file_gets_numbers_and_dates_and_keeps_its_codes(command):
    own = {
        "id": ["007", "1.10", "1.1", "12"],
        "creat": ["1,3", "<0,6", "NA", "2"],
        "wbc": ["8.000", "12.500", "9000", "viel"],
        "Größe": ["1,82", "1,7", None, "1,655"],
        "Kosten": ["1.234", "-12", "980", "2.000"],
        "Anteil": ["15,3%", "4 %", "100%", None],
        "Aufnahme": ["01.02.2024", "13.02.2024 08:30", "offen", "05.03.2024"],
        "Geboren": ["01.02.45", "13.02.61", "04.04.70", None],
        "Unklar": ["01.02.2024", "03.04.2024", None, None],
        "ICD": ["038.9", "250.00", "410.1", "428.0"],
        "PLZ": ["01067", "10115", "80331", "20095"],
        "Karte": ["12345678901234567", "2", "3", "4"],
        "Notiz": ["=1+1", "-a", "@b", "+c"],
    }
    ward.patients({}, {}, {}, {}).assign(**own).to_csv("new.csv", sep=";", index=False)
    found = predicted(command, "ward.riskcore", "new.csv")
    assert {name: found[name] for name in own} == own | {
        "creat": [1.3, "<0,6", "NA", 2],
        "wbc": [8000, 12500, 9000, "viel"],
        "Größe": [1.82, 1.7, None, 1.655],
        "Kosten": [1234, -12, 980, 2000],
        "Anteil": [0.153, 0.04, 1, None],
        "Aufnahme": [
            datetime(2024, 2, 1),
            datetime(2024, 2, 13, 8, 30),
            "offen",
            datetime(2024, 3, 5),
        ],
    }
    assert [found[name][0] for name in ("code", "grade", "weight")] == [ward.CODES[0], 2, "70 kg"]
    assert found["risk_tops"] == list(map(float, results("out.csv")["risk_tops"]))
    assert "f" not in {cell.data_type for row in sheet("out.xlsx") for cell in row}
    assert '007,N,"1,3",8.000,' in Path("out.csv").read_text("utf-8")


@pytest.mark.parametrize(
    "flags", [(), ("--decimal", ","), ("--decimal", "."), ("--map-level", "creat:9,9=")]
)
def test_any_spelling_of_a_number_gives_the_same_risk_again(command, flags):
    spellings = (
        "1,234 1.234 8.000 8,000 1.234,5 1,234.5 1,30 9,9 9,90 09 1e3 -99 15% 1,3H $2 ,5 - ja"
    )
    spellings += " 1,2999999523162842 0.30000000000000004 12345678901234567890 1'234 −1"
    rows = [{name: text} for name in ward.TYPICAL for text in spellings.split()]
    ward.patients(*rows).to_csv("new.csv", sep=";", index=False)
    assert 1.3 in predicted(command, "ward.riskcore", "new.csv", *flags)["creat"]


def test_a_row_of_units_goes_into_the_cells_that_need_it(command):
    frame = ward.patients({}, {}).assign(weight=["154", "176"], creat=["1,3", "2"])
    units = pd.DataFrame([{"weight": "lb", "creat": "µmol/L"}])
    pd.concat([frame[:0], units, frame]).to_csv("new.csv", sep=";", index=False)
    found = predicted(command, "ward.riskcore", "new.csv")
    assert found["weight"] == ["154 lb", "176 lb"] and found["grade"] == [2, 2]


@pytest.mark.parametrize(("unit", "lost"), [("lb", True), ("kg", False)])
def test_a_csv_that_would_be_misread_without_its_row_of_units_says_so(command, unit, lost):
    frame = ward.patients({}, {}).assign(weight=["154", "176"])
    units = pd.DataFrame([{"weight": unit, "creat": "mg/dL"}])
    pd.concat([frame[:0], units, frame]).to_csv("new.csv", sep=";", index=False)
    said = {
        out: command("predict", "ward.riskcore", source, "--out", out).err
        for source, out in (("new.csv", "a.csv"), ("new.csv", "a.xlsx"), ("a.csv", "b.csv"))
    }
    first = results("a.csv")
    assert first.equals(results("b.csv")[first.columns]) != lost
    assert said["a.csv"].count("does not keep") == lost
    assert ("the unit of “weight”" in said["a.csv"]) == lost
    assert "does not keep" not in said["a.xlsx"]


def test_codes_give_way_to_their_labels(command):
    frame = NEW[:20].drop(columns="Admitted", errors="ignore")
    labels = {n: dict(enumerate(sorted(set(frame[n]), reverse=True))) for n in ("Sex", "Admission")}
    coded = frame.assign(**{n: frame[n].map({v: k for k, v in labels[n].items()}) for n in labels})
    coded.columns = [name.replace(" ", "").replace("/", "_") for name in coded]
    coded.to_stata("new.dta", write_index=False, value_labels=labels, version=118)
    found = predicted(command, "icu.riskcore", "new.dta", "--map", "PaO2_FiO2=PaO2/FiO2")
    assert all(found[name] == frame[name].tolist() for name in labels)
    flags = ("--out", "out.csv", "--map", "PaO2_FiO2=PaO2/FiO2")
    said = command("predict", "icu.riskcore", "new.dta", *flags).err
    assert "does not keep the labels of “Admission”" in said and "“Sex”" not in said


def test_first_column_numbers_lists_and_zones_are_left_as_written(command):
    own = {
        "Fall": ["4.10", "4.20", "4.30"],
        "Symptoms": ["1,2", "3,4", "2,3"],
        "Scanned": ["2024-01-02T10:00:00+02:00", "2024-01-03T10:00:00Z", None],
    }
    pd.concat([pd.DataFrame(own), NEW[:3]], axis=1).to_csv("new.csv", index=False)
    found = predicted(command, "icu.riskcore", "new.csv")
    assert {name: found[name] for name in own} == own


def test_a_file_that_is_read_in_parts_is_typed_as_a_whole(command, monkeypatch):
    monkeypatch.setattr(files, "_PART_BYTES", 8000)
    Path("new.csv").write_bytes(as_csv(NEW.assign(Bed=["12"] * 599 + ["007"])))
    found = predicted(command, "icu.riskcore", "new.csv")
    assert found["Bed"] == ["12"] * 599 + ["007"] and found["Lactate"] == NEW["Lactate"].tolist()


def test_the_ledger_takes_the_workbook_as_it_takes_the_file(command, icu, workspace):
    project = icu.project(workspace)
    frame = WORSE[:150].assign(
        **{"Patient ID": [f"{number / 100:05.2f}" for number in range(150)]},
        Admitted=pd.to_datetime(WORSE["Admitted"][::4].to_numpy()).strftime("%d.%m.%Y"),
        Lactate=np.random.default_rng(0).lognormal(size=150),
    )
    frame.to_csv("new.csv", sep=";", decimal=",", index=False)
    predicted(command, "icu.riskcore", "new.csv")
    monitor = ("monitor", "study", "--workspace", workspace.catalogue.folder)
    for file, said in (("out.xlsx", "150 added"), ("out.csv", "0 added"), ("new.csv", "0 added")):
        ended = command(*monitor, "--patients", file, "--outcomes", file)
        assert ended.err.count(f": {said}") == 2, ended.err
    assert set(history(project)["patient"]) == set(frame["Patient ID"])
    for out in ("list.XLSX", "list.csv"):
        assert command(*monitor, "--out", out).status == 0
    listed, plain = columns("list.XLSX"), pd.read_csv("list.csv", dtype=str)
    assert listed["Patient"] == plain["Patient"].tolist()
    assert listed["Seen"] == list(map(datetime.fromisoformat, plain["Seen"]))
    assert listed["Risk (%)"] == list(map(float, plain["Risk (%)"]))
    Path("ledger.xlsx").write_bytes(xlsx_table.to_workbook(ledger_frame(project, True), Path()))
    whole = columns("ledger.xlsx")
    assert [type(whole[name][0]) for name in ("at_utc", "seen", "risk")] == [
        datetime,
        datetime,
        float,
    ]


def test_a_prepared_workbook_and_one_of_visits_give_the_same_risks(command):
    visits = clinic_visits(200).assign(
        marker=lambda each: (each["marker"] + 0.001).round(3), born="24.12.1950"
    )
    visits.to_csv("visits.csv", sep=";", decimal=",", index=False)
    settings = {
        "format": 2,
        "folds": 2,
        "repeats": 1,
        "reading": {"columns": {"weight": {"blank_as": "70"}}},
        "preparation": {"visits": {"time": "day", "at": 200}},
        "question": VISITS_ASKED,
    }
    Path("s.json").write_text(json.dumps(settings))
    for step, out in (("train", "m.riskcore"), ("prepare", "p.csv"), ("prepare", "p.xlsx")):
        assert command(step, "visits.csv", "--settings", "s.json", "--out", out).status == 0
    prepared = columns("p.xlsx")
    assert [type(prepared[name][0]) for name in ("id", "marker", "born")] == [str, float, datetime]
    risks = [
        predicted(command, "m.riskcore", file)["risk_tops_1000"] for file in ("p.csv", "p.xlsx")
    ]
    assert risks[0] == risks[1]
    visits[visits["day"] <= 200].to_csv("known.csv", sep=";", decimal=",", index=False)
    assert set(risks[0]) <= set(predicted(command, "m.riskcore", "known.csv")["risk_tops_1000"])


def test_too_many_rows_are_refused_before_any_is_scored(command, monkeypatch):
    Path("new.csv").write_bytes(as_csv(NEW))
    scored = []
    score = Scorer.score
    monkeypatch.setattr(xlsx_table, "MOST_ROWS", 599)
    monkeypatch.setattr(Scorer, "score", lambda s, c, *a: scored.append(len(c)) or score(s, c, *a))
    ended = command("predict", "icu.riskcore", "new.csv", "--out", "out.xlsx")
    assert ended.status == 2 and "599 rows" in ended.err and "CSV" in ended.err
    assert scored == [1] and not Path("out.xlsx").exists()  # opening a model tries one patient


def test_no_workbooks_name_gets_csv_and_other_names_still_do(command):
    Path("new.csv").write_bytes(as_csv(NEW[:3]))
    Path("s.json").write_text("{}")
    predict = ("predict", "icu.riskcore", "new.csv")
    for start in (predict, ("prepare", "new.csv", "--settings", "s.json"), ("monitor", "study")):
        for out in ("a.xls", "a.ODS", "a.xlsm"):
            ended = command(*start, "--out", out)
            assert ended.status == 2 and ".xlsx" in ended.err and not Path(out).exists()
    for out in ("a.csv", "a.txt", "a", "a.parquet"):
        assert ("is written as CSV" in command(*predict, "--out", out).err) == (out == "a.parquet")
        assert Path(out).read_bytes().startswith(b"Patient ID,Admitted,")
