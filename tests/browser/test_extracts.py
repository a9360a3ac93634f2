"""From raw tables to a risk, with the mouse and the keys alone."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from riskcore.cohort.example_extract import ward
from tests.preparation.extracts import clinic_visits

pytestmark = pytest.mark.slow


def saved(folder, **tables):
    for name, frame in tables.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    return [folder / f"{name}.csv" for name in tables]


def test_two_tables_and_formulas_reach_the_form_and_new_data(tab, tmp_path):
    stays, results = ward(400)
    tab.open()
    tab.upload("Start here", saved(tmp_path, results=results, stays=stays))
    tab.sees("stays.csv: 400 rows")
    tab.click("Take these columns")
    tab.sees("Fill in “Until”")
    tab.type("Until", 48)
    tab.click("Take these columns")
    tab.sees("24 columns: the first, last, min, max, mean, count of 4 tests")
    tab.step("Outcome")
    tab.choose("Outcome column", "Died in hospital")

    tab.step("Formulas")
    tab.type("Name of the new column", "bmi")
    formula = tab.main.get_by_label("Formula", exact=True)
    tab.type_into(formula, "log([Weight (kg)])")
    tab.sees("Which logarithm is meant?")
    tab.type_into(formula, "[Weight (kg)] / ([Height (cm)] / 100) ^ 2")
    tab.sees("missing in 0 of 400 rows")
    tab.click("Add this column")
    tab.sees("Added “bmi”")
    tab.step("Age from dates")
    tab.choose("Date of birth", "Born")
    tab.choose("Date of the prediction", "Admitted")
    tab.click("Add this column")
    tab.sees("Age = years(Born, Admitted)")
    tab.step("File")
    prepared = tab.download_table("The prepared table")
    right = stays["Weight (kg)"] / (stays["Height (cm)"] / 100) ** 2
    assert (prepared.bmi - right).abs().max() < 1e-9

    tab.train()
    tab.go("Patient")
    tab.unfold_all()
    expect(tab.main.get_by_label("bmi", exact=True)).to_have_count(0)
    tab.type("Weight (kg)", 81)
    tab.type("Height (cm)", 180)
    tab.sees("bmi: 25, from")
    tab.type("Born", "1950-01-01")
    tab.sees("It is needed to work out Age")
    tab.type("Admitted", "2020-01-01")
    tab.sees("Age (years): 70, from")

    stays, results = ward(120, seed=5)
    later = saved(tmp_path, later=stays, labs=results.replace("Lactate", "LACT"))
    tab.go("New data")
    tab.upload("same predictors", later[0])
    tab.sees("Add the table “results”")
    tab.upload("same predictors", later[1])
    tab.sees("120 patients scored: 0 flagged, 0 not flagged, 120 referred")
    tab.choose("Lactate", "LACT")
    assert "120 patients scored" in tab.text()
    assert "Nobody in the table" not in tab.text()


def test_codes_of_two_systems_make_one_column(tab, tmp_path):
    stays = pd.DataFrame({"stay": range(60), "age": range(20, 80), "sex": "F", "died": [0, 1] * 30})
    codes = {"icd_version": [9, 10, 9, 10] * 30, "icd_code": ["E8889", "E8809", "4280", "W19"] * 30}
    dx = pd.DataFrame({"stay": [*range(60)] * 2, **codes})
    tab.open()
    tab.upload("Start here", saved(tmp_path, dx=dx, stays=stays))
    tab.sees("stays.csv: 60 rows")
    tab.choose("Coding system", "icd_version")
    tab.type("Columns to make, one a line", "Metabolic: E88*\nFall: ICD-9 E88*, W19*")
    tab.click("Take these columns")
    tab.sees("Metabolic: ICD-10 E88*.")
    tab.step("File")
    prepared = tab.download_table("The prepared table")
    assert (prepared.Metabolic.sum(), prepared.Fall.sum()) == (15, 30)


def test_visits_are_noticed_and_a_landmark_mends_them(tab, tmp_path):
    visits = clinic_visits()
    tab.open()
    tab.upload("Start here", saved(tmp_path, visits=visits))
    tab.choose("Outcome column", "died")
    tab.choose("Follow-up time", "futime")
    tab.type("Horizons", 1000)
    tab.sees("they look like visits of the same patient")
    tab.click("What was known at a landmark")
    tab.type("Landmark", 365)
    tab.click("Take one row a patient")
    at_risk = visits[visits.futime > 365].drop_duplicates("id")
    tab.step("Outcome")
    tab.sees(f"{at_risk.died.sum()} of {len(at_risk)} patients had the event")
    tab.click("Undo")
    tab.sees("they look like visits of the same patient")


def test_a_workbook_and_the_example_open_with_their_tables(tab, tmp_path):
    stays, results = ward(60)
    with pd.ExcelWriter(tmp_path / "extract.xlsx") as book:
        results.to_excel(book, sheet_name="Labs", index=False)
        stays.to_excel(book, sheet_name="Stays", index=False)
    tab.open()
    tab.upload("Start here", tmp_path / "extract.xlsx")
    tab.sees("extract.xlsx: 60 rows")
    tab.step("Tables")
    tab.type("Until", 24)
    tab.click("Take these columns")
    tab.sees("up to 24 hours after “Admitted”")
    tab.go("Home")
    tab.click("Open stays and results")
    tab.sees("1,500 rows and 20 columns")
