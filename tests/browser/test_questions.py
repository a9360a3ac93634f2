"""A file with several faults goes from upload to report."""

import numpy as np
import pytest

from riskcore import load_study
from tests.doubts import planted as faults
from tests.doubts.planted import Case

pytestmark = pytest.mark.slow


def test_nothing_is_trained_until_each_question_has_its_answer(tab, tmp_path):
    case = Case.clean(0, False, 1200)
    frame, truth = case.frame, case.died.mean()
    faults.leak(case)
    frame.loc[case.some(0.15), "age"] = 999
    frame.loc[case.died & case.some(0.5), "status"] = "Deceased"
    frame.loc[~case.died & case.some(0.7), "status"] = None
    frame.to_csv(tmp_path / "ward.csv", index=False)
    tab.open()
    tab.upload("Start here", tmp_path / "ward.csv")
    tab.choose("Outcome column", "status")
    tab.choose("Value that means the event", "Died")
    tab.go("Train")
    tab.sees("What does a blank outcome mean?")
    tab.sees("What does “Deceased” mean?")
    tab.click("The event")
    tab.click("Train the models")
    tab.sees("1 question must be answered first")
    tab.click("No event")
    tab.click("doubts settled")
    tab.sees("It is read as missing")
    tab.go("Train")
    tab.click("Undo")
    tab.sees("What does a blank outcome mean?")
    tab.click("Redo")
    tab.train()

    tab.go("Report")
    (tmp_path / "m.riskcore").write_bytes(tab.download("model file"))
    study = load_study(tmp_path / "m.riskcore")
    assert study.predict(frame)["risk_regression"].mean() == pytest.approx(truth, abs=0.02)
    assert case.leaks[0] not in study.scorer.predictors
    report = tab.download("HTML").decode()
    assert "Doubts, and their answers" in report and "999" in report

    tab.go("New data")
    new = Case.clean(1, False, 800)
    new.frame = new.frame.loc[new.frame.index.repeat(np.where(new.died, 2, 5))]
    new.frame.assign(patient_id=new.frame.index).to_csv(tmp_path / "new.csv", index=False)
    tab.upload("A file with the same predictors", tmp_path / "new.csv")
    tab.sees("Can this file be used as it is?")
    assert "Recalibrate" not in tab.text()
    tab.click("Use the file as it is")
    tab.sees("Add this validation to the report")
