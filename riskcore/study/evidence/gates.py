"""Each model's gate, planned and replayed on held-out patients."""

from dataclasses import dataclass, replace

import numpy as np

from riskcore.arrays import Floats
from riskcore.cohort.cohort import Cohort
from riskcore.gate.clinic import plan_gate
from riskcore.gate.plan import GatePlan
from riskcore.gate.replay import Replay, replay
from riskcore.gate.tally import Tally
from riskcore.study.training.crossvalidation import moments, subgroup_columns
from riskcore.validation.observed import Observed
from riskcore.validation.subgroups import divide


@dataclass(frozen=True)
class Referred:
    column: str
    part: str
    patients: int
    share: float  # referred as close calls


@dataclass(frozen=True)
class Gate:
    plan: GatePlan
    replay: Replay | None = None  # None until it has met patients
    by_date: bool = False  # whether the replay was in date order, rather than shuffled
    referred: tuple[Referred, ...] = ()
    tally: Tally | None = None  # formats 1 and 2 have none


def build_gate(
    cohort: Cohort,
    risk: Floats,
    threshold: float,
    target: float | None,
    seed: int,
    failed_later: bool = False,
) -> Gate:
    cohort, risk, observed, plan = _planned(cohort, risk, threshold, target)
    if failed_later:
        plan = replace(plan, approved=False, patients_to_approve=None, failed_later=True)
    # Files are often sorted by age or by outcome, which would look like a drift.
    random = np.random.default_rng(seed)
    order = random.permutation(len(cohort))
    # The gate will meet the population, so the stream must look like it.
    if cohort.outcome.sampling:
        evenly = np.searchsorted(np.cumsum(observed.share[order]), np.arange(len(order)) + 0.5)
        order = random.permutation(order[evenly])
    if cohort.question.date:
        order = order[np.argsort(moments(cohort)[order], kind="stable")]
    stream = Observed(cohort.outcome.unweighted.take(order), observed.horizon)
    trace = replay(plan, stream, risk[order])
    close = ~plan.passes(risk)
    referred = []
    for column in subgroup_columns(cohort):
        for part, rows in divide(cohort.column(column)).items():
            share = float(np.average(close[rows], weights=observed.share[rows]))
            referred.append(Referred(column, part, int(rows.sum()), share))
    by_date, tally = cohort.question.date is not None, Tally.of(plan, observed, risk)
    return Gate(plan, trace.summary(), by_date, tuple(referred), tally)


def tried(cohort: Cohort, risk: Floats, threshold: float, target: float | None = None) -> Gate:
    """A gate's plan and its tally alone, which are quick enough for a slider."""
    _, risk, observed, plan = _planned(cohort, risk, threshold, target)
    return Gate(plan, tally=Tally.of(plan, observed, risk))


def _planned(
    cohort: Cohort, risk: Floats, threshold: float, target: float | None
) -> tuple[Cohort, Floats, Observed, GatePlan]:
    if (lacking := np.isnan(risk)).any():  # those patients are referred whatever the plan is
        cohort, risk = cohort.take(~lacking), risk[~lacking]
    observed = Observed(cohort.outcome, cohort.question.axis[0], cohort.groups)
    return cohort, risk, observed, plan_gate(observed, risk, threshold).aiming_at(target)
