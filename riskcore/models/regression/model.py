"""The fitted baseline regression, and how it predicts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.models.baseline_hazards import Baseline
from riskcore.models.encoding import Encoding, Number
from riskcore.models.protocol import Model
from riskcore.stats.links import LEAST_RISK, Learner, to_risk


@dataclass(frozen=True)
class CompetingModel:
    slot_scores: Floats
    baseline: Baseline


@dataclass(frozen=True)
class RegressionModel(Model):
    encoding: Encoding
    learner: Learner
    slot_scores: Floats
    shifts: tuple[float, ...]  # added to the score, one a horizon; none with a competing event
    competing: CompetingModel | None = None

    def __post_init__(self) -> None:
        self.encoding.check_slots(self.slot_scores)
        if self.competing:
            self.encoding.check_slots(self.competing.slot_scores)

    @cached_property
    def inputs(self) -> set[str]:
        rival = self.encoding.varying(self.competing.slot_scores) if self.competing else set()
        return self.encoding.varying(self.slot_scores) | rival

    @property
    def logged(self) -> list[str]:
        """The numbers that entered as logarithms, which are those whose scores are no straight line."""
        found = []
        for index, number in enumerate(self.encoding.predictors):
            if isinstance(number, Number) and len(knots := number.knots) > 2:
                scores = self.slot_scores[self.encoding.span(index)][:-1]
                line = np.interp(knots, [knots[0], knots[-1]], scores[[0, -1]])
                if np.abs(scores - line).max() > 1e-6 * np.ptp(scores) + 1e-12:
                    found.append(number.name)
        return found

    def predict(self, frame: pd.DataFrame) -> Floats:
        if self.competing:
            return self._incidences(self.competing, frame)[0].clip(LEAST_RISK, 1 - LEAST_RISK)
        score = self.encoding.score(self.slot_scores, self.encoding.locate(frame))
        return to_risk(self.learner, score[:, None] + np.array(self.shifts))

    def competing_share(self, frame: pd.DataFrame) -> Floats | None:
        """Of the patients like these who do not have the event, the share who have the competing one."""
        if self.competing is None:
            return None
        risk, other = self._incidences(self.competing, frame)
        return (other / np.maximum(1 - risk, LEAST_RISK)).clip(0, 1)

    def _incidences(self, competing: CompetingModel, frame: pd.DataFrame) -> tuple[Floats, Floats]:
        positions = self.encoding.locate(frame)
        scores = (self.encoding.score(each.slot_scores, positions) for each in (self, competing))
        return competing.baseline.incidences(*scores)
