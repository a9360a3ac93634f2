"""Entering patients and outcomes in the ledger, and withdrawing them."""

from dataclasses import dataclass

from riskcore.monitoring.imports import Batch, Imported
from riskcore.monitoring.ledger import Ledger, open_ledger
from riskcore.monitoring.outcome_import import enter_outcomes
from riskcore.monitoring.patient_import import enter_patients
from riskcore.monitoring.scope import Scope
from riskcore.monitoring.summary import Monitoring, monitoring_in
from riskcore.monitoring.withdrawals import Withdrawal, withdraw
from riskcore.study.study import Study
from riskcore.workspace.project import Project


@dataclass(frozen=True)
class Recorded:
    """What each step did and, if it was asked for, how the model stands after them all."""

    results: list[Imported]
    monitoring: Monitoring | None


def record(
    project: Project,
    study: Study,
    *steps: Batch | Withdrawal,
    preview: bool = False,
    summarise: bool = False,
) -> Recorded:
    """Takes the steps in order, and keeps all of them or none. A `preview` keeps none."""
    scope = Scope.of(project, study)
    with open_ledger(project, write=True, keep=not preview) as ledger:
        results = [_enter(ledger, scope, step) for step in steps]
        return Recorded(results, monitoring_in(ledger, scope) if summarise else None)


def _enter(ledger: Ledger, scope: Scope, step: Batch | Withdrawal) -> Imported:
    if isinstance(step, Withdrawal):
        return withdraw(ledger, scope, step)
    return (enter_patients if step.kind == "patients" else enter_outcomes)(ledger, scope, step)
