from dataclasses import dataclass

import pandas as pd

from riskcore.arrays import Floats
from riskcore.inputs.conditions import Condition, meets
from riskcore.models.protocol import Model


@dataclass(frozen=True)
class Stump(Model):
    """Its fields are its record in the model file."""

    condition: Condition
    risks: Floats  # of those who do not meet it and those who do, at each horizon

    @property
    def inputs(self) -> set[str]:
        return {self.condition.column}

    def predict(self, frame: pd.DataFrame) -> Floats:
        return self.risks[meets(frame, self.condition).astype(int)]
