"""The commands for a model in use: its ledger, its updates, and backups."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from riskcore.cli import options as shared
from riskcore.cli.options import TypedMapping
from riskcore.errors import InputError
from riskcore.reading.options import ReadOptions

Named = Annotated[str, Argument(metavar="PROJECT", help="A project's name.")]

_DOUBTS = (
    "other_case",
    "recorded_training",
    "recorded_recalibration",
    "seen_later",
    "past_today",
    "taken_as_unsampled",
)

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
    from riskcore.cli import outputs
    from riskcore.cli.new_files import Reader, in_use
    from riskcore.cli.printing import print_monitored
    from riskcore.cli.table_files import is_workbook
    from riskcore.report.sections import ledger as sections
    from riskcore.report.spreadsheets import for_excel, to_csv
    from riskcore.report.wording import all_worded
    from riskcore.report.workbook import to_workbook
    from riskcore.workspace import monitoring
    from riskcore.workspace.entering_outcomes import enter_outcomes
    from riskcore.workspace.entering_patients import enter_patients
    from riskcore.workspace.importing import Imported
    from riskcore.workspace.ledger import open_ledger
    from riskcore.workspace.patients import list_patients

    if out and (patients or outcomes):
        raise InputError("--out lists the ledger as it stands. Record the files first, without it.")
    if out:
        outputs.check_output(out, workspace=workspace)
    workbook = bool(out and is_workbook(out))
    scope = in_use(project, workspace)
    reader = Reader(scope.study, reading, typed, scope.project, time_unit, table)
    seen = reader.whole(patients) if patients else None
    ended = reader.whole(outcomes, joined=bool(table) and not patients) if outcomes else None
    reader.check_named(*filter(None, (seen, ended)))

    def enter(keep: bool) -> tuple[dict[str, Imported], monitoring.Monitoring]:
        """Enters both files, or neither."""
        done = {}
        with open_ledger(scope.project, write=True, keep=keep) as ledger:
            if seen:
                done["Patients"] = enter_patients(
                    ledger, scope, seen, reader.mapping, patient, correct, date
                )
            if ended:
                done["Outcomes"] = enter_outcomes(
                    ledger, scope, ended, reader.mapping, patient, correct
                )
            return done, monitoring.monitoring_in(ledger, scope)

    if (seen or ended) and not preview and shared.can_ask():
        found = [notice for each in enter(keep=False)[0].values() for notice in each.notices]
        if any(each.column or each.code in _DOUBTS for each in found):
            shared.remark("\n".join(f"Note: {each}" for each in all_worded(found)))
            preview = not shared.agrees("An entry can never be removed. Record these files?")
    done, result = (
        enter(not preview)
        if seen or ended
        else ({}, monitoring.monitor(scope.project, scope.study))
    )
    for what, imported in done.items():
        said = f"{what}: {sections.counts(imported, preview)} {sections.consequence(imported, preview)}"
        shared.remark(said.strip())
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
    notices = [notice for each in done.values() for notice in each.notices]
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
        int, Option(min=20, help="Use the latest so many patients with an outcome.")
    ] = 1000,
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
    from riskcore.workspace.life import status_of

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
            file.write(study_to_bytes(scope.study))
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
    from riskcore.cli.new_files import open_workspace
    from riskcore.cli.outputs import check_outside_workspaces
    from riskcore.formats.writing import explained
    from riskcore.text import counted
    from riskcore.workspace.backups import back_up
    from riskcore.workspace.workspace import Workspace

    source = open_workspace(workspace)
    with explained(out):
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(
                f"“{out}” already exists, and is left alone. Give a new folder's name."
            )
    check_outside_workspaces(out, workspace)
    damaged = back_up(source, out.resolve())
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
    from riskcore.workspace import backups

    found = backups.restore(open_project(project, workspace), source, accept_loss)
    paused = " Some stay lost, so the models are paused." * bool(found.lost)
    print(f"The ledger was restored. Entries brought back: {found.entries:,}.{paused}")
