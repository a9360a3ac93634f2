"""Both calculators against the scorer, on real cohorts' own patients.

python -m benchmarks.calculators COHORTS_FOLDER [NAME ...]
"""

import io
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from playwright.sync_api import sync_playwright

from riskcore.cohort.question import Question
from riskcore.exports.calculator.files import calculator_file
from riskcore.exports.calculator.program import Program
from riskcore.sources.files import cells_of
from riskcore.study.settings import Settings
from tests.browser.driver import launch
from tests.calculator import test_workbook as sheets
from tests.calculator.cases import deciding
from tests.simulate import trained

MOST_TRAINED, SCORED = 4000, 100
TYPING = """() => {
  const input = document.querySelector("#fields input, #fields select"), start = performance.now();
  for (let n = 0; n < 5; n++) input.dispatchEvent(new Event("input", {bubbles: true}));
  return (performance.now() - start) / 5;
}"""
FILLING = """patient => JSON.parse(document.getElementById("model").textContent).fields.forEach((field, at) => {
  document.getElementById(`input-${at}`).value = patient[field.name] ?? "NA";
})"""


def studied(folder, entry):
    """Gives a study, and patients that it was not trained on."""
    path = folder / entry["file"]
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False)
    frame = frame.sample(frac=1, random_state=0)
    question = Question(
        entry["outcome"],
        (str(entry["event"]),),
        time=entry.get("time"),
        horizons=tuple(entry.get("horizons") or ()),
        no_events=("1",) * (entry["name"] == "pbc"),  # a transplant, as in the other benchmarks
        exclude=tuple(filter(None, [*entry["exclude"], entry.get("site")])),
    )
    settings = Settings(question=question, folds=2, repeats=1)
    return trained(frame[SCORED:][:MOST_TRAINED], settings).study, frame[:SCORED]


def differences(study, new, results):
    wanted, found = study.scorer.score(cells_of(new)), pd.DataFrame(results)
    error = np.abs(found.filter(like="risk_").to_numpy(float) - wanted.risks[study.chosen]).max()
    return float(error), int((found["decision"] != wanted.decision).sum())


def measured(study, new, browser, folder):
    asked = new[list(Program(study).cells)].astype(object)
    patients = asked.where(asked.notna(), None).to_dict("records")
    (path := folder / "calculator.html").write_bytes(calculator_file(study, ".html"))
    with browser.new_page() as page:
        page.goto(path.as_uri())
        on_page = page.evaluate("all => all.map(riskcore.predict)", patients)
        page.evaluate(FILLING, patients[0])
        keystroke = page.evaluate(TYPING)
    found = {
        "inputs": asked.shape[1],
        "page KB": path.stat().st_size // 1000,
        "keystroke ms": round(keystroke),
    }
    found["page error"], found["page decisions"] = differences(study, new, on_page)
    start = time.process_time()
    content = calculator_file(study, ".xlsx")
    found |= {"book KB": len(content) // 1000, "made in s": round(time.process_time() - start, 1)}
    book = openpyxl.load_workbook(io.BytesIO(content))
    sheets.paste(book, patients)
    in_book = sheets.results(sheets.worked(book, folder), len(patients))
    found["book error"], found["book decisions"] = differences(study, new, in_book)
    return found


def main(folder, names):
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser = launch(playwright)
        for entry in json.loads((folder / "manifest.json").read_text("utf-8")):
            if entry["name"] in names or not names:
                study, new = studied(folder, entry)
                found = measured(deciding(study, "tops"), new, browser, Path(scratch))
                print(entry["name"], found, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
