"""A published model, or a column's score, beside a training run."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score

from riskcore import load_study
from riskcore.editing.references import with_names
from riskcore.formats.settings import settings_to_json
from riskcore.models.published.kind import PUBLISHED
from riskcore.report.content.cautions import cautions
from riskcore.report.content.parameters import sample_size
from riskcore.stats.outcome import YesNo
from riskcore.study.training.train import with_chosen
from riskcore.study.updating.staleness import changes_since
from riskcore.validation.existing_score import compare_with_score
from riskcore.validation.observed import Observed
from riskcore.validation.resampling import cross_validation
from tests.published.papers import TIMED, WARD, followed, hazard, ward, ward_risk, written

ASK = ("--outcome", "died", "--event", "1", "--threshold", 0.4, "--out", "t.riskcore", "--json")


def two_folds():
    """The flags of a short run, for a test that reads no measure of performance."""
    Path("quick.json").write_text('{"format": 2, "folds": 2, "repeats": 1}', "utf-8")
    return "--settings", "quick.json"


def trained(command, frame, *flags):
    frame.to_csv("a.csv", index=False)
    return command("train", "a.csv", *ASK, *flags).json


def test_a_true_model_is_kept_and_decides(command):
    frame = ward(1600)
    result = trained(command, frame, "--published", written(WARD))
    assert result["verdict"].startswith("Keep the published model “Ward score”")
    assert result["recommended"] == result["deciding"] == "published"
    known = frame.dropna()
    found = result["existing"]["published"]
    assert (found["patients"], found["without_risk"]) == (len(known), len(frame) - len(known))
    auc = roc_auc_score(known["died"], ward_risk(known))
    assert found["auc"]["value"] == pytest.approx(auc) == result["models"]["published"]["auc"]
    assert found["auc_gains"]["tops"]["value"] == pytest.approx(
        found["models"]["tops"]["auc"] - auc
    )

    study = load_study("t.riskcore")
    scored = study.predict(frame)
    assert scored["risk_published"].to_numpy() == pytest.approx(ward_risk(frame), nan_ok=True)
    assert scored["risk_tops"].notna().all()
    assert set(scored["reason"][frame["urea"].isna()]) == {"check_input"}
    assert changes_since(study, study.provenance.data_digest, study.settings) == []
    renamed, _ = with_names(study.settings, lambda name: {"urea": "Blood urea"}.get(name, name))
    assert "ln([Blood urea])" in renamed.of(PUBLISHED).definition.equation
    bare, lost = with_names(
        replace(study.settings, chosen="published"), lambda n: None if n == "urea" else n
    )
    assert "published" not in bare.kinds and not bare.chosen and "needs “urea”" in lost[0]


def test_a_published_model_that_decides_needs_no_patients_for_parameters(command):
    ward(200).to_csv("a.csv", index=False)
    command("train", "a.csv", "--published", written(WARD), *ASK, *two_folds())
    study = with_chosen(load_study("t.riskcore"), PUBLISHED.key)
    assert sample_size(study).grade != "enough" and "parameters" not in " ".join(cautions(study))


def test_a_poor_model_is_beaten(command):
    result = trained(
        command, ward(1600), "--published", written(WARD, equation="-3.6 + 0.05 * age")
    )
    assert (
        result["verdict"].startswith("Use ") and "It beats the published model" in result["verdict"]
    )
    assert result["deciding"] != "published"


def test_a_miscalibrated_model_is_kept_but_decides_only_once_recalibrated(command):
    result = trained(
        command, ward(1600), "--published", written(WARD, equation=WARD["equation"] + " - 1.5")
    )
    assert "Recalibrate it before" in result["verdict"] and result["deciding"] != "published"
    models = result["existing"]["published"]["models"]
    assert models["published"]["oe_ratio"] > 2
    assert models["published_recalibrated"]["oe_ratio"] == pytest.approx(1, abs=0.02)
    command("validate", "t.riskcore", "a.csv", "--recalibrate", "intercept", "--out", "r.riskcore")
    assert load_study("r.riskcore").chosen == "published"


@pytest.mark.parametrize("form", ["risk", "falling points", "risk (%)"])
def test_a_better_score_is_kept_in_training_and_validation(command, form):
    def with_score(frame):
        risk = ward_risk(frame)
        score = {"risk": risk, "falling points": (20 - 15 * risk).round(), "risk (%)": 100 * risk}
        return frame.drop(columns="smoke").assign(**{form: score[form]})

    result = trained(command, with_score(ward(1600, gaps=0)), "--score", form)
    assert (
        result["verdict"].startswith("Keep the existing score") and "Use " not in result["verdict"]
    )
    assert result["recommended"] is None and result["deciding"] in result["models"]
    with_score(ward(1600, 1, gaps=0)).to_csv("b.csv", index=False)
    validated = command("validate", "t.riskcore", "b.csv", "--json").json
    assert "Keep the existing score" in validated["verdict"]
    for found in (each["existing"]["score"] for each in (result, validated)):
        assert found["reversed"] == (form == "falling points") == ("score" not in found["models"])
        mended = found["models"]["score_recalibrated"]
        assert mended["net_benefit"] > found["models"]["tops"]["net_benefit"]
        assert mended["calibration_slope"] == pytest.approx(1, abs=0.1)
    assert (
        "does not hold numbers" in command("validate", "t.riskcore", "b.csv", "--score", "sex").err
    )


def test_recalibration_never_sees_the_patient():
    random = np.random.default_rng(0)
    score = random.normal(size=400)
    event = random.logistic(size=400) < score
    folds = cross_validation(Observed(YesNo(event), None), 5, 0)

    def brier(outcome):
        found = compare_with_score(Observed(YesNo(outcome), None), {}, "s", score, 0.5, [folds])
        return found.performance.models["score_recalibrated"].brier.value

    risk = np.zeros(400)
    terms = sm.add_constant(score)
    for fold in folds:
        fit = sm.Logit(event[fold.train], terms[fold.train]).fit(disp=0)
        risk[fold.test] = fit.predict(terms[fold.test])
    assert brier(event) == pytest.approx(np.mean((event - risk) ** 2), rel=1e-6)


def test_horizons_are_matched_across_units_or_refused(command):
    frame = followed(700)
    frame.assign(years=frame["years"] * 365.25).to_csv("a.csv", index=False)
    asked = (
        "train",
        "a.csv",
        "--published",
        written(TIMED),
        "--time-unit",
        "days",
        "--out",
        "t.riskcore",
    )
    assert "Make their horizons" in command(*asked, "--horizon", 500).err
    assert command(*asked, "--horizon", 365).status == 0
    study = load_study("t.riskcore")
    assert study.predict(frame)["risk_published_365"].to_numpy() == pytest.approx(
        1 - np.exp(-hazard(frame))
    )
    assert '"time_unit": "years"' in settings_to_json(study.settings)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"equation": "0.1 * creatinine"}, "needs “creatinine”"),
        ({"equation": "1.5 * (smoke = 'Former')"}, "no patient is"),
        ({"inputs": {"urea": {"range": [100, 900]}}}, "Check their unit"),
        ({"equation": "ln(-age)"}, "gives no patient a risk"),
    ],
)
def test_a_model_that_would_misread_the_file_is_refused(command, changes, said):
    ward(200).to_csv("a.csv", index=False)
    assert said in command("train", "a.csv", *ASK, "--published", written(WARD, **changes)).err


def test_the_definitions_unit_still_converts_after_training(command):
    frame = ward(400)
    trained(command, frame, "--published", written(WARD, inputs={"urea": {"unit": "mmol/L"}}))
    two = frame[:2].assign(age=70, smoke="F", urea=["9", "9000 µmol/L"])
    assert load_study("t.riskcore").predict(two)["risk_published"].nunique() == 1


@pytest.mark.slow
@pytest.mark.parametrize(("paper", "simulate"), [(WARD, ward), (TIMED, followed)])
def test_a_site_or_a_whole_file_may_lack_its_input(command, paper, simulate):
    frame = simulate(900).assign(site=np.arange(900) % 3)
    frame.assign(age=frame["age"].mask(frame["site"] == 0)).to_csv("a.csv", index=False)
    frame.assign(age=np.nan).to_csv("b.csv", index=False)
    flags = (
        "--published",
        written(paper),
        "--site",
        "site",
        "--subgroup",
        "site",
        "--project",
        "p",
    )
    result = command("train", "a.csv", *flags, *two_folds(), "--out", "t.riskcore", "--json").json
    inputs = [name for name in ("urea", "smoke") if name in paper["equation"]]
    lacking = (frame["site"] == 0) | frame[inputs].isna().any(axis=1)
    assert result["existing"]["published"]["without_risk"] == lacking.sum()
    found = command("validate", "t.riskcore", "b.csv", "--json").json
    assert found["models"]["published"]["auc"] is None and found["models"]["tops"]["auc"] > 0.5
    assert "better than chance" not in found["verdict"]
    for arguments in (
        ("validate", "t.riskcore", "b.csv", "--out", "v.riskcore"),
        ("report", "v.riskcore", "--out", "r.html"),
        ("monitor", "p", "--patients", "b.csv", "--outcomes", "b.csv"),
    ):
        ended = command(*arguments)
        assert ended.status == 0, ended.err
    ended = command("validate", "t.riskcore", "b.csv", "--recalibrate", "intercept")
    decides = result["deciding"] == "published"
    assert (ended.status, "no patients have a risk" in ended.err) == (2 * decides, decides)


def test_levels_that_count_as_the_reference_are_named_unless_they_are_listed(command):
    frame = ward(600)
    listed = {"inputs": {"smoke": {"levels": ["F", "N", "C"]}}}
    recoded = frame["smoke"].mask((frame["smoke"] == "F") & (frame.index > 50), "Former")
    for smoke, more, said in (
        (frame["smoke"], listed, 0),
        (recoded, listed, 1),
        (recoded, {}, 1),
    ):
        frame.assign(smoke=smoke).to_csv("a.csv", index=False)
        ended = command(
            "train", "a.csv", *ASK[:-1], *two_folds(), "--published", written(WARD, **more)
        )
        lines = [x for x in (ended.out + ended.err).splitlines() if "does not name" in x]
        assert len(lines) == said and all("“Former”" in line for line in lines)
