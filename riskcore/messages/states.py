"""The words for a model's state."""

from dataclasses import dataclass

from riskcore.messages.notices import worded
from riskcore.monitoring.gate_state import GateState
from riskcore.notices import Notice
from riskcore.scoring.predictor import Predictor

STATES = {
    "answering": "Answering",
    "watch": "Watch",
    "paused": "Paused",
    "not_approved": "Not approved",
}


@dataclass(frozen=True)
class Caution:
    """A reason not to rely on a model, with a link to the page that can mend it."""

    state: str
    text: str
    remedy: str
    page: str


def flagging_rule(predictor: Predictor) -> str:
    """Says at what risk patients are flagged, and whether anybody chose that."""
    threshold = f"{100 * predictor.scorer.plan.threshold:g}%"
    mark = " (a default)" if predictor.threshold_is_default else ""
    return f"The threshold for a flag is a risk of {threshold}{mark}."


def state_cautions(predictor: Predictor, status: GateState | None) -> list[Caution]:
    """Says why a model gives no decisions, or is on watch. With no status, only what its file shows."""
    if not predictor.has_met_patients:
        text = worded(Notice("awaiting_patients"))
        return [Caution("not approved", text, "See New data", "new_data")]
    if not predictor.scorer.plan.approved:
        text = "Not approved. The model did not clearly beat simple rules, so every patient is referred."
        return [Caution("not approved", text, "See Gate", "gate")]
    if predictor.pause and not (status and status.paused):
        return [Caution("paused", f"Paused. {worded(Notice('paused_when_saved'))}", "", "monitor")]
    if status is None or status.state == "answering":
        return []
    text = f"{STATES[status.state]}. {worded(Notice(status.why))}"
    return [Caution("paused" if status.paused else "on watch", text, "See Monitor", "monitor")]
