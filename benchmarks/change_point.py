"""The SafePredict paper's change-point protocol, on digits and on gusto.

    python -m benchmarks.change_point GUSTO_FILE OUT_FOLDER

A stream of 10,000 rows has its labels permuted from row 5,000, and a random forest is refitted
every 100 rows. Digits has only 1,797 rows, so its stream is resampled with replacement, which makes
it easier than fresh data. The target is the error of a forest on rows that the stream does not use.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier

from riskcore import SafePredict
from riskcore.arrays import Floats
from riskcore.gate.replay import run_stream

STEPS = 10_000
CHANGE = 5000
BLOCK = 100
ALPHAS = (0, 1, 5, 10)
# Whether each has the confidence cut, SafePredict, and amnesia.
VARIANTS = {
    "base": (False, False, False),
    "confidence refusal": (True, False, False),
    "SafePredict": (False, True, False),
    "both": (True, True, False),
    "SafePredict, amnesic": (False, True, True),
    "both, amnesic": (True, True, True),
}


def cut_for_error(loss: Floats, confidence: Floats, target: float) -> float:
    """Confidence-based refusal: the lowest cut at which held-out predictions meet the target."""
    cuts, rank = np.unique(-confidence, return_inverse=True)
    meeting = np.cumsum(np.bincount(rank, loss - target)) <= 0
    return float(-cuts[meeting][-1]) if meeting.any() else np.inf


def forest(x, y):
    return RandomForestClassifier(30, random_state=0).fit(x, y)


def stream(x, y, aside):
    random = np.random.default_rng(0)
    order = random.permutation(len(y))
    train, test, rest = np.split(order, [aside * 3 // 4, aside])
    target = 1 - forest(x[train], y[train]).score(x[test], y[test])
    rows = random.choice(rest, STEPS, replace=len(rest) < STEPS)
    return (
        x[rows],
        np.where(np.arange(STEPS) < CHANGE, y[rows], (y[rows] + 1) % (y.max() + 1)),
        target,
    )


def traces(x, y, target):
    @cache
    def judge(oldest, start):
        """The forest learns from three rows in four, and the others set the confidence cut."""
        past = np.arange(oldest, start)
        model = forest(x[past[past % 4 > 0]], y[past[past % 4 > 0]])

        def scored(rows):
            votes = model.predict_proba(x[rows])
            return (model.classes_[votes.argmax(axis=1)] != y[rows]).astype(float), votes.max(
                axis=1
            )

        loss, confidence = scored(np.arange(start, start + BLOCK))
        passed = confidence >= cut_for_error(*scored(past[past % 4 == 0]), target)
        return lambda _: (loss, passed)

    return {
        (alpha, name): run_stream(
            np.arange(BLOCK, STEPS),
            lambda past: judge(past[0], past[-1] + 1),
            SafePredict(target, STEPS, alpha / STEPS) if gated else None,
            BLOCK,
            cut,
            amnesic,
        ).summary()
        for alpha in ALPHAS
        for name, (cut, gated, amnesic) in VARIANTS.items()
    }


def draw(found, target, path):
    figure = Figure(figsize=(14, 6), layout="constrained")
    for alpha, (above, below) in zip(
        ALPHAS, figure.subplots(2, 4, sharex=True, sharey="row").T, strict=True
    ):
        for name in VARIANTS:
            replay = found[alpha, name]
            above.plot(replay.steps + BLOCK, replay.answered, label=name)
            below.plot(replay.steps + BLOCK, replay.error)
        above.set(title=f"α = {alpha}/T", ylabel="Efficiency")
        below.set(xlabel="Rows", ylabel="Error", ylim=(0, 4 * target))
        below.axhline(target, color="grey", linestyle=":")
    figure.legend(*above.get_legend_handles_labels(), loc="outside lower center", ncols=6)
    figure.savefig(path, dpi=80)


def main(gusto_file, out):
    gusto = pd.read_csv(gusto_file).drop(columns=["regl", "grpl", "grps", "tpa"])
    died = gusto.pop("day30").to_numpy()
    data = {
        "digits": (*load_digits(return_X_y=True), 800),
        "gusto": (pd.get_dummies(gusto).to_numpy(float), died, 10_000),
    }
    for name, (x, y, aside) in data.items():
        x, y, target = stream(x, y, aside)
        found = traces(x, y, target)
        draw(found, target, out / f"change-point-{name}.png")
        ends = pd.Series(
            {
                key: f"{replay.answered[-1]:.2f} / {replay.error[-1]:.3f}"
                for key, replay in found.items()
            }
        )
        print(f"\n{name}: efficiency / error, target {target:.3f}\n{ends.unstack(0, sort=False)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
