"""Entering one patient, or one outcome, by form. A refusal speaks of the form, not of a file."""

from collections.abc import Collection, Mapping
from datetime import date

import pandas as pd

from riskcore.errors import InputError
from riskcore.inputs.schema import SAME_UNIT, FileMapping
from riskcore.monitoring.imports import Batch, Conflicting, Imported, Unrecorded
from riskcore.monitoring.ledger import open_ledger
from riskcore.monitoring.patient_import import POSSIBLE_YEARS
from riskcore.monitoring.scope import Scope
from riskcore.services.record import record
from riskcore.sources.cells import Cells
from riskcore.sources.files import cells_of
from riskcore.sources.normalisation import tidy
from riskcore.study.form_inputs import Value, worked_out
from riskcore.study.study import Study
from riskcore.workspace.project import Project

CORRECTION = "This corrects an earlier entry"
_PATIENT = "Identifier on the form"
_SEEN = "Date on the form"
_AS_TYPED = FileMapping(time_unit=SAME_UNIT)


def _one_row(patient: str, values: Mapping[str, object]) -> Cells:
    if not tidy(patient):
        raise InputError("Give the patient's identifier.")
    return cells_of(pd.DataFrame([{_PATIENT: patient, **values}]), converted=True)


def _day(text: str) -> str:
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        raise InputError("Write the date with the year first, as in 2024-01-31.") from None
    if not POSSIBLE_YEARS[0] <= day.year <= POSSIBLE_YEARS[1]:
        raise InputError(
            f"Nothing was recorded: no patient was seen in the year {day.year}. Check the date."
        )
    return day.isoformat()


def _conflict(patient: str, what: str) -> InputError:
    return InputError(
        f"Nothing was recorded: the ledger has {what} for “{tidy(patient)}”. Check the identifier. "
        f"If it is right, tick “{CORRECTION}”."
    )


def recorded_form(project: Project, study: Study, patient: str) -> dict[str, Value] | None:
    """What the ledger has of a patient, without the inputs that were assumed. None if it has nothing."""
    scope = Scope.of(project, study)
    with open_ledger(project) as ledger:
        record = ledger.entries("records", patient=[tidy(patient)], model=scope.question_keys)[-1:]
    if record.empty:
        return None
    (measured,), (scored,) = scope.inputs(record), scope.inputs(record, as_scored=True)
    known = (name for name in study.scorer.predictors if name in measured)
    return {name: measured[name] for name in known if measured[name] == scored[name]}


def record_one_patient(
    project: Project,
    study: Study,
    patient: str,
    entered: Mapping[str, Value],
    correct: bool,
    seen: str = "",
    answers: Collection[str] = (),
) -> Imported:
    """Enters one patient. Typical values stand in for inputs that were not entered, and are kept apart."""
    typical = {**study.description.profile.reference(), **worked_out(study, entered, partly=True)}
    dated = {_SEEN: _day(seen)} if seen.strip() else {}
    cells = _one_row(patient, {**typical, **entered, **dated})
    assumed = tuple(name for name in typical if name not in entered)
    dated_by = _SEEN if dated else None
    batch = Batch("patients", cells, _AS_TYPED, _PATIENT, correct, dated_by, assumed, answers)
    try:
        return record(project, study, batch).results[0]
    except Conflicting:
        raise _conflict(patient, "other values or another date") from None


def record_one_outcome(
    project: Project,
    study: Study,
    patient: str,
    value: str | None,
    time: float | None,
    correct: bool,
    answers: Collection[str] = (),
) -> Imported:
    """Enters what became of one recorded patient."""
    question = study.question
    if value is None:
        raise InputError("Choose the outcome.")
    if question.time and not (time is not None and time >= 0):
        raise InputError("Give a follow-up time of zero or more.")
    timed = {question.time: time} if question.time else {}
    cells = _one_row(patient, {question.outcome: value, **timed})
    batch = Batch("outcomes", cells, _AS_TYPED, _PATIENT, correct, answers=answers)
    try:
        return record(project, study, batch).results[0]
    except Conflicting:
        raise _conflict(patient, "another outcome") from None
    except Unrecorded:
        raise InputError(
            f"Nothing was recorded: the ledger has no patient “{tidy(patient)}” for this outcome. "
            "Check the identifier, or record the patient first."
        ) from None
