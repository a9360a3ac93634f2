import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from riskcore.cohort.examples import EXAMPLES, intensive_care
from riskcore.exports.patient_risks import held_out_risks
from riskcore.exports.result_tables import to_csv
from riskcore.report.content.performance import subgroups
from riskcore.study.settings import Settings
from riskcore.study.training.measuring import by_subgroup
from tests.simulate import trained


def test_tables_and_the_risks_file_use_every_repeat(workspace):
    question = replace(EXAMPLES["icu"].question, site=None, date=None)
    ward = trained(intensive_care(400), Settings(question=question, folds=2, repeats=3))
    project = ward.project(workspace)
    patients = project.held_out(project.current())
    (stored,) = (each for each in ward.study.validation.subgroups if each.column == "Sex")
    afresh = by_subgroup(*patients, "Sex", 0.15)
    risks = pd.read_csv(io.BytesIO(to_csv(held_out_risks(ward.study, *patients))))
    for part, again in zip(stored.parts, afresh.parts, strict=True):
        rows = risks[risks["Sex"] == part.name]
        aucs = [
            roc_auc_score(rows["Died in hospital"] == "Yes", rows[f"risk_tops{repeat}"])
            for repeat in ("", "_repeat2", "_repeat3")
        ]
        assert part.performance.models["tops"].auc.value == pytest.approx(np.mean(aucs))
        assert again.performance.models["tops"].auc == part.performance.models["tops"].auc
    for scored in ward.study.performance.models.values():
        decisions = scored.curves.decisions
        drawn = decisions.net_benefit[decisions.thresholds == 0.15]
        assert drawn == pytest.approx([scored.net_benefit.value])
    titles = [table.title for table in subgroups(ward.study, patients, 0, "Sex")]
    assert titles == ["By Sex: death in hospital", "By Age: death in hospital"]


def test_subgroups_follow_the_horizon_or_say_that_they_cannot(heart, workspace):
    project = heart.project(workspace)
    table = subgroups(heart.study, project.held_out(project.current()), 1, "Sex")[0]
    early = heart.frame[(heart.frame["Status"] == "Died") & (heart.frame["Days followed"] <= 90)]
    assert table.title == "By Sex: death within 90 days"
    assert {row[0]: row[2] for row in table.rows} == early["Sex"].value_counts().to_dict()
    warning, table, *_ = subgroups(heart.study, None, 1, None)
    assert "primary horizon only" in warning.items[0] and table.title.endswith("within 365 days")
