"""What Monitor says of a version. It costs the same however long the ledger is."""

import json
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.gate.states import Change, pause_in
from riskcore.monitoring.entry_numbers import is_outdated, records_of
from riskcore.monitoring.ledger import BRIEF, Ledger, latest_entries, open_ledger
from riskcore.monitoring.pauses import read_or_compute, status_in, stored_status
from riskcore.monitoring.replay import Status
from riskcore.monitoring.scope import Scope
from riskcore.scoring.scorer import OUTDATED
from riskcore.study.study import Study
from riskcore.validation.profile import Shift
from riskcore.workspace.project import Project

SHIFT_WINDOW = 200  # patients
_FEWEST_FOR_A_SHIFT = 50
_DECISIONS = ("flag", "no_flag", "refer")


@dataclass(frozen=True)
class Monitoring:
    """The status of one version, and the patients recorded under its family."""

    status: Status
    changes: list[Change]
    decisions: dict[str, int]
    doubtful: int  # who were referred for their inputs, and so never count
    random_checks: int
    shifts: tuple[Shift, ...]  # in the latest patients

    @property
    def recorded(self) -> int:
        """The number of patients."""
        return sum(self.decisions.values())

    @property
    def without_outcome(self) -> int:
        """How many could count, and have no outcome yet."""
        return max(self.recorded - self.doubtful - self.status.accounts.with_outcome, 0)

    @property
    def pause(self) -> Change | None:
        """The change that began the present pause, if any."""
        return pause_in(self.changes)


def tally_of(records: pd.DataFrame) -> Counter[str]:
    """Takes records with their `notes`."""
    reasons = records["reason"].mask(is_outdated(records["notes"]), OUTDATED)
    return Counter(records["decision"].tolist()) + Counter(reasons.tolist())


def _stored_tally(ledger: Ledger, scope: Scope) -> Counter[str] | None:
    text = ledger.recall(f"tally:{scope.version.family}")
    return None if text is None else Counter(json.loads(text))


def tally_in(ledger: Ledger, scope: Scope) -> Counter[str]:
    """Counts the family's patients by decision and by reason."""
    if (tally := _stored_tally(ledger, scope)) is None:
        records = ledger.entries("records", [*BRIEF, "notes"], model=scope.family_keys)
        tally = tally_of(latest_entries(records))
        keep_tally(ledger, scope, tally)
    return tally


def keep_tally(ledger: Ledger, scope: Scope, tally: Counter[str]) -> None:
    ledger.remember(f"tally:{scope.version.family}", json.dumps(tally))


def monitor(project: Project, study: Study) -> Monitoring:
    """Summarises a version's ledger."""
    scope = Scope.of(project, study)

    def stored(ledger: Ledger) -> Monitoring | None:
        known = stored_status(ledger, scope) and _stored_tally(ledger, scope) is not None
        return monitoring_in(ledger, scope) if known else None

    return read_or_compute(project, stored, lambda ledger: monitoring_in(ledger, scope))


def monitoring_in(ledger: Ledger, scope: Scope) -> Monitoring:
    """Does the same inside a transaction."""
    status = status_in(ledger, scope)
    tally = tally_in(ledger, scope)
    changes = ledger.changes(scope.version.family)
    decisions = {name: tally[name] for name in _DECISIONS}
    shifts = _shifts(scope, latest_entries(ledger.latest(scope.family_keys, SHIFT_WINDOW)))
    doubtful, random_checks = tally["check_input"], tally["random_check"]
    return Monitoring(status, changes, decisions, doubtful, random_checks, shifts)


def _shifts(scope: Scope, records: pd.DataFrame) -> tuple[Shift, ...]:
    if len(records) < _FEWEST_FOR_A_SHIFT:
        return ()
    inputs = pd.DataFrame(scope.inputs(records), columns=scope.study.scorer.predictors)
    return scope.study.shifts(inputs)


def shift_over_time(project: Project, study: Study) -> dict[int, float]:
    """After so many patients, the largest shift in the latest of them."""
    scope = Scope.of(project, study)
    found = {}
    with open_ledger(project) as ledger:
        records = records_of(ledger, scope.family_keys)
        numbers = records.drop_duplicates("patient", keep="last")["rowid"]
        ends = np.linspace(0, len(numbers), min(len(numbers) // SHIFT_WINDOW, 20) + 2).astype(int)
        for end in np.unique(ends).tolist():
            window = numbers.iloc[max(end - SHIFT_WINDOW, 0) : end].tolist()
            if shifts := _shifts(scope, ledger.entries("records", rowid=window)):
                found[end] = shifts[0].index
    return found
