from dataclasses import replace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from riskcore.cohort.question import Question
from riskcore.errors import InputError
from riskcore.inputs.conversion import CellReader
from riskcore.inputs.levels import Levels
from riskcore.inputs.schema import FileMapping, Input
from riskcore.messages.notices import paragraph
from riskcore.monitoring.retraining import retraining
from riskcore.monitoring.summary import monitor
from riskcore.preparation.steps import FOLLOW_UP, FollowUp, Preparation
from riskcore.report.content.ledger import ledger_frame
from riskcore.services.record_by_form import record_one_outcome, record_one_patient
from riskcore.sources.cells import column_of_values
from riskcore.sources.files import cells_of, read_cells
from riskcore.sources.options import ReadOptions
from riskcore.sources.units import unit_in_name
from riskcore.study.external.new_cohort import new_cohort
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload, train, with_chosen
from riskcore.study.whatif import assess_patient
from tests.monitoring.recording import record_outcomes, record_patients
from tests.scoring.ward import CODES, SETTINGS, TYPICAL, patients, saved, scored, ward
from tests.simulate import as_csv, as_loaded, read, trained


def alone_and_among(study, changes):
    """One patient's result, once it is sure that odd neighbours leave it as it is."""
    neighbours = (
        {"smoke": "N", "creat": "0.4 L", "weight": "80,5 kg", "box": "yes"},
        {"smoke": "Y", "wbc": "7.5"},
    )
    alone = scored(study, as_csv(patients(changes)))
    among = scored(study, as_csv(patients(changes, *neighbours)))
    pd.testing.assert_frame_equal(alone, among[:1], atol=1e-12)
    return alone.iloc[0]


@pytest.mark.parametrize(
    ("column", "cell", "value"),
    [
        ("smoke", " f ", "F"),
        *(
            ("creat", cell, 3.4)
            for cell in (
                "3.4 H",
                "3,4H",
                "3.4 (H)",
                "3.4*",
                "3.4 ↑",
                "3.4 hh",
                "3.400",
                "3,400",
                ">3.4",
            )
        ),
        ("creat", "0.4 L", 0.4),
        ("creat", "1.2999999523162842", 1.3),
        ("creat", "1.29999995231628", 1.3),
        ("creat", "1,29999995", 1.3),
        *(
            ("wbc", cell, 8500.0)
            for cell in ("8.500", "8,500", "8 500", "8500.0", "8.500,0", "8.5e3")
        ),
        *(("weight", cell, 69.85322498) for cell in ("154 lb", "154lbs", "11 st", "154 LB H")),
        *(("weight", cell, 70.0) for cell in ("70", "70KG", "70000 g")),
        *(
            ("box", cell, "Checked")
            for cell in ("1", "1.0", "TRUE", "t", "Yes", "y", "ja", "ticked", "CHECKED")
        ),
        *(("box", cell, "Unchecked") for cell in ("0", "0,0", "False", "F", "no", "N", "Nein")),
        *(("flag", cell, 1.0) for cell in ("Checked", "yes", "True", "1,0")),
        *(
            ("code", cell, CODES[1])
            for cell in ("12345678901235.0", "1.2345678901235e13", "012345678901235")
        ),
    ],
)
def test_a_spelling_gives_the_risks_of_the_value_that_it_means(german, column, cell, value):
    meant = {
        "smoke": "N",
        "creat": 1.0,
        "wbc": 8000.0,
        "weight": 70.0,
        "box": "Unchecked",
        "code": CODES[0],
        "grade": 2.0,
        "flag": 0.0,
        "unit": "A",
    }
    values = pd.DataFrame([meant | {column: value}])
    found = alone_and_among(german, {column: cell})
    for key, model in german.models.items():
        assert found[f"risk_{key}"] == pytest.approx(model.predict(values)[0, 0], abs=1e-9)
    assert found["reason"] != "check_input" and found["decision_note"] == ""


@pytest.mark.parametrize(
    ("column", "cell", "why"),
    [
        ("creat", "pending", "text among the numbers"),
        ("creat", "inf", "text among the numbers"),
        ("creat", "88", "far outside"),
        ("creat", "-9", "far outside"),
        ("creat", "1.1 mg/dL", "own unit is not known"),
        ("weight", "170 cm", "cannot be converted"),
        ("smoke", "U", "unseen"),
        ("smoke", "T", "unseen"),
        ("box", "2", "unseen"),
        ("flag", "2", "unseen"),
        ("flag", "0,5", "unseen"),
        ("code", "1.23457E+13", "unseen"),
        ("grade", "40", "far outside"),
    ],
)
def test_a_doubtful_value_keeps_its_risks_and_is_referred(german, column, cell, why):
    found = alone_and_among(german, {column: cell})
    assert (found["decision"], found["reason"]) == ("refer", "check_input") and 0 < found[
        "risk_regression"
    ] < 1
    assert all(text in found["decision_note"] for text in (f"“{column}”", f"“{cell}”", why))


@pytest.mark.parametrize(("column", "cell"), [("unit", "C"), ("grade", "4"), ("grade", "2,5")])
def test_a_pooled_level_or_a_new_grade_gets_a_note_and_a_decision(german, column, cell):
    found = alone_and_among(german, {column: cell})
    assert found["decision"] == "no_flag" and f"“{cell}”" in found["decision_note"]


def test_only_the_deciding_models_inputs_cause_a_referral(german):
    by_table = as_loaded(with_chosen(german, "modular"))
    found = by_table.predict(patients({"smoke": "U"}, {"creat": "?!"}))
    assert found["reason"].tolist() == ["", "check_input"] and "“U”" in found["decision_note"][0]


def test_a_row_that_is_mostly_empty_is_referred(german):
    names = list(TYPICAL)[1:]
    found = german.predict(patients(*(dict.fromkeys(names[:count]) for count in (4, 5, 9))))
    assert (found["reason"] == "check_input").tolist() == [False, True, True]
    assert found["decision_note"][2].startswith("9 of the 9 inputs")


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_no_patient_is_taken_for_totals_a_legend_or_units(german, tmp_path, suffix):
    first = dict.fromkeys(TYPICAL, "unknown") | {"creat": "pending", "wbc": "H"}
    frame = patients(
        first,
        *({"id": str(n)} for n in range(8)),
        {"id": "Sum"},
        dict.fromkeys(TYPICAL) | {"id": "MRN 0042"},
    )
    found = scored(german, saved(frame, suffix, tmp_path))
    assert (found["reason"] == "check_input").tolist() == [True, *[False] * 9, True]


def test_a_row_of_units_and_a_unit_in_a_name_convert_their_column(german):
    expected = german.predict(patients({"weight": "154 lb"}))["risk_tops"][0]
    with_units = scored(
        german, as_csv(patients(dict.fromkeys(TYPICAL) | {"weight": "(lb)"}, {"weight": "154"}))
    )
    renamed = as_csv(patients({"weight": "154"}).rename(columns={"weight": "wt_lbs"}))
    assert (
        with_units["risk_tops"].tolist()
        == scored(german, renamed, FileMapping({"wt_lbs": "weight"}))["risk_tops"].tolist()
        == [expected]
    )


def test_a_stated_decimal_mark_is_obeyed(german):
    assert (
        "far outside"
        in scored(german, as_csv(patients({"wbc": "8.500"})), decimal=".")["decision_note"][0]
    )


def test_typed_formats_give_the_same_level_and_the_same_side_of_a_cut(german, tmp_path):
    expected = german.predict(patients({"creat": "1.3", "code": CODES[1]}))
    frame = patients({"creat": 1.3, "code": float(CODES[1])}).astype({"creat": "float32"})
    for suffix in ("dta", "parquet", "sav", "xlsx"):
        pd.testing.assert_frame_equal(scored(german, saved(frame, suffix, tmp_path)), expected)
    assert (
        expected["risk_modular"][0]
        > 2 * german.predict(patients({"creat": "1.2"}))["risk_modular"][0]
    )


def test_a_number_in_a_workbook_is_exact_while_text_beside_it_is_read_as_in_training(
    german, tmp_path
):
    found = scored(german, saved(patients({"wbc": 8.125}, {"wbc": "8.125"}), "xlsx", tmp_path))
    assert (found["reason"] == "check_input").tolist() == [True, False]


@pytest.mark.parametrize(
    ("levels", "cell", "level"),
    [
        (["N", "F", "Y", "U"], "F", "F"),
        (["Yes", "No", "Former"], "F", None),
        (["Yes", "No", "Unknown"], "true", "Yes"),
        (["Yes", "No", "Unknown"], "1", None),
        (["M", "F"], "0", None),
        (["1", "2"], "yes", None),
        (["250.1", "250.10"], "250.10", "250.10"),
        (["250.1", "250.10"], "250.100", None),
        (["01", "02"], "1", "01"),
        (["Aa", "aa"], "AA", None),
        (["Positive", "Negative"], "neg", "Negative"),
    ],
)
def test_a_level_is_found_only_where_it_is_sure(levels, cell, level):
    assert Levels(levels).find(cell) == level


def test_codes_win_over_yes_and_no():
    known = Levels(["No", "Yes"], {"1": "No", "2": "Yes"})
    assert [known.find(cell) for cell in ("1", "2.0", "0", "true")] == ["No", "Yes", None, "Yes"]


@pytest.mark.parametrize("cells", ["N F Y", "No F Yes", "N F Y T", "0 1 N", "Yes No Absent"])
def test_training_keeps_apart_what_could_be_different_answers(cells):
    assert read("x\n" + "\n".join(cells.split() * 3)).frame["x"].nunique() == len(cells.split())


def test_one_stray_unit_does_not_become_the_columns():
    table = read("weight\n" + "".join(f"{60 + n}\n" for n in range(30)) + "154 lb\n")
    assert table.inputs["weight"].unit == "" and [n.code for n in table.notices] == [
        "unstated_unit"
    ]


def test_value_labels_are_read_by_meaning(tmp_path):
    frame = ward(600)[["creat", "smoke", "died"]]

    def labelled(status, smoking):
        codes = [
            {label: float(code) for code, label in enumerate(each, 1)} for each in (status, smoking)
        ]
        coded = frame.assign(
            died=frame["died"].map({1: "Dead", 0: "Alive"}).map(codes[0]),
            smoke=frame["smoke"].map(codes[1]),
        )
        labels = {"died": dict(enumerate(status, 1)), "smoke": dict(enumerate(smoking, 1))}
        pyreadstat.write_sav(coded, tmp_path / "t.sav", variable_value_labels=labels)
        return (tmp_path / "t.sav").read_bytes(), as_csv(coded)

    trained_on, bare_codes = labelled(["Dead", "Alive"], "NFY")
    study, _ = train(
        Upload("t.sav", trained_on), Settings(question=Question("died", ("1",)), folds=2, repeats=1)
    )
    assert study.question.events == ("Dead",)
    for data in (labelled(["Alive", "Dead"], "YNF")[0], bare_codes):
        cohort = new_cohort(study, study.scorer.score(read_cells(data, ReadOptions())))
        assert (cohort.outcome.event == frame["died"]).all() and cohort.frame[
            "smoke"
        ].tolist() == frame["smoke"].tolist()


def test_dates_that_feed_a_predictor_are_read_in_trainings_order():
    frame = ward(400)[["creat", "died"]]
    born = pd.Timestamp("1950-01-01") + pd.to_timedelta(np.arange(400) * 37, "D")
    frame = frame.assign(born=born.strftime("%d/%m/%Y"), seen="25/06/2020")
    settings = Settings(
        preparation=Preparation(FollowUp("born", "seen")),
        question=Question("died", ("1",)),
        folds=2,
        repeats=1,
        chosen="regression",
    )
    study = trained(frame, settings).study
    agreeing, opposed = (
        study.scorer.score(cells_of(frame[:3].assign(born=["01/02/1970", "1970-02-01", proof])))
        for proof in ("13/02/1970", "02/13/1970")
    )
    assert agreeing.values[FOLLOW_UP].tolist() == [18407, 18407, 18395]
    assert not (agreeing.reason == "check_input").any()
    # Beside a date with the month first, 01/02 could be either.
    np.testing.assert_array_equal(opposed.values[FOLLOW_UP], [np.nan, 18407, 18395])
    assert (opposed.reason == "check_input").tolist() == [True, False, True]
    notes = study.predict(frame[:2].assign(born=["01/02/1970", "02/13/1970"])).decision_note
    assert "could have the day or the month first" in notes[0]


def test_identifiers_are_text_in_training_and_in_the_ledger(german, workspace):
    frame = ward(200).assign(id=[f"1.{number}" for number in range(1, 201)])
    assert len(set(SETTINGS.cohort(SETTINGS.table(as_csv(frame))).groups)) == 200
    with workspace.creating("ward") as project:
        project.add_version(german, "trained")
    imported = record_patients(project, german, read_cells(as_csv(frame), ReadOptions()))
    assert imported.entries.index.tolist() == frame["id"].tolist()


def test_the_form_the_ledger_and_the_library_agree(german, workspace):
    with workspace.creating("ward") as project:
        project.add_version(german, "trained")
    for name, entered in enumerate(
        ({"creat": 2.5, "smoke": "F"}, {"creat": 250.0}, {"smoke": "(another level)"})
    ):
        entered = german.description.profile.reference() | entered
        expected = german.predict(pd.DataFrame([entered])).iloc[0]
        form = assess_patient(german, entered)
        entry = record_one_patient(project, german, str(name), entered, correct=False).entries.iloc[
            0
        ]
        assert form.risks["regression"][0] == entry["risk"] == expected["risk_regression"]
        assert form.reason == entry["reason"].replace("random_check", "") == expected["reason"]
        assert ledger_frame(project)["decision_note"].iloc[-1].startswith(expected["decision_note"])
        record_one_outcome(project, german, str(name), "1", None, correct=False)
    assert (
        monitor(project, german).status.counted,
        monitor(project, german).doubtful,
        monitor(project, german).status.waiting,
    ) == (1, 2, 0)


@pytest.mark.parametrize(
    ("unit", "plausible", "of_column", "cell", "expected"),
    [
        ("fL", (25, 160), "", "78 L", (78, ["flag"])),
        ("mL", (0, 9000), "", "2 L", (2000, ["converted"])),
        ("°C", (29, 46), "", "98.6 °F", (37, ["converted"])),
        ("g/dL", (2, 25), "g/L", "125", (12.5, ["converted"])),
        ("mg/dL", (0.1, 12), "µmol/L", "88", (None, ["other_column_unit"])),
        ("", (10, 190), "years", "60", (60, ["column_unit"])),
        ("", (15, 250), "lb", "154", (154, ["unstated_unit"])),
    ],
)
def test_units_of_a_cell_and_of_a_column(unit, plausible, of_column, cell, expected):
    column = replace(column_of_values([cell]), unit=of_column)
    assert (
        CellReader(Input("x", "number", unit=unit, plausible=plausible), column).read(cell)
        == expected
    )


def test_numbers_in_value_labels_count_before_their_codes(german, tmp_path):
    frame = ward(30, seed=2)
    labels = {"grade": {2: "1", 3: "2", 4: "3"}}
    pyreadstat.write_sav(
        frame.assign(grade=frame["grade"] + 1), tmp_path / "a.sav", variable_value_labels=labels
    )
    pd.testing.assert_frame_equal(
        scored(german, (tmp_path / "a.sav").read_bytes()), german.predict(frame)
    )


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("Weight in pounds", "pounds"),
        ("Weight (lb) at admission", "lb"),
        ("weight_lb_adm", "lb"),
        ("WeightLb", "Lb"),
        ("Creatinine (mg/dL) (2)", "mg/dL"),
        *((name, "") for name in ("ALB", "alb_adm", "ecg_lbbb", "EcgLbbb", "days_in_bed")),
    ],
)
def test_a_unit_in_a_name(name, unit):
    assert unit_in_name(name) == unit


@pytest.mark.parametrize(("unit", "value"), [("mg/dL", 90), ("hours", 1.5)])
def test_min_is_minutes_only_for_a_time(unit, value):
    column = replace(column_of_values(["90"]), name="y (min)")
    assert CellReader(Input("x", "number", unit=unit), column).read("90")[0] == value


def test_a_file_is_told_of_a_doubled_name_and_of_a_unit_that_the_model_lacks(german):
    frame = ward(30, seed=2)
    frame = pd.concat([frame, frame[["wbc"]] * 2], axis=1).rename(columns={"creat": "cr (mg/L)"})
    said = paragraph(
        german.scorer.score(cells_of(frame), FileMapping({"cr (mg/L)": "creat"})).notices
    )
    assert (
        "“wbc”: the file has two columns" in said and "“creat”: the file gives it in mg/L" in said
    )


def test_tables_below_one_another_are_read_alike_or_refused(german):
    def table(unit, order=1):
        frame = patients(dict.fromkeys(TYPICAL, "") | {"weight": unit}, {"weight": "120"})
        return as_csv(frame[frame.columns[::order]])

    both = scored(german, table("lb") + table("lb"))
    assert (
        both["risk_regression"].tolist()
        == 2 * scored(german, table("lb"))["risk_regression"].tolist()
    )
    for other in (table("kg"), table("lb", -1)):
        with pytest.raises(InputError, match="second table starts in row 4"):
            scored(german, table("lb") + other)


def test_a_count_that_began_at_one_may_be_none():
    stays = pd.Series(np.random.default_rng(0).geometric(0.2, 500), dtype=float)
    assert Input("stay", "number").settled(stays).is_plausible(0)


def test_training_on_the_ledger_can_learn_a_level_that_was_referred(german, workspace):
    with workspace.creating("ward") as project:
        project.add_version(german, "trained")
    cells = cells_of(ward(200, seed=3).replace({"smoke": {"F": "Pipe"}}))
    record_patients(project, german, cells)
    record_outcomes(project, german, cells)
    upload, settings = retraining(project, german, 1000)
    smoke = settings.table(upload.data).frame["smoke"]
    assert (len(smoke), set(smoke)) == (200, {"N", "Y", "Pipe"})
