"""The commands that use a trained model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from riskcore.cli import options as shared
from riskcore.cli.building import File
from riskcore.errors import InputError
from riskcore.reading.files import load, read_bytes, read_in_parts
from riskcore.reading.table import counted
from riskcore.report.content import Items, Text
from riskcore.report.files import report_file, unprintable_text
from riskcore.report.hiding import Hiding
from riskcore.report.sections import gate, performance
from riskcore.report.spreadsheets import beside, to_csv
from riskcore.study import external
from riskcore.study.modelfile import load_study, study_to_bytes
from riskcore.workspace import monitoring
from riskcore.workspace.project import Project
from riskcore.workspace.recording import record_outcomes, record_patients
from riskcore.workspace.storage import replacing, write_file
from riskcore.workspace.workspace import Workspace

Model = Annotated[Path, Argument(metavar="MODEL", help="A .riskcore model file.")]


def _project(name: str, folder: Path | None) -> Project:
    workspace = Workspace(folder)
    if (project := workspace.named(name)) is None:
        known = ", ".join(f"“{info.name}”" for info in workspace.projects()[:10]) or "none"
        raise InputError(
            f"There is no project “{name}”. The workspace has: {known}. Make one with train --project."
        )
    return project


def predict(
    model: Model,
    file: File,
    out: Annotated[Path, Option(help="The CSV file to write.")],
    project: shared.ProjectName = None,
    workspace: shared.Folder = None,
    encoding: shared.Encoding = None,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    header_row: shared.HeaderRow = None,
    sheet: shared.Sheet = None,
    missing: shared.Missing = None,
) -> None:
    """Add each model's risks, and the gated decision, to a file of patients."""
    shared.check_output(out, model, file)
    study = load_study(model)
    paused = False
    if project:
        monitored = _project(project, workspace)
        if all(version.key != study.key for version in monitored.versions()):
            raise InputError(
                f"This model is not a version of the project “{project}”, so its ledger says "
                "nothing about it."
            )
        paused = monitoring.is_paused(monitored, study)
    reading = study.reading.overridden_by(
        shared.read_options(encoding, separator, decimal, header_row, sheet, missing)
    )
    remarks = study.remarks()
    rows = 0
    with replacing(out) as csv, shared.progress_bar() as progress:
        for table, done in read_in_parts(file, reading):
            predictors = study.predictors_of(table)
            remarks.add(table, predictors)
            csv.write(
                to_csv(
                    beside(table.cells, study.results(study.risks(predictors), paused)),
                    header=not rows,
                )
            )
            rows += len(predictors)
            progress(done, f"{rows:,} patients scored")
    for sentence in remarks.sentences():
        shared.remark(f"Note: {sentence}")
    if paused or not project:
        shared.remark(
            "The model is paused, so every patient is referred."
            if paused
            else "Monitoring was not consulted: without --project, a pause is not applied."
        )
    print(f"Saved {out}: {counted(rows, 'patient')}.")


def validate(
    model: Model,
    file: File,
    out: Annotated[
        Path | None, Option(help="A new model file that holds this validation, or is recalibrated.")
    ] = None,
    recalibrate: Annotated[
        str | None, Option(help="intercept, or slope for both. Needs --out.")
    ] = None,
    as_json: shared.AsJson = False,
    encoding: shared.Encoding = None,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    header_row: shared.HeaderRow = None,
    sheet: shared.Sheet = None,
    missing: shared.Missing = None,
) -> None:
    """Measure a saved model on another cohort."""
    if recalibrate not in (None, "intercept", "slope") or (recalibrate and not out):
        raise InputError(
            "--recalibrate takes intercept or slope, and needs --out for the new version."
        )
    if out:
        shared.check_output(out, model, file)
    study = load_study(model)
    reading = study.reading.overridden_by(
        shared.read_options(encoding, separator, decimal, header_row, sheet, missing)
    )
    cohort = external.new_cohort(study, read_bytes(load(file), reading))
    result = external.validate(study, cohort, file.name)
    if out:
        saved = (
            external.recalibrate(study, cohort, file.name, recalibrate == "slope")
            if recalibrate
            else external.with_external(study, result)
        )
        write_file(out, study_to_bytes(saved))
    if as_json:
        content = shared.results_json(
            result.performances[0],
            int(cohort.outcome.event.sum()),
            result.verdict.text,
            list(result.warnings),
        )
        shared.print_json(
            content | {"shifts": {shift.column: shift.index for shift in result.shifts}}
        )
    else:
        shared.print_blocks(*performance.external(study, result))


def monitor(
    project: Annotated[str, Argument(metavar="PROJECT", help="A project's name.")],
    patients: Annotated[Path | None, Option(help="A file of patients to record.")] = None,
    outcomes: Annotated[Path | None, Option(help="A file of their outcomes.")] = None,
    patient: Annotated[str | None, Option(help="The column that identifies patients.")] = None,
    correct: Annotated[
        bool, Option("--correct", help="Enter rows that conflict with the ledger as corrections.")
    ] = False,
    workspace: shared.Folder = None,
    as_json: shared.AsJson = False,
    encoding: shared.Encoding = None,
    separator: shared.Separator = None,
    decimal: shared.Decimal = None,
    header_row: shared.HeaderRow = None,
    sheet: shared.Sheet = None,
    missing: shared.Missing = None,
) -> None:
    """Record patients and outcomes, and show whether the model is still answering."""
    monitored = _project(project, workspace)
    if (version := monitored.current()) is None:
        raise InputError(f"The project “{project}” has no model yet. Train one first.")
    study = monitored.study(version)
    notes = []
    reading = study.reading.overridden_by(
        shared.read_options(encoding, separator, decimal, header_row, sheet, missing)
    )
    imports = (("Patients", patients, record_patients), ("Outcomes", outcomes, record_outcomes))
    for what, table, record in [
        (what, read_bytes(load(path), reading), record) for what, path, record in imports if path
    ]:
        imported = record(monitored, study, table, patient, correct)
        shared.remark(f"{what}: {imported}")
        notes += imported.notes
    result = monitoring.monitor(monitored, study)
    status = result.status
    if as_json:
        shared.print_json(
            {
                "status": status.state,
                "why": status.why,
                "answer_probability": status.answer_probability,
                "version": version.number,
                "patients": result.recorded,
                "outcomes": result.counted,
                "waiting": result.waiting,
                "events": result.events,
                "decisions": result.decisions,
                "oe_ratio": float(status.oe_ratio[-1]) if result.counted else None,
                "notes": notes,
            }
        )
    else:
        trust = Text(f"Answer probability: {status.answer_probability:.2f}")
        shared.print_blocks(
            Items(notes),
            *gate.monitoring_summary(result),
            trust,
            *gate.monitoring_charts(study, result),
        )


def report(
    model: Model,
    out: Annotated[Path, Option(help="A file ending in .html, .pdf or .xlsx.")],
    hide_below: Annotated[
        int, Option(min=0, help="Hide counts under this size, and cells that would give them away.")
    ] = 0,
) -> None:
    """Write the risk report, from the model file alone."""
    shared.check_output(out, model)
    study = load_study(model)
    suffix = out.suffix.lower()
    with shared.progress_bar() as progress:
        progress(0.3, "Building the report")
        write_file(out, report_file(study, suffix, Hiding(hide_below)))
    if suffix == ".pdf" and (warning := unprintable_text(study)):
        shared.remark(f"Warning: {warning}")
    print(f"Saved {out}")
