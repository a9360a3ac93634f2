"""`riskcore calculator`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options
from riskcore.cli.terminal import remark


def calculator(
    model: options.ModelFile,
    out: Annotated[Path, Option(help="A web page ending in .html, or a workbook ending in .xlsx.")],
    project: Annotated[
        str | None, Option(help="A project, for its text, its choice of hiding, and any pause.")
    ] = None,
    workspace: options.Folder = None,
) -> None:
    """Write a calculator for the deciding model, which colleagues can use with nothing installed."""
    from riskcore.cli import outputs
    from riskcore.cli.new_files import projects_of
    from riskcore.exports.calculator.files import calculator_file, check_suffix
    from riskcore.library import load_study
    from riskcore.monitoring.model_file_pauses import as_it_stands

    outputs.check_output(out, model, workspace=workspace)
    check_suffix(out.suffix.lower())
    loaded = load_study(model)
    projects = projects_of(loaded, project, workspace)
    study, status = as_it_stands(loaded, projects)
    if project:
        study = replace(study, manuscript=study.manuscript.overridden_by(projects[0].manuscript()))
    content = calculator_file(study, out.suffix.lower(), status)
    with outputs.writing(out) as file:
        file.write(content)
    if study.pause:
        remark("Warning: The model is paused, so this calculator refers every patient.")
    if not (projects or study.pause):
        remark(options.NOT_MONITORED)
    print(f"Saved {out}")
