"""Withdrawing patients or outcomes that were entered wrongly. The ledger keeps both the entry and its withdrawal."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from riskcore.monitoring.imports import Imported, Unrecorded, refuse
from riskcore.monitoring.ledger import NO_OUTCOME, WITHDRAWN, Ledger
from riskcore.monitoring.pauses import other_pauses_held, status_after, status_in
from riskcore.monitoring.scope import Scope
from riskcore.sources.normalisation import tidy
from riskcore.text import counted


@dataclass(frozen=True)
class Withdrawal:
    """Patients who were entered wrongly, or whose outcomes alone were."""

    what: Literal["patient", "outcome"]
    patients: Collection[str]


def withdraw(ledger: Ledger, scope: Scope, withdrawal: Withdrawal) -> Imported:
    """Voids the entries, at every moment. That takes errors out of the count, so it can never end a pause."""
    what = withdrawal.what
    wanted = pd.Index(list(dict.fromkeys(map(tidy, withdrawal.patients))), name="patient")
    tables = ["outcomes"] if what == "outcome" else ["records", "outcomes"]
    found = {
        table: ledger.entries(table, moment=None, patient=wanted, model=scope.question_keys)
        for table in tables
    }
    unknown = wanted.difference(pd.Index(found[tables[0]]["patient"]), sort=False)
    remedy = "Write the identifier as it does."
    refuse(unknown, f"The ledger has no such {what}", remedy, error=Unrecorded)
    before = status_in(ledger, scope)
    blank = {"inputs": "{}", "assumed": "{}", "notes": "[]", "risk": None, "time": None}
    marks: dict[str, Any] = {"decision": WITHDRAWN, "reason": "", "event": NO_OUTCOME}
    with other_pauses_held(ledger, scope):
        for table, entries in found.items():
            latest = entries.drop_duplicates(["patient", "moment", "model"], keep="last")
            ledger.append(table, latest.assign(at=ledger.clock(), **blank, **marks))
        ledger.forget("tally")
        ledger.audit.append(f"withdrew {counted(len(wanted), what)}")
    after = status_after(ledger, scope, "correction", before)
    return Imported(len(wanted), 0, 0, pd.DataFrame(index=wanted), [], (before.state, after.state))
