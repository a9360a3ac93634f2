import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from riskcore import InputError, ToPsClassifier, ToPsSurvival
from riskcore.models.encoding import Encoding
from riskcore.models.tops.boosting import export
from tests.simulate import censored_cohort, logistic_cohort, survival


def test_a_truly_logistic_cohort_is_seldom_split():
    assert (
        sum(
            ToPsClassifier().fit(*logistic_cohort(2000, seed=seed)).n_leaves_ > 1
            for seed in range(30)
        )
        <= 3
    )


def test_a_subgroup_whose_effects_reverse_is_found():
    trees = [
        ToPsClassifier()
        .fit(*logistic_cohort(4000, seed=seed, reversed_subgroup=True))
        ._model.trees[0][0]
        for seed in range(10)
    ]
    assert (
        sum(len(tree.nodes) > 1 and tree.nodes[1].condition.column == "x0" for tree in trees) >= 9
    )


def test_a_curved_effect_is_learnt():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"sodium": random.normal(140, 5, 4000)})
    truth = 0.05 + 0.5 * np.tanh(((frame["sodium"] - 140) / 10) ** 2)
    risk = ToPsClassifier().fit(frame, random.random(4000) < truth).predict_proba(frame)[:, 1]
    assert np.abs(risk - truth).mean() < 0.025


def test_boosting_finds_what_regressions_cannot():
    frame, _ = logistic_cohort(3000, 4)
    y = np.sin(2 * frame["x0"] * frame["x1"]) > 0
    plain, boosted = (
        ToPsClassifier(boosting=on, max_depth=1)
        .fit(frame[:2000], y[:2000])
        .predict_proba(frame[2000:])[:, 1]
        for on in (False, True)
    )
    assert roc_auc_score(y[2000:], boosted) > roc_auc_score(y[2000:], plain) + 0.03


def test_exported_boosted_trees_predict_as_scikit_learn_does():
    frame, y = logistic_cohort(500, 5)
    encoding = Encoding.fit(frame, np.ones(500), True)
    positions = encoding.locate(frame)
    fitted = HistGradientBoostingClassifier(max_iter=20).fit(positions, y)
    identity = np.concatenate([np.arange(float(p.slots)) for p in encoding.predictors])
    assert export(fitted, identity).predict(encoding, positions) == pytest.approx(
        fitted.predict_proba(positions)[:, 1]
    )


def test_a_tree_grown_on_a_subsample_learns_from_all_the_patients(monkeypatch):
    frame, y = logistic_cohort(20_000, 5, reversed_subgroup=True)
    whole = ToPsClassifier().fit(frame, y).predict_proba(frame)
    part = ToPsClassifier().fit(frame[:4000], y[:4000]).predict_proba(frame)
    monkeypatch.setattr("riskcore.models.training_set._MOST_ROWS", 4000)
    extended = ToPsClassifier().fit(frame, y).predict_proba(frame)
    assert np.abs(extended - whole).mean() < 0.6 * np.abs(part - whole).mean()


@pytest.mark.parametrize("method", ["refined", "published"])
def test_censored_patients_are_weighted_and_risk_never_falls(method):
    frame, y, truth = censored_cohort(3000)
    risk = ToPsSurvival([1.0, 0.95, 2.0, 1.05], method).fit(frame, y).predict_risk(frame)
    assert risk[:, 0].mean() == pytest.approx(truth.mean(), abs=0.025)
    assert (np.diff(risk[:, [1, 0, 3, 2]]) >= 0).all()


def test_follow_up_may_end_exactly_at_the_horizon():
    frame, y = logistic_cohort(1000)
    outcome = survival(y, np.where(y, np.arange(1000) % 30 + 1, 30))
    assert ToPsSurvival([30]).fit(frame, outcome).predict_risk(frame).mean() == pytest.approx(
        y.mean(), abs=0.01
    )
    with pytest.raises(InputError, match="horizon 31 is beyond"):
        ToPsSurvival([31]).fit(frame, outcome)
    with pytest.raises(InputError, match=r"negative \(-1\)"):
        ToPsSurvival([3]).fit(frame, survival(y, outcome.time - 2))


def test_an_unseen_level_or_a_gap_gives_a_risk_and_a_note():
    frame, y = logistic_cohort(400, 4)
    fitted = ToPsClassifier().fit(frame.assign(ward=np.tile(["a", "b"], 200)), y)
    patient = frame[:1].assign(ward="new", x1=np.nan)
    assert 0 < fitted.predict_proba(patient)[0, 1] < 1
    assert [note.split(":")[0] for note in fitted.notes(patient)] == ["“ward”", "“x1”"]


def test_copies_of_a_patient_are_no_evidence_for_a_split():
    frame, y = logistic_cohort(500)
    rows = np.repeat(np.arange(500), 8)
    copied = ToPsClassifier().fit(frame.iloc[rows], y[rows], groups=rows)
    assert copied.n_leaves_ == 1
    assert (
        np.abs(
            copied.predict_proba(frame) - ToPsClassifier().fit(frame, y).predict_proba(frame)
        ).mean()
        < 0.01
    )


def test_missingness_can_be_ignored():
    frame, y = logistic_cohort(600, 4)
    frame = frame[["x0"]].mask(y[:, None] > 0)
    learnt, ignored = (
        ToPsClassifier(learn_missing=on).fit(frame, y)._model.encoding["x0"].has_missing
        for on in (True, False)
    )
    assert (learnt, ignored) == (True, False)
