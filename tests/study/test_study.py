from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from riskcore import InputError, ToPsClassifier
from riskcore.cohort.examples import heart_failure, intensive_care
from riskcore.cohort.question import Question
from riskcore.formats.modelfile import study_to_bytes
from riskcore.formats.settings import settings_from_json, settings_to_json
from riskcore.messages.notices import paragraph, worded
from riskcore.models.tops.explanation.tree import leaf_of
from riskcore.models.tops.kind import TOPS
from riskcore.report.content.cautions import EDITED, cautions
from riskcore.sources.files import cells_of
from riskcore.stats.splitting import assign_folds
from riskcore.study.evidence.effects import leaf_effects
from riskcore.study.external import validation as external
from riskcore.study.external.new_cohort import new_cohort
from riskcore.study.settings import Settings
from riskcore.study.training.train import train, with_chosen
from riskcore.study.updating.recalibration import recalibrate
from riskcore.study.whatif import assess_patient, sweep
from tests.simulate import logistic_cohort, trained


def test_held_out_risks_come_from_models_that_never_saw_the_patient(icu):
    died = (icu.frame["Died in hospital"] == "Yes").to_numpy()
    predictors = icu.frame[icu.study.required_columns]
    test = assign_folds(died * 1.0, np.ones(len(died)), None, 3, 0) == 0
    alone = (
        ToPsClassifier().fit(predictors[~test], died[~test]).predict_proba(predictors[test])[:, 1]
    )
    assert icu.held_out.risks["tops"][test, 0] == pytest.approx(alone)
    assert icu.study.performance.models["tops"].auc.value == pytest.approx(
        roc_auc_score(died, icu.held_out.risks["tops"][:, 0])
    )


def test_sites_dates_and_subgroups_cover_their_patients(icu):
    validation = icu.study.validation
    assert {part.name: part.performance.patients for part in validation.sites.parts} == icu.frame[
        "Hospital"
    ].value_counts().to_dict()
    assert validation.later_patients.patients == pytest.approx(600, abs=10)
    assert [
        sum(part.performance.patients for part in each.parts) for each in validation.subgroups
    ] == [2000, 2000]


def test_saved_settings_repeat_the_study_exactly(heart):
    again, _ = train(heart.upload, settings_from_json(settings_to_json(heart.study.settings)))
    assert study_to_bytes(replace(again, provenance=heart.study.provenance)) == study_to_bytes(
        heart.study
    )


@pytest.mark.parametrize(
    "text",
    ['{"sead": 1}', '{"question": {"threshold": 5}}', "nonsense", '{"tops": {"n_trees": 0}}'],
)
def test_faulty_settings_are_refused(text):
    with pytest.raises(InputError, match="settings cannot be used"):
        settings_from_json(text)


def test_informative_missingness_is_also_validated_without_it():
    frame, y = logistic_cohort(500, 5)
    gaps = np.random.default_rng(0).random(frame.shape) < 0.05 + 0.4 * y[:, None]
    settings = Settings(
        question=Question("y", ("1",)), repeats=1, folds=2, missingness_confirmed=True
    )
    study = trained(frame.mask(gaps).assign(y=y), settings).study
    assert (
        study.validation.without_missingness.models["regression"].auc.value
        < study.performance.models["regression"].auc.value - 0.05
    )
    assert "optimistic" in cautions(study)[0]


def test_edits_and_competing_events_are_warned_of(heart):
    study = heart.study
    assert EDITED in cautions(
        replace(study, settings=replace(study.settings, edited_after_results=True))
    )
    assert "“Alive” and “Transplant” count as censored" in " ".join(
        cautions(
            replace(
                study, description=replace(study.description, other_values=("Alive", "Transplant"))
            )
        )
    )


def test_one_patient_gets_the_risk_that_they_get_among_many(either):
    frame = either.frame[:40]
    together = either.study.predict(frame)
    shuffled = frame.iloc[[7], ::-1].rename(columns=lambda name: f" {name.upper()}").astype(str)
    pd.testing.assert_frame_equal(either.study.predict(shuffled), together.iloc[[7]], atol=1e-12)
    assert together.filter(like="risk_tops").to_numpy() == pytest.approx(
        either.study.model(TOPS).predict(frame)
    )


def test_risk_never_falls_with_the_horizon_in_any_model(heart):
    for risk in heart.scores(heart.frame).risks.values():
        assert (np.diff(risk[:, [1, 0, 2]]) >= 0).all()


def test_surprises_are_counted_and_no_row_is_dropped(icu):
    frame = icu.frame[:30].assign(
        Creatinine=icu.frame["Creatinine"][:30] * 88, Admission="Obstetric"
    )
    result = icu.study.predict(frame)
    assert result["risk_tops"].notna().sum() == 30
    assert [
        note
        for note in result.attrs["notes"]
        if "30 cells" in note and ("unit" in note or "unseen" in note)
    ] == result.attrs["notes"][:2]
    with pytest.raises(InputError, match="“Lactate”"):
        icu.study.predict(frame.drop(columns="Lactate"))


def test_contributions_add_up_and_not_entered_is_not_unmeasured(icu):
    study = with_chosen(icu.study, "tops")
    patient = assess_patient(
        study, {"Age": 300.0, "Dialysis": "Yes", "Admission": "Surgical", "Temperature": 36.0}
    )
    assert patient.reference_risk + sum(patient.contributions.values()) == pytest.approx(
        patient.risks["tops"][0]
    )
    assert patient.assumed == 6 and "1st to 99th percentile" in worded(patient.warnings[1])
    reference = assess_patient(study, {})
    unmeasured = assess_patient(study, {"Albumin": None})
    assert (
        reference.risks["tops"][0]
        == pytest.approx(patient.reference_risk)
        != unmeasured.risks["tops"][0]
    )
    assert (
        assess_patient(study, study.description.profile.reference(), paused=True).reason
        == "model_paused"
    )


def test_an_effect_curve_is_what_the_model_does(icu):
    study = icu.study
    leaf = leaf_of(study, assess_patient(study, {}).values)
    effects = {e.predictor.name: e for e in leaf_effects(study, 0, leaf)}
    effect = effects["Age"]
    typical = {name: each.reference for name, each in effects.items()}
    assert leaf_of(study, assess_patient(study, typical).values) == leaf
    ages, risks = sweep(study, typical, "Age")
    risk = np.interp(effect.values, ages, risks["tops"])
    reference = assess_patient(study, typical).risks["tops"][0]
    assert effect.odds_ratios == pytest.approx(risk / (1 - risk) * (1 - reference) / reference)


@pytest.mark.parametrize("slope", [False, True])
def test_recalibration_fits_the_new_patients_and_keeps_the_old_study(either, slope):
    timed = bool(either.study.question.time)
    frame = heart_failure(1500, 9) if timed else intensive_care(1500, 9)
    frame["Age"] -= 20
    cohort = new_cohort(either.study, either.scores(frame))
    before = external.validate(either.study, either.scores(frame), cohort, "other")
    assert (
        before.performances[0].models["tops"].oe_ratio.low > 1.1
        and before.shifts[0].column == "Age"
    )
    new = recalibrate(
        recalibrate(either.study, cohort, "first", False).study, cohort, "other", slope
    ).study
    scored = (
        external.validate(new, new.scorer.score(cells_of(frame)), cohort, "other")
        .performances[0]
        .models["tops"]
    )
    assert scored.oe_ratio.value == pytest.approx(1)
    assert (scored.calibration_slope.value == pytest.approx(1, abs=1e-4)) == slope
    assert new.key != either.study.key and not either.study.recalibration


def test_new_patients_with_no_events_or_other_codes(either):
    question = either.study.question
    survivors = either.frame[either.frame[question.outcome] != question.events[0]]
    result = external.validate(
        either.study,
        either.scores(survivors),
        new_cohort(either.study, either.scores(survivors)),
        "x",
    )
    assert "not estimable: no patients had the event" in paragraph(result.verdict.notices)
    with pytest.raises(InputError, match="“Deceased”"):
        new_cohort(
            either.study, either.scores(either.frame.replace({question.events[0]: "Deceased"}))
        )
