"""Effects within the tree's groups."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from riskcore.cohort.question import Question
from riskcore.study.evidence.effects import leaf_effects
from riskcore.study.settings import Settings
from tests.simulate import trained

SETTINGS = Settings(question=Question("y", ("1",)), folds=2, repeats=1)


def test_effects_are_against_a_value_inside_the_group(icu):
    tree = icu.study.models["tops"].trees[0][0]
    assert len(tree.leaves) > 1
    for leaf in tree.leaves:
        for effect in leaf_effects(icu.study, 0, leaf):
            low, high = effect.interval
            assert (low <= effect.odds_ratios).all() and (effect.odds_ratios <= high).all()
            if isinstance(effect.reference, str):
                assert effect.odds_ratios[effect.values.index(effect.reference)] == pytest.approx(1)
            else:
                assert effect.values[0] <= effect.reference <= effect.values[-1]
                at = np.interp(effect.reference, effect.values, np.log(effect.odds_ratios))
                assert at == pytest.approx(0, abs=0.01)


def test_the_interval_of_a_lone_flag_is_woolfs():
    random = np.random.default_rng(0)
    flag = random.random(4000) < 0.3
    y = random.random(4000) < expit(-1.5 + flag)
    study = trained(pd.DataFrame({"flag": flag * 1, "y": y * 1}), SETTINGS).study
    (effect,) = leaf_effects(study, 0, 0)
    error = np.sqrt((1 / pd.crosstab(flag, y).to_numpy()).sum())
    low, high = (end[1] for end in effect.interval)
    assert np.log(high / low) / 2 == pytest.approx(1.96 * error, rel=0.05)


def test_a_predictor_that_few_patients_have_is_not_the_strongest():
    random = np.random.default_rng(0)
    common, rare = random.normal(size=(2, 3000))
    has = random.random(3000) < 0.03
    y = random.random(3000) < expit(0.7 * common + 3 * rare * has)
    frame = pd.DataFrame({"rare": np.where(has, rare, np.nan), "common": common, "y": y * 1})
    study = trained(frame.round(2), replace(SETTINGS, learn_missing=False)).study
    first, second = leaf_effects(study, 0, study.models["tops"].trees[0][0].leaves[0])
    assert first.predictor.name == "common" and second.recorded == pytest.approx(has.mean())
