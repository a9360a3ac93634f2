"""`riskcore calculator`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options
from riskcore.cli.terminal import remark


def calculator(
    model: options.ModelFile,
    out: Annotated[Path, Option(help="A web page ending in .html, or a workbook ending in .xlsx.")],
    project: options.ReportedProject = None,
    workspace: options.Folder = None,
) -> None:
    """Write a calculator for the deciding model, which colleagues can use with nothing installed."""
    from riskcore.cli import outputs
    from riskcore.cli.workspaces import place_of
    from riskcore.exports.calculator.files import check_suffix
    from riskcore.formats.modelfile import study_from_bytes
    from riskcore.services.report import Reportable, calculator
    from riskcore.sources.files import load

    outputs.check_output(out, model, workspace=workspace)
    check_suffix(out.suffix.lower())
    subject = Reportable.of_model_file(study_from_bytes(load(model)), place_of(project, workspace))
    content = calculator(subject, out.suffix.lower())
    with outputs.writing(out) as file:
        file.write(content)
    if subject.study.pause:
        remark("Warning: The model is paused, so this calculator refers every patient.")
    elif not subject.state:
        remark(options.NOT_MONITORED)
    print(f"Saved {out}")
