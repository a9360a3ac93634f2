"""One patient gets one decision from the form, `predict`, the ledger and both calculators."""

import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from riskcore.editing.patient import read_form
from riskcore.exports.calculator import workbook
from riskcore.exports.calculator.files import calculator_file
from riskcore.exports.calculator.program import Program
from riskcore.formats.modelfile import study_to_bytes
from riskcore.services.record_by_form import record_one_patient
from riskcore.sources.cells import cell_text
from riskcore.study.whatif import assess_patient
from tests.browser.test_calculator import enter, opened, predicted  # noqa: F401
from tests.calculator.test_workbook import paste, results, shown, worked
from tests.monitoring.clinic import Clinic
from tests.scoring.unit import OLDER, kept, plain, unit

pytestmark = pytest.mark.slow


def awkward(count):
    """Some are too young, some have gaps or an impossible value, and one has nothing."""
    random = np.random.default_rng(0)
    frame = unit(count, seed=5).drop(columns="died").set_index("id")
    frame["lactate"] *= np.where(random.random(count) < 0.1, 100, 1)
    gaps = random.random(frame.shape) < np.resize([0, 0, 0, 0.2, 0.6], count)[:, None]
    gaps[0] = True
    return frame.mask(gaps)


def book_of(study, patients, monkeypatch, folder):
    monkeypatch.setattr(workbook, "_ROWS", (len(patients),))
    book = openpyxl.load_workbook(io.BytesIO(calculator_file(study, ".xlsx")))
    paste(book, [{"who": "P", **each} for each in patients])
    return worked(book, folder)


@pytest.mark.parametrize(("chosen", "exclude"), [("regression", ()), ("modular", ("age",))])
def test_every_way_gives_the_same_decision(
    opened,  # noqa: F811
    command,
    workspace,
    monkeypatch,
    tmp_path,
    chosen,
    exclude,
):
    made = kept(unit(4000), OLDER, chosen=chosen, exclude=exclude)
    study, frame = made.study, awkward(60)
    patients = frame.astype(object).where(frame.notna(), None).to_dict("records")
    Path("m.riskcore").write_bytes(study_to_bytes(study))
    frame.to_csv("new.csv")
    command("predict", "m.riskcore", "new.csv", "--out", "risks.csv")
    wanted = pd.read_csv("risks.csv").fillna({"reason": ""})
    assert set(wanted["decision"]) == {"flag", "no_flag", "refer"}
    page, clinic = opened(study), Clinic(made, workspace)
    typed = [{k: "NA" if v is None else cell_text(v) for k, v in p.items()} for p in patients]
    forms = [assess_patient(study, read_form(study, each)[0]) for each in typed]
    by_form = [
        record_one_patient(clinic.project, study, f"F{at}", form.entered, False).entries
        for at, form in enumerate(forms)
    ]
    ways = {
        "form": pd.DataFrame([{"decision": f.decision, "reason": f.reason} for f in forms]),
        "ledger, by form": pd.concat(by_form),
        "ledger, by file": clinic.patients(frame.reset_index()).entries,
        "page": pd.DataFrame(predicted(page, patients)),
        "workbook": pd.DataFrame(results(book_of(study, patients, monkeypatch, tmp_path), 60)),
    }
    for name, found in ways.items():
        drawn = (found["reason"] == "random_check").to_numpy()
        same = found[["decision", "reason"]].fillna("").to_numpy() == wanted[["decision", "reason"]]
        assert (same.all(axis=1) | (drawn & (wanted["reason"] == ""))).all(), name

    # With the gaps left empty, both forms give that decision, or both give none.
    for texts, decision in zip(typed, wanted["decision"], strict=True):
        texts = {name: "" if text == "NA" else text for name, text in texts.items()}
        enter(page, study, {name: texts[name] for name in Program(study).cells})
        on_the_page = page.locator("#decision").get_attribute("data-decision").replace(" ", "_")
        on_the_form = assess_patient(study, read_form(study, texts)[0]).decision
        assert on_the_form == on_the_page.replace("none_yet", "refer")
        assert on_the_form in (decision, "refer")


def test_the_workbook_gives_no_results_for_a_table_that_is_coded_otherwise(monkeypatch, tmp_path):
    frame = unit(8, seed=5).drop(columns=["id", "died"]).assign(shock=[1, 2] * 4)
    book = book_of(plain().study, frame.to_dict("records"), monkeypatch, tmp_path)
    assert "may be misread. Check “shock”" in shown(book["Many patients"])
    assert {each["decision"] for each in results(book, 8)} <= {None, ""}
