"""A model's state, which every page and command reads here, and the entries that change it.

One version of a family leads: the last approved one to be in use. Its outcomes pause and resume
the whole family. A status is stored with the ledger, so that reading it replays nothing.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from riskcore.errors import InputError
from riskcore.gate.states import ENDS_A_PAUSE, Cause, Change, Kind, pause_in, transition
from riskcore.gate.watch import target_in_a_pause
from riskcore.reading.words import tidy
from riskcore.study.study import Study
from riskcore.workspace.counting import moment
from riskcore.workspace.judging import Status, judge
from riskcore.workspace.ledger import Ledger, open_ledger
from riskcore.workspace.project import Project
from riskcore.workspace.safekeeping import LedgerLost
from riskcore.workspace.scope import Scope
from riskcore.workspace.versions import Version

Found = TypeVar("Found")

_STORED = TypeAdapter(list[Status], config=ConfigDict(ser_json_inf_nan="constants"))
_MOST_GAIN = 3.0  # in a paused gate's answer probability, from anything that may not end the pause
_LONGEST_REASON = 500


def looking(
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
    scope = Scope.of(project, study)
    return looking(
        project,
        lambda ledger: stored_status(ledger, scope),
        lambda ledger: status_in(ledger, scope),
    )


def is_paused(project: Project, study: Study) -> bool:
    return status_of(project, study).paused


def _name(scope: Scope) -> str:
    return f"status:{scope.version.number}:{scope.in_use}"


def stored_status(ledger: Ledger, scope: Scope) -> Status | None:
    if (text := ledger.recall(_name(scope))) is None:
        return None
    try:
        (status,) = _STORED.validate_json(text)
    except ValidationError:  # another release worked it out
        return None
    return status if status.holds[0] <= moment(ledger.clock()) < status.holds[1] else None


def status_in(ledger: Ledger, scope: Scope) -> Status:
    """Catches up with the days that have passed, and with a change of the version in use."""
    return stored_status(ledger, scope) or _follow(ledger, scope, "outcomes", None)


def status_after(ledger: Ledger, scope: Scope, cause: Cause, before: Status) -> Status:
    """Judges the model again after entries that can change its state."""
    ledger.forget("status")
    return _follow(ledger, scope, cause, before.answer_probability)


def _follow(ledger: Ledger, scope: Scope, cause: Cause, before: float | None) -> Status:
    changes = ledger.changes(scope.version.family)
    lead = _lead(ledger, scope, changes)
    status = _settle(ledger, lead, cause, before) if lead else None
    trust = status.answer_probability if status else changes[-1].trust if changes else 1.0
    if not (status and lead and lead.version == scope.version):
        if scope.in_use and scope.study.gate.plan.approved and (changes or lead):
            _enter(ledger, scope, "adopted", "choices", trust)
            status = _settle(ledger, scope, "choices", trust)
        else:
            status = judge(ledger, scope)
            if pause_in(ledger.changes(scope.version.family)):
                status = replace(status, answer_probability=min(trust, status.answer_probability))
                if status.state != "not_approved":
                    status = replace(status, state="paused", why="paused")
    ledger.remember(_name(scope), _STORED.dump_json([status]).decode())
    return status


def _lead(ledger: Ledger, scope: Scope, changes: list[Change]) -> Scope | None:
    """Until a family has had a change, the version of its last record leads. A damaged one cannot."""
    if changes:
        found = [each for each in scope.versions if each.number == changes[-1].version]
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
    status = judge(ledger, lead)
    trust = status.answer_probability
    kind = transition(pause is not None, status.paused, cause)
    if pause and cause not in ENDS_A_PAUSE and before is not None:
        looser = status.target > target_in_a_pause(lead.study.gate.plan, pause.target)
        if kind == "held" or looser or trust > _MOST_GAIN * before:
            _enter(ledger, lead, "held", cause, min(before, trust), target=pause.target)
            return judge(ledger, lead)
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
    version = scope.version
    target = scope.study.gate.plan.target if target is None else target
    user = scope.project.catalogue.user if cause == "override" else None
    ledger.append_change(
        Change(
            at,
            since or at,
            version.family,
            version.number,
            kind,
            cause,
            trust,
            target,
            user,
            reason,
        )
    )


def check_override(status: Status, reason: str) -> None:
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


def state_if_adopted(project: Project, version: Version, study: Study) -> tuple[bool, bool]:
    """For a study made from `version`: whether it would inherit a pause, and whether it would begin one."""
    family = project.lineage(study).family
    kin = [each for each in project.versions() if each.family == family]
    if not kin:
        return False, False
    scope = Scope(project, kin[-1], study, project.versions(), None)
    status_of(project, project.study(version))
    with open_ledger(project) as ledger:
        held = pause_in(ledger.changes(family)) is not None
        return held, not held and judge(ledger, scope).paused
