"""The SafePredict paper's Table 2 over 30 seeds, and the cost of an update.

python -m benchmarks.safepredict_table CSV
"""

import math
import sys
import time

import numpy as np
import pandas as pd

from riskcore import SafePredict

STEPS = 50_000
TARGET = 0.05
SEEDS = 30


def cell(row):
    rates = (
        np.where(
            np.arange(STEPS) * (row.change_points + 1) // STEPS % 2,
            row.high_over_target,
            row.low_over_target,
        )
        * TARGET
    )
    results = []
    for seed in range(SEEDS):
        gate = SafePredict(TARGET, STEPS, row.alpha_times_T / STEPS)
        for loss in (np.random.default_rng(seed).random(STEPS) < rates).astype(float).tolist():
            gate.update(loss)
        results.append((gate.efficiency, gate.error_rate / TARGET))
    return np.mean(results, axis=0)


def bare(losses, eta=0.5, alpha=1e-4, beta=1 - 1e-4):
    w = 0.5
    for loss in losses:
        u = (
            w
            * math.exp(-eta * loss)
            / (w * math.exp(-eta * loss) + (1 - w) * math.exp(-eta * TARGET))
        )
        w = alpha + (beta - alpha) * u


def ours(losses):
    gate = SafePredict(TARGET, len(losses), 1 / len(losses))
    for loss in losses:
        gate.update(loss)


def seconds(run, losses):
    start = time.process_time()
    run(losses)
    return time.process_time() - start


def main(path):
    table = pd.read_csv(path)
    table[["our_efficiency", "our_error"]] = [cell(row) for row in table.itertuples()]
    print(table.round(3).to_string(index=False))
    # Where the predictor is always bad, the paper scored a step with a weight that had seen its loss.
    matchable = table[table["low_over_target"] <= 1]
    print(
        f"Mean gap in efficiency, {len(table)} cells: "
        f"{(table['our_efficiency'] - table['efficiency']).abs().mean():.3f}"
    )
    print(
        f"Mean gap in error over target, {len(matchable)} cells: "
        f"{(matchable['our_error'] - matchable['error_over_target']).abs().mean():.3f}"
    )
    losses = (np.random.default_rng(0).random(1_000_000) < TARGET).astype(float).tolist()
    print(
        f"An update costs {seconds(ours, losses) / seconds(bare, losses):.1f} times a bare loop's step"
    )


if __name__ == "__main__":
    main(sys.argv[1])
