"""Repeating a study's whole fit on resamples of its patients."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from riskcore.arrays import Floats, Ints
from riskcore.cohort.cohort import Cohort
from riskcore.errors import InputError
from riskcore.models.basis import Basis
from riskcore.models.options import check_count
from riskcore.models.protocol import Fits, Risks
from riskcore.models.sample import Sample
from riskcore.models.training_set import TrainingSet
from riskcore.stats.outcome import Outcome
from riskcore.study.settings import Settings
from riskcore.study.study import Study
from riskcore.study.training.crossvalidation import Progress, fit_models
from riskcore.study.training.duration import memory_of_a_fit
from riskcore.validation.instability import Instability, stability_of
from riskcore.validation.running import one_thread, run_all

USUAL_RESAMPLES = 200
FEWEST_RESAMPLES = 2
MOST_RESAMPLES = 2000
_MOST_SCORED = 10_000  # patients whose risks are followed through the refits


def check_resamples(resamples: int) -> None:
    """Refuses too few or too many resamples."""
    check_count("The number of resamples", resamples, FEWEST_RESAMPLES, MOST_RESAMPLES)


def resampled(outcome: Outcome, groups: Ints | None, seed: int, number: int) -> Floats:
    """How often each row is drawn. A patient comes with all their rows.

    A case-control sample keeps its numbers of cases and controls, which were no matter of chance.
    """
    random = np.random.default_rng([seed, number])
    patient = np.arange(len(outcome)) if groups is None else groups
    by_class = bool(outcome.sampling and outcome.sampling.drawn)
    is_case = np.bincount(patient, outcome.event * by_class) > 0
    strata = (np.flatnonzero(is_case == side) for side in (False, True))
    drawn = np.concatenate([random.choice(each, len(each)) for each in strata if len(each)])
    return np.bincount(drawn, minlength=len(is_case))[patient].astype(float)


@dataclass(frozen=True)
class _Job:
    frame: pd.DataFrame
    outcome: Outcome
    groups: Ints | None
    scored: Ints
    settings: Settings
    fits: Fits  # for other processes


def _refit(job: _Job, number: int) -> Risks | None:
    """Copies are counts of one row, so no fold inside a model has a patient on both of its sides."""
    count = resampled(job.outcome, job.groups, job.settings.seed, number)
    rows = count > 0
    groups = None if job.groups is None else job.groups[rows]
    with suppress(InputError):
        outcome, horizons = job.outcome.take(rows), job.settings.question.axis
        samples = [Sample.of(outcome, horizon, count[rows], groups) for horizon in horizons]
        patients = TrainingSet(job.frame[rows], samples, job.settings.learn_missing)
        models, _ = fit_models(patients, job.settings, job.fits)
        scored = job.frame.iloc[job.scored]
        return {key: model.predict(scored)[:, 0] for key, model in models.items()}
    return None


@one_thread()
def measure_instability(
    study: Study, cohort: Cohort, settings: Settings, resamples: int, progress: Progress
) -> Instability:
    """Takes the cohort and the settings that the study's models were fitted with."""
    order = np.random.default_rng(settings.seed).permutation(len(cohort))
    scored = np.sort(order[:_MOST_SCORED])
    job = _Job(cohort.frame, cohort.outcome, cohort.groups, scored, settings, settings.fits)
    refits = []
    progress(0, f"Refitting on resample 1 of {resamples:,}")
    memory = memory_of_a_fit(cohort, study.description.profile)
    for done, found in enumerate(run_all(partial(_refit, job), range(resamples), memory), start=1):
        running = min(done + 1, resamples)
        progress(done / resamples, f"Refitting on resample {running:,} of {resamples:,}")
        refits += [found] if found else []
    if len(refits) < max(resamples / 2, FEWEST_RESAMPLES):
        raise InputError(
            "The models could not be fitted to most resamples, so their instability is unknown. "
            "The cohort has too few events, or too few patients followed to the horizon."
        )
    frame = cohort.frame.iloc[scored]
    sample = Sample.of(cohort.outcome, cohort.question.axis[0]).take(scored)
    encoding = study.description.profile.encoding
    positions = encoding.locate(frame)
    basis = Basis.fit(encoding, positions, sample, curves=True)
    threshold = study.performance.threshold
    models = {}
    for key, model in study.models.items():
        risk = model.predict(frame)[:, 0]
        if (rows := ~np.isnan(risk)).any():
            refitted = np.column_stack([each[key] for each in refits])[rows]
            share = sample.outcome.share[rows]
            stability = stability_of(risk[rows], refitted, share, threshold, basis, positions[rows])
            models[key] = stability
    return Instability(len(refits), resamples - len(refits), threshold, models)
