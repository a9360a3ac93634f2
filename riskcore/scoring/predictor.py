"""What a model file holds apart from the evidence."""

from dataclasses import dataclass, field

from riskcore.gate.states import Pause
from riskcore.scoring.scorer import Scorer


@dataclass(frozen=True)
class Predictor:
    """A scorer, with what it takes to find out whether it is paused."""

    scorer: Scorer
    key: str  # the fingerprint, by which a ledger knows it
    data_digest: str  # of the file that it was trained on
    pause: Pause | None  # that came with the model file
    has_met_patients: bool = True  # or else it is a published model that awaits local ones
    # Each model's held-out patients, events, AUC and Brier score. They show that two are one fit,
    # where their files had other headings or spellings.
    fits: dict[str, tuple[int, int, float, float]] = field(default_factory=dict)
    threshold_is_default: bool = False  # whether nobody chose it
