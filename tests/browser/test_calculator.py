"""The calculator's web page, opened from a file with no network."""

import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import Error, expect
from pypdf import PdfReader
from scipy.special import expit

from riskcore.cohort.question import Question
from riskcore.editing.patient import read_form
from riskcore.exports.calculator.files import calculator_file
from riskcore.exports.calculator.program import Program
from riskcore.models.points.kind import POINTS, PointsOptions
from riskcore.report.content import patient as sections
from riskcore.sources.options import ReadOptions
from riskcore.study.settings import Settings
from riskcore.study.whatif import assess_patient
from tests.calculator.cases import NAMES, QUICK, assert_same, patients_for, study_of
from tests.monitoring.clinic import WORSE, Clinic
from tests.scoring.test_thousands import trained_on
from tests.simulate import HOSTILE, trained, written

pytestmark = pytest.mark.slow


@pytest.fixture
def opened(browser, tmp_path):
    """Any request, error or dialog fails the test."""
    contexts, unwanted = [], []

    def open_page(study, width=1200):
        (path := tmp_path / "calculator.html").write_bytes(calculator_file(study, ".html"))
        assert path.stat().st_size < 500_000
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, offline=True))
        page = contexts[-1].new_page()
        page.on("request", lambda sent: sent.url == path.as_uri() or unwanted.append(sent.url))
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda each: unwanted.append(each))
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not unwanted


def as_json(patient):
    return {k: v.isoformat()[:10] if hasattr(v, "isoformat") else v for k, v in patient.items()}


def predicted(page, patients):
    return page.evaluate("all => all.map(riskcore.predict)", list(map(as_json, patients)))


def enter(page, study, typed):
    for name, text in typed.items():
        field = page.get_by_label(study.label(name), exact=True)
        is_list = field.evaluate("field => field.tagName") == "SELECT"
        field.select_option(value=text) if is_list else field.fill(text)


@pytest.mark.parametrize("name", NAMES)
def test_it_gives_what_the_scorer_gives(opened, name):
    study = study_of(name)
    patients = patients_for(study, 100)
    assert_same(study, patients, predicted(opened(study), patients))


def test_it_reads_cells_as_the_scorer_does(opened):
    study = study_of("clinic regression")
    first = patients_for(study)[0]
    changes = {
        "creat": [
            "<0.6",
            "1,2 mg/dL",
            "1.200",
            "1,200",
            "−99",
            "-99.0",
            "1.29999995",
            "1e0",
            " 2\u00a0",
        ],
        "born": ["31.01.1950", "1/31/1950", "1950/1/31", "1950-01-31 08:30"],
        "stage": ["1,50", "FOUR", "iv.", "7.0"],
        "flag": [True, "Nein", "1.0"],
        "ticked": ["", "true", "F"],
    }
    patients = [first | {name: cell} for name, cells in changes.items() for cell in cells]
    assert_same(study, patients, predicted(opened(study), patients))


@pytest.mark.parametrize("name", ["published points", "published logistic", "long table"])
def test_a_limit_keeps_its_side(opened, name):
    study = study_of(name)
    first = patients_for(study)[0]
    cells = [f"{sign}{n}" for sign in ("<", "<=", "≥", ">") for n in (0, 0.5, 5, 7, 9, 65)]
    numbers = [name for name in first if study.schema[name].kind == "number"]
    patients = [first | {name: cell} for name in numbers for cell in cells]
    assert_same(study, patients, predicted(opened(study), patients))


def test_a_date_and_a_time_on_one_day_are_as_the_scorer_has_them(opened):
    study = study_of("clinic specified")
    pairs = [("1956-03-14 14:00", "2021-03-14 09:00"), ("2021-03-14 14:00", "2021-03-14")]
    pairs += [("1956-02-29", seen) for seen in ("2021-02-28", "2021-03-01", "2021-06-30 10:00")]
    patients = [patients_for(study)[0] | {"born": born, "seen": seen} for born, seen in pairs]
    assert_same(study, patients, predicted(opened(study), patients))


@pytest.mark.parametrize(("places", "mark"), [(0, "."), (1, ","), (3, "."), (3, ",")])
def test_it_doubts_thousands_as_the_scorer_does(opened, places, mark):
    study = trained_on(places, mark)
    cells = ["1.200", "1,200", "<1.200", "1.2000", "25.000", "120.000", "0.120", "-1.200", 1.234]
    beside = "25,5" if mark == "." else "25.5"  # so that the scorer trusts no thousands either
    patients = [{"marker": cell, "bmi": beside} for cell in cells]
    found = predicted(opened(study), patients)
    assert any("thousands separator" in each["decision_note"] for each in found)
    assert_same(study, patients, found)


def test_what_only_the_scorer_can_read_is_referred(opened):
    study = study_of("clinic regression")
    first = patients_for(study)[0]
    changes = [
        {"creat": "13 mg/L"},
        {"born": "3 Feb 1950"},
        {"born": "03/02/1950"},
        {"bp": "120/80 mmHg"},
    ]
    results = predicted(opened(study), [first | each for each in changes])
    assert [each["reason"] for each in results] == ["check_input"] * 4


def test_names_are_matched_as_in_a_file_and_a_lacking_column_is_refused(opened):
    study = study_of("clinic regression")
    page, patient = opened(study), patients_for(study)[0]
    loud = {f"{name.upper()} ": value for name, value in patient.items()} | {"id": "P1"}
    assert predicted(page, [loud]) == predicted(page, [patient])
    del patient["creat"]
    with pytest.raises(Error, match="lacks: “creat”"):
        predicted(page, [patient])


@pytest.mark.parametrize(
    "name",
    ["clinic tops", "clinic specified", "clinic modular", "competing regression", "recalibrated"],
)
def test_the_form_says_what_the_patient_page_says(opened, name):
    study = study_of(name)
    page, random = opened(study), np.random.default_rng(1)
    for patient in patients_for(study)[:7]:
        typed = {
            k: "NA" if v is None else str(v).removesuffix(".0") for k, v in as_json(patient).items()
        }
        typed = {
            k: v for k, v in typed.items() if k in ("born", "seen", "bp") or random.random() < 0.8
        }
        page.get_by_role("button", name="Clear the form").click()
        enter(page, study, typed)
        theirs = assess_patient(study, read_form(study, typed)[0])
        sentence, decision, *_ = sections.headline(study, theirs)
        assert page.inner_text("#sentence") == sentence.text
        if page.inner_text("#decision").startswith("No decision yet"):
            assert theirs.reason == "check_input" and len(typed) < len(patient)
        else:
            # The Patient page goes on to give the first reason, which is among the notes here.
            said = page.inner_text("#decision")
            assert said and decision.text.startswith(said)
        assert page.inner_text("#picture p") == sections.pictures(study, theirs)[0].caption
        assert page.locator(".circles .event").count() == round(100 * theirs.risks[study.chosen][0])
        shares = [s for n, s in theirs.contributions.items() if n in Program(study).used and s][:8]
        shown = page.locator("#reasons td:last-child").all_inner_texts()[: len(shares)]
        assert [float(text.replace("−", "-")) for text in shown] == pytest.approx(
            100 * np.array(shares), abs=0.051
        )


def test_it_follows_the_typing_and_shows_no_risk_from_what_it_cannot_read(opened):
    study = study_of("clinic regression")
    page = opened(study)
    expect(page.locator("#decision")).not_to_contain_text("lag")
    page.get_by_role("button", name="Pin this scenario").click()
    before = page.inner_text("#sentence")
    page.get_by_label("weight").press_sequentially("130")
    assert page.inner_text("#sentence") != before
    expect(page.locator("#differences")).to_contain_text("weightnot entered130")
    expect(page.locator("#made")).to_contain_text("(partly assumed)")
    for typed, problem in (
        ({"creat": "1,200"}, "could be 1.2 or 1200"),
        ({"creat": "88 µmol/L"}, "is not a number in mg/dL"),
        ({"creat": "", "born": "1950-01-31"}, "It is needed to work out age"),
        ({"born": "03/02/1950"}, "with the year first"),
    ):
        enter(page, study, typed)
        expect(page.locator("#form")).to_contain_text(problem)
        expect(page.locator("#sentence")).to_contain_text("No risk is shown")
        assert "%" not in page.locator("main").inner_text()
    enter(page, study, {"born": "NA", "seen": "2021-01-01", "creat": "880"})
    expect(page.locator("#decision")).to_contain_text("Refer to a clinician")
    expect(page.locator("#notes")).to_contain_text("“Creatinine”: “880” lies far outside")


def test_no_decision_rests_on_what_an_empty_field_means(opened):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"age": random.normal(60, 9, 900), "count": random.integers(0, 3000, 900)})
    untested = random.random(900) < 0.25
    died = random.random(900) < expit(
        (frame["age"] - 60) / 9 + frame["count"] / 2000 + 4 * untested - 3
    )
    frame = frame.assign(count=frame["count"].mask(untested), died=died * 1).round()
    settings = Settings(
        question=Question("died", ("1",)),
        reading=ReadOptions().with_column("count", missing=("3333",)),
        chosen="points",
        options={"points": PointsOptions(True)},
        missingness_confirmed=True,
        **QUICK,
    )
    study = trained(frame, settings).study
    page = opened(study)
    enter(page, study, {"age": "55"})
    expect(page.locator("#decision")).to_contain_text("typical or were not measured")
    expect(page.locator("#glance")).to_contain_text("Assumed: 1 of 2 inputs")
    for typed, decision in (
        ("NA", "Flag"),
        ("1200", "No flag"),
        ("3333,0", "Flag"),
        ("1.2000", "Refer"),
    ):
        enter(page, study, {"count": typed})
        assert page.inner_text("#decision").startswith(decision)
        patient = assess_patient(study, read_form(study, {"age": "55", "count": typed})[0])
        (points,) = study.model(POINTS).total(patient.values)
        expect(page.locator("#points")).to_contain_text(f"Total{points}")
    enter(page, study, {"count": "1.234"})
    problem = read_form(study, {"count": "1.234"})[1]["count"]
    assert problem == "“1.234” could be 1.2340 or 1234. Type one of those."
    expect(page.locator("#form")).to_contain_text(problem)


def test_a_published_model_assumes_nothing(opened):
    study = study_of("published logistic")
    page = opened(study)
    assert not re.search(
        "Assumed|its study", page.text_content("header") + page.text_content("main")
    )
    enter(page, study, {"age": "80", "smoke": "F"})
    expect(page.locator("#sentence")).to_have_text(
        "The published model assumes no value. For a risk, enter: urea."
    )
    enter(page, study, {"urea": "1"})
    expect(page.locator("#sentence")).to_contain_text("38 in 100")  # the log odds are −0.5
    expect(page.locator("#reasons")).to_contain_text("Sum-0.5")
    page.get_by_title("Not measured").nth(1).click()
    expect(page.locator("#notes")).to_contain_text("there is no value for “urea”")


def test_users_text_stays_text(opened):
    closing = "</script><script>alert(1)</script><!--"
    study = written(study_of("hostile"), texts={"eligibility": closing})
    page = opened(study)
    enter(page, study, {HOSTILE[0]: closing})
    enter(page, study, {HOSTILE[0]: "1", HOSTILE[4]: HOSTILE[0]})
    page.get_by_role("button", name="Pin this scenario").click()
    assert all(text in page.inner_text("body") for text in (*HOSTILE, closing))
    assert page.locator("img, a[href^=http]").count() == 0


@pytest.mark.parametrize("name", ["recalibrated", "competing regression"])
def test_it_fits_a_phone_and_prints_on_one_page(opened, name):
    study = written(study_of(name), texts={"eligibility": "Adults who were admitted. " * 60})
    page = opened(study, width=340)
    page.get_by_role("button", name="Pin this scenario").click()
    patient = as_json(patients_for(study)[0])
    enter(page, study, {name: str(value).removesuffix(".0") for name, value in patient.items()})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    for paper in ("A4", "Letter"):
        (printed,) = PdfReader(io.BytesIO(page.pdf(format=paper))).pages
        text = " ".join(printed.extract_text().split())
        assert all(
            each in text for each in (study.key, "patients like this", "Entered:", "Pinned", "AUC")
        )
    expect(page.locator("#form")).to_be_visible()


def test_report_hands_out_the_version_in_use_with_its_pause(tab, icu, workspace, tmp_path):
    clinic = Clinic(icu, workspace)
    clinic.choose("regression")
    patients = patients_for(clinic.study)
    tab.open(f"report?project={clinic.project.id}")
    book = openpyxl.load_workbook(io.BytesIO(tab.download("Calculator as a workbook")))
    assert book["Many patients"]["A5"].value == "risk_regression"
    for paused in (False, True):
        (path := tmp_path / f"{paused}.html").write_bytes(tab.download("Calculator as a web page"))
        with tab.page.context.browser.new_page() as page:
            page.goto(path.as_uri())
            assert_same(clinic.study, patients, predicted(page, patients), paused)
        if not paused:
            clinic.both(WORSE)
            tab.open(f"report?project={clinic.project.id}")
