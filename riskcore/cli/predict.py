"""`riskcore predict`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options
from riskcore.cli.options import TypedMapping
from riskcore.cli.terminal import progress_bar, remark
from riskcore.sources.options import ReadOptions


def predict(
    model: options.ModelFile,
    file: options.File,
    out: Annotated[
        Path, Option(help="The table to write: .xlsx for a spreadsheet, or .csv for a program.")
    ],
    table: options.FurtherTables = None,
    project: options.ProjectName = None,
    workspace: options.Folder = None,
    *,
    typed: TypedMapping,
    reading: ReadOptions,
) -> None:
    """Add each model's risks, and the gated decision, to a file of patients."""
    from riskcore.cli import outputs
    from riskcore.cli.further_tables import paths_of
    from riskcore.cli.new_files import Reader, projects_of
    from riskcore.cli.predicting import write_scores
    from riskcore.cli.table_files import is_workbook
    from riskcore.library import load_study
    from riskcore.messages.notices import all_worded
    from riskcore.monitoring.model_file_pauses import as_it_stands
    from riskcore.report.content.version import of_the_state
    from riskcore.study.study import Study
    from riskcore.text import counted

    outputs.check_output(out, model, file, *paths_of(table), workspace=workspace)
    workbook = is_workbook(out)
    study: Study = load_study(model)
    projects = projects_of(study, project, workspace)
    reader = Reader(study, reading, typed, projects[0] if project else None, tables=table)
    study, status = as_it_stands(study, projects)
    with outputs.writing(out) as target, progress_bar() as progress:
        rows, notices = write_scores(study, reader, file, target, workbook, progress)
        reader.remember()
    for sentence in all_worded(notices):
        remark(f"Note: {sentence}")
    for caution in of_the_state(study, status):
        remark(caution.text)
    if not (projects or study.pause):
        remark(options.NOT_MONITORED)
    print(f"Saved {out}: {counted(rows, 'patient')}.")
