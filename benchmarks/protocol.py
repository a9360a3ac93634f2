"""The cohort benchmark's protocol: which columns, which folds, and how predictions are scored."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from riskcore.stats.links import to_scale
from riskcore.stats.outcome import Outcome, outcome_of
from riskcore.stats.ranking import auc


@dataclass(frozen=True)
class BenchmarkCohort:
    name: str
    predictors: pd.DataFrame
    outcome: Outcome
    horizon: float | None
    test_folds: list[int]


@dataclass(frozen=True)
class Score:
    auc: float
    scaled_brier: float
    slope: float  # of calibration
    seconds: float  # CPU time of one fit, on one thread


def read_cohorts(folder, names=None):
    """The cohorts that `folder`/manifest.json lists."""
    for entry in json.loads((Path(folder) / "manifest.json").read_text()):
        if names and entry["name"] not in names:
            continue
        frame = pd.read_csv(
            Path(folder) / entry["file"], keep_default_na=False, na_values=[""], low_memory=False
        )
        follow_up = frame[entry["time"]].to_numpy(float) if entry.get("time") else None
        outcome = outcome_of((frame[entry["outcome"]] == entry["event"]).to_numpy(), follow_up)
        unused = [entry["outcome"], entry.get("time"), entry.get("site"), *entry["exclude"]]
        predictors = frame.drop(columns=[name for name in unused if name])
        for name in entry["categorical"]:
            predictors[name] = predictors[name].astype("category")
        horizon = entry.get("benchmark_horizon")
        yield BenchmarkCohort(entry["name"], predictors, outcome, horizon, entry["test_folds"])


def score(cohort, fit):
    """`fit(predictors, outcome, horizon)` returns a function from predictors to risks."""
    fold = np.arange(len(cohort.outcome)) % 5
    risk = np.zeros(len(fold))
    seconds = []
    for held_out in cohort.test_folds:
        train = fold != held_out
        with threadpool_limits(1):
            start = time.process_time()
            predict = fit(cohort.predictors[train], cohort.outcome.take(train), cohort.horizon)
            seconds.append(time.process_time() - start)
            risk[~train] = predict(cohort.predictors[~train])
    tested = np.isin(fold, cohort.test_folds)
    status = cohort.outcome.status(cohort.horizon)[tested]
    weight = cohort.outcome.weights(cohort.horizon)[tested]
    rate = np.average(status, weights=weight)
    brier = np.average((status - risk[tested]) ** 2, weights=weight)
    outcome = cohort.outcome.take(tested)
    scale = to_scale(risk[tested], outcome.link)
    return Score(
        auc(status, risk[tested], weight),
        1 - brier / (rate * (1 - rate)),
        float(outcome.regress(cohort.horizon, scale[:, None], 0.0)[0][0]),
        float(np.mean(seconds)),
    )
