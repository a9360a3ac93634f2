"""The states that a model can be in, and the only causes that may end a pause.

answering ⇄ watch      the outcomes give a warning, or cease to
answering or watch → paused    on any cause
paused → answering or watch    on a cause in `ENDS_A_PAUSE`; on any other, the pause is held

`not_approved` is settled when a version is made. Versions that give new risks have a life of their own.
"""

from dataclasses import dataclass
from typing import Literal

State = Literal["answering", "watch", "paused", "not_approved"]
Kind = Literal["adopted", "paused", "held", "resumed"]
Cause = Literal[
    "outcomes",  # entered, corrected, or come to count as days passed
    "new_risks",  # patients' inputs were corrected
    "override",
    "choices",  # another target, threshold or deciding model
    "correction",  # of a date or an input, a withdrawal, or follow-up that settles nobody's outcome
    "lost_entries",
    "model_file",  # which was saved during a pause
    "unjudged",  # it took the place of a paused version, and could not be judged on its patients
]

LEAST_TRUST = 1e-4
ENDS_A_PAUSE: tuple[Cause, ...] = ("outcomes", "new_risks", "override")


@dataclass(frozen=True)
class Change:
    """One step in the life of a family of versions. The ledger keeps these for good."""

    at: str  # when it was entered
    since: str  # when it took effect, which is earlier if nobody was looking
    family: str
    version: int  # whose choices were in force
    kind: Kind
    cause: Cause
    trust: float  # the answer probability. Where a pause is held, the gate goes on from this
    target: float  # in force then or, where a pause is held, when the pause began
    user: str | None = None
    reason: str = ""


@dataclass(frozen=True)
class Pause:
    """What a model file takes along of a pause."""

    since: str
    trust: float
    target: float

    def __post_init__(self) -> None:
        if not 0 < self.trust <= 1:
            raise ValueError("the trust is no probability")


def transition(was_paused: bool, would_pause: bool, cause: Cause) -> Kind | None:
    """What happens when the outcomes, judged afresh after `cause`, would or would not pause a model.

    >>> transition(True, False, "outcomes"), transition(True, False, "choices")
    ('resumed', 'held')
    """
    if was_paused == would_pause:
        return None
    return "paused" if would_pause else "resumed" if cause in ENDS_A_PAUSE else "held"


def pause_in(changes: list[Change]) -> Change | None:
    """The change that began the present pause, if there is one."""
    turns = [each for each in changes if each.kind in ("paused", "resumed")]
    return turns[-1] if turns and turns[-1].kind == "paused" else None
