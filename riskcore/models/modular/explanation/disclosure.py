"""The risk table with its small counts hidden."""

from copy import copy
from dataclasses import replace

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.model import ModularModel
from riskcore.models.modular.possible import possible_states
from riskcore.stats.rounding import Rounding
from riskcore.study.study import Study

_MOST_MOVED = 0.02  # of a risk


def rounded_table(study: Study, rounding: Rounding) -> ModularModel:
    """A small row loses its interval. If its risk is a plain share of events, it loses that too.

    What cannot occur keeps its count of zero, so the rows keep their numbers.
    """
    model = study.model(MODULAR)
    is_raw = study.settings.of(MODULAR).method == "published"
    exact = model.rows
    estimates = np.stack([exact.risk, exact.low, exact.high], axis=-1)
    for row, horizon in np.ndindex(exact.risk.shape):
        counts = int(exact.events[row, horizon]), int(exact.patients[row])
        found = rounding.rate(estimates[row, horizon], *counts)
        if is_raw:
            estimates[row, horizon] = found
        elif np.isnan(found[0]):
            estimates[row, horizon, 1:] = np.nan
        else:
            ends = estimates[row, horizon, 1:]
            estimates[row, horizon, 1:] = [float(f"{end:.2g}") for end in ends]
    if is_raw:  # patients are told these risks, so rounding may not mislead them
        estimates[_is_changed(study, estimates[..., 0])] = np.nan
    rows = copy(exact)  # its own checks would refuse a risk that is withheld
    vars(rows).update(zip(("risk", "low", "high"), estimates.transpose(2, 0, 1), strict=True))
    vars(rows).update(
        patients=rounding.numbers(exact.patients) * study.possible_rows,
        known=rounding.numbers(exact.known),
        events=rounding.numbers(exact.events),
        cohort_risk=rounding.shares(exact.cohort_risk, exact.patients.sum()),
    )
    domain = study.description.domain
    functions = (
        replace(each, patients=rounding.numbers(each.patients) * possible_states(each, domain))
        for each in model.functions
    )
    return replace(model, functions=tuple(functions), rows=rows)


def _is_changed(study: Study, risks: Floats) -> Bools:
    """Whether each row of the risk table would get a clearly different risk, or another decision."""
    exact = study.model(MODULAR).rows.risk
    old, new = (study.scorer.recalibrated(MODULAR.key, each) for each in (exact, risks))
    before, after = (study.gates[MODULAR.key].plan.decide(each[:, 0])[0] for each in (old, new))
    sides = (each[:, 0] >= study.gate.plan.threshold for each in (old, new))
    return (before != after) | np.not_equal(*sides) | (np.abs(new - old) > _MOST_MOVED).any(axis=1)
