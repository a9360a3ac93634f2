"""The commands for a model in use: its ledger, its updates, and backups."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from riskcore.cli import options as shared
from riskcore.cli.options import TypedMapping
from riskcore.errors import InputError
from riskcore.sources.options import ReadOptions

Named = Annotated[str, Argument(metavar="PROJECT", help="A project's name.")]

_SLOPE = {"none": None, "intercept": False, "slope": True}


def monitor(
    project: Named,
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
    answer: shared.Answers = None,
    preview: Annotated[
        bool, Option("--preview", help="Show what the files would do, and record nothing.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(help="An .xlsx or .csv file to list the patients in, with whose outcome is due."),
    ] = None,
    workspace: shared.Folder = None,
    as_json: shared.AsJson = False,
    table: shared.FurtherTables = None,
    time_unit: shared.TimeUnit = "",
    *,
    typed: TypedMapping,
    reading: ReadOptions,
) -> None:
    """Record patients and outcomes, and show whether the model is still answering."""
    from riskcore.cli import asking, outputs
    from riskcore.cli.new_files import Reader, in_use
    from riskcore.cli.printing import print_monitored
    from riskcore.cli.table_files import is_workbook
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
    workbook = bool(out and is_workbook(out))
    scope = in_use(project, workspace)
    reader = Reader(scope.study, reading, typed, scope.project, time_unit, table)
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
            asking.listing_questions(as_json),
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
        shared.remark(line.strip())
    if preview:
        shared.remark("Nothing was recorded. What follows is how the model would stand.")
    else:
        reader.remember()
    if out:
        listed = list_patients(scope.project, scope.study).patients
        frame = sections.patients_frame(scope.study, listed, workbook)
        with outputs.writing(out) as file:
            file.write(to_workbook(frame) if workbook else for_excel(to_csv(frame)))
        shared.remark(f"Saved {out}. Outcomes due: {listed['due'].sum():,}.")
    print_monitored(scope.study, scope.version.number, result, notices, as_json)


def update(
    project: Named,
    recalibrate: Annotated[
        str | None,
        Option(help="intercept, or slope for both. none approves a published model as it stands."),
    ] = None,
    retrain: Annotated[
        bool, Option("--retrain", help="Train anew on the ledger's patients.")
    ] = False,
    override: Annotated[
        str | None, Option(metavar="REASON", help="End a pause on your word. It is audited.")
    ] = None,
    latest: Annotated[
        int | None,
        Option(
            min=20,
            help="Use so many of the latest outcomes. Default: 1,000, or those since a pause's drift.",
        ),
    ] = None,
    threshold: shared.NewThreshold = None,
    answer: shared.Answers = None,
    yes: Annotated[
        bool, Option("--yes", help="Carry it out. Without this, it is only shown.")
    ] = False,
    out: Annotated[
        Path | None, Option(help="A model file for the version that is then in use.")
    ] = None,
    workspace: shared.Folder = None,
    as_json: shared.AsJson = False,
) -> None:
    """Recalibrate or retrain a project's model on its ledger, or override its pause."""
    from riskcore.cli import outputs, printing
    from riskcore.cli.new_files import in_use
    from riskcore.cli.updating import (
        override_pause,
        recalibrate_on_the_ledger,
        retrain_on_the_ledger,
    )
    from riskcore.formats.modelfile import study_to_bytes
    from riskcore.monitoring.model_file_pauses import as_it_stands
    from riskcore.monitoring.pauses import status_of
    from riskcore.monitoring.recent_cohort import latest_by_default

    asked = [recalibrate is not None, retrain, override is not None]
    if sum(asked) > 1 or not (any(asked) or out) or recalibrate not in (None, *_SLOPE):
        raise InputError(
            "Give one of --recalibrate intercept, --recalibrate slope, --retrain and --override REASON."
        )
    if threshold is not None and not (recalibrate or retrain):
        raise InputError("--threshold needs --recalibrate or --retrain.")
    if out:
        outputs.check_output(out, workspace=workspace, is_model=True)
    scope = in_use(project, workspace)
    before = status_of(scope.project, scope.study)
    latest = latest or latest_by_default(before)
    if (recalibrate or retrain) and (waiting := before.accounts.held_back):
        shared.remark(
            f"Note: {waiting:,} of the outcomes are not used, because too many around them are still due."
        )
    content: dict[str, object] = {}
    if override is not None:
        content = override_pause(scope, override, yes)
    elif retrain:
        content = retrain_on_the_ledger(scope, latest, threshold, answer or [], yes, as_json)
    elif recalibrate:
        content = recalibrate_on_the_ledger(
            scope, latest, threshold, _SLOPE[recalibrate], yes, as_json
        )
    scope = in_use(project, workspace)
    state = status_of(scope.project, scope.study).state
    if any(asked) and not content["adopted"]:
        shared.remark("Nothing was changed. To carry this out, add --yes.")
    elif out:
        with outputs.writing(out) as file:
            file.write(study_to_bytes(as_it_stands(scope.study, [scope.project])[0]))
        shared.remark(f"Saved {out}")
    if as_json:
        printing.print_json(content | {"version": scope.version.number, "status": state})
    else:
        print(f"Version {scope.version.number} is in use. Its state: {state.replace('_', ' ')}.")


def backup(
    out: Annotated[Path, Option(help="A new folder. It will hold the patients.")],
    workspace: shared.Folder = None,
) -> None:
    """Copy the whole workspace, also while the app is running. The copy opens as a workspace."""
    from riskcore.cli.outputs import check_outside_workspaces
    from riskcore.cli.workspaces import workspace_in
    from riskcore.formats.writing import explained
    from riskcore.monitoring.model_file_pauses import is_workspace
    from riskcore.services.backups import back_up
    from riskcore.text import counted
    from riskcore.workspace.catalogue_recovery import LOST, lost_projects
    from riskcore.workspace.workspace import Workspace, default_folder

    if not is_workspace(workspace):
        raise InputError(
            f"There is no workspace in “{workspace or default_folder()}”. Give its folder (--workspace)."
        )
    lost = [LOST] if lost_projects(Workspace(workspace)) else []
    source = workspace_in(workspace)
    with explained(out):
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(
                f"“{out}” already exists, and is left alone. Give a new folder's name."
            )
    check_outside_workspaces(out, workspace)
    damaged = lost + back_up(source, out.resolve())
    print(f"Saved {out}: {counted(len(Workspace(out).projects()), 'project')}.")
    if damaged:
        raise InputError(f"The backup was made, but: {' '.join(damaged)}")


def restore(
    project: Named,
    source: Annotated[
        Path | None, Option("--from", help="A backup's folder, if riskcore's own copy is lost too.")
    ] = None,
    accept_loss: Annotated[
        bool,
        Option("--accept-loss", help="Go on without entries that no copy has. The models pause."),
    ] = False,
    workspace: shared.Folder = None,
) -> None:
    """Restore a project's ledger that was deleted or damaged."""
    from riskcore.cli.new_files import open_project
    from riskcore.services import backups

    found = backups.restore(open_project(project, workspace), source, accept_loss)
    paused = " Some stay lost, so the models are paused." if found.lost else ""
    print(f"The ledger was restored. Entries brought back: {found.entries:,}.{paused}")
