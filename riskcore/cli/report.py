"""`riskcore report`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options
from riskcore.cli.terminal import progress_bar, remark
from riskcore.errors import InputError

_OUTPUTS = (".html", ".pdf", ".docx", ".xlsx", ".zip", ".json")


def report(
    model: options.ModelFile,
    out: Annotated[
        Path,
        Option(
            help="A report ending in .html, .pdf, .docx or .xlsx; .zip for its figures; .json for the settings."
        ),
    ],
    hide_below: Annotated[
        int | None,
        Option(
            min=0, help="Round all counts, so that none under this can be told. Default: as saved."
        ),
    ] = None,
    manuscript: Annotated[
        Path | None,
        Option(help='Your own text, as JSON: {"texts": {"title": "…", "funding": "…"}}.'),
    ] = None,
    expected_auc: options.ExpectedAuc = None,
    expected_r2: options.ExpectedR2 = None,
    project: Annotated[
        str | None, Option(help="A project, for its text, its choice of hiding, and any pause.")
    ] = None,
    workspace: options.Folder = None,
) -> None:
    """Write the report, as the draft of a paper. It needs only the model file."""
    from riskcore.cli import outputs
    from riskcore.cli.new_files import projects_of
    from riskcore.formats.settings import manuscript_from_json, settings_to_json
    from riskcore.library import load_study
    from riskcore.monitoring.model_file_pauses import as_it_stands
    from riskcore.report.content.version import of_the_state
    from riskcore.report.files import figures_file, report_file, unprintable_text
    from riskcore.sources.files import load
    from riskcore.study.manuscript import Manuscript
    from riskcore.validation.planning import Expected

    outputs.check_output(out, model, manuscript, workspace=workspace)
    if (suffix := out.suffix.lower()) not in _OUTPUTS:
        raise InputError(
            "The report's name must end in .html, .pdf, .docx or .xlsx. For its figures, end it in .zip, and for "
            "the settings in .json."
        )
    loaded = load_study(model)
    projects = projects_of(loaded, project, workspace)
    study, status = as_it_stands(loaded, projects)
    marks = [each.text for each in of_the_state(study, status)]
    written = study.manuscript
    if project:
        written = written.overridden_by(projects[0].manuscript())
    if manuscript:
        written = written.overridden_by(manuscript_from_json(load(manuscript)))
    expected = Expected(expected_auc, expected_r2)
    study.description.check_expected(study.question, expected)
    written = written.overridden_by(Manuscript(expected=expected))
    study = replace(
        study, manuscript=written if hide_below is None else replace(written, hide_below=hide_below)
    )
    with progress_bar() as progress, outputs.writing(out) as file:
        progress(0.3, "Building the report")
        if suffix == ".json":
            file.write(settings_to_json(study.settings).encode())
        else:
            file.write(
                figures_file(study) if suffix == ".zip" else report_file(study, suffix, marks)
            )
    if suffix == ".pdf" and (warning := unprintable_text(study)):
        remark(f"Warning: {warning}")
    print(f"Saved {out}")
