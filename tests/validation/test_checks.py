import numpy as np
import pytest
from scipy.special import expit

from riskcore.cohort.question import Question
from riskcore.messages.notices import paragraph, worded
from riskcore.stats.outcome import YesNo
from riskcore.study.doubts.review import review
from riskcore.study.evidence.description import describe_cohort
from riskcore.study.settings import Settings
from riskcore.validation.observed import Observed
from riskcore.validation.performance import score_models
from riskcore.validation.resampling import Division, earlier_and_later
from riskcore.validation.sample_size import SampleSize
from riskcore.validation.verdict import reach_verdict
from tests.simulate import as_csv, logistic_cohort, read, trained

FRAME, Y = logistic_cohort(600, 5)
RANDOM = np.random.default_rng(1)
QUESTION = Question("y", ("1",))


def described(frame):
    return describe_cohort(review(read(as_csv(frame)), Settings(question=QUESTION)))


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("cause", np.where(Y, RANDOM.integers(1, 8, 600), 0), "nearly decides"),
        ("marker", 5 * Y + RANDOM.normal(size=600), "nearly decides"),
        ("disabled", Y | (RANDOM.random(600) < 0.4), "all but settles"),
        ("autopsy", np.where(Y, RANDOM.normal(size=600), np.nan), "whether it is missing"),
        (
            "time",
            np.where(Y, RANDOM.exponential(70, 600), RANDOM.uniform(60, 280, 600)).round(),
            "follow-up time",
        ),
        (
            "v17",
            np.where(Y, RANDOM.exponential(70, 600), RANDOM.uniform(60, 280, 600)).round(),
            "follow-up time",
        ),
    ],
)
def test_a_leak_is_named(name, values, reason):
    (finding,) = described(FRAME.assign(y=Y, **{name: values})).findings
    assert (finding.column, finding.answer) == (name, "exclude")
    assert reason in worded(finding)


def test_honest_predictors_are_not_named():
    frame = FRAME.assign(
        y=Y,
        strong=1.5 * Y + RANDOM.normal(size=600),
        code=RANDOM.integers(200, size=600).astype(str) + "x",
    )
    assert described(frame).findings == ()


def test_informative_missingness_duplicates_and_repeated_patients():
    gaps = FRAME.mask(RANDOM.random(FRAME.shape) < 0.05 + 0.3 * Y[:, None]).assign(y=Y)
    assert [finding.answer for finding in described(gaps).findings] == ["ignore"]
    frame = FRAME.assign(y=Y)
    assert [finding.code for finding in described(frame.iloc[[0, *range(600)]]).findings] == [
        "few_copies"
    ]
    assert [finding.code for finding in described(frame.iloc[[*range(600)] * 2]).findings] == [
        "many_copies"
    ]
    assert [
        (f.answer, f.column) for f in described(frame.assign(mrn=np.arange(600) // 2)).findings
    ] == [("together", "mrn")]


def test_a_mostly_zero_measurement_is_summarised_as_a_measurement():
    dose = np.where(np.arange(600) % 10 == 0, np.arange(600), 0)
    summary = described(FRAME.assign(y=Y, dose=dose)).characteristics[-1]
    assert (summary.levels, summary.quartiles[1]) == ({}, (0, 0, 0))
    assert summary.means[1] == pytest.approx(dose[Y == 1].mean(), rel=1e-3)


def test_sample_size_grades():
    assert [SampleSize(patients, 10, 600).grade for patients in (600, 300, 299)] == [
        "enough",
        "borderline",
        "too_small",
    ]


def verdict(patients, noise, threshold=0.25, shift=0.0):
    random = np.random.default_rng(0)
    score = random.normal(-1, 1.3, patients)
    observed = Observed(YesNo(random.random(patients) < expit(score)), None)
    blurs = {
        name: spread * random.normal(size=patients)
        for name, spread in zip(("tops", "modular", "regression"), noise, strict=True)
    }
    risks = {
        name: [expit((score + 1 + blur) / (1 + blur.var() / 1.69) - 1 + shift)]
        for name, blur in blurs.items()
    }
    return reach_verdict(score_models(observed, risks, threshold))


@pytest.mark.parametrize(
    ("patients", "noise", "recommended", "why"),
    [
        (5000, (0, 1, 0.7), "tops", "beats plain regression"),
        (5000, (0, 1, 0.05), "regression", "does as well as ToPs"),
        (5000, (0, 0.05, 0.05), "modular", "does as well as"),
        (5000, (1, 0, 1), "modular", "beats"),
        (200, (0.4, 0.45, 0.45), "regression", "cannot tell"),
        (500, (99, 99, 99), None, "No model is useful"),
    ],
)
def test_the_verdict(patients, noise, recommended, why):
    found = verdict(patients, noise)
    assert found.recommended == recommended
    assert why in paragraph(found.notices)


def test_the_verdict_minds_calibration_and_net_benefit():
    assert "poorly calibrated" in paragraph(verdict(5000, (0, 1, 1), shift=-0.7).notices)
    assert "flagging everybody or nobody" in paragraph(
        verdict(5000, (1, 1, 1), threshold=0.99).notices
    )


@pytest.mark.slow
def test_pure_noise_entered_three_times_fools_no_model():
    frame, _ = logistic_cohort(400, 60)
    frame = frame.assign(y=(RANDOM.random(400) < 0.3) * 1, who=np.arange(400)).iloc[
        [*range(400)] * 3
    ]
    study = trained(frame, Settings(question=Question("y", ("1",), patient="who"), repeats=1)).study
    assert max(scored.auc.value for scored in study.performance.models.values()) < 0.59
    assert study.validation.verdict.recommended is None


def test_a_tested_patient_is_never_trained_on():
    groups = np.array([0, 1, 2, 3, 4, 5, 6, 7, 8, 0])
    assert Division.holding_out(np.arange(10) == 9, groups).train.tolist() == [
        False,
        *[True] * 8,
        False,
    ]
    split = earlier_and_later(np.array([1, 2, 3, np.nan, 4, 5, 6, 7, 8, 9]), groups)
    assert (np.flatnonzero(split.train).tolist(), np.flatnonzero(split.test).tolist()) == (
        [1, 2, 4, 5, 6],
        [7, 8, 9],
    )
