"""The points score, against known truths and literal recomputation."""

import operator
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from riskcore import Condition, InputError, PointsScore
from riskcore.cohort.examples import intensive_care
from riskcore.models.candidates import Candidates
from riskcore.models.encoding import Encoding
from riskcore.models.points.items import items_of
from riskcore.models.points.kind import POINTS
from riskcore.models.points.model import Item, PointsModel, total_of
from riskcore.models.points.ranking import _pairs_in_order
from riskcore.models.points.squares import STEPS
from riskcore.stats.outcome import outcome_of
from tests.models.test_designs import DESIGNS, fitted, sampled_cases, weighted
from tests.simulate import censored_cohort, competing_cohort, logistic_cohort

COMPARE = {">=": operator.ge, "<": operator.lt, "==": operator.eq, "!=": operator.ne}


def by_hand(card, patient):
    total = 0
    for condition, points in zip(card["condition"], card["points"], strict=True):
        value = patient[condition.column]
        if pd.isna(value):
            total += points * condition.operator.endswith("missing")
        elif condition.value is None:
            total += points * (condition.operator == "recorded")
        else:
            total += points * COMPARE[condition.operator.split()[0]](value, condition.value)
    return total


def written(model):
    return {str(condition): points for condition, points in model.card_.to_numpy()}


def test_the_card_and_the_table_are_the_whole_model():
    frame = intensive_care(1500).drop(columns=["Patient ID", "Admitted"])
    died = frame.pop("Died in hospital")
    model = PointsScore().fit(frame, died)
    new = frame[:300].mask(np.random.default_rng(0).random((300, frame.shape[1])) < 0.2)
    totals = [by_hand(model.card_, patient) for _, patient in new.iterrows()]
    assert model.total(new).tolist() == totals
    risks = model.risks_.set_index("total")["risk"]
    assert model.predict_proba(new)[:, 1].tolist() == risks[totals].tolist()
    assert 5 < len(model.card_) <= 10 and model.card_["points"].between(1, 5).all()
    assert risks.index.tolist() == list(range(model.card_["points"].sum() + 1))
    cuts = [c.value for c in model.card_["condition"] if isinstance(c.value, float)]
    assert cuts and all(cut == float(f"{cut:.3g}") for cut in cuts)
    assert len(PointsScore(3).fit(frame, died).card_) == 3


def test_a_true_card_is_found():
    random = np.random.default_rng(0)
    n = 40_000
    frame = pd.DataFrame(random.normal(size=(n, 4))).add_prefix("noise")
    frame["age"] = random.uniform(40, 90, n)
    frame["fit"] = (random.random(n) < 0.3).astype(int)
    frame["ward"] = random.choice(["a", "b", "c"], n, p=[0.5, 0.3, 0.2])
    total = 2 * (frame.age >= 60) + 3 * (frame.age >= 80) + (frame.fit == 0)
    total += 4 * (frame.ward == "c")
    model = PointsScore().fit(frame, random.random(n) < expit(0.5 * total - 3))
    found = {text.removesuffix(" or missing"): points for text, points in written(model).items()}
    assert found == {"age ≥ 60": 2, "age ≥ 80": 3, "fit = 0": 1, "ward = c": 4}
    assert model.risks_["risk"].to_numpy() == pytest.approx(
        expit(0.5 * np.arange(11) - 3), abs=0.02
    )


def test_no_card_of_two_flags_does_better():
    random = np.random.default_rng(1)
    shared = random.normal(size=(20_000, 1))
    frame = pd.DataFrame(shared + random.normal(size=(20_000, 4)) > 0.5).add_prefix("x").astype(int)
    y = random.random(20_000) < expit(frame @ [1.3, 0.2, 0.8, 0.5] - 2)

    def loss(total):
        total = total.to_frame()
        return log_loss(y, LogisticRegression(C=1e6).fit(total, y).predict_proba(total))

    best = min(
        loss(a * frame[first] + b * frame[second])
        for first, second in combinations(frame, 2)
        for a, b in [(1, 1), (2, 1), (3, 2), (5, 3), (4, 3), (1, 2), (2, 3)]
    )
    assert log_loss(y, PointsScore(2).fit(frame, y).predict_proba(frame)) < best + 2e-4


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("learn_missing", [True, False])
def test_a_gap_counts_as_typical_unless_it_is_learnt_from(sign, learn_missing):
    random = np.random.default_rng(0)
    x, gap = random.normal(size=6000), random.random(6000) < 0.2
    y = random.random(6000) < expit(np.where(gap, 2, sign * x) - 1)
    frame = pd.DataFrame({"x": np.where(gap, np.nan, x)})
    model = PointsScore(learn_missing=learn_missing).fit(frame, y)
    missing, typical = model.predict_proba(pd.DataFrame({"x": [np.nan, 0.0]}))[:, 1]
    assert missing == (pytest.approx(expit(1), abs=0.05) if learn_missing else typical)


@pytest.mark.parametrize("patients", [60, 400, 5000])
def test_noise_earns_few_points(patients):
    items, spreads = [], []
    for seed in range(10):
        frame, _ = logistic_cohort(patients, 10, seed)
        y = np.random.default_rng([seed, 1]).random(patients) < 0.3
        model = PointsScore().fit(frame, y)
        risk = model.predict_proba(frame)[:, 1]
        assert risk.mean() == pytest.approx(y.mean(), abs=0.005)
        items.append(len(model.card_))
        spreads.append(risk.std())
    assert np.median(items) <= 1 and np.mean(spreads) < 0.04


def test_copies_of_a_patient_are_no_evidence():
    frame, _ = logistic_cohort(150, 10)
    y = np.random.default_rng(2).random(150) < 0.3
    rows = np.repeat(np.arange(150), 20)
    grouped = PointsScore().fit(frame.iloc[rows], y[rows], groups=rows)
    assert len(grouped.card_) == len(PointsScore().fit(frame, y).card_) < 3
    assert len(PointsScore().fit(frame.iloc[rows], y[rows]).card_) == 10


@pytest.mark.parametrize("design", DESIGNS)
def test_each_total_has_its_true_risk(design):
    frame, outcome, horizon, new, truth = DESIGNS[design](20_000, 0)
    model = fitted(POINTS, frame, outcome, [horizon])
    risk = model.predict(new)[:, 0]
    of_total = pd.Series(np.asarray(truth)).groupby(model.total(new)).transform("mean")
    assert risk.mean() == pytest.approx(truth.mean(), abs=0.01)
    assert np.abs(risk - of_total).mean() < 0.07 * truth.mean()
    assert np.corrcoef(risk, truth)[0, 1] > 0.88


def test_every_horizon_has_its_own_risks():
    frame, y, _ = censored_cohort(8000)
    outcome = outcome_of(y.event, y.time)
    horizons = [1.0, 2.0, 0.3]
    model = fitted(POINTS, frame, outcome, horizons)
    kaplan_meier = outcome.curve(np.array(horizons))
    assert model.predict(frame).mean(axis=0) == pytest.approx(kaplan_meier, abs=0.003)
    assert model.patients.tolist() == [
        (model.total(frame) == t).sum() for t in range(len(model.risk))
    ]
    frame, outcome, *_ = weighted(300, 1)
    close = fitted(POINTS, frame, outcome, [1.0, 1.02, 0.98]).risk[:, [2, 0, 1]]
    assert (np.diff(close, axis=0) >= 0).all() and (np.diff(close, axis=1) >= 0).all()


def test_a_prevalence_only_moves_the_log_odds():
    frame, outcome, *_ = sampled_cases(600, 0)
    frame = frame.round().clip(-1, 1).astype(str)
    moved, plain = (
        logit(fitted(POINTS, frame, each, [None]).predict(frame))
        for each in (outcome, outcome.unweighted)
    )
    assert moved - plain == pytest.approx(logit(0.05), abs=0.01)


def test_the_estimator_takes_follow_up():
    frame, y, competing, truth = competing_cohort(6000)
    model = PointsScore(horizon=1).fit(frame, y, competing=competing)
    assert model.predict_proba(frame)[:, 1].mean() == pytest.approx(truth.mean(), abs=0.015)
    assert 0.65 < model.score(frame, y, competing=competing) < 0.8
    with pytest.raises(InputError, match="need a horizon"):
        PointsScore().fit(frame, y)
    with pytest.raises(InputError, match="one number"):
        PointsScore(horizon=[1, 2]).fit(frame, y)
    with pytest.raises(InputError):
        PointsScore(horizon=1).fit(frame, y.event)


def test_bad_input_is_named():
    frame, y = logistic_cohort(500, 5)
    for most in (0, 21, 2.5):
        with pytest.raises(InputError, match="max_items"):
            PointsScore(most).fit(frame, y)
    with pytest.raises(InputError, match=r"x1.*must hold numbers"):
        PointsScore().fit(frame, y).predict(frame.assign(x1="high"))


def test_the_pairs_in_order_are_the_auc():
    random = np.random.default_rng(0)
    total, y, weight = random.integers(-3, 4, 200), random.random(200) < 0.4, random.random(200)
    held = (random.random((200, 3)) < 0.3).astype(float)
    classes = np.c_[y, ~y] * weight[:, None]
    found = _pairs_in_order(total, held, classes) / classes.sum(axis=0).prod()
    expected = [
        roc_auc_score(y, total + step * column, sample_weight=weight)
        for column, step in product(held.T, STEPS)
    ]
    assert found.ravel() == pytest.approx(expected)


def test_items_are_restated_in_the_fewest_points():
    frame = pd.DataFrame({"grade": ["I"] * 30 + ["II"] * 20 + ["III"] * 10})
    encoding = Encoding.fit(frame, np.ones(60), True)
    candidates = Candidates(encoding, encoding.locate(frame), np.ones(60), 5)
    index = {str(condition): place for place, condition in enumerate(candidates.conditions)}
    items = items_of({index["grade = II"]: -2, index["grade ≠ I"]: 4}, candidates, encoding)
    assert [(str(i.condition), i.points) for i in items] == [("grade ≠ I", 1), ("grade = III", 1)]
    assert total_of(frame, items).tolist() == [0] * 30 + [1] * 20 + [2] * 10


def test_a_model_is_stored_as_plain_data_and_checks_itself():
    frame, y, _ = censored_cohort(500)
    model = fitted(POINTS, frame, outcome_of(y.event, y.time), [1.0, 0.5])
    adapter = TypeAdapter(PointsModel)
    loaded = adapter.validate_json(adapter.dump_json(model))
    assert loaded.items == model.items and (loaded.predict(frame) == model.predict(frame)).all()
    damage = [
        {"risk": model.risk[::-1]},
        {"risk": model.risk[:, ::-1]},
        {"risk": model.risk + 1},
        {"patients": model.patients[1:]},
        {"items": model.items[1:]},
    ]
    for change in damage:
        with pytest.raises(ValueError):
            replace(model, **change)
    with pytest.raises(ValueError, match="1 to 5"):
        Item(Condition("x0", ">=", 1), 6)


def test_a_count_that_is_mostly_zero_can_be_cut_at_one():
    random = np.random.default_rng(0)
    stays = random.choice(5, 8000, p=[0.88, 0.08, 0.02, 0.01, 0.01])
    died = random.logistic(size=8000) < -2 + 1.5 * (stays >= 1)
    card = PointsScore(max_items=1).fit(pd.DataFrame({"stays": stays}), died).card_
    assert list(map(str, card["condition"])) == ["stays ≥ 1"]
