from dataclasses import dataclass

from riskcore.arrays import Floats
from riskcore.models.protocol import Model


@dataclass(frozen=True)
class Stump(Model):
    """Its fields are its record in the model file."""

    column: str
    cut: float
    risks: Floats  # below and above the cut, at each horizon

    @property
    def inputs(self):
        return {self.column}

    def predict(self, frame):
        return self.risks[(frame[self.column] >= self.cut).to_numpy(int)]
