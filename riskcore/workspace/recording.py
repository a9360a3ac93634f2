"""Entering patients and outcomes in the ledger. An import applies wholly, or not at all."""

from collections.abc import Collection, Iterable

from riskcore.inputs.schema import NO_MAPPING, FileMapping
from riskcore.reading.cells import Cells
from riskcore.study.study import Study
from riskcore.workspace.entering_outcomes import enter_outcomes
from riskcore.workspace.entering_patients import enter_patients
from riskcore.workspace.importing import Imported
from riskcore.workspace.ledger import open_ledger
from riskcore.workspace.project import Project
from riskcore.workspace.scope import Scope
from riskcore.workspace.withdrawing import withdraw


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
