"""What a model file holds apart from the evidence."""

from dataclasses import dataclass

from riskcore.gate.states import Pause
from riskcore.scoring.scorer import Scorer


@dataclass(frozen=True)
class Predictor:
    """A scorer, with what it takes to find out whether it is paused."""

    scorer: Scorer
    key: str  # the fingerprint, by which a ledger knows it
    data_digest: str  # of the file that it was trained on
    pause: Pause | None  # that came with the model file
