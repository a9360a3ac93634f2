"""Files with competing events, and files of sampled patients."""

from dataclasses import replace

import numpy as np

from riskcore.cohort.question import Question
from tests.simulate import case_control, competing_cohort

RELAPSE = Question(
    "status", ("relapse",), "", "years", "years", (1.0, 0.5, 2.0), patient="id", competing=("died",)
)
SURVEY = replace(RELAPSE, weight="w")
MATCHED = Question("group", ("case",), patient="id", prevalence=0.05)


def _named(frame, seed):
    return frame.round(3).assign(id=[f"P{seed}-{number}" for number in range(len(frame))])


def relapse(patients, seed=0):
    frame, y, competing, _ = competing_cohort(patients, seed)
    status = np.select([y.event, competing], ["relapse", "died"], "well")
    return _named(frame, seed).assign(status=status, years=y.time.round(4))


def matched(cases, seed=0, controls=None):
    frame, y, _ = case_control(cases, controls or cases, seed)
    return _named(frame, seed).assign(group=np.where(y, "case", "control"))


def survey(patients, seed=0):
    """Everyone who relapsed, and a half or a quarter of the others."""
    frame = relapse(patients, seed)
    weight = np.where(frame.status == "relapse", 1, np.where(frame.x0 > 0, 2, 4))
    drawn = np.random.default_rng([seed, 1]).random(patients) < 1 / weight
    return frame.assign(w=weight)[drawn].reset_index(drop=True)
