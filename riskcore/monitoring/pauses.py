"""A model's state, which every page and command reads here, and the entries that change it.

One version of a family leads: the last approved one to be in use. Its outcomes pause and resume
the whole family. A status is stored with the ledger, so that reading it replays nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import partial
from typing import TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from riskcore.errors import InputError
from riskcore.formats.writing import now
from riskcore.gate.clinic import PAUSED_BELOW
from riskcore.gate.states import ENDS_A_PAUSE, Cause, Change, Kind, Pause, pause_in, transition
from riskcore.gate.watch import target_in_a_pause
from riskcore.monitoring.gate_state import status_name
from riskcore.monitoring.ledger import Ledger, open_ledger
from riskcore.monitoring.replay import Status, replay_ledger
from riskcore.monitoring.scope import Scope
from riskcore.monitoring.timestamps import timestamp
from riskcore.sources.normalisation import tidy
from riskcore.study.study import Study
from riskcore.study.updating.recalibration import Patients
from riskcore.study.updating.staleness import FROM_THE_LEDGER
from riskcore.workspace.ledger_copies import LedgerLost
from riskcore.workspace.project import Project
from riskcore.workspace.versions import Version

Found = TypeVar("Found")

_STORED = TypeAdapter(list[Status], config=ConfigDict(ser_json_inf_nan="constants"))
_MOST_GAIN = 3.0  # in a paused gate's answer probability, from anything that may not end the pause
_LONGEST_REASON = 500


def read_or_compute(
    project: Project, stored: Callable[[Ledger], Found | None], work_out: Callable[[Ledger], Found]
) -> Found:
    """Reads what is stored or, failing that, works it out and stores it if it can."""
    with open_ledger(project) as ledger:
        if (found := stored(ledger)) is not None:
            return found
    try:
        with open_ledger(project, write=True) as ledger:
            return work_out(ledger)
    except LedgerLost:
        raise
    except InputError:  # a read-only workspace can still be looked at
        with open_ledger(project) as ledger, ledger.scratch() as copy:
            return work_out(copy)


def status_of(project: Project, study: Study) -> Status:
    """A version's status, replayed only if none is stored."""
    scope = Scope.of(project, study)
    stored, work_out = partial(stored_status, scope=scope), partial(status_in, scope=scope)
    return read_or_compute(project, stored, work_out)


def stored_status(ledger: Ledger, scope: Scope) -> Status | None:
    if (text := ledger.recall(status_name(scope.version.number, scope.in_use))) is None:
        return None
    try:
        (status,) = _STORED.validate_json(text)
    except ValidationError:  # another release worked it out
        return None
    return status if status.is_current(ledger) else None


def status_in(ledger: Ledger, scope: Scope) -> Status:
    """Catches up with the days that have passed, and with a change of the version in use."""
    return stored_status(ledger, scope) or _follow(ledger, scope, "outcomes", None)


def status_after(ledger: Ledger, scope: Scope, cause: Cause, before: Status) -> Status:
    """Judges the model again after entries that can change its state."""
    ledger.forget("status")
    return _follow(ledger, scope, cause, before.answer_probability)


@contextmanager
def other_pauses_held(ledger: Ledger, scope: Scope, correcting: bool = True) -> Iterator[None]:
    """This question's other paused families are judged on its patients too. A correction must not resume them."""
    families = {v.family: v for v in scope.versions if v.question == scope.version.question}
    paused = []
    for family, version in families.items():
        if correcting and family != scope.version.family and pause_in(ledger.changes(family)):
            with suppress(InputError):  # a damaged version cannot be judged, and so stays paused
                other = scope.at(version)
                paused.append((other, status_in(ledger, other)))
    yield
    for other, before in paused:
        status_after(ledger, other, "correction", before)


def impose_pause(project: Project, study: Study, pause: Pause) -> None:
    """Pauses a version that has come from a model file. Only later outcomes, or an override, end that."""
    with open_ledger(project, write=True) as ledger:
        _impose(ledger, Scope.of(project, study), "model_file", pause)


def _impose(ledger: Ledger, scope: Scope, cause: Cause, pause: Pause) -> None:
    trust = min(pause.trust, PAUSED_BELOW / _MOST_GAIN)
    _enter(ledger, scope, "paused", cause, trust, pause.since, target=pause.target)
    _enter(ledger, scope, "held", cause, trust, target=pause.target)


def _left_behind(ledger: Ledger, scope: Scope, status: Status) -> Pause | None:
    """The pause of the version that was last at work, unless this one has met the patients behind it.

    Once a correction has taken those out of the count, only later ones will do.
    """
    kin = [each for each in scope.versions if each.question == scope.version.question]
    families = {each.key: each.family for each in kin}
    changes = {family: ledger.changes(family) for family in set(families.values())}
    uses = [(c.at, c.family) for each in changes.values() for c in each if _shows_use(c)]
    recorded = ledger.latest(families, 1)[["at", "model"]].to_numpy()
    uses += [(at, families[key]) for at, key in recorded]
    if not uses or status.state not in ("answering", "watch"):
        return None
    if (last := max(uses)[1]) == scope.version.family:
        return None
    if (pause := pause_in(changes[last])) is None:
        return None
    since = (c for c in changes[last] if c.at > pause.at)
    holds = (c.at for c in since if (c.kind, c.cause) == ("held", "correction"))
    if status.accounts.met_until > max(map(timestamp, holds), default=0):
        return None
    return Pause(ledger.clock(), changes[last][-1].trust, scope.study.gate.plan.target)


def _shows_use(change: Change) -> bool:
    """The other changes can befall a version that is not in use."""
    return change.kind == "adopted" or change.cause in ("override", "model_file", "unjudged")


def _follow(ledger: Ledger, scope: Scope, cause: Cause, before: float | None) -> Status:
    changes = ledger.changes(scope.version.family)
    lead = _lead(ledger, scope, changes)
    status = _settle(ledger, lead, cause, before) if lead else None
    trust = status.answer_probability if status else changes[-1].trust if changes else 1.0
    if not (status and lead and lead.version == scope.version):
        status = None if changes or lead else replay_ledger(ledger, scope)
        if scope.in_use and scope.study.gate.plan.approved and (not status or status.counted):
            _enter(ledger, scope, "adopted", "choices", trust)
            status = _settle(ledger, scope, "choices", trust)
        else:
            status = status or replay_ledger(ledger, scope)
            if pause_in(ledger.changes(scope.version.family)):
                status = replace(status, answer_probability=min(trust, status.answer_probability))
                if status.state != "not_approved":
                    status = replace(status, state="paused", why="paused")
    if pause := _left_behind(ledger, scope, status):
        if scope.in_use:
            _impose(ledger, scope, "unjudged", pause)
            ledger.audit.append(f"the model paused (version {scope.version.number})")
            status = replay_ledger(ledger, scope)
        else:
            status = replace(status, state="paused", why="paused_unjudged")
    name = status_name(scope.version.number, scope.in_use)
    ledger.remember(name, _STORED.dump_json([status]).decode())
    return status


def _lead(ledger: Ledger, scope: Scope, changes: list[Change]) -> Scope | None:
    """Until a family has had a change, the version of its last record leads. A damaged one cannot."""
    if changes:
        led = (changes[-1].version, scope.version.family)
        found = [each for each in scope.versions if (each.number, each.family) == led]
    else:
        keys = ledger.latest(scope.family_keys, 1)["model"].tolist()
        found = [each for each in (scope.version, *scope.versions[::-1]) if each.key in keys]
    with suppress(InputError):
        if found and (lead := scope.at(found[0])).study.gate.plan.approved:
            if not changes:
                _enter(ledger, lead, "adopted", "choices", 1.0)
            return lead
    return None


def _settle(ledger: Ledger, lead: Scope, cause: Cause, before: float | None) -> Status:
    """`before` is the answer probability before the cause, and None if only time has passed."""
    pause = pause_in(ledger.changes(lead.version.family))
    status = replay_ledger(ledger, lead)
    trust = status.answer_probability
    kind = transition(pause is not None, status.paused, cause)
    if pause and cause not in ENDS_A_PAUSE and before is not None:
        looser = status.target > target_in_a_pause(lead.study.gate.plan, pause.target)
        if kind == "held" or looser or trust > _MOST_GAIN * before:
            _enter(ledger, lead, "held", cause, min(before, trust), target=pause.target)
            return replay_ledger(ledger, lead)
    if kind:
        _enter(ledger, lead, kind, cause, trust, since=status.fell if before is None else None)
        ledger.audit.append(f"the model {kind} (version {lead.version.number})")
    return status


def _enter(
    ledger: Ledger,
    scope: Scope,
    kind: Kind,
    cause: Cause,
    trust: float,
    since: str | None = None,
    reason: str = "",
    target: float | None = None,
) -> None:
    at = ledger.clock()
    family, number = scope.version.family, scope.version.number
    target = scope.study.gate.plan.target if target is None else target
    user = scope.project.catalogue.user if cause == "override" else None
    change = Change(at, since or at, family, number, kind, cause, trust, target, user, reason)
    ledger.append_change(change)


def check_override(status: Status, reason: str) -> None:
    """Refuses an override with no pause, or with no reason."""
    if not status.paused:
        raise InputError("The model is not paused, so there is no pause to override.")
    if not 0 < len(tidy(reason)) <= _LONGEST_REASON:
        raise InputError(
            f"Say why the model may answer again, in up to {_LONGEST_REASON} characters. Name no patient."
        )


def override(project: Project, study: Study, reason: str) -> None:
    """Ends a pause on a person's word. The gate starts afresh, and later outcomes can pause it again."""
    scope = Scope.of(project, study)
    with open_ledger(project, write=True) as ledger:
        before = status_in(ledger, scope)
        check_override(before, reason)
        if not scope.in_use:
            raise InputError("Another version has been put in use. Look at its state first.")
        trust = before.answer_probability
        _enter(ledger, scope, "resumed", "override", trust, reason=tidy(reason))
        # The audit trail outlives the project, so the reason stays in the ledger alone.
        ledger.audit.append(f"overrode the pause of version {scope.version.number}")
        status_after(ledger, scope, "override", before)


def state_if_adopted(
    project: Project, version: Version, study: Study, recalibrated_on: Patients | None = None
) -> tuple[bool, bool]:
    """For a study made from `version`: whether it would inherit a pause, and whether it would begin one."""
    lineage, versions = project.lineage(study), project.versions()
    kin = [each for each in versions if each.family == lineage.family]
    source = study.recalibrated_on.values.get("source") if study.recalibrated_on else None
    if stored := next((each for each in kin if each.key == study.key), None):
        kin = [stored]
    from_the_ledger = not kin and (source or study.provenance.file_name) == FROM_THE_LEDGER
    scope = Scope(project, kin[-1], study, versions, None) if kin else None
    if scope is None:
        coming = replace(version, number=0, created=now(), recalibrated_on=None, **asdict(lineage))
        unstored = recalibrated_on.cohort(study) if recalibrated_on else None
        scope = Scope(project, coming, study, versions, None, unstored)
    status_of(project, project.study(version))
    with open_ledger(project) as ledger:
        held = pause_in(ledger.changes(lineage.family)) is not None
        status = replay_ledger(ledger, scope)
        if from_the_ledger:  # it has learnt from the latest patients, and is judged on none
            accounts = replace(status.accounts, met_until=status.holds[0])
            status = replace(status, state="answering", accounts=accounts)
        return held, not held and (status.paused or bool(_left_behind(ledger, scope, status)))
