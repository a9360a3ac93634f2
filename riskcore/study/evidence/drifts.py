"""The drifts that a study's gate can be tested against."""

import numpy as np

from riskcore.cohort.cohort import Cohort
from riskcore.gate.stress import ODDS_RISE, Reaction, misread, more_events, scrambled, stress_test
from riskcore.models.encoding import Number
from riskcore.models.protocol import Risks
from riskcore.study.evidence.effects import by_strength
from riskcore.study.study import Study
from riskcore.validation.observed import Observed

MORE_EVENTS = f"Events become more common (odds × {ODDS_RISE})"
SCRAMBLED = "Outcomes are scrambled"
UNIT_CHANGE = "A predictor changes its unit"
DRIFTS = (MORE_EVENTS, SCRAMBLED, UNIT_CHANGE)


def measurements(study: Study) -> list[str]:
    """The predictors that have a unit to change, the most influential first."""
    predictors = (study.description.profile.encoding[name] for name in by_strength(study))
    return [p.name for p in predictors if isinstance(p, Number) and len(p.knots) > 2]


def stress(
    study: Study,
    cohort: Cohort,
    held_out: Risks,
    drift: str,
    column: str | None = None,
    factor: float = 1.0,
) -> dict[str, Reaction]:
    """Simulates a drift on the held-out patients, and gives each kind of gate's reaction."""
    scored = ~np.isnan(held_out[study.chosen][:, 0])
    cohort, risk = cohort.take(scored), held_out[study.chosen][scored, 0]
    change = more_events if drift == MORE_EVENTS else scrambled
    if drift == UNIT_CHANGE and column is not None:
        changed = cohort.frame.copy()
        changed[column] *= factor
        misled = study.scorer.risk(study.chosen, changed)[:, 0]
        change = misread(np.where(np.isnan(misled), risk, misled))  # type: ignore[assignment]
    observed = Observed(cohort.outcome, study.question.axis[0])
    return stress_test(study.gate.plan, observed, risk, change, study.settings.seed)
