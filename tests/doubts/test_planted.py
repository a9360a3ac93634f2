"""Whatever fault is planted, riskcore gives the right risk, or asks a question that names the cause."""

import os
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from riskcore.messages.notices import worded
from riskcore.models.protocol import NoOptions
from riskcore.models.regression.fitting import fit_regression
from riskcore.models.training_set import TrainingSet
from riskcore.sources.files import cells_of
from riskcore.study.doubts.doubt import Unanswered
from riskcore.study.evidence.summaries import samples_of
from riskcore.study.training.train import train
from tests.doubts import planted as faults
from tests.doubts.planted import FAULTS, PREDICTORS, Case, patients, planted

SEEDS = int(os.environ.get("RISKCORE_SEEDS", "1"))  # more gives the figures in the benchmarks
FRESH, TRUE_RISK = patients(20_000, np.random.default_rng(99))
TRUE_AUC = roc_auc_score(FRESH["status"] == "Died", TRUE_RISK)


def can_go_together(first, second):
    pair = {first, second}
    one_each = (faults.OF_ROWS + faults.OF_TIME, [faults.blank_survivors, faults.untimed_survivors])
    if any(pair <= set(kind) for kind in one_each):
        return False
    rewriting = {*faults.OF_THE_OUTCOME, *faults.NEED_FOLLOW_UP, *faults.OF_ROWS} - {faults.copies}
    return not (faults.case_control in pair and pair <= rewriting)


def assert_named(case, asked):
    said = " ".join(worded(each.notice) for each in asked)
    assert [cause for cause in case.causes if cause not in said] == []


def assert_right(case, found):
    """A regression on what the review lets through gives fresh patients their true risks."""
    cohort = found.cohort()
    assert not set(case.leaks) & set(cohort.predictors)
    frame = cohort.frame[PREDICTORS]
    model = fit_regression(
        TrainingSet(frame, samples_of(cohort), found.learns_missing), NoOptions()
    )
    risk = model.predict(FRESH[PREDICTORS])[:, 0]
    by_chance = 3.5 * (0.2 * 0.8 / min(len(frame), faults.PATIENTS)) ** 0.5
    assert abs(risk.mean() - TRUE_RISK.mean()) < by_chance + 0.005
    assert np.abs(risk - TRUE_RISK).mean() < by_chance + 0.02
    ages = frame["age"].dropna()
    assert (
        ages.min() > 0
        and ages.max() < 120
        and frame[PREDICTORS[1:3]].stack().dropna().between(0, 30).all()
    )
    # No patient's rows can be in two folds.
    assert (len(frame) if cohort.groups is None else cohort.groups.max() + 1) <= faults.PATIENTS


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6 * SEEDS))
@pytest.mark.parametrize("fault", FAULTS, ids=lambda each: each.__name__)
def test_each_fault_in_several_spellings(fault, seed):
    case = planted([fault], seed)
    asked, found = case.answer_truly()
    assert_named(case, asked)
    assert bool(asked) == bool(case.causes)
    assert_right(case, found)


PAIRS = [pair for pair in combinations(FAULTS, 2) if can_go_together(*pair)]


@pytest.mark.slow
@pytest.mark.parametrize("turn", range(SEEDS))
@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: "-".join(each.__name__ for each in pair))
def test_faults_in_pairs(pair, turn):
    case = planted(pair, 100 + PAIRS.index(pair) + 1001 * turn)
    asked, found = case.answer_truly()
    assert_named(case, asked)
    assert_right(case, found)


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS, ids=lambda each: each.__name__)
def test_training_stops_at_a_question_and_is_then_right(fault):
    case = planted([fault], 50 + FAULTS.index(fault))
    if case.causes:
        with pytest.raises(Unanswered):
            train(case.upload, case.settings)
    case.answer_truly()
    study, _ = train(case.upload, case.settings)
    assert max(each.auc.value for each in study.performance.models.values()) < TRUE_AUC + 0.05
    spare = {name: None for name in study.scorer.predictors if name not in PREDICTORS}
    risks = study.scorer.score(cells_of(FRESH[PREDICTORS].assign(**spare))).risks
    assert max(abs(each.mean() - TRUE_RISK.mean()) for each in risks.values()) < 0.045


@pytest.mark.slow
def test_clean_cohorts_are_hardly_ever_asked_anything():
    """Some have an identifier, a few blanks of each kind, rounded values, or repeated admissions."""
    needless = []
    cohorts = 150 * SEEDS
    for seed in range(cohorts):
        case = Case.clean(seed, timed=bool(seed % 2), count=150 + 13 * (seed % 150))
        frame = case.frame
        if seed % 3 == 0:
            frame["patient_id"] = case.random.integers(0, 3 * len(frame), len(frame))
        if seed % 5 == 0:
            for name in frame.columns.drop("patient_id", errors="ignore"):
                frame.loc[case.some(0.03), name] = None
        if seed % 7 == 0:
            frame[["creatinine", "lactate"]] = frame[["creatinine", "lactate"]].round()
        found = case.review()
        assert found.learns_missing and set(found.drafted().predictors) == set(PREDICTORS)
        needless += [each.name for each in found.questions]
    print(f"{len(needless)} needless questions in {cohorts} clean cohorts: {needless}")
    assert len(needless) <= 0.01 * cohorts
