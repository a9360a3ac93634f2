"""The commands that use a trained model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from riskcore.cli import options as shared
from riskcore.cli.options import File, TypedMapping
from riskcore.errors import InputError
from riskcore.reading.options import ReadOptions

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .riskcore model file.")]


def predict(
    model: ModelFile,
    file: File,
    out: Annotated[Path, Option(help="The CSV file to write.")],
    project: shared.ProjectName = None,
    workspace: shared.Folder = None,
    *,
    typed: TypedMapping,
    reading: ReadOptions,
) -> None:
    """Add each model's risks, and the gated decision, to a file of patients."""
    from riskcore.cli.new_files import Reader, open_project
    from riskcore.cli.printing import progress_bar
    from riskcore.formats.writing import replacing
    from riskcore.library import load_study
    from riskcore.notices import added_up
    from riskcore.report.spreadsheets import beside, results_frame, to_csv
    from riskcore.report.wording import all_worded
    from riskcore.text import counted
    from riskcore.workspace.monitoring import is_paused

    shared.check_output(out, model, file)
    study = load_study(model)
    reader = Reader(study, reading, typed, open_project(project, workspace) if project else None)
    paused = False
    if reader.project:
        with reader.project.open() as database:
            version = reader.project.known_as(database, study)
        if version is None:
            raise InputError(
                f"This model is not a version of the project “{project}”, so its ledger says nothing about it."
            )
        paused = is_paused(reader.project, version)
    notices = []
    rows = 0
    with replacing(out) as csv, progress_bar() as progress:
        for cells, done in reader.in_parts(file):
            scores = study.scorer.score(cells, reader.mapping, paused)
            csv.write(to_csv(beside(cells.frame, results_frame(study, scores)), header=not rows))
            notices += scores.referrals + scores.notices
            rows += len(cells)
            progress(done, f"{rows:,} patients scored")
    reader.remember()
    for sentence in all_worded(added_up(notices)):
        shared.remark(f"Note: {sentence}")
    if paused:
        shared.remark("The model is paused, so every patient is referred.")
    elif not project:
        shared.remark("Monitoring was not consulted: without --project, a pause is not applied.")
    print(f"Saved {out}: {counted(rows, 'patient')}.")


def validate(
    model: ModelFile,
    file: File,
    out: Annotated[
        Path | None, Option(help="A new model file that holds this validation, or is recalibrated.")
    ] = None,
    recalibrate: Annotated[
        str | None, Option(help="intercept, or slope for both. Needs --out.")
    ] = None,
    project: Annotated[
        str | None, Option(help="A project, for the mapping that it remembers.")
    ] = None,
    workspace: shared.Folder = None,
    as_json: shared.AsJson = False,
    time_unit: shared.TimeUnit = "",
    *,
    typed: TypedMapping,
    reading: ReadOptions,
) -> None:
    """Measure a saved model on another cohort."""
    from riskcore.cli.new_files import Reader, open_project
    from riskcore.cli.printing import print_validated
    from riskcore.formats.modelfile import study_to_bytes
    from riskcore.formats.writing import write_file
    from riskcore.library import load_study
    from riskcore.study import external
    from riskcore.study.new_cohort import new_cohort

    if recalibrate not in (None, "intercept", "slope") or (recalibrate and not out):
        raise InputError(
            "--recalibrate takes intercept or slope, and needs --out for the new version."
        )
    if out:
        shared.check_output(out, model, file)
    study = load_study(model)
    reader = Reader(
        study, reading, typed, open_project(project, workspace) if project else None, time_unit
    )
    cells = reader.whole(file)
    reader.check_named(cells)
    scores = study.scorer.score(cells, reader.mapping)
    cohort = new_cohort(study, scores, time_unit)
    result = external.validate(study, scores, cohort, file.name)
    if out:
        saved = (
            external.recalibrate(study, cohort, file.name, recalibrate == "slope")
            if recalibrate
            else external.with_external(study, result)
        )
        write_file(out, study_to_bytes(saved))
    reader.remember()
    print_validated(study, result, int(cohort.outcome.event.sum()), as_json)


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
    time_unit: shared.TimeUnit = "",
    *,
    typed: TypedMapping,
    reading: ReadOptions,
) -> None:
    """Record patients and outcomes, and show whether the model is still answering."""
    from riskcore.cli.new_files import Reader, open_project
    from riskcore.cli.printing import print_monitored
    from riskcore.workspace import monitoring
    from riskcore.workspace.recording import record_outcomes, record_patients

    monitored = open_project(project, workspace)
    if (version := monitored.current()) is None:
        raise InputError(f"The project “{project}” has no model yet. Train one first.")
    study = monitored.study(version)
    reader = Reader(study, reading, typed, monitored, time_unit)
    imports = (("Patients", patients, record_patients), ("Outcomes", outcomes, record_outcomes))
    notices = []
    files = [(what, reader.whole(path), record) for what, path, record in imports if path]
    reader.check_named(*(cells for _, cells, _ in files))
    for what, cells, record in files:
        imported = record(monitored, study, cells, reader.mapping, patient, correct)
        shared.remark(f"{what}: {imported}")
        notices += imported.notices
    reader.remember()
    print_monitored(study, version.number, monitoring.monitor(monitored, study), notices, as_json)


def report(
    model: ModelFile,
    out: Annotated[Path, Option(help="A file ending in .html, .pdf or .xlsx.")],
    hide_below: Annotated[
        int, Option(min=0, help="Hide counts under this size, and cells that would give them away.")
    ] = 0,
) -> None:
    """Write the risk report, from the model file alone."""
    from riskcore.cli.printing import progress_bar
    from riskcore.formats.writing import write_file
    from riskcore.library import load_study
    from riskcore.report.files import report_file, unprintable_text
    from riskcore.report.hiding import Hiding

    shared.check_output(out, model)
    study = load_study(model)
    suffix = out.suffix.lower()
    with progress_bar() as progress:
        progress(0.3, "Building the report")
        write_file(out, report_file(study, suffix, Hiding(hide_below)))
    if suffix == ".pdf" and (warning := unprintable_text(study)):
        shared.remark(f"Warning: {warning}")
    print(f"Saved {out}")
