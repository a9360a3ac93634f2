"""Single fits against other libraries', in CPU seconds on one thread, and the cost of a competing event."""

import time
from dataclasses import replace

import numpy as np
import statsmodels.api as sm
from joblib import Parallel, delayed
from statsmodels.imputation.mice import MICE, MICEData
from threadpoolctl import threadpool_limits

from benchmarks import truth_tables
from benchmarks.cohorts import MODELS
from benchmarks.competing import QUESTIONS
from benchmarks.protocol import read_cohorts, score
from benchmarks.speed.bench import Row
from riskcore.models.specified.fitting import fit_specified
from riskcore.models.specified.kind import SpecifiedOptions
from riskcore.models.training_set import TrainingSet
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload, train
from tests.designs import relapse
from tests.models.test_specified import samples_of, ward
from tests.simulate import as_csv


def rows(bench):
    yield from against_catboost(bench.shared / "cohorts")
    with threadpool_limits(1):
        if bench.noisecut:
            yield from against_noisecut(bench.shared / "truth_tables", bench.noisecut)
        yield from map(against_mice, (600, 20_000))
    yield from map(with_a_competing_event, (1000, 50_000))


def against_catboost(folder):
    """Two fits run at once, the longest first: CatBoost takes minutes on the largest cohort."""
    cohorts = sorted(read_cohorts(folder), key=lambda cohort: -cohort.predictors.size)
    scores = Parallel(n_jobs=2, batch_size=1)(
        delayed(score)(replace(cohort, test_folds=[0]), MODELS[name])
        for name in ("catboost", "default", "accuracy_first")
        for cohort in cohorts
    )
    catboost, default, accuracy_first = np.reshape([s.seconds for s in scores], (3, -1)).sum(axis=1)
    each = f"one fit on each of {len(cohorts)} cohorts"
    yield Row(f"ToPs, {each}", default, "CatBoost", catboost, aim=0.01)
    yield Row(f"Accuracy first, {each}", accuracy_first, "CatBoost", catboost, aim=0.15)


def against_noisecut(folder, python):
    ours = truth_tables.measure(folder, truth_tables.riskcore_fit("refined"))
    theirs = truth_tables.measure_noisecut(folder, python)
    for (share, noise), own, peer in zip(truth_tables.SETTINGS, ours, theirs, strict=True):
        what = f"The refined stratifier, on {share:.0%} of a truth table with {noise:.0%} noise"
        yield Row(what, 1000 * own[1], "NoiseCut", 1000 * peer[1], aim=0.04, unit="ms")


def against_mice(patients):
    """Both sides impute the same three numbers, in as many copies of five rounds each."""
    frame = ward(patients)[["died", "age", "urea", "sodium", "grade"]]
    lost = np.random.default_rng(1).random(frame.shape) < [0, 0, 0.15, 0.15, 0.15]
    frame, terms = frame.mask(lost), "age + urea + sodium + grade"
    start = time.process_time()
    model = fit_specified(TrainingSet(frame, samples_of(frame)), SpecifiedOptions(terms))
    middle = time.process_time()
    peer = MICE(f"died ~ {terms}", sm.Logit, MICEData(frame), n_skip=4, fit_kwds={"disp": 0})
    peer.fit(n_burnin=0, n_imputations=model.imputations)
    what = f"Your own regression with imputation, {patients:,} patients"
    return Row(what, middle - start, "statsmodels' MICE", time.process_time() - middle)


def with_a_competing_event(patients):
    """The whole of training, on the clock. Each side has the better of two runs."""
    upload = Upload("cohort.csv", as_csv(relapse(patients)))
    seconds = dict.fromkeys(QUESTIONS, np.inf)
    for name, question in [*QUESTIONS.items()] * 2:
        start = time.perf_counter()
        train(upload, Settings(question=question))
        seconds[name] = min(seconds[name], time.perf_counter() - start)
    what = f"Training with a competing event, {patients:,} patients"
    return Row(what, seconds["with"], "Without", seconds["without"])
