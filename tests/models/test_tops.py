import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from riskcore import InputError, ToPsClassifier, ToPsSurvival
from riskcore.models.encoding import Encoding
from riskcore.models.sample import Sample
from riskcore.models.tops import binned_tree, boosting
from riskcore.stats.outcome import outcome_of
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


def literal_steps(bins, residual, curvature, rows, depth):
    """Each row's Newton step in a tree that tries every cut."""

    def worth(side):
        return residual[side].sum() ** 2 / (curvature[side].sum() + 1)

    cuts = ((rows & (x <= cut), rows & (x > cut)) for x in bins for cut in range(x.max()))
    allowed = [sides for sides in cuts if depth and min(map(np.sum, sides)) >= 10]
    best = max([(rows,), *allowed], key=lambda sides: sum(map(worth, sides)))
    if len(best) == 1:
        return rows * residual[rows].sum() / (curvature[rows].sum() + 1)
    return sum(literal_steps(bins, residual, curvature, side, depth - 1) for side in best)


def test_a_binned_tree_equals_one_that_tries_every_cut():
    random = np.random.default_rng(0)
    bins = random.integers([[2], [9], [1], [5]], size=(4, 500), dtype=np.uint8)
    residual, curvature = random.normal(bins[0] * (bins[1] > 4)), random.uniform(0.5, 1, 500)
    tree, leaf = binned_tree.grow_tree(bins, np.array([2, 0, 1]), residual, curvature, 1e9, random)
    expected = literal_steps(bins[:3], residual, curvature, np.ones(500, dtype=bool), 6)
    assert tree.value[leaf] == pytest.approx(expected)


def boosted_without_a_fifth(flip=False):
    frame, y = logistic_cohort(600, 4)
    frame["x0"] = frame["x0"].mask(frame["x1"] > 1)
    frame["code"] = (frame["x2"].rank() // 12).astype(str)
    encoding = Encoding.fit(frame, np.ones(600), True)
    positions, out = encoding.locate(frame), np.arange(600) % 5 == 0
    sample = Sample.of(outcome_of(y ^ (out & flip)))
    booster, risk = boosting.fit_booster(encoding, positions, sample, out, 0)
    booster.check(encoding)
    return booster.predict(encoding, positions[out]), risk


def test_a_stored_booster_gives_the_risks_that_it_was_judged_by():
    predicted, judged = boosted_without_a_fifth()
    assert predicted == pytest.approx(judged) and predicted.std() > 0.1


def test_held_out_outcomes_do_not_shape_the_boosted_trees(monkeypatch):
    monkeypatch.setattr(boosting, "_MOST_ROUNDS", 1)
    assert (boosted_without_a_fifth()[0] == boosted_without_a_fifth(flip=True)[0]).all()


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
