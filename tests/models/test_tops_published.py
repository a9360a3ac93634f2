"""The published method against an exhaustive search that uses other libraries' learners."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, roc_auc_score

from riskcore import ToPsSurvival
from riskcore.models.sample import Sample
from riskcore.models.tops.fitting import fit_tops
from riskcore.models.tops.kind import ToPsOptions
from riskcore.models.tops.published import FEWEST_IN_S, FEWEST_IN_V1, V1, V2, S, divide
from riskcore.models.training_set import TrainingSet
from riskcore.stats.outcome import YesNo
from tests.simulate import censored_cohort


class Exhaustive:
    """On 0/1 predictors, so that there is no encoding to agree on."""

    def __init__(self, x, y, part, loss):
        self.x = x
        self.y = y
        self.part = part
        self.loss = loss
        self.leaves = {}

    def learners(self, rows):
        x = self.x[rows & (self.part == S)]
        y = self.y[rows & (self.part == S)]
        logistic = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(x, y)
        return [
            Ridge().fit(x, y).predict(self.x).clip(1e-3, 1 - 1e-3),
            logistic.predict_proba(self.x)[:, 1],
        ]

    def judge(self, risk, rows):
        y = self.y[rows]
        risk = risk[rows]
        if self.loss == "log_loss":
            return log_loss(y, risk, labels=[0, 1])
        return 1 - roc_auc_score(y, risk.round(12)) if 0 < y.sum() < len(y) else np.inf

    def grow(self, rows, path, available, depth):
        validation = rows & (self.part == V1)
        best = None
        least = self.judge(path[-1], validation) - 1e-9
        for name in self.x if depth else ():
            sides = [rows & (self.x[name] == value).to_numpy() for value in (0, 1)]
            if all(
                (side & (self.part == S)).sum() >= FEWEST_IN_S
                and (side & validation).sum() >= FEWEST_IN_V1
                for side in sides
            ):
                options = [available + self.learners(side) for side in sides]
                for pair in product(*options):
                    if (
                        loss := self.judge(np.where(sides[1], pair[1], pair[0]), validation)
                    ) < least:
                        best = (sides, pair, options)
                        least = loss - 1e-9
        if best is None:
            self.leaves[tuple(np.flatnonzero(rows))] = np.column_stack(path)
            return
        for side, chosen, inherited in zip(*best, strict=True):
            self.grow(side, [*path, chosen], inherited, depth - 1)


@pytest.mark.parametrize(
    ("seed", "loss", "depth"),
    [
        (0, "log_loss", 2),
        pytest.param(1, "log_loss", 2, marks=pytest.mark.slow),
        pytest.param(2, "log_loss", 3, marks=pytest.mark.slow),
        (3, "auc", 1),
    ],
)
def test_it_picks_the_splits_and_weights_of_an_exhaustive_search(seed, loss, depth):
    random = np.random.default_rng(seed)
    x = pd.DataFrame(random.integers(2, size=(900, 4)), columns=list("abcd"))
    y = (
        random.random(900) < expit(np.where(x.a, 2 * x.b - x.c, x.c - 2 * x.b + x.c * x.d))
    ).astype(int)
    sample = Sample.of(YesNo(y > 0))
    search = Exhaustive(x, y, divide(sample, seed), loss)
    everyone = np.ones(900, dtype=bool)
    roots = search.learners(everyone)
    search.grow(
        everyone, [min(roots, key=lambda risk: search.judge(risk, search.part == V1))], roots, depth
    )

    model = fit_tops(
        TrainingSet(x, [sample]), ToPsOptions("published", loss=loss, max_depth=depth), seed=seed
    )
    tree = model.trees[0][0]
    positions = model.encoding.locate(x)
    leaf_of = tree.leaf_of(x)
    assert len(tree.leaves) == len(search.leaves) > 1
    for leaf in tree.leaves:
        rows = leaf_of == leaf
        path = search.leaves[tuple(np.flatnonzero(rows))]
        ours = np.column_stack(
            [tree.node_risk(node, model.encoding, positions) for node in tree.path(leaf)]
        )
        assert ours[rows] == pytest.approx(path[rows], abs=1e-3)
        assert model.predict(x)[rows, 0] == pytest.approx(ours[rows] @ tree.nodes[leaf].weights)

        def second_loss(weights, path=path, rows=rows & (search.part == V2)):
            return search.judge(path @ weights, rows)

        found = minimize(
            lambda free, f=second_loss: f(softmax(free)),
            np.zeros(path.shape[1]),
            method="Nelder-Mead",
        )
        assert second_loss(np.array(tree.nodes[leaf].weights)) <= found.fun + 1e-3


def test_cox_is_among_the_learners_with_follow_up():
    learners = set()
    for seed in range(4):
        frame, y, truth = censored_cohort(1500, seed)
        fitted = ToPsSurvival([1.0], "published", max_depth=0).fit(frame, y)
        learners.add(fitted._model.trees[0][0].nodes[0].learner)
        assert np.abs(fitted.predict(frame) - truth).mean() < 0.06
    assert "cox" in learners
