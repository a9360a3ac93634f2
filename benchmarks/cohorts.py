"""Accuracy and speed on real cohorts, beside peers in the same run.

    python -m benchmarks.cohorts FOLDER [--models default,catboost] [--cohorts rhc,gusto]

Times are CPU seconds for one fit on one thread.
"""

import argparse
import resource
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.peers import PEERS
from benchmarks.protocol import read_cohorts, score
from riskcore.models.modular.fitting import fit_modular
from riskcore.models.modular.kind import ModularOptions
from riskcore.models.protocol import NoOptions
from riskcore.models.regression.fitting import fit_regression
from riskcore.models.sample import Sample
from riskcore.models.tops.fitting import fit_tops
from riskcore.models.tops.kind import ACCURACY_FIRST, ToPsOptions
from riskcore.models.training_set import TrainingSet


def ours(fit, *options):
    def fitted(predictors, outcome, horizon):
        model = fit(TrainingSet(predictors, [Sample.of(outcome, horizon)]), *options)
        return lambda frame: model.predict(frame)[:, 0]

    return fitted


MODELS = {
    "regression": ours(fit_regression, NoOptions()),
    "root": ours(fit_tops, ToPsOptions(max_depth=0)),
    "published": ours(fit_tops, ToPsOptions("published")),
    "default": ours(fit_tops, ToPsOptions()),
    "accuracy_first": ours(fit_tops, ACCURACY_FIRST),
    "modular": ours(fit_modular, ModularOptions()),
} | PEERS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--models", default="regression,root,published,default,accuracy_first,modular,catboost"
    )
    parser.add_argument("--cohorts", default="")
    parser.add_argument(
        "--time-peers-once", action="store_true", help="fit peers on one fold, for their time alone"
    )
    arguments = parser.parse_args()
    lines = []
    for cohort in read_cohorts(arguments.folder, list(filter(None, arguments.cohorts.split(",")))):
        for name in arguments.models.split(","):
            timed_only = arguments.time_peers_once and name in PEERS
            result = score(replace(cohort, test_folds=[0]) if timed_only else cohort, MODELS[name])
            if timed_only:
                result = replace(result, auc=np.nan, scaled_brier=np.nan, slope=np.nan)
            lines.append(
                {"cohort": cohort.name, "patients": len(cohort.outcome), "model": name}
                | asdict(result)
            )
    results = pd.DataFrame(lines)
    tables = {
        m: results.pivot_table(m, "cohort", "model", sort=False)
        for m in ("auc", "scaled_brier", "slope", "seconds")
    }
    for measure, table in tables.items():
        summary = table.agg(["sum" if measure == "seconds" else "mean"])
        print(f"\n{measure}\n{pd.concat([table, summary]).round(4).to_string()}")
    large = results.query("patients >= 1500")["cohort"].unique()
    if (arguments.folder / "peers.csv").exists():
        best = pd.read_csv(arguments.folder / "peers.csv").groupby("cohort")["auc"].max()
        print(
            "\nFurthest behind the best peer, from 1,500 "
            f"patients\n{tables['auc'].rsub(best, axis=0).loc[large].max().round(4).to_string()}"
        )
    if "catboost" in (seconds := tables["seconds"]):
        shares = seconds.div(seconds["catboost"], axis=0)
        ratios = {
            "total": seconds.sum() / seconds["catboost"].sum(),
            "worst": shares.max(),
            "worst from 1,500": shares.loc[large].max(),
        }
        print(f"\nShare of CatBoost's time\n{pd.DataFrame(ratios).round(3).to_string()}")
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2:.2f} GB")


if __name__ == "__main__":
    main()
