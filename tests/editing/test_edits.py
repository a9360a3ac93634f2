from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from riskcore import InputError
from riskcore.cohort.question import Question
from riskcore.editing import columns, question, typed
from riskcore.editing.edit import NeedsConfirming, of_question
from riskcore.editing.modules import ModuleEdits
from riskcore.editing.patient import read_form
from riskcore.formats.archive import unpack
from riskcore.formats.modelfile import study_to_bytes
from riskcore.inputs.conditions import Condition
from riskcore.inputs.labels import Labels
from riskcore.inputs.typos import implausible
from riskcore.messages.notices import paragraph
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.modules import Module
from riskcore.report.files import report_file
from riskcore.sources.files import cells_of
from riskcore.sources.options import ColumnOptions
from riskcore.study.settings import Settings
from riskcore.study.updating.staleness import changes_since
from riskcore.study.whatif import assess_patient
from riskcore.workspace.editor import Conflict, Editor
from tests.editing.desk import ASKED, Desk, blank_editor, ward
from tests.simulate import as_csv, read


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda table: columns.set_kind("bp", "number"), "must hold numbers"),
        (lambda table: question.keep_only(Condition("temp", ">", 90)), "No patient is left"),
        (lambda table: question.set_role(table, "temp", "outcome"), "too many"),
        (lambda table: question.set_role(table, "bp", "time"), "does not hold numbers"),
        (lambda table: question.set_threshold("150"), "0.1 to 99"),
        (lambda table: columns.rename(table, "temp", " SEX"), "no other column"),
        (lambda table: columns.of_reading("", header_row=3), "would drop the outcome “died”"),
    ],
)
def test_a_refused_edit_changes_nothing(desk, make, message):
    before = desk.project.info()
    with pytest.raises(InputError, match=message):
        desk.apply(make(desk.table))
    assert desk.project.info() == before


def test_a_loss_that_is_confirmed_can_be_undone(desk):
    edit = columns.of_reading("", header_row=3)
    with pytest.raises(NeedsConfirming):
        desk.apply(edit)
    desk.apply(edit, confirmed=True)
    assert desk.settings.question == Question()
    desk.editor.undo()
    assert desk.settings == Settings(question=ASKED)
    with pytest.raises(InputError, match="nothing to undo"):
        desk.editor.undo()


def test_an_edit_or_an_undo_needs_the_latest_revision(desk):
    other = Editor(desk.project, desk.editor.seen)
    desk.apply(question.set_threshold("12,5 %"))
    for act in (lambda: other.apply(question.exclude(["sex"])), other.undo):
        with pytest.raises(Conflict):
            act()
    assert desk.settings.question == replace(ASKED, threshold=0.125)


def test_an_exclusion_outlasts_a_turn_as_the_outcome(desk):
    desk.role("flag", "excluded")
    desk.role("flag", "outcome")
    desk.role("died", "outcome")
    assert desk.settings.question == replace(ASKED, exclude=("flag",), earlier_outcomes=("flag",))


def test_a_condition_is_kept_once(desk):
    desk.apply(question.keep_only(Condition("temp", ">", 36)))
    with pytest.raises(InputError, match="already"):
        desk.apply(question.keep_only(Condition("temp", ">", 36.0)))
    assert len(desk.settings.preparation.keep) == 1


def test_a_new_name_reaches_every_setting_and_changes_no_role(desk):
    desk.apply(question.keep_only(Condition("temp", ">", 36)))
    desk.apply(blank_editor(["temp"]).add("Fever", Condition("temp", ">=", 38)))
    desk.apply(columns.of_column("", "temp", unit="°C"))
    for old, new in (("temp", "Body heat"), ("MRN", "Code"), ("flag", "name"), ("died", "Dead")):
        desk.apply(columns.rename(desk.table, old, new))
    study = desk.train()
    assert set(study.scorer.predictors) == {"Body heat", "sex", "bp", "name"}
    assert study.label("Body heat") == "Body heat (°C)"
    assert study.model(MODULAR).modules[0] == Module("Fever", (Condition("Body heat", ">=", 38),))
    renamed = ward().rename(columns={"temp": "Body heat", "flag": "name"})
    pd.testing.assert_frame_equal(study.predict(ward()), study.predict(renamed))
    both = study.scorer.score(cells_of(ward().assign(**{"Body heat": 42})))
    assert "“Body heat”: the file also has “temp”" in paragraph(both.notices)


@pytest.mark.parametrize(
    ("written", "typed_as", "decimal"),
    [("3,95", "3.95", ","), ("3,95", "3,95", ","), ("3.950", "3.95", "."), ("3.9.5", "3.9.5", ".")],
)
def test_a_correction_finds_its_cell_however_it_is_written(workspace, written, typed_as, decimal):
    frame = ward()
    frame["temp"] = [f"{value:.2f}".replace(".", decimal) for value in frame["temp"]]
    frame.loc[4, "temp"] = written
    desk = Desk(workspace, frame.to_csv(index=False, sep=";").encode(), Settings(question=ASKED))
    assert desk.doubts == [("temp", written, 6)]
    cells = columns.cells_holding(desk.table, "temp", typed_as)
    desk.apply(columns.correct(desk.table, "temp", cells, "39.125"))
    assert (
        desk.table.frame["temp"].tolist()
        == ward()["temp"].mask(lambda x: x.index == 4, 39.125).tolist()
    )
    assert desk.doubts == []
    desk.apply(
        columns.correct(
            desk.table, "temp", columns.cells_holding(desk.table, "temp", "39.125"), None
        )
    )
    assert np.flatnonzero(desk.table.frame["temp"].isna()).tolist() == [4]


@pytest.mark.parametrize(("cell", "others"), [("3,95", "37,1"), ("3.9500", "37.1")])
def test_a_merge_or_a_marker_in_the_settings_means_the_number(cell, others):
    text = f"t;u\n{cell};{cell}\n" + f"{others};{others}\n" * 5
    chosen = {"t": ColumnOptions(merge={"3.95": "39.5"}), "u": ColumnOptions(missing=("3.95",))}
    first = read(text, columns=chosen).frame.iloc[0]
    assert first["t"] == 39.5 and np.isnan(first["u"])


@pytest.mark.usefixtures("blank_charts")
def test_a_correction_stays_with_its_file(workspace):
    frame = ward()
    frame.loc[4, "temp"] = 3.9517
    desk = Desk(workspace, as_csv(frame), Settings(question=ASKED))
    assert b"may be typing errors" in report_file(desk.train(), ".html")
    desk.apply(columns.correct(desk.table, "temp", ["3.9517"], "39.517"))
    study = desk.train()
    assert study.predict(frame)["reason"][4] == "check_input"
    stored = b"".join(unpack(study_to_bytes(study))[1].values())
    report = report_file(study, ".html")
    assert b"3.9517" not in stored + report and b"were corrected by the user" in report
    assert desk.project.held_out(desk.project.current())[0].column("temp")[4] == 39.517


def test_confirming_a_value_ends_the_doubt_and_outdates_no_model(workspace):
    frame = ward()
    frame.loc[4, "temp"] = 13.7
    desk = Desk(workspace, as_csv(frame), Settings(question=ASKED, folds=2, repeats=1))
    study = desk.train()
    desk.apply(columns.confirm("temp", "13.7"))
    assert desk.doubts == [] and desk.table.frame["temp"][4] == 13.7
    assert changes_since(study, desk.project.info().data, desk.settings) == []


def test_a_misspelt_level_and_a_far_code_can_be_settled(workspace):
    frame = ward().assign(unit=np.resize(["General", "Stage II", "Cardiac"], 300))
    frame.loc[:2, "unit"] = ["Genral", "Stage III", "Renal"]
    frame.loc[5, "temp"] = 999
    desk = Desk(workspace, as_csv(frame), Settings(question=ASKED))
    assert desk.doubts == [("unit", "Genral", 2)] and len(desk.table.suggestions) == 1
    desk.apply(columns.correct(desk.table, "unit", ["Genral"], "General"))
    desk.apply(columns.confirm("temp", "999"))
    assert (desk.doubts, desk.table.suggestions) == ([], ())
    assert (desk.table.frame["unit"][0], desk.table.frame["temp"][5]) == ("General", 999)


def test_sound_columns_raise_few_doubts_and_typing_errors_do():
    random = np.random.default_rng(1)
    shapes = [
        lambda n: random.normal(4.2, 0.6, n).round(1),
        lambda n: random.lognormal(5, 1.3, n).round(),
        lambda n: random.normal(-1, 4, n).round(1),
        lambda n: random.poisson(0.7, n).astype(float),
    ]
    sound = [shape(n) for shape in shapes for n in (100, 1000, 20_000) for _ in range(10)]
    assert sum(implausible(values).any() for values in sound) <= 3
    potassium = np.r_[shapes[0](500), 37, 41, 45, 38, 52, 44, 0.39, -4]
    assert np.flatnonzero(implausible(potassium)).tolist() == list(range(500, 508))


def test_modules_can_be_mended_when_several_lost_their_columns(desk):
    found = tuple(Module(name, (Condition(name, ">=", 2),)) for name in ("temp", "sex"))
    desk.apply(ModuleEdits(found, (), ["temp", "sex"], Labels({}), True).find_more(False))
    desk.apply(question.exclude(["temp", "sex"]))
    edits = ModuleEdits(found, (), ["flag"], Labels({}), True)
    with pytest.raises(InputError, match="Type a cut-point"):
        edits.set_cut_point(found[0].conditions[0], " ")
    for _ in range(2):
        desk.apply(edits.remove("temp"))
    assert edits.shown(desk.settings) == found[1:]
    desk.apply(edits.remove("sex"))
    assert edits.shown(desk.settings) == ()
    assert not desk.train().settings.edited_after_results


def test_training_again_keeps_the_deciding_model(desk):
    other = "modular" if desk.train().chosen != "modular" else "tops"
    desk.editor.choose_model(desk.project.current(), other)
    desk.apply(of_question("", threshold=0.3))
    assert desk.train().chosen == other


@pytest.mark.parametrize(
    ("text", "horizons"),
    [
        ("730,1825", (730, 1825)),
        ("365,90", (365, 90)),
        ("1, 2.5;0,5", (1, 2.5, 0.5)),
        ("6,12,", (6, 12)),
    ],
)
def test_horizons_as_people_type_them(text, horizons):
    assert typed.numbers(text) == horizons


@pytest.mark.parametrize("text", ["1,825", "2,5", "10,000 20", "a year"])
def test_doubtful_horizons_are_refused(text):
    with pytest.raises(InputError, match=r"one number or two|not a plain number"):
        typed.numbers(text)


def test_the_form_reads_numbers_as_a_file_does_and_refuses_doubt(icu):
    texts = {"Creatinine": "1,5", "Lactate": "1,234", "Age": "sixty", "Albumin": "NA", "Gone": "1"}
    entered, problems = read_form(icu.study, texts | {"Temperature": "37.125", "Dialysis": "Yes"})
    assert entered == {"Creatinine": 1.5, "Albumin": None, "Temperature": 37.125, "Dialysis": "Yes"}
    assert "1.234 or 1234" in problems["Lactate"] and "not a number" in problems["Age"]


def test_remembered_conversions_give_the_scorers_risks(icu):
    memory = {}
    reference = icu.study.description.profile.reference()
    for entered in ({}, {"Age": 80.0}, {"Age": 800.0, "Albumin": None}, {"Admission": "Other"}, {}):
        patient = assess_patient(icu.study, reference | entered, memory=memory)
        expected = icu.study.predict(pd.DataFrame([reference | entered])).iloc[0]
        assert (patient.risks["tops"][0], patient.reason) == (
            expected["risk_tops"],
            expected["reason"],
        )


def test_a_unit_is_named_as_the_change(workspace):
    desk = Desk(workspace, as_csv(ward()), Settings(question=ASKED, folds=2, repeats=1))
    study = desk.train()
    desk.apply(columns.of_column("", "temp", unit="°C"))
    assert changes_since(study, desk.project.info().data, desk.settings) == ["the units"]
