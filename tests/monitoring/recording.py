"""One step of `record` at a time."""

from riskcore.monitoring.imports import Batch
from riskcore.monitoring.withdrawals import Withdrawal
from riskcore.services.record import record


def record_patients(project, study, *batch, preview=False, **options):
    return record(project, study, Batch("patients", *batch, **options), preview=preview).results[0]


def record_outcomes(project, study, *batch, preview=False, **options):
    return record(project, study, Batch("outcomes", *batch, **options), preview=preview).results[0]


def record_withdrawal(project, study, patients, outcome_only=False):
    withdrawal = Withdrawal("outcome" if outcome_only else "patient", patients)
    return record(project, study, withdrawal).results[0]
