import json
import math
from itertools import product

import numpy as np
import pytest

from riskcore import InputError, SafePredict


def probabilities(gate, losses):
    seen = []
    for loss in losses:
        seen.append(gate.answer_probability)
        gate.update(loss)
    return np.array(seen)


@pytest.mark.parametrize("alpha", [0, 0.001])
def test_doubling_equals_a_literal_transcription(alpha):
    losses = (np.random.default_rng(0).random(2000) < np.repeat([0.03, 0.2, 0.08, 0.1], 500)) * 1.0
    w = 0.5
    k = 1
    v = 0
    expected = []
    c = -math.log(0.5) - 1999 * math.log(1 - alpha)
    for loss in losses:
        expected.append(w)
        eta = math.sqrt(c / 2**k) / 0.9
        u = w * math.exp(-eta * loss) / (w * math.exp(-eta * loss) + (1 - w) * math.exp(-eta * 0.1))
        w = alpha + (1 - alpha) * u
        v += w * (1 - w)
        if v > 2**k:
            w = 0.5
            k = k + 1
            v = 0
    gate = SafePredict(0.1, 2000, alpha)
    assert probabilities(gate, losses) == pytest.approx(expected, abs=1e-7)
    assert (gate.efficiency, gate.error_rate) == pytest.approx(
        (np.mean(expected), np.average(losses, weights=expected))
    )


@pytest.mark.parametrize("seed", range(3))
def test_it_equals_exponential_weights_over_all_sequences_of_answers(seed):
    steps = 9
    random = np.random.default_rng(seed)
    losses = random.random(steps)
    alphas = random.uniform(0, 0.2, steps)
    betas = random.uniform(0.7, 1, steps)
    experts = np.array(list(product([0, 1], repeat=steps)))
    answer_next = np.c_[np.full(len(experts), 0.3), np.where(experts, betas, alphas)[:, :-1]]
    weight = np.where(experts, answer_next, 1 - answer_next).prod(axis=1)
    gate = SafePredict(0.2, learning_rate=1.5, initial=0.3)
    for step in range(steps):
        assert gate.answer_probability == pytest.approx(
            weight @ experts[:, step] / weight.sum(), abs=1e-12
        )
        gate.update(losses[step], alphas[step], betas[step])
        weight = weight * np.exp(-1.5 * np.where(experts[:, step], losses[step], 0.2))


@pytest.mark.parametrize("alpha", [0, 1e-4, 1e-3])
@pytest.mark.parametrize(
    "sequence", ["seeded", "always wrong", "wrong when trusted", "good then bad"]
)
def test_the_error_bound(alpha, sequence):
    steps = 10_000
    target = 0.05
    random = np.random.default_rng(0)
    gate = SafePredict(target, steps, alpha)
    variance = 0
    for step in range(steps):
        w = gate.answer_probability
        variance += w * (1 - w)
        gate.update(
            {
                "seeded": random.random() < 0.08,
                "always wrong": 1,
                "wrong when trusted": w > 0.5,
                "good then bad": step > 5000,
            }[sequence]
        )
    cost = math.log(2) - (steps - 1) * math.log(1 - alpha)
    assert gate.error_rate <= target + 6.83 * (1 - target) * math.sqrt(cost * variance) / (
        gate.efficiency * steps
    )


def test_it_still_reacts_after_a_million_good_steps():
    gate = SafePredict(0.05)
    for _ in range(1_000_000):
        gate.update(0)
    assert probabilities(gate, [1] * 1000).min() < 0.1


def test_a_saved_gate_resumes_exactly():
    losses = np.random.default_rng(0).random(600) ** 9
    gate = SafePredict(0.1, 600, 1 / 600)
    probabilities(gate, losses[:300])
    resumed = SafePredict.from_dict(json.loads(json.dumps(gate.to_dict())))
    assert (probabilities(resumed, losses[300:]) == probabilities(gate, losses[300:])).all()
    assert resumed.to_dict() == gate.to_dict()


def test_it_guards_any_prediction_as_often_as_it_says():
    gate = SafePredict(0.2, learning_rate=1, initial=0.7)
    answers = []
    for _ in range(2000):
        answers.append(gate.guard("cat"))
        gate.update(0.2)
    assert set(answers) == {"cat", None}
    assert answers.count("cat") / 2000 == pytest.approx(0.7, abs=0.03)


@pytest.mark.parametrize("loss", [-0.1, 1.1, math.nan])
def test_a_loss_out_of_range_changes_nothing(loss):
    gate = SafePredict(0.1)
    with pytest.raises(InputError, match="from 0 to 1"):
        gate.update(loss)
    assert gate.to_dict() == SafePredict(0.1).to_dict()
