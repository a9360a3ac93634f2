"""The baseline hazards of two cause-specific Cox models, and the risks that they give."""

from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Floats
from riskcore.stats.links import expit

NO_HAZARD = -50.0  # on the log scale


@dataclass(frozen=True)
class Baseline:
    """Both baseline hazards, summed over spans of time. No time is kept, so it shows no patient's."""

    log_hazards: Floats  # one line a span; the event's, then the competing event's
    ends: tuple[int, ...]  # for each horizon, how many spans lie before it

    def __post_init__(self) -> None:
        spans = len(self.log_hazards)
        if self.log_hazards.shape != (spans, 2) or not all(0 < end <= spans for end in self.ends):
            raise ValueError("the baseline hazards are malformed")

    def incidences(self, score: Floats, competing_score: Floats) -> tuple[Floats, Floats]:
        """The risks of the event and of the competing event: one line a patient, one column a horizon.

        Within a span, the two hazards are taken to keep their ratio.
        """
        found = np.zeros((2, len(score), len(self.ends)))
        risk, other = np.zeros((2, len(score)))
        for passed, (own, rival) in enumerate(self.log_hazards, start=1):
            logs = (score + own, competing_score + rival)
            hazard = np.exp(np.minimum(logs[0], 10)) + np.exp(np.minimum(logs[1], 10))
            leaving = (1 - risk - other).clip(0) * -np.expm1(-hazard)
            by_the_event = leaving * expit(logs[0] - logs[1])
            risk, other = risk + by_the_event, other + (leaving - by_the_event)
            for horizon in np.flatnonzero(np.array(self.ends) == passed):
                found[:, :, horizon] = risk, other
        return found[0], found[1]
