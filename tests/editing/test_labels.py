import random
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from riskcore import InputError
from riskcore.editing import columns, levels, preparation, question
from riskcore.inputs.conditions import Condition
from riskcore.inputs.schema import FileMapping, Input, InputSchema
from riskcore.inputs.table import apply_schema
from riskcore.inputs.translation import Translation
from riskcore.inputs.values import level_text
from riskcore.messages.notices import paragraph
from riskcore.monitoring.ledger import open_ledger
from riskcore.monitoring.recent_cohort import recent_cohort
from riskcore.monitoring.retraining import retraining
from riskcore.monitoring.scope import Scope
from riskcore.preparation.steps import Derive
from riskcore.report.content.cohort import flow_table
from riskcore.report.files import report_file
from riskcore.sources.files import cells_of
from riskcore.sources.options import ColumnOptions, ReadOptions
from riskcore.study.settings import Settings
from riskcore.study.updating.lineage import lineage_of
from tests.editing.desk import ASKED, Desk, blank_editor, ward
from tests.monitoring.recording import record_outcomes, record_patients
from tests.simulate import as_csv


def test_labels_replace_names_and_codes_in_the_report_and_serve_new_files(desk):
    desk.apply(question.keep_only(Condition("temp", ">", 36)))
    desk.apply(blank_editor(["sex"]).add("Who", Condition("sex", "==", 2)))
    for name, level, label in (("sex", "1", "Male"), ("sex", "2", "F"), ("sex", "2", "Female")):
        desk.apply(levels.label_value(desk.table, name, level, label))
    desk.apply(levels.label_value(desk.table, "died", "1", "Yes"))
    for name, label in (("temp", "Body heat"), ("sex", "Gender"), ("died", "death on the ward")):
        desk.apply(columns.of_column("", name, label=label))
    study = desk.train()
    assert study.schema["sex"].levels == ("Male", "Female")
    page = report_file(study, ".html").decode()
    # Appendix B lists the changes made to the file, under the file's own names.
    results = page[page.index("<h2>Methods") : page.index("<h2>Appendix B")]
    results += page[page.index("<h2>Appendix C") : page.index("<h2>Appendix G")]
    # One table says which column and code each label stands for.
    (key,) = re.findall(r'aria-label="[^"]*Columns and codes.*?</table>', results, re.DOTALL)
    assert "1 = Male" in key
    results = results.replace(key, "")
    assert "Risk of death on the ward" in page and "Effect of Gender" in results
    assert re.search("Gender is (Female|Male)", results)
    assert "Body heat" in results
    assert re.findall(r".{,30}\b(?:temp|sex|died)\b", re.sub(r'src="[^"]*"', "", results)) == []
    flow = flow_table(study.description.flow, study.labels)
    assert flow.rows[1][0] == "Left out: Body heat ≤ 36 or missing"
    worded = ward().replace({"sex": {1: "Male", 2: "Female"}})
    pd.testing.assert_frame_equal(study.predict(ward()), study.predict(worded))


def test_conditions_and_the_event_follow_labels_there_and_back(desk):
    def counts():
        cohort = desk.project.file(desk.project.info().data).review(desk.settings).drafted()
        return len(cohort), cohort.outcome.event.sum()

    desk.apply(question.keep_only(Condition("sex", "!=", 1)))
    kept = ward().query("sex != 1")
    for name, label in (("sex", "Male"), ("died", "Dead")):
        desk.apply(levels.label_value(desk.table, name, "1", label))
        assert counts() == (len(kept), kept["died"].sum())
    for name in ("sex", "died"):
        desk.apply(levels.unlabel_values(desk.table, name))
        assert counts() == (len(kept), kept["died"].sum())


def test_a_formula_follows_a_label_and_keeps_it_from_merging(desk):
    label(desk, "sex", ("1", "Mael"), ("2", "Female"))
    desk.apply(preparation.add_formulas([Derive("man", "sex = 'mael'")]))
    for edit in (levels.label_value(desk.table, "sex", "1", "Male"), None):
        desk.apply(edit or levels.unlabel_values(desk.table, "sex"))
        men = desk.settings.recipe.apply(desk.table).frame["man"]
        assert men.tolist() == (ward()["sex"] == 1).tolist()
    with pytest.raises(InputError, match="in the formula for “man”"):
        label(desk, "sex", ("1", "Any"), ("2", "Any"))


def label(desk, name, *pairs):
    for code, word in pairs:
        desk.apply(levels.label_value(desk.table, name, code, word))


@pytest.mark.parametrize("by_way_of", [[], [("1", "x")], [("1", "")]])
def test_swapped_labels_follow_the_codes_in_new_files_too(desk, by_way_of):
    label(desk, "sex", ("1", "Female"), ("2", "Male"), *by_way_of, ("2", "Female"), ("1", "Male"))
    assert desk.settings.reading.column("sex").merge == {"1": "Male", "2": "Female"}
    shown = levels.value_labels(desk.table, desk.settings.reading, "sex")
    assert list(shown.items()) == [("1", "Male"), ("2", "Female")]
    worded = ward().replace({"sex": {1: "Male", 2: "Female"}})
    for frame in (ward(), worded):
        table = desk.settings.table(as_csv(frame))
        assert table.frame["sex"].tolist() == worded["sex"].tolist()


def test_a_label_cannot_change_who_is_meant(desk):
    label(desk, "died", ("0", "Dead"), ("1", "Alive"))
    desk.apply(blank_editor(["flag"]).add("Flag", Condition("flag", "==", 1)))
    label(desk, "sex", ("1", "Male"))
    before = desk.settings
    for name, code, word, why in (
        ("died", "1", "dead", "merge the event"),
        ("flag", "0", "1", "who meets flag = 1 in the module “Flag”"),
        ("sex", "2", "1", "could mean either"),
    ):
        with pytest.raises(InputError, match=why):
            label(desk, name, (code, word))
    assert desk.settings == before
    label(desk, "died", ("0", ""), ("1", "Dead"), ("0", "Alive"))
    assert desk.settings.question.events == ("Dead",)
    assert (desk.table.frame["died"] == "Dead").tolist() == (ward()["died"] == 1).tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "then", "expected"),
    [
        (("", ""), ("M", "F"), ("M", "F")),
        (("F", "M"), ("M", "F"), ("M", "F")),
        (("M", "F"), ("", ""), (1, 2)),
    ],
)
def test_the_ledger_follows_new_names_and_labels(desk, first, then, expected):
    label(desk, "sex", *zip("12", first, strict=True))
    desk.apply(columns.rename(desk.table, "flag", "Mark"))
    cells = cells_of(new := ward(seed=1))
    for record in (record_patients, record_outcomes):
        record(desk.project, desk.train(), cells)
    label(desk, "sex", *zip("12", then, strict=True))
    desk.apply(columns.rename(desk.table, "temp", "Heat"))
    desk.apply(columns.rename(desk.table, "Mark", "Sign"))
    study = desk.train()
    upload, settings = retraining(desk.project, study, 1000)
    frame = settings.table(upload.data).frame.set_index(study.identifier)
    frame = frame.loc[new[study.identifier].astype(str)]
    assert frame["sex"].tolist() == [expected[code - 1] for code in new["sex"]]
    assert frame[["Heat", "Sign"]].to_numpy().tolist() == new[["temp", "flag"]].to_numpy().tolist()
    assert record_patients(desk.project, study, cells).unchanged == 300


def test_a_corrected_label_alone_reaches_the_ledger_by_code_or_by_word(desk):
    label(desk, "sex", ("1", "Female"), ("2", "Mael"))
    first = desk.train()
    new = ward(seed=1)[:4].assign(sex=["1", "2", "Female", "Mael"])
    record_patients(desk.project, first, cells_of(new))
    label(desk, "sex", ("1", "Male"), ("2", "Female"))
    second = desk.train()
    old, corrected = desk.project.versions()
    assert first.key == second.key and old.key != corrected.key and old.family == corrected.family
    # A model file has the key that it was trained with.
    assert [desk.project.version_of(each) for each in (first, second)] == [old, corrected]
    with open_ledger(desk.project) as ledger:
        records = ledger.entries("records").set_index("patient").loc[new["MRN"].astype(str)]
    scope = Scope.of(desk.project, second)
    meant = ["Male", "Female", "Female", "Female"]
    assert [each["sex"] for each in scope.inputs(records)] == meant
    with_one_key = replace(scope, versions=[old, replace(corrected, key=old.key)])
    assert [each["sex"] for each in with_one_key.inputs(records)] == meant

    def asking(alive, dead):
        merge = {alive: "Alive", dead: "Dead"}
        died = replace(first.schema["died"], kind="category", levels=("Alive", "Dead"), merge=merge)
        asked = replace(first.settings, question=replace(first.question, events=("Dead",)))
        schema = replace(first.schema, inputs=first.schema.inputs | {"died": died})
        return lineage_of(replace(first, schema=schema, settings=asked), []).question

    assert asking("0", "1") != asking("1", "0")


def test_a_label_is_followed_though_the_unused_codes_changed():
    def schema(word, spare):
        merge = {"1": "Low", "2": word, spare: "Other"}
        return InputSchema({"x": Input("x", "category", merge=merge, levels=("Low", word))})

    translation = Translation(schema("Hihg", "8"), schema("High", "9"))
    assert translation.values({"x": "Hihg"}) == translation.typed({"x": "Hihg"}) == {"x": "High"}


def test_the_ledger_does_not_pass_off_an_unrecorded_predictor_as_missing(desk):
    desk.role("flag", "excluded")
    study = desk.train()
    record_patients(desk.project, study, cells_of(ward(seed=1)[:180]))
    desk.role("flag", "predictor")
    study = desk.train()
    record_patients(desk.project, study, cells_of(ward(seed=1)[180:]))
    record_outcomes(desk.project, study, cells_of(ward(seed=1)))
    with pytest.raises(InputError, match=r"180 patients .* lacked.* “flag”.* Use the latest 120"):
        recent_cohort(desk.project, study, 1000)
    recent = recent_cohort(desk.project, study, 120).table.frame
    assert dict(recent[[study.identifier, "flag"]].to_numpy().tolist()) == dict(
        ward(seed=1)[180:]
        .astype({study.identifier: str})[[study.identifier, "flag"]]
        .to_numpy()
        .tolist()
    )


def graded():
    grade = np.resize([1, 2, 3, 9, np.nan, 7], 300)
    return ward().assign(grade=grade, died=np.where(np.arange(300) % 10, ward()["died"], 9))


def counts(desk, name="grade"):
    return desk.table.frame[name].value_counts().to_dict()


@pytest.mark.parametrize(("lost", "low", "high"), [("9", "1", "3"), ("Lost", "Low", "High")])
def test_markers_blanks_and_corrections_follow_labels(workspace, lost, low, high):
    desk = Desk(workspace, as_csv(graded()), Settings(question=ASKED))
    label(desk, "died", ("0", "Well"), ("1", "Dead"), ("9", "Lost"))
    label(desk, "grade", ("1", "Low"), ("2", "Mid"), ("3", "High"), ("9", "Lost"))
    for name in ("died", "grade"):
        desk.apply(columns.set_missing(desk.table, name, lost))
    desk.apply(columns.set_blank(desk.table, "grade", low))
    desk.apply(columns.correct(desk.table, "grade", ["7.0"], high))
    assert counts(desk) == {"Low": 100, "Mid": 50, "High": 100}
    label(desk, "grade", ("1", "G1"), ("3", "G3"))
    assert counts(desk) == {"G1": 100, "Mid": 50, "G3": 100}
    study = desk.train()
    assert study.description.patients == 270
    new = ward()[:4].assign(grade=["9", "G3", "", "1"])
    values = study.scorer.score(cells_of(new)).values["grade"].astype(object)
    assert values.fillna("NA").tolist() == ["NA", "G3", "G1", "G1"]


def test_a_value_is_corrected_by_the_label_that_its_file_gives_it(workspace, tmp_path):
    frame = ward().assign(sex=np.resize([1, 2, 3, np.nan], 300))
    words = {"sex": {1: "male", 2: "female", 3: "other"}}
    frame.to_stata(path := tmp_path / "ward.dta", write_index=False, value_labels=words)
    desk = Desk(workspace, path.read_bytes(), Settings(question=ASKED))
    desk.apply(columns.set_blank(desk.table, "sex", "female"))
    cells = columns.cells_holding(desk.table, "sex", "other")
    desk.apply(columns.correct(desk.table, "sex", cells, "male"))
    label(desk, "sex", ("male", "M"), ("female", "F"))
    assert counts(desk, "sex") == {"M": 150, "F": 150}
    desk.apply(columns.set_missing(desk.table, "sex", "M"))
    assert counts(desk, "sex") == {"F": 150}


def test_a_merged_label_is_no_one_code_and_its_patients_cannot_be_split_later(desk):
    label(desk, "sex", ("1", "Any"), ("2", "Any"))
    with pytest.raises(InputError, match="“Any” stands for"):
        columns.set_blank(desk.table, "sex", "Any")
    label(desk, "sex", ("2", ""))
    label(desk, "bp", ("110/80", "Low"), ("120/80", "Low"))
    for record in (record_patients, record_outcomes):
        record(desk.project, desk.train(), cells_of(ward(seed=1)))
    label(desk, "bp", ("120/80", "Normal"))
    with pytest.raises(InputError, match="merged values of, “bp”"):
        retraining(desk.project, desk.train(), 1000)


def test_a_mapping_and_a_form_follow_names_and_labels_where_that_is_sure(desk):
    label(desk, "sex", ("1", "M"), ("2", "F"))
    label(desk, "flag", ("0", "On"), ("1", "Off"))
    before = desk.train()
    matched = {"genre": {"h": "M", "f": "F", "?": ""}, "flag": {"oui": "On"}}
    desk.project.remember(FileMapping({"Genre": "sex"}, matched))
    label(desk, "sex", ("1", "Man"))
    label(desk, "flag", ("0", "Off"), ("1", "On"))
    desk.apply(columns.rename(desk.table, "sex", "Gender"))
    after = desk.train()
    assert desk.project.info().mapping == FileMapping(
        {"Genre": "Gender"}, {"genre": {"h": "Man", "f": "F", "?": ""}}
    )
    typed = {"sex": "M", "flag": "On", "temp": "38,5", "gone": "1"}
    assert Translation(before.schema, after.schema).typed(typed) == {
        "Gender": "Man",
        "flag": "On",
        "temp": "38,5",
        "gone": "1",
    }
    desk.project.use(desk.project.versions()[0])
    assert desk.project.info().mapping == FileMapping({"Genre": "sex"}, {"genre": matched["genre"]})


def test_saved_labels_on_a_file_with_other_codes_are_questioned():
    reading = ReadOptions(columns={"sex": ColumnOptions("category", merge={"1": "M", "2": "F"})})
    said = [
        paragraph(Settings(reading).table(as_csv(frame)).notices)
        for frame in (ward(), ward().query("sex == 1"), ward().assign(sex=ward()["sex"] - 1))
    ]
    assert ["labels may be for other codes" in each for each in said] == [False, False, True]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_edits_reads_a_cell_as_its_code_with_that_codes_label(seed):
    pick = random.Random(seed).choice
    codes = ["1", "2", "3", "5"]
    written = [*codes, ""] * 6
    data = as_csv(pd.DataFrame({"row": range(30), "grade": written}))
    settings, words, missing, blank = Settings(), {}, [], ""

    def read(table):
        return ["" if pd.isna(value) else level_text(value) for value in table.frame["grade"]]

    for _ in range(60):
        table = settings.table(data)
        code = pick(codes)
        alone = list(words.values()).count(words.get(code)) == 1 and code not in missing
        typed = pick([code, words[code]]) if words.get(code) and alone else code
        if (
            kind := pick(["label", "label", "missing", "blank"])
        ) == "label" and code not in missing:
            words[code] = pick(["Low", "High", "Lost", "Other", ""])
            edit = levels.label_value(table, "grade", code, words[code])
        elif kind == "missing" and code != blank:
            missing = [code]
            edit = columns.set_missing(table, "grade", typed)
        elif kind == "blank" and code not in missing:
            blank = code
            edit = columns.set_blank(table, "grade", typed)
        else:
            continue
        settings = edit.change(settings)
        table = settings.table(data)
        expected = [
            "" if cell in missing else words.get(cell or blank) or cell or blank for cell in written
        ]
        assert read(table) == expected
        schema = InputSchema({"grade": table.inputs["grade"]})
        assert read(apply_schema(schema, table.cells)) == expected
        worded = [words.get(cell) or cell for cell in written if cell not in missing]
        again = apply_schema(schema, cells_of(pd.DataFrame({"row": 1, "grade": worded})))
        assert read(again) == [
            e for e, cell in zip(expected, written, strict=True) if cell not in missing
        ]
