"""The points score and the choice of a few predictors, on real cohorts.

    python -m benchmarks.points FOLDER [--fasterrisk PYTHON] [--peer-scores] [--cohorts rhc,gusto]

FasterRisk pins old packages, so PYTHON is the interpreter of an environment that has it. It is fitted
on one fold, for its time, and its scores are those in FOLDER/points_peers.csv. With --peer-scores
it is fitted and scored on every fold. Times are CPU seconds for one fit on one thread.
"""

import argparse
import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cohorts import MODELS, ours
from benchmarks.measuring import ONE_THREAD
from benchmarks.protocol import read_cohorts, score
from riskcore.models.points.fitting import fit_points
from riskcore.models.points.kind import PointsOptions
from riskcore.models.sample import Sample
from riskcore.models.selection import choose_predictors
from riskcore.models.training_set import TrainingSet

ITEMS = 10
PREDICTORS = 6
PEER_ROWS = 12_000
PEER = f"""
import sys, time
import numpy as np
from fasterrisk.fasterrisk import RiskScoreOptimizer
given = np.load(sys.argv[1])
start = time.process_time()
optimizer = RiskScoreOptimizer(X=given["x"].astype(float), y=given["y"], k={ITEMS}, lb=-5, ub=5)
optimizer.optimize()
multiplier, intercept, points = optimizer.get_models(0)
np.save(sys.argv[2], np.r_[time.process_time() - start, intercept / multiplier, points / multiplier])
"""


def few(fit):
    def fitted(predictors, outcome, horizon):
        chosen = choose_predictors(
            TrainingSet(predictors, [Sample.of(outcome, horizon)]), PREDICTORS
        )
        return fit(predictors[chosen], outcome, horizon)

    return fitted


def indicators(train):
    """FasterRisk's candidates: each level, being missing, and the 5th, 15th … 95th percentiles.

    Those that under 1% or over 99% of the patients meet are left out, which only makes it quicker.
    """
    tests = []
    for name, column in train.items():
        if column.isna().any():
            tests.append(lambda frame, name=name: frame[name].isna())
        if not pd.api.types.is_numeric_dtype(column):
            for level in column.dropna().unique():
                tests.append(lambda frame, name=name, level=level: frame[name] == level)
        elif column.notna().any():
            for cut in np.unique(np.nanpercentile(column.astype(float), range(5, 100, 10))):
                tests.append(lambda frame, name=name, cut=cut: frame[name] <= cut)
    tests = [test for test in tests if 0.01 <= test(train).mean() <= 0.99]
    return lambda frame: np.column_stack([test(frame) for test in tests])


def fasterrisk(python, seconds):
    """The peer behind the protocol's `fit`. It adds the time of each fit to `seconds`."""

    def fitted(predictors, outcome, horizon):
        known = np.random.default_rng(0).permutation(np.flatnonzero(outcome.known(horizon)))
        rows = known[:PEER_ROWS]
        binary = indicators(predictors.iloc[rows])
        with tempfile.TemporaryDirectory() as folder:
            given, found = Path(folder, "given.npz"), Path(folder, "found.npy")
            np.savez(
                given, x=binary(predictors.iloc[rows]), y=2.0 * outcome.status(horizon)[rows] - 1
            )
            command = [python, "-c", PEER, given, found]
            subprocess.run(command, env=os.environ | ONE_THREAD, check=True, capture_output=True)
            spent, intercept, *slopes = np.load(found)
        seconds.append(spent)
        return lambda frame: 1 / (1 + np.exp(-intercept - binary(frame) @ slopes))

    return fitted


def measure(cohort, arguments, recorded):
    points = score(cohort, ours(fit_points, PointsOptions(True, ITEMS)))
    line = {"auc": points.auc, "scaled_brier": points.scaled_brier, "slope": points.slope}
    line["seconds"] = points.seconds
    if cohort.name in recorded.index:
        line["peer_auc"], line["peer_brier"] = recorded.loc[cohort.name, ["auc", "scaled_brier"]]
    if arguments.fasterrisk:
        seconds = []
        folds = cohort.test_folds if arguments.peer_scores else [0]
        peer = score(replace(cohort, test_folds=folds), fasterrisk(arguments.fasterrisk, seconds))
        if arguments.peer_scores:
            line["peer_auc"], line["peer_brier"] = peer.auc, peer.scaled_brier
        line["peer_seconds"] = np.mean(seconds)
        line["time_ratio"] = points.seconds / line["peer_seconds"]
    line["few_auc"] = score(cohort, few(MODELS["default"])).auc
    line["regression_auc"] = score(cohort, MODELS["regression"]).auc
    return {"patients": len(cohort.outcome)} | line


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fasterrisk", metavar="PYTHON")
    parser.add_argument("--peer-scores", action="store_true")
    parser.add_argument("--cohorts", default="")
    arguments = parser.parse_args()
    file = arguments.folder / "points_peers.csv"
    recorded = pd.read_csv(file, index_col="cohort") if file.exists() else pd.DataFrame()
    cohorts = read_cohorts(arguments.folder, list(filter(None, arguments.cohorts.split(","))))
    table = pd.DataFrame({each.name: measure(each, arguments, recorded) for each in cohorts}).T
    print(pd.concat([table, table.agg(["mean"])]).round(4).to_string())
    print(f"\nfew_auc is ToPs on {PREDICTORS} chosen predictors, and regression_auc is on all.")
    if "peer_auc" in table and (table["patients"] >= 1500).any():
        behind = (table["peer_auc"] - table["auc"])[table["patients"] >= 1500]
        print(f"Furthest behind FasterRisk, from 1,500 patients: {behind.max():.4f}")
    if "time_ratio" in table:
        overall = table["seconds"].sum() / table["peer_seconds"].sum()
        print(f"Share of its time: {overall:.3f} in all, {table['time_ratio'].max():.3f} at worst")


if __name__ == "__main__":
    main()
