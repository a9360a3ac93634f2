"""What drives the risk, and which inputs could change one patient's decision."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from riskcore.cohort.question import Question
from riskcore.models.modular.explanation import table
from riskcore.models.sample import Sample
from riskcore.models.tops.explanation.tree import closest_split
from riskcore.models.tops.refined import RefinedGrower
from riskcore.models.training_set import TrainingSet
from riskcore.report.content import coming_true, influence
from riskcore.report.content.cautions import beside_the_verdict, by_place
from riskcore.stats.outcome import YesNo
from riskcore.study.evidence.influence import by_influence, dependence, influences
from riskcore.study.open_inputs import open_inputs
from riskcore.study.settings import Settings
from riskcore.study.training.train import held_out_patients, referred_for_inputs, with_chosen
from riskcore.study.whatif import assess_patient, risk_range
from riskcore.validation.estimates import Estimate
from tests.simulate import logistic_cohort, trained


@pytest.fixture(scope="module")
def known():
    random = np.random.default_rng(3)
    frame = pd.DataFrame(
        random.normal(size=(2000, 3)).round(2), columns=["strong", "weak", "noise"]
    )
    frame["ward"] = random.choice(["a", "b"], 2000)
    is_b = frame.ward == "b"
    score = -1.2 * frame.strong + 0.3 * frame.weak + 1.2 * is_b - 1.5
    frame["y"] = (random.random(2000) < expit(score)) * 1
    return trained(frame, Settings(question=Question("y", ("1",)), folds=2, repeats=1))


@pytest.mark.parametrize("model", ["tops", "modular", "regression"])
def test_influence_is_that_of_shuffling_the_real_patients(known, model):
    study, frame = with_chosen(known.study, model), known.frame
    found, risk = influences(study), study.scorer.risk(model, frame)
    assert list(found)[:2] == ["strong", "ward"]
    assert sorted(by_influence(study)) == sorted(study.scorer.predictors)
    for name in study.scorer.predictors:
        shuffled = frame.assign(**{name: np.random.default_rng(0).permutation(frame[name])})
        moved = np.abs(study.scorer.risk(model, shuffled) - risk).mean()
        assert found.get(name, 0) == pytest.approx(moved, rel=0.1, abs=0.003)
    assert influence.direction(study, "strong") == "lower is riskier"
    assert influence.direction(study, "ward") == "riskiest: b"
    as_real = [study.scorer.risk(model, frame.assign(ward=each)).mean() for each in "ab"]
    assert dependence(study, "ward").risks == pytest.approx(as_real, abs=0.025)


def test_influence_is_worked_out_once_and_anew_for_a_changed_study(known):
    assert influences(known.study) is influences(known.study)
    tops, modular = (with_chosen(known.study, each) for each in ("tops", "modular"))
    assert influences(tops) != influences(modular)


@pytest.mark.parametrize("strong", [-2.5, -0.5, 0.2, 2.5])
def test_just_the_inputs_that_are_named_could_change_the_decision(known, strong):
    study, entered = known.study, {"strong": strong, "noise": 0.0}
    patient = assess_patient(study, entered)
    found = {each.name: each for each in open_inputs(study, patient, by_influence(study))}
    assert bool(found) == (abs(strong) < 2)
    for name in ("weak", "ward"):
        predictor = study.description.profile.encoding[name]
        values = getattr(predictor, "levels", None) or predictor.knots
        tried = [assess_patient(study, entered | {name: x}) for x in values]
        assert (name in found) == any(each.decision != patient.decision for each in tried)
        if each := found.get(name):
            risks = [one.risks[study.chosen][0] for one in tried]
            assert (each.lowest, each.highest) == pytest.approx((min(risks), max(risks)))


def test_a_risk_beyond_those_that_were_tested_has_no_range(known):
    usual, extreme = ({"strong": x, "weak": -x, "ward": "b"} for x in (0.0, -3.0))
    patient = assess_patient(known.study, usual)
    low, high = risk_range(known.study, patient)
    assert low < patient.risks[known.study.chosen][0] < high
    assert risk_range(known.study, assess_patient(known.study, extreme)) is None


def test_the_share_referred_for_their_inputs_is_that_of_predict(known):
    frame = known.frame.head(500).round(1)
    made = trained(frame.assign(weak=frame.weak.mask(frame.index < 60, 999)), known.study.settings)
    cohort, _ = held_out_patients(made.study, made.upload.data, made.held_out)
    assert referred_for_inputs(made.study, made.upload.data, cohort) == 60 / 500


def test_a_tree_of_one_leaf_names_the_split_that_came_closest(known, icu):
    frame, y = logistic_cohort(1500, 5, reversed_subgroup=True)
    sample = Sample.of(YesNo(y == 1), None)
    grower = RefinedGrower(TrainingSet(frame, [sample]), 0, 0)
    made, withheld = (grower.grow(1, np.ones(5, dtype=bool), margin, 2) for margin in (1, 1000))
    assert not withheld.splits and withheld.closest == made.parts[1].condition
    assert "came closest was at" in closest_split(known.study, 0)
    assert closest_split(icu.study, 0) == ""


@pytest.mark.parametrize(
    ("level", "spread", "answer"),
    [
        ((1.0, 0.95, 1.05), (1.0, 0.9, 1.1), "Yes"),
        ((0.7, 0.6, 0.8), (1.0, 0.9, 1.1), "No: they are too high"),
        ((1.0, 0.95, 1.05), (0.6, 0.5, 0.7), "Only on average: they are too extreme"),
        ((1.0, 0.8, 1.2), (1.0, 0.4, 1.6), "They may"),
    ],
)
def test_whether_the_risks_come_true(known, level, spread, answer):
    scored = known.study.performance.models["tops"]
    scored = replace(scored, oe_ratio=Estimate(*level), calibration_slope=Estimate(*spread))
    assert coming_true.answer(scored).startswith(answer)


def test_each_warning_has_one_place(heart):
    described = heart.study.description
    study = replace(heart.study, description=replace(described, other_values=("left", "moved")))
    results, data = by_place(study, on_data=True)
    assert data and sorted(results + data) == sorted(beside_the_verdict(study))
    assert by_place(study, on_data=False) == (beside_the_verdict(study), [])


def test_nothing_is_said_to_drive_noise(known):
    frame = known.frame.head(400).assign(y=np.random.default_rng(0).integers(2, size=400))
    assert influence.in_words(trained(frame, known.study.settings).study) == ""
    assert influence.in_words(known.study).startswith("The risk depends most on strong, ward")


def test_a_curve_is_named_as_the_grid_heads_its_row(heart):
    chart, _ = table.survival_curves(heart.study)
    headings = {*table.headings(heart.study), "All off"}
    for series in chart.series:
        assert set(series.name.removesuffix(" on").split(" + ")) <= headings
