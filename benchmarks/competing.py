"""Competing events beside R's riskRegression and cmprsk, and the time that validation takes.

python -m benchmarks.competing FOLDER    (which holds reference/ and cohorts/)

It needs Rscript, with Debian's r-cran-riskregression and r-cran-cmprsk. The folds are those of the
cohort benchmark. Both sides get the same predictors; R's are imputed by the training median.
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.cohorts import MODELS
from riskcore import evaluate
from riskcore.sources.files import cells_of
from riskcore.stats.outcome import outcome_of
from riskcore.study.external.new_cohort import new_cohort
from riskcore.study.external.validation import validate
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload, train
from tests.designs import RELAPSE, relapse
from tests.simulate import as_csv, competing_cohort, survival

SCRIPT = Path(__file__).with_suffix(".R")
_ASKED = replace(RELAPSE, horizons=(1.0,))
QUESTIONS = {"without": replace(_ASKED, competing=(), no_events=_ASKED.competing), "with": _ASKED}


def cohorts(folder):
    """Each has a name, predictors, a status (1 the event, 2 competing), times and horizons."""
    pbc = pd.read_csv(folder / "cohorts/pbc.csv")
    predictors = pbc.drop(columns=["id", "time", "status"])
    yield "pbc", predictors, pbc.status.map({0: 0, 2: 1, 1: 2}), pbc.time, (1826, 730, 3652)
    frame = pd.read_csv(folder / "cohorts/rotterdam.csv")
    status = np.where(frame.recur == 1, 1, 2 * frame.death)
    predictors = frame[["age", "meno", "size_group", "grade", "nodes", "pgr", "er", "hormon"]]
    days = np.where(status == 2, frame.dtime, frame.rtime)
    yield "rotterdam", predictors, status, days, (1096, 1826, 3652)
    frame = pd.read_csv(folder / "reference/competing_breast.csv")
    status = frame.status.map({"censored": 0, "recurrence": 1, "died": 2})
    yield "breast", frame[["age", "size", "ncat", "hr_status"]], status, frame.years, (5, 3)


def in_r(task, frame, horizon):
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder) / "given.csv", Path(folder) / "found.csv"
        frame.to_csv(given, index=False)
        command = ["Rscript", SCRIPT, task, given, found, str(horizon)]
        subprocess.run(command, check=True, capture_output=True)
        return pd.read_csv(found)


def accuracy(folder):
    lines = []
    for name, predictors, status, times, horizons in cohorts(folder):
        status, times = np.asarray(status), np.asarray(times, dtype=float)
        outcome = outcome_of(status == 1, times, status == 2)
        fold = np.arange(len(status)) % 5
        coded = pd.get_dummies(predictors, drop_first=True, dtype=float)
        for horizon in horizons:
            given = coded.assign(status=status, time=times, fold=fold)
            risks = dict(in_r("fit", given, horizon).items())
            for model in ("default", "regression", "modular"):
                risks[model] = np.zeros(len(fold))
                for rows in (fold == each for each in range(5)):
                    predict = MODELS[model](predictors[~rows], outcome.take(~rows), horizon)
                    risks[model][rows] = predict(predictors[rows])
            y = survival(status == 1, times)
            lines.append(
                {"cohort": name, "horizon": horizon, "first": horizon == horizons[0]}
                | {
                    model: evaluate(y, risk, horizon, competing=status == 2).scaled_brier.value
                    for model, risk in risks.items()
                }
            )
    table = pd.DataFrame(lines).set_index(["cohort", "horizon"])
    first = table.pop("first")
    print(f"Scaled Brier\n{table.round(4)}")
    means = {"first horizons": table[first].mean(), "all": table.mean()}
    print(pd.DataFrame(means).T.round(4))


def measures():
    """Under heavy censoring, with follow-up in steps of 0.2."""
    _, y, competing, risk = competing_cohort(1500, ties=True)
    status = y.event + 2 * competing
    horizon = 1.1  # between two steps: programs differ on those who are censored at the horizon
    theirs = in_r("score", pd.DataFrame({"time": y.time, "status": status, "risk": risk}), horizon)
    ours = evaluate(y, risk, horizon, competing=competing)
    found = {name: getattr(ours, name).value for name in ("auc", "brier", "scaled_brier")}
    found["incidence"] = ours.oe_ratio.value * risk.mean()
    table = pd.DataFrame({"R": theirs.iloc[0], "ours": pd.Series(found)})
    print(f"\n{table.assign(difference=table.ours - table.R)}")


def speed():
    """The whole of an external validation, and of cross-validation with its fits."""
    frame = relapse(100_000)
    upload = Upload("cohort.csv", as_csv(frame))
    seconds = {}
    for name, question in [*QUESTIONS.items()] * 2:
        moments = [time.process_time()]
        study, _ = train(upload, Settings(question=question))
        moments.append(time.process_time())
        scores = study.scorer.score(cells_of(frame))
        validate(study, scores, new_cohort(study, scores), "new")
        moments.append(time.process_time())
        y, mask = (
            survival(frame.status == "relapse", frame.years),
            frame.status.isin(question.competing),
        )
        evaluate(y, scores.risks["tops"], 1, competing=mask)
        moments.append(time.process_time())
        seconds[name] = np.minimum(np.diff(moments), seconds.get(name, np.inf))
    table = pd.DataFrame(seconds, ["train", "validate", "evaluate"])
    print(f"\nSeconds for 100,000\n{table.assign(ratio=table['with'] / table['without']).round(2)}")


if __name__ == "__main__":
    with threadpool_limits(1):
        accuracy(Path(sys.argv[1]))
        measures()
        speed()
