from dataclasses import replace

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.inputs.conditions import Condition, meets
from riskcore.models.filling import as_typical
from riskcore.models.sample import Sample
from riskcore.models.training_set import TrainingSet
from tests.models.stump.kind import StumpOptions
from tests.models.stump.model import Stump

_PRIOR_PATIENTS = 10


def fit_stump(
    patients: TrainingSet,
    options: StumpOptions,
    seed: int,
) -> Stump:
    """It never learns from gaps: they are filled for the fit, and later count as the typical value."""
    blind = replace(patients, learn_missing=False)
    median = float(patients.frame[options.column].median())
    condition = as_typical(Condition(options.column, ">=", median), blind.encoding)
    side = meets(blind.seen, condition).astype(np.int64)
    return Stump(condition, np.column_stack([_risks(each, side) for each in patients.samples]))


def _risks(sample: Sample, side: Ints) -> Floats:
    """Shrinks toward the cohort's risk, so that a small side is steady and gives no count away."""
    observed, patients = sample.outcome.risk_by_group(sample.horizon, side, 2, sample.count)
    overall = sample.outcome.rate(sample.horizon)
    return (patients * observed + _PRIOR_PATIENTS * overall) / (patients + _PRIOR_PATIENTS)
