"""Every optional model at once, with few predictors, through the commands and for each kind of outcome."""

import math
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from riskcore import load_study
from riskcore.formats.settings import settings_to_json
from riskcore.preparation.steps import Derive, Preparation
from riskcore.study.settings import Settings
from riskcore.study.training import predictor_selection
from riskcore.study.whatif import assess_patient
from tests import designs
from tests.published.papers import WARD, ward, written

ASK = ("--outcome", "died", "--event", "1", "--out", "m.riskcore")
ALL = ["tops", "modular", "regression", "specified", "points", "published"]


def test_a_default_run_has_three_models(command):
    ward(300).to_csv("a.csv", index=False)
    result = command("train", "a.csv", *ASK, "--json").json
    assert list(result["models"]) == ALL[:3] and not {"coefficients", "card", "selection"} & {
        *result
    }


def test_the_coefficients_are_those_of_statsmodels(command):
    frame = ward(1500, gaps=0)
    frame.to_csv("a.csv", index=False)
    terms = ("--terms", "Age + ln(urea) + smoke", "--reference", "SMOKE=N")
    found = command("train", "a.csv", *ASK, *terms, "--json").json["coefficients"]
    fit = smf.logit("died ~ age + np.log(urea) + C(smoke, Treatment('N'))", frame).fit(disp=0)
    expected = np.exp(np.c_[fit.params, fit.conf_int()])[[3, 4, 1, 2]]
    assert [each["term"] for each in found] == ["age", "ln(urea)", "smoke = C", "smoke = F"]
    assert [[x["ratio"], x["low"], x["high"]] for x in found] == pytest.approx(expected, rel=1e-5)
    assert load_study("m.riskcore").predict(frame)["risk_specified"].to_numpy() == pytest.approx(
        fit.predict()
    )


def test_few_predictors_need_only_their_columns(command):
    frame = ward(1500)
    frame.to_csv("a.csv", index=False)
    result = command(
        "train", "a.csv", *ASK, "--max-predictors", 3, "--force", "Sodium", "--json"
    ).json
    assert result["selection"]["chosen"][0] == "sodium"
    assert result["predictors"] == ["age", "smoke", "sodium"]
    curve = {size: each["value"] for size, each in result["selection"]["auc_by_size"].items()}
    assert curve["1"] < 0.55 < 0.68 < curve["3"] < curve["5"]
    assert curve["3"] == pytest.approx(result["models"]["tops"]["auc"], abs=0.005)
    study = load_study("m.riskcore")
    assert study.predict(frame[result["predictors"]]).equals(study.predict(frame))
    frame[["id", "died", *result["predictors"]]].to_csv("few.csv", index=False)
    assert command("validate", "m.riskcore", "few.csv").status == 0


def test_predictors_are_chosen_without_the_held_out_patients(command, monkeypatch):
    seen = []
    choose = predictor_selection.choose_predictors
    monkeypatch.setattr(
        predictor_selection,
        "choose_predictors",
        lambda x, *rest: seen.append(len(x.frame)) or choose(x, *rest),
    )
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(200, 60)).round(2)).add_prefix("x")
    noise.assign(died=random.integers(2, size=200)).to_csv("a.csv", index=False)
    Path("s.json").write_text(settings_to_json(Settings(repeats=1)), "utf-8")
    result = command(
        "train", "a.csv", *ASK, "--settings", "s.json", "--max-predictors", 5, "--json"
    ).json
    assert seen.count(200) == 1 and max(seen[1:]) <= 161
    assert result["recommended"] is None and result["models"]["regression"]["auc"] < 0.58


def test_a_form_fills_in_a_column_that_was_not_chosen_but_goes_into_a_formula(command):
    ward(600).to_csv("a.csv", index=False)
    preparation = Preparation(derive=(Derive("ratio", "urea / sodium"),))
    Path("s.json").write_text(
        settings_to_json(Settings(preparation=preparation, repeats=1)), "utf-8"
    )
    command(
        "train", "a.csv", *ASK, "--settings", "s.json", "--max-predictors", 1, "--force", "ratio"
    )
    study = load_study("m.riskcore")
    low, high = (assess_patient(study, {"urea": x}).risks["tops"][0] for x in (3.0, 20.0))
    assert study.required_columns == ["urea", "sodium"] and high > low + 0.1


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--force", "age"], "needs --max-predictors"),
        (["--max-predictors", 0], "from 1 to"),
        (["--max-predictors", 1, "--force", "age", "--force", "sex"], "more than 1 predictor"),
        (["--max-predictors", 2, "--force", "died"], "is no predictor"),
        (["--reference", "sex=Male"], "needs --terms"),
        (["--terms", "age + sex", "--reference", "sex=Other"], "cannot be the reference"),
        (["--terms", "age + died"], "died"),
        (["--max-items", 0], "max_items"),
    ],
)
def test_options_that_cannot_work_are_refused(command, flags, said):
    ward(200).to_csv("a.csv", index=False)
    ended = command("train", "a.csv", *ASK, *flags)
    assert ended.status == 2 and said in ended.err


DESIGNS = {
    "relapse": (designs.relapse, designs.RELAPSE),
    "matched": (designs.matched, designs.MATCHED),
    "survey": (designs.survey, designs.SURVEY),
}
EACH_ONCE = set(zip(DESIGNS, ALL[3:], strict=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("design", "deciding"),
    [
        pytest.param(*pair, marks=() if pair in EACH_ONCE else pytest.mark.slow)
        for pair in product(DESIGNS, ALL[3:])
    ],
)
def test_each_can_decide_for_every_kind_of_outcome(command, request, design, deciding):
    if (design, deciding) in EACH_ONCE:  # the slow cases paint the same models' charts
        request.getfixturevalue("blank_charts")
    simulate, question = DESIGNS[design]
    frame = simulate(900)
    frame.loc[::15, "x1"] = np.nan
    frame.to_csv("a.csv", index=False)
    survival = {str(each): math.exp(-0.2 * each) for each in question.horizons}
    timed = {"kind": "cox", "baseline_survival": survival} if survival else {}
    paper = written(WARD, equation="-1 + 0.5 * x0 + 0.2 * x1", question={}, **timed)
    settings = Settings(
        question=replace(question, subgroups=("x2",)), folds=2, repeats=1, chosen=deciding
    )
    Path("s.json").write_text(settings_to_json(settings), "utf-8")
    further = ("--terms", "x0 + x1", "--points", "--max-predictors", 2, "--published", paper)
    result = command(
        "train",
        "a.csv",
        "--settings",
        "s.json",
        *further,
        "--project",
        "p",
        "--out",
        "m.riskcore",
        "--json",
    ).json
    assert list(result["models"]) == ALL and result["deciding"] == deciding
    for key in ("specified", "points"):
        assert result["models"][key]["oe_ratio"] == pytest.approx(1, abs=0.12)
    assert result["existing"]["published"]["without_risk"] == frame["x1"].isna().sum()
    new = ("a.csv", *("--prevalence", question.prevalence) * bool(question.prevalence))
    for arguments in (
        ("validate", "m.riskcore", *new, "--recalibrate", "slope", "--out", "r.riskcore"),
        (
            "monitor",
            "p",
            "--patients",
            "a.csv",
            "--outcomes",
            "a.csv",
            "--answer",
            "taken-as-unsampled=not-sampled",
            "--answer",
            "ledger-ignores-weights:w=not-sampled",
        ),
        ("report", "r.riskcore", "--out", "r.xlsx" if deciding == "points" else "r.html"),
    ):
        ended = command(*arguments)
        assert ended.status == 0, ended.err
    study = load_study("r.riskcore")
    scored = study.predict(frame[:20])
    assert scored.filter(like="risk_").isna().sum().sum() == 2 * len(question.axis)
    patient = frame.iloc[1][study.scorer.predictors].to_dict()
    expected = scored.filter(like=f"risk_{deciding}").iloc[1].to_numpy()
    assert assess_patient(study, patient).risks[deciding] == pytest.approx(expected)
