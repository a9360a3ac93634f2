from itertools import permutations

import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.proportion import proportion_confint

from riskcore.stats.concordance import concordant_pairs
from riskcore.stats.proportions import wilson
from riskcore.stats.splitting import assign_folds
from riskcore.stats.survival import LifeTable, censoring_weights
from tests.simulate import censored_cohort


def test_kaplan_meier_equals_statsmodels_and_the_weighted_event_rate():
    _, y, _ = censored_cohort(400, ties=True)
    peer = sm.SurvfuncRight(y.time, y.event)
    expected = 1 - peer.surv_prob[peer.surv_times <= 1][-1]
    assert LifeTable.of(y.event, y.time).risk(np.array([1.0]))[0] == pytest.approx(expected)
    weights = censoring_weights(y.event, y.time, 1.0)
    assert np.mean(weights * (y.event & (y.time <= 1))) == pytest.approx(expected)


def test_an_event_comes_before_a_censoring_at_its_time():
    weights = censoring_weights(np.array([True, False, True, False]), np.array([1.0, 1, 2, 3]), 3)
    assert weights == pytest.approx([1, 0, 1.5, 1.5])


def test_follow_up_that_ends_at_the_horizon_needs_no_weights():
    assert (
        censoring_weights(
            np.array([True, True, False, False]), np.array([5.0, 30, 30, 30]), 30
        ).tolist()
        == [1] * 4
    )


@pytest.mark.parametrize("seed", range(3))
def test_concordance_equals_a_count_of_all_pairs(seed):
    _, y, risk = censored_cohort(60, seed, ties=True)
    risk = risk.round(1)
    counts = np.zeros((2, 60))
    for i, j in permutations(range(60), 2):
        if y.event[i] and (y.time[i] < y.time[j] or (y.time[i] == y.time[j] and not y.event[j])):
            counts[0, [i, j]] += (risk[i] > risk[j]) + (risk[i] == risk[j]) / 2
            counts[1, [i, j]] += 1
    assert np.array(concordant_pairs(y.event, y.time, risk)) == pytest.approx(counts)


def test_wilson_equals_statsmodels():
    events = np.array([0, 3, 50])
    patients = np.array([5.0, 20, 50])
    assert np.array(wilson(events / patients, patients)) == pytest.approx(
        np.array(proportion_confint(events, patients, method="wilson"))
    )


def test_folds_keep_patients_whole_and_share_the_events():
    groups = np.repeat(np.arange(100), 3)
    y = (groups < 20) * 1.0
    fold = assign_folds(y, np.ones(300), groups, 5, seed=1)
    assert (np.ptp(fold.reshape(100, 3), axis=1) == 0).all()
    assert np.bincount(fold, y).tolist() == [12] * 5
