"""What the deciding model's decisions do to 100 patients."""

from collections.abc import Mapping
from dataclasses import dataclass

from riskcore.gate.tally import Tally
from riskcore.report.blocks import in_people
from riskcore.study.evidence.gates import Gate
from riskcore.study.study import Study


@dataclass(frozen=True)
class Fate:
    """The patients to whom one thing happens."""

    key: str
    name: str
    count: int
    meaning: str


def fates(tally: Tally) -> list[Fate]:
    """Divides the tally's `whole` patients."""
    of = tally.counts()
    referred = of.referred_with_event + of.referred_without
    close = f"too close to call; {of.referred_with_event:,} had the event"
    rows = [
        ("caught", "caught", of.caught, "flagged, and had the event"),
        ("missed", "missed", of.missed, "not flagged, but had it"),
        (
            "alarm",
            f"false alarm{'s' * (of.false_alarms != 1)}",
            of.false_alarms,
            "flagged, but did not have it",
        ),
        ("referred", "referred", referred, close),
        ("cleared", "rightly not flagged", of.cleared, ""),
    ]
    return [Fate(key, name, int(n), what) for key, name, n, what in rows if n or key != "referred"]


def decisions(counts: Mapping[str, int]) -> list[Fate]:
    """Divides patients by their decision."""
    names = {"flag": "flagged", "refer": "referred", "no_flag": "not flagged"}
    return [Fate(key, name, counts.get(key, 0), "") for key, name in names.items()]


def tally_of(study: Study, gate: Gate) -> Tally | None:
    """A gate's own tally or, failing that, what the stored curves say of its threshold."""
    present = study.present_performance
    if present is None or present.problem:
        return None
    curves = present.models[study.chosen].curves
    if gate.tally or curves is None:
        return gate.tally
    return Tally.referring_nobody(curves.decisions.at(gate.plan.threshold))


def in_words(tally: Tally, approved: bool = True) -> str:
    """Says how often the decisions are wrong."""
    of = tally.counts()
    wrong = f"{of.missed + of.false_alarms:,} of {tally.whole:,} patients"
    how = f"{of.missed:,} missed, and {of.false_alarms:,} flagged needlessly"
    if approved:
        return f"It is wrong about {wrong}: {how}."
    return f"At this threshold it is not approved, and refers all. If it decided, it would be wrong about {wrong}."


def basis(study: Study, gate: Gate, doubtful: float | None) -> str:
    """Says whom a tally counts, and what it leaves out. `doubtful` is the share referred for their inputs."""
    present = study.present_performance
    whose = "Counted on patients whom the model had not seen"
    whose += ", weighted to the population" if present and present.weighted else ""
    whose += f", at {study.question.span(study.question.axis[0])}" if study.question.time else ""
    if gate.tally is None:
        return f"{whose}, as if none were referred. In use, those near the threshold are."
    if doubtful and doubtful >= 0.005:
        return f"In use, {in_people(max(doubtful, 0.01))[0]} would also be referred for a doubtful input. {whose}."
    return f"{whose}. In use, patients with a doubtful input are referred too."
