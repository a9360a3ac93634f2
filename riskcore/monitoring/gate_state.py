"""What scoring needs of a version's status, and reading it from the ledger without a replay."""

import json
from dataclasses import dataclass, fields

from riskcore.gate.states import State
from riskcore.monitoring.ledger import Ledger
from riskcore.monitoring.timestamps import timestamp


@dataclass(frozen=True)
class GateState:
    """Whether a version is answering, and why."""

    state: State
    why: str  # a notice's code
    answer_probability: float
    target: float  # which in a pause may be stricter than the version's own
    holds: tuple[float, float]  # between these timestamps, unless something is entered

    @property
    def paused(self) -> bool:
        """Whether every patient is referred because of the outcomes."""
        return self.state == "paused"

    def is_current(self, ledger: Ledger) -> bool:
        """Whether no further outcome has come to count since it was worked out."""
        return self.holds[0] <= timestamp(ledger.clock()) < self.holds[1]


def status_name(version: int, in_use: bool) -> str:
    """The name under which a ledger remembers a version's status."""
    return f"status:{version}:{in_use}"


def stored_state(ledger: Ledger, version: int, in_use: bool) -> GateState | None:
    """Reads this part of a version's stored status, if that still holds."""
    (status,) = json.loads(ledger.recall(status_name(version, in_use)) or "[{}]")
    names = [each.name for each in fields(GateState)]
    if not status.keys() >= set(names):
        return None
    found = GateState(*(status[name] for name in names))
    return found if found.is_current(ledger) else None
