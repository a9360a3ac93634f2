"""`riskcore monitor`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options
from riskcore.cli.options import TypedMapping
from riskcore.cli.terminal import remark
from riskcore.errors import InputError
from riskcore.sources.options import ReadOptions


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
        list[str] | None,
        Option(metavar="ID", help="Withdraw a patient who was entered wrongly. Repeatable."),
    ] = None,
    withdraw_outcome: Annotated[
        list[str] | None,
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
    typed: TypedMapping,
    reading: ReadOptions,
) -> None:
    """Record patients and outcomes, and show whether the model is still answering."""
    from riskcore.cli import outputs, questions
    from riskcore.cli.new_files import Reader
    from riskcore.cli.printing import print_monitored
    from riskcore.cli.projects import in_use
    from riskcore.exports.result_tables import for_excel, to_csv
    from riskcore.exports.xlsx_table import to_workbook
    from riskcore.inputs.table import matched_columns
    from riskcore.monitoring import summary, withdrawals
    from riskcore.monitoring.imports import Imported, identifiers
    from riskcore.monitoring.ledger import open_ledger
    from riskcore.monitoring.outcome_import import enter_outcomes
    from riskcore.monitoring.patient_import import enter_patients
    from riskcore.monitoring.patient_list import list_patients
    from riskcore.report.content import ledger as sections

    enters = any((patients, outcomes, withdraw, withdraw_outcome, withdraw_file))
    if out and enters:
        raise InputError("--out lists the ledger as it stands. Record the files first, without it.")
    if out:
        outputs.check_output(out, workspace=workspace)
    workbook = bool(out and outputs.is_workbook(out))
    scope = in_use(project, workspace)
    reader = Reader(scope.study.scorer, reading, typed, scope.project, time_unit, table)
    seen = reader.whole(patients) if patients else None
    ended = reader.whole(outcomes, joined=bool(table) and not patients) if outcomes else None
    reader.check_named(*filter(None, (seen, ended)))

    wrong = list(withdraw or ())
    if withdraw_file:
        cells = reader.whole(withdraw_file, joined=False)
        named = matched_columns(scope.study.schema, cells, reader.mapping)
        wrong += identifiers(scope.study, named, patient).dropna().tolist()
    said, notices, answers = [], [], answer or ()
    if enters:  # all of it, or nothing
        with (
            questions.listing_questions(as_json),
            open_ledger(scope.project, write=True, keep=not preview) as ledger,
        ):
            for what, whose in (("outcome", withdraw_outcome), ("patient", wrong)):
                if whose:
                    done = withdrawals.withdraw(ledger, scope, whose, what == "outcome")
                    said.append(sections.withdrawn(done, what))
            given = (reader.mapping, patient, correct)
            imports = {
                "Patients": seen
                and enter_patients(ledger, scope, seen, *given, date, None, answers),
                "Outcomes": ended and enter_outcomes(ledger, scope, ended, *given, answers),
            }
            result = summary.monitoring_in(ledger, scope)
        for what, each in imports.items():
            if isinstance(each, Imported):
                said.append(
                    f"{what}: {sections.counts(each, preview)} {sections.consequence(each, preview)}"
                )
                notices += each.notices
    else:
        result = summary.monitor(scope.project, scope.study)
    for line in said:
        remark(line.strip())
    if preview:
        remark("Nothing was recorded. What follows is how the model would stand.")
    else:
        reader.remember()
    if out:
        listed = list_patients(scope.project, scope.study).patients
        frame = sections.patients_frame(scope.study, listed, workbook)
        with outputs.writing(out) as file:
            file.write(to_workbook(frame) if workbook else for_excel(to_csv(frame)))
        remark(f"Saved {out}. Outcomes due: {listed['due'].sum():,}.")
    print_monitored(scope.study, scope.version.number, result, notices, as_json)
