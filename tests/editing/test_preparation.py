from dataclasses import replace

import pytest

from riskcore.cohort.example_extract import EXTRACT, ward
from riskcore.cohort.question import Question
from riskcore.editing import columns, forms, question
from riskcore.editing import preparation as edits
from riskcore.editing.edit import NeedsConfirming
from riskcore.editing.file_replacement import carry_over
from riskcore.editing.files import sorted_out
from riskcore.editing.table_guesses import guess_use
from riskcore.errors import InputError
from riskcore.preparation.steps import Derive
from riskcore.sources.files import read_cells
from riskcore.sources.options import ReadOptions
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload
from riskcore.study.updating.staleness import changes_since
from tests.editing.desk import Desk
from tests.preparation.extracts import clinic_visits, files_of
from tests.simulate import as_csv, read

STAYS, RESULTS = ward(200)


def prepared(desk):
    return desk.project.file(desk.project.info().data).prepared(desk.settings)


@pytest.fixture
def extract(workspace):
    desk = Desk(workspace, as_csv(STAYS), Settings(question=EXTRACT.question))
    desk.editor.change_tables("Added", lambda _: files_of({"Results": RESULTS}))
    desk.apply(edits.put_step(EXTRACT.preparation.records[0]))
    return desk


def test_formulas_follow_names_and_labels(desk):
    desk.apply(
        edits.add_formulas([Derive("hot", "temp > 38 and sex = 1"), Derive("cold", "not hot")])
    )
    before = prepared(desk).frame.cold
    desk.apply(columns.rename(desk.table, "temp", "Body temp"))
    desk.apply(columns.of_column("", "sex", merge={"1": "Male", "2": "Female"}, kind="category"))
    desk.apply(
        edits.change_formula("hot", replace(desk.settings.preparation.derive[0], name="fever"))
    )
    assert [step.formula for step in desk.settings.preparation.derive] == [
        "[Body temp] > 38 and sex = 1",
        "not fever",
    ]
    assert prepared(desk).frame.cold.equals(before)
    with pytest.raises(NeedsConfirming, match="the formula for “cold”"):
        desk.apply(edits.remove_formula("fever"))
    with pytest.raises(InputError, match="is text, not a number"):
        desk.apply(columns.set_kind("Body temp", "text"))
    with pytest.raises(InputError, match="no column “tmp”"):
        desk.apply(edits.add_formulas([Derive("slip", "tmp + 1")]))


def test_a_composite_becomes_the_outcome_and_its_parts_no_predictors(desk):
    steps = forms.composite("any", [forms.Event("died", "1"), forms.Event("flag", "1")], None, None)
    desk.apply(edits.add_outcome(steps, ""))
    desk.apply(edits.add_formulas([Derive("leak", "any + temp")]))
    assert set(desk.train().scorer.predictors) == {"temp", "sex", "bp"}
    with pytest.raises(InputError, match="cannot be a predictor"):
        question.set_role(prepared(desk), "leak", "predictor")


def test_a_table_follows_renaming_and_undo_and_puts_a_version_out_of_date(extract):
    desk = extract
    before = desk.table.frame["Lactate_max"]
    for old, new in (("Stay", "Visit"), ("Admitted", "Came"), ("Lactate_max", "Peak")):
        desk.apply(columns.rename(desk.table, old, new))
    assert desk.table.frame["Peak"].equals(before)
    study = desk.train()
    assert len(study.predict(STAYS, tables={"Results": RESULTS})) == len(STAYS)
    assert changes_since(study, desk.project.info().data, desk.settings) == ["the training options"]
    desk.editor.change_tables("Replaced", lambda _: files_of({"Results": RESULTS[::2]}))
    assert "the file" in changes_since(study, desk.project.info().data, desk.settings)
    desk.editor.undo()
    assert desk.table.frame["Peak"].equals(before)
    with pytest.raises(InputError, match="No key"):
        desk.editor.change_tables(
            "Replaced", lambda _: files_of({"Results": RESULTS.assign(Stay="x")})
        )


def test_several_files_are_sorted_out_and_replace_the_extract_together(extract):
    stays, results = ward(150, seed=4)
    files = list(files_of({"labs 2025": results, "admissions": stays}).values())
    assert (sorted_out(files).name, list(sorted_out(files).tables)) == (
        "admissions.csv",
        ["labs 2025"],
    )
    new = sorted_out(files, extract.settings.preparation.further)
    old = extract.project.upload(extract.project.info().data).stored
    assert carry_over(extract.settings, old, new.stored, ReadOptions()).is_seamless
    found = carry_over(extract.settings, old, Upload("a", new.data).stored, ReadOptions())
    assert "the columns from “Results”" in found.lost[0]


def test_the_form_starts_from_a_good_guess():
    guess = guess_use(read_cells(as_csv(RESULTS), ReadOptions()), read(as_csv(STAYS)))
    assert (guess.use, guess.key, guess.time, guess.origin, guess.name, guess.values) == (
        "records",
        "Stay",
        "Taken",
        "Admitted",
        "Test",
        ("Result",),
    )


def test_follow_up_can_be_changed_to_another_unit(workspace):
    asked = Question("died", ("1",), time="futime", time_unit="days", horizons=(1000,))
    desk = Desk(workspace, as_csv(clinic_visits().drop_duplicates("id")), Settings(question=asked))
    rate = desk.project.file(desk.project.info().data).review(desk.settings).drafted().rate(1000)
    desk.apply(edits.add_formulas([Derive("fu", "futime / 1000", "years")]))
    desk.apply(question.set_role(prepared(desk), "fu", "time"))
    desk.apply(question.set_horizons("1"))
    cohort = desk.project.file(desk.project.info().data).review(desk.settings).drafted()
    assert (cohort.rate(1), cohort.question.time_unit) == (pytest.approx(rate), "years")
    assert "futime" not in cohort.predictors
