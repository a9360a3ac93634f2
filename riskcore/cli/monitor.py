"""`riskcore monitor`"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from riskcore.cli import options
from riskcore.cli.terminal import remark
from riskcore.errors import InputError
from riskcore.sources.options import ReadOptions

if TYPE_CHECKING:
    from riskcore.monitoring.scope import Scope


def monitor(
    project: options.ProjectArgument,
    patients: Annotated[Path | None, Option(help="A file of patients to record.")] = None,
    outcomes: Annotated[Path | None, Option(help="A file of their outcomes.")] = None,
    patient: Annotated[str | None, Option(help="The column that identifies patients.")] = None,
    date: Annotated[
        str | None, Option(help="The column of the dates on which patients were seen.")
    ] = None,
    correct: Annotated[
        bool, Option("--correct", help="Enter rows that conflict with the ledger as corrections.")
    ] = False,
    withdraw: Annotated[
        options.Repeated,
        Option(metavar="ID", help="Withdraw a patient who was entered wrongly. Repeatable."),
    ] = None,
    withdraw_outcome: Annotated[
        options.Repeated,
        Option(metavar="ID", help="Withdraw a patient's outcome alone. Repeatable."),
    ] = None,
    withdraw_file: Annotated[
        Path | None, Option(metavar="FILE", help="Withdraw every patient of this file.")
    ] = None,
    answer: options.Answers = None,
    preview: Annotated[
        bool, Option("--preview", help="Show what the files would do, and record nothing.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(help="An .xlsx or .csv file to list the patients in, with whose outcome is due."),
    ] = None,
    workspace: options.Folder = None,
    as_json: options.AsJson = False,
    table: options.FurtherTables = None,
    time_unit: options.TimeUnit = "",
    *,
    typed: options.TypedMapping,
    reading: ReadOptions,
) -> None:
    """Record patients and outcomes, and show whether the model is still answering."""
    from riskcore.cli import outputs, questions
    from riskcore.cli.new_files import NewFileReader
    from riskcore.cli.printing import print_monitored
    from riskcore.cli.projects import in_use
    from riskcore.inputs.table import matched_columns
    from riskcore.monitoring import summary
    from riskcore.monitoring.imports import Batch, identifiers
    from riskcore.monitoring.withdrawals import Withdrawal
    from riskcore.report.content.ledger import consequence, counts, withdrawn
    from riskcore.services.record import Recorded, record

    enters = any((patients, outcomes, withdraw, withdraw_outcome, withdraw_file))
    if out and enters:
        raise InputError("--out lists the ledger as it stands. Record the files first, without it.")
    if out:
        outputs.check_output(out, workspace=workspace)
    workbook = bool(out and outputs.is_workbook(out))
    scope = in_use(project, workspace)
    reader = NewFileReader(scope.study.scorer, reading, typed, scope.project, time_unit, table)
    seen = reader.whole(patients) if patients else None
    ended = reader.whole(outcomes, joined=bool(table) and not patients) if outcomes else None
    reader.check_named(*filter(None, (seen, ended)))
    wrong = list(withdraw or ())
    if withdraw_file:
        cells = reader.whole(withdraw_file, joined=False)
        named = matched_columns(scope.study.schema, cells, reader.mapping)
        wrong += identifiers(scope.study, named, patient).dropna().tolist()
    batch = partial(
        Batch, mapping=reader.mapping, identifier=patient, correct=correct, answers=answer or ()
    )
    given = (
        Withdrawal("outcome", withdraw_outcome) if withdraw_outcome else None,
        Withdrawal("patient", wrong) if wrong else None,
        batch("patients", seen, date=date) if seen else None,
        batch("outcomes", ended) if ended else None,
    )
    steps = [each for each in given if each]
    done = Recorded([], None)
    if enters:
        with questions.listing_questions(as_json):
            done = record(scope.project, scope.study, *steps, preview=preview, summarise=True)
    result = done.monitoring or summary.monitor(scope.project, scope.study)
    for step, each in zip(steps, done.results, strict=True):
        if isinstance(step, Withdrawal):
            remark(withdrawn(each, step.what).strip())
        else:
            said = f"{counts(each, preview)} {consequence(each, preview)}"
            remark(f"{step.kind.title()}: {said}".strip())
    if preview:
        remark("Nothing was recorded. What follows is how the model would stand.")
    else:
        reader.remember()
    if out:
        _list_patients(scope, out, workbook)
    notices = [notice for each in done.results for notice in each.notices]
    print_monitored(scope.study, scope.version.number, result, notices, as_json)


def _list_patients(scope: "Scope", out: Path, workbook: bool) -> None:
    from riskcore.cli import outputs
    from riskcore.exports.result_tables import for_excel, to_csv
    from riskcore.exports.xlsx_table import to_workbook
    from riskcore.monitoring.patient_list import list_patients
    from riskcore.report.content.ledger import patients_frame

    listed = list_patients(scope.project, scope.study).patients
    frame = patients_frame(scope.study, listed, workbook)
    with outputs.writing(out) as file:
        file.write(to_workbook(frame, out.parent) if workbook else for_excel(to_csv(frame)))
    remark(f"Saved {out}. Outcomes due: {listed['due'].sum():,}.")
