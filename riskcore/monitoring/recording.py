"""Entering patients and outcomes in the ledger. An import applies wholly, or not at all."""

from collections.abc import Collection, Iterable

from riskcore.inputs.schema import NO_MAPPING, FileMapping
from riskcore.monitoring.imports import Imported
from riskcore.monitoring.ledger import open_ledger
from riskcore.monitoring.outcome_import import enter_outcomes
from riskcore.monitoring.patient_import import enter_patients
from riskcore.monitoring.scope import Scope
from riskcore.monitoring.withdrawals import withdraw
from riskcore.sources.cells import Cells
from riskcore.study.study import Study
from riskcore.workspace.project import Project


def record_patients(
    project: Project,
    study: Study,
    cells: Cells,
    mapping: FileMapping = NO_MAPPING,
    identifier: str | None = None,
    correct: bool = False,
    date: str | None = None,
    assumed: tuple[str, ...] | None = None,
    preview: bool = False,
    answers: Collection[str] = (),
) -> Imported:
    scope = Scope.of(project, study)
    with open_ledger(project, write=True, keep=not preview) as ledger:
        return enter_patients(
            ledger, scope, cells, mapping, identifier, correct, date, assumed, answers
        )


def record_outcomes(
    project: Project,
    study: Study,
    cells: Cells,
    mapping: FileMapping = NO_MAPPING,
    identifier: str | None = None,
    correct: bool = False,
    preview: bool = False,
    answers: Collection[str] = (),
) -> Imported:
    scope = Scope.of(project, study)
    with open_ledger(project, write=True, keep=not preview) as ledger:
        return enter_outcomes(ledger, scope, cells, mapping, identifier, correct, answers)


def record_withdrawal(
    project: Project, study: Study, patients: Iterable[str], outcome_only: bool = False
) -> Imported:
    scope = Scope.of(project, study)
    with open_ledger(project, write=True) as ledger:
        return withdraw(ledger, scope, patients, outcome_only)
