"""A model that may not learn from gaps cannot tell a filled value from a measured one."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from riskcore import Condition, InputError, ModularStratifier, PointsScore, ToPsClassifier
from riskcore.models.filling import to_learn_from
from riskcore.models.sample import Sample
from riskcore.stats.outcome import YesNo
from tests.doubts.planted import PREDICTORS, patients

TESTS = ["creatinine", "lactate"]
MODELS = {
    "tops": lambda: ToPsClassifier(learn_missing=False),
    "published tops": lambda: ToPsClassifier(method="published", learn_missing=False),
    "boosted": lambda: ToPsClassifier(n_trees=3, boosting=True, learn_missing=False),
    "few predictors": lambda: ToPsClassifier(max_predictors=3, learn_missing=False),
    "risk table": lambda: ModularStratifier(learn_missing=False),
    "own modules": lambda: ModularStratifier(
        {
            "kidney": [Condition("creatinine", ">=", 0.9)],
            "acid": [Condition("lactate", ">= or missing", 3)],
        },
        learn_missing=False,
    ),
    "points": lambda: PointsScore(learn_missing=False),
}


def cohort(count, seed, gaps=True):
    """Two tests are missing for 55% of the deaths, and 4% of the survivors."""
    random = np.random.default_rng(seed)
    frame, risk = patients(count, random)
    died = (frame["status"] == "Died").to_numpy()
    frame = frame[PREDICTORS].copy()
    frame.loc[gaps & (random.random(count) < np.where(died, 0.55, 0.04)), TESTS] = np.nan
    return frame, died, risk


X, Y, _ = cohort(3000, 0)
MEASURED, MEASURED_Y, TRUTH = cohort(10_000, 1, gaps=False)


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return MODELS[request.param]().fit(X, Y)


def risk(model, frame):
    return model.predict_proba(frame)[:, 1]


def test_measured_patients_get_the_true_mean_risk(model):
    assert risk(model, MEASURED).mean() == pytest.approx(TRUTH.mean(), abs=0.03)


def test_the_auc_is_not_optimistic_where_the_gaps_go_on(model):
    frame, died, truth = cohort(10_000, 2)
    assert roc_auc_score(died, risk(model, frame)) < roc_auc_score(died, truth)


def test_a_gap_scores_as_the_typical_value(model):
    typical = to_learn_from(X, Sample.of(YesNo(Y)), False)[0]
    for name in TESTS:
        lacking, usual = (
            MEASURED[:300].assign(**{name: v}) for v in (np.nan, typical[name].typical)
        )
        assert risk(model, lacking) == pytest.approx(risk(model, usual), abs=1e-12)


def test_no_peak_marks_the_median(model):
    values = np.arange(0.7, 1.4, 0.01)
    mean = [risk(model, MEASURED[:200].assign(creatinine=each)).mean() for each in values]
    assert (np.maximum.accumulate(mean) - mean).max() < 0.04


def test_the_effects_stay_whole():
    found = risk(MODELS["tops"]().fit(X, Y), MEASURED)
    assert np.abs(found - TRUTH).mean() < 0.03


def test_donors_are_measured_patients_whatever_the_order_of_columns():
    frame = X.assign(sex=X["sex"].where(X["age"] % 5 > 0), empty=np.nan)
    before = frame.copy()
    filled, turned = (
        to_learn_from(each, Sample.of(YesNo(Y)), False)[1] for each in (frame, frame.iloc[:, ::-1])
    )
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(filled, turned)
    for name in PREDICTORS:
        known = frame[name].notna()
        assert (
            filled[name].isin(frame[name][known]).all()
            and (filled[name] == frame[name])[known].all()
        )


def test_a_table_counts_patients_where_its_rules_put_them():
    model = MODELS["own modules"]().fit(X, Y)
    assert model.modules_ == {
        "kidney": [Condition("creatinine", ">= or missing", 0.9)],
        "acid": [Condition("lactate", ">=", 3)],
    }
    row = ~(X["creatinine"] < 0.9) + 2 * (X["lactate"] >= 3)
    table = model.risk_table_.sort_index()
    assert table["patients"].tolist() == np.bincount(row).tolist()
    assert table["events"].tolist() == np.bincount(row, Y).tolist()


def test_a_module_may_not_ask_whether_a_value_is_missing():
    with pytest.raises(InputError, match="may not learn from which values are missing"):
        ModularStratifier({"m": [Condition("lactate", "missing")]}, learn_missing=False).fit(X, Y)
